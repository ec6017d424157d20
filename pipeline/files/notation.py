"""Which decimal mark, and which order of day and month, each column is written in."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow.compute as pc

from pipeline.portable.cells import matches
from pipeline.portable.columns import Column
from pipeline.portable.dates import DAY_FIRST, MONTH_FIRST, to_date
from pipeline.portable.errors import DataError
from pipeline.portable.numbers import CURRENCY, to_number

from .options import ReadOptions
from .profile import Profile
from .source import Source
from .spellings import is_number

# Cells of one shape say the same about the decimal mark, so that a few stand for millions.
_SHAPES = (
    r"(?:(?:^|[^0-9])0|[0-9]{4})@[0-9]|@.*[.,]",
    r"@[0-9]{3}(?:[^0-9.,]|$)",
    r"@(?:[0-9]{1,2}|[0-9]{4,})(?:[^0-9.,]|$)",
)


@dataclass(frozen=True)
class _Evidence:
    """What a column's cells say about two rival notations."""

    proofs: dict[str, str] = field(default_factory=dict)  # a cell that only this notation reads
    doubtful: list[str] = field(default_factory=list)  # cells that the two read differently

    @property
    def verdict(self) -> str | None:
        return next(iter(self.proofs)) if len(self.proofs) == 1 else None


class Notation:
    """A column's own cells decide first, then the user's keys, then the other columns."""

    def __init__(
        self, profiles: Collection[Profile], has_point: bool, source: Source, options: ReadOptions
    ) -> None:
        self._source, self._options = source, options
        self._decimals = {profile.name: _decimal_evidence(profile) for profile in profiles}
        self._dates = {profile.name: _date_evidence(profile) for profile in profiles}
        telling = self._decimals.keys() - {*options.categorical, *source.categorical}
        self._marks = {mark for name in telling if (mark := self._decimals[name].verdict)}
        self._orders = {order for name in telling if (order := self._dates[name].verdict)}
        if has_point:
            self._marks.add(".")
        self.usual_mark = options.decimal_mark or ("," if self._marks == {","} else ".")

    def for_labels(self, profile: Profile) -> Column:
        mark = self._decimals[profile.name].verdict or self.usual_mark
        return replace(profile.base, decimal=mark)

    def for_numbers(self, profile: Profile) -> Column:
        _refuse_mixed_signs(profile)
        evidence = self._decimals[profile.name]
        mark = evidence.verdict or self._options.decimal_mark
        if mark is None and evidence.proofs:
            point, comma = (profile.cite(evidence.proofs[each]) for each in ".,")
            raise DataError(
                f"Column {profile.name!r} mixes decimal marks: {point} and {comma}. "
                "Mend the file, or set dataset.decimal, dataset.categorical or dataset.drop."
            )
        if mark is None and evidence.doubtful:
            mark = self._settle_mark(profile, evidence.doubtful)
        return replace(profile.base, decimal=mark or self.usual_mark, unit=profile.unit)

    def date_order(self, profile: Profile) -> str:
        evidence, given = self._dates[profile.name], self._options.date_format or ""
        if order := re.match(r"%([dm])", given):
            given = DAY_FIRST if order[1] == "d" else MONTH_FIRST
        if evidence.verdict or given in (DAY_FIRST, MONTH_FIRST):
            return evidence.verdict or given
        if evidence.proofs:
            day, month = (profile.cite(evidence.proofs[each]) for each in (DAY_FIRST, MONTH_FIRST))
            raise DataError(
                f"Column {profile.name!r} mixes dates with the day first, {day}, and the month "
                f"first, {month}. Mend the file, or add the column to dataset.drop."
            )
        if len(self._orders) == 1:
            return next(iter(self._orders))
        unread = [cell for cell in evidence.doubtful if not to_date(cell, "")]
        if not unread:
            return ""
        raise DataError(
            f"Column {profile.name!r}: {profile.cite(unread[0])} could have the day or the month "
            f"first. Set dataset.date_format={DAY_FIRST} or dataset.date_format={MONTH_FIRST}."
        )

    def _settle_mark(self, profile: Profile, doubtful: list[str]) -> str:
        """The decimal mark of a column whose only marks are as in `1,234` or `1.234`."""
        cell, separator = doubtful[0], self._source.separator
        grouped = _looks_grouped(profile.sample, doubtful)
        if "." in cell and "," not in self._marks:
            if self._marks or separator in (",", None):
                return "."
            if not grouped and separator != ";":
                note = f"In {profile.name!r}, took {cell!r} for a decimal (dataset.decimal)."
                self._source.notes.append(note)
                return "."
        elif len(self._marks) == 1:
            return next(iter(self._marks))
        elif "," in cell and (grouped or cell.startswith(("$", "£"))):
            return "."
        raise DataError(
            f"Column {profile.name!r}: {profile.cite(cell)} could have a decimal mark or a "
            "thousands separator. Set dataset.decimal=point or dataset.decimal=comma."
        )


def _decimal_evidence(profile: Profile) -> _Evidence:
    if not profile.seems_numeric:
        return _Evidence()
    cells = []
    for mark in ".,":
        marked = profile.present.filter(pc.match_substring(profile.present, mark))
        for shape in _SHAPES if len(marked) else ():
            cells += marked.filter(matches(marked, shape.replace("@", f"[{mark}]")))[:100].tolist()
    return _weigh([cell.removesuffix(profile.unit).rstrip() for cell in cells], to_number, ".", ",")


def _date_evidence(profile: Profile) -> _Evidence:
    if not profile.seems_dates:
        return _Evidence()
    starts = pc.extract_regex(profile.present, r"^\D*(?P<day>\d\d?[-/.]\d+)")
    found = starts.is_valid()
    # One cell for each day is enough.
    days = starts.filter(found).field("day").tolist()
    cells = dict(zip(days[::-1], profile.present.filter(found).tolist()[::-1], strict=True))
    return _weigh(sorted(cells.values()), to_date, DAY_FIRST, MONTH_FIRST)


def _weigh(cells: list[str], read: Callable[[str, str], Any], *rivals: str) -> _Evidence:
    evidence = _Evidence()
    for cell in cells:
        first, second = (read(cell, rival) for rival in rivals)
        if (first is None) != (second is None):
            evidence.proofs.setdefault(rivals[first is None], cell)
        elif first != second:
            evidence.doubtful.append(cell)
    return evidence


def _looks_grouped(cells: list[str], doubtful: list[str]) -> bool:
    """Whether `1,230` stands beside `987`. Decimals padded like the first would pad the second."""
    bare = [digits for cell in cells if (digits := re.sub(r"[^\d.,]", "", cell)).isdigit()]
    if not any(digits.strip("0") for digits in bare) or max(map(len, bare)) > 3:
        return False
    return len(set(doubtful)) >= 20 or any(re.search(r"0\D*$", cell) for cell in doubtful)


def _refuse_mixed_signs(profile: Profile) -> None:
    """Dropping signs is safe only while they agree: not for $ with €, or 45% with 0.45."""
    signs = pc.extract_regex(profile.present, f"(?P<sign>%|{CURRENCY})")
    signed = signs.is_valid()
    cells, signs = profile.present.filter(signed), signs.filter(signed).field("sign")
    examples = [cells[pc.index(signs, sign).as_py()].as_py() for sign in signs.unique()]
    if any("%" in cell for cell in examples):
        bare = profile.present.filter(pc.invert(signed))
        examples += bare.filter(matches(bare, r"^-?0?[.,]\d*[1-9]"))[:1].tolist()
    examples = [cell for cell in examples if is_number(cell)]
    if len(examples) > 1:
        raise DataError(
            f"Column {profile.name!r} mixes units: {profile.cite(examples[0])} and "
            f"{profile.cite(examples[1])}. Use one unit, or add the column to dataset.drop."
        )
