"""Finds the columns that a model should not learn from."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from pipeline.load.table import Array, value_codes
from pipeline.portable.columns import Column
from pipeline.portable.values import is_missing

_ENTITIES = (
    "subject|subj|patient|participant|person|individual|customer|client|user|account|member|"
    "student|employee|household|speaker|device|session|visitor"
)
# Names that say "this identifies something", whether or not its values repeat.
_ID_NAME = re.compile(
    rf"(.* )?(id|uuid|guid)|id .*|({_ENTITIES})( ?(id|#|no|nr|num|number|key|name))?"
)
# Names that mean an id only where nearly every value differs: not "atomic number".
_SERIAL_NAME = re.compile(r"(.* )?(#|no|nr|num|number|key|code|index|idx|row)|unnamed.*|")
# An id with fewer values than this is a category, such as type_id.
MIN_ID_VALUES = 10
# Rows enough to rule out most columns without a pass over all of them.
_GLANCE = 1000


def reasons_to_drop(
    names: Sequence[str],
    columns: Mapping[str, Column],
    values: Mapping[str, Array],
    target: str | None,
) -> dict[str, str]:
    reasons = {name: why for name in names if (why := _reason(columns[name], values[name]))}
    rest = [name for name in names if name not in reasons]
    recodings = [name for name in rest if target and _recodes(values[name], values[target])]
    # With nothing else to learn from, the user is modelling that very relation.
    if len(recodings) < len(rest):
        reasons.update(dict.fromkeys(recodings, "a recoding of the target"))
    return reasons


def is_id(column: Column, values: Array) -> bool:
    return (
        bool(_ID_NAME.fullmatch(_words(column.name)))
        and _is_discrete(column, values)
        and _distinct(values) >= MIN_ID_VALUES
    )


def _reason(column: Column, values: Array) -> str | None:
    if _distinct(values[:_GLANCE]) == 1 and _distinct(values) == 1:
        return "empty" if is_missing(values[:1], column).all() else "constant"
    if is_id(column, values):
        return "id"
    if column.type == "text":
        words = [len(str(value).split()) for value in values[:_GLANCE] if isinstance(value, str)]
        return "free text" if np.mean(words or [0]) > 1.1 else "id"
    if len(values) < MIN_ID_VALUES or not _is_discrete(column, values):
        return None
    if column.type == "numeric" and _counts_rows(values):
        return "row number"
    if _SERIAL_NAME.fullmatch(_words(column.name)) and _distinct(values) > 0.9 * len(values):
        return "id"
    return None


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?=#)", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced.lower()))


def _is_discrete(column: Column, values: Array) -> bool:
    if column.type == "numeric":
        return not (values[:_GLANCE] % 1 > 0).any()
    return column.type != "datetime"


def _distinct(values: Array) -> int:
    return int(value_codes(values).max()) + 1


def _counts_rows(values: Array) -> bool:
    """Counts from 0 or 1, in any order, or upwards with the gaps that deleted rows leave."""
    if values.min() not in (0, 1):
        return False
    if values.max() < 1.5 * len(values) and (np.diff(values) > 0).all():
        return True
    return bool(np.ptp(values) == len(values) - 1) and _distinct(values) == len(values)


def _recodes(values: Array, truth: Array) -> bool:
    if not all(_pairs_up(values[:end], truth[:end]) for end in (_GLANCE, None)):
        return False
    if _distinct(truth) <= len(truth) / 2:
        return True
    # Any two columns of unique values pair up, so ask for the same order too: other units.
    if values.dtype.kind != "f" or len(values) < 2 * MIN_ID_VALUES:
        return False
    steps = np.diff(values[np.argsort(truth)])
    return bool((steps >= 0).all() or (steps <= 0).all())


def _pairs_up(first: Array, second: Array) -> bool:
    left, right = value_codes(first), value_codes(second)
    # Codes follow first appearance, so a one-to-one pair has the very same codes.
    return np.array_equal(left, right)
