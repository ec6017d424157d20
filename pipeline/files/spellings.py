"""What a trimmed cell could be, before its column's notation is known."""

from pipeline.portable.cells import VALUE_GAPS
from pipeline.portable.dates import DAY_FIRST, MONTH_FIRST, to_date
from pipeline.portable.numbers import to_number


def is_number(cell: str) -> bool:
    return to_number(cell, ".") is not None or to_number(cell, ",") is not None


def is_date(cell: str) -> bool:
    return bool(to_date(cell, DAY_FIRST) or to_date(cell, MONTH_FIRST))


def is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def is_word(cell: str) -> bool:
    return cell.lower() not in VALUE_GAPS and not is_value(cell)
