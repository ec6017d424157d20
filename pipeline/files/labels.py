"""The categories of a column: which spellings are one label, and which mean no value."""

import re
from collections import Counter
from dataclasses import replace

from pipeline.portable.cells import GAPS, GAPS_OR_LABELS
from pipeline.portable.columns import CellParser, Column, fold_label, tidy_label
from pipeline.portable.numbers import to_number

from .names import listing

_ANSWERS = {"yes", "no", "true", "false", "y", "n"}
# A target's `NA` that is rarer than this is a gap and not a class.
_RARE_SHARE = 0.05


def categorise(
    column: Column, counts: Counter[str], *, is_target: bool, na_is_gap: bool, notes: list[str]
) -> Column:
    """`column` with these cells as categories. `na_is_gap`: other columns use NA for gaps."""
    is_marked = CellParser(column).is_marked
    labels: Counter[str] = Counter()
    for cell, count in counts.items():
        label = tidy_label(cell)
        if label.casefold() not in GAPS and not is_marked(label):
            labels[label] += count
    labels = _merge_spellings(labels, column.name, notes)
    doubtful = [label for label in labels if label.casefold() in GAPS_OR_LABELS]
    others = [label for label in labels if label not in doubtful]
    for label in doubtful:
        rare = is_target and labels[label] < _RARE_SHARE * counts.total()
        if _is_gap(label, others, na_is_gap or rare):
            del labels[label]
        elif label.casefold() == "na":
            notes.append(f"Kept {label!r} as a label of {column.name!r} (dataset.missing).")
    # pandas reads these two as nulls. Without real gaps in training, a null can only be them.
    nulled = [label for label in labels if label in ("NA", "None")]
    null_label = nulled[0] if len(nulled) == 1 and labels.total() == counts.total() else None
    categories = _sorted(list(labels), column.decimal)
    return replace(column, type="categorical", categories=categories, null_label=null_label)


def _merge_spellings(labels: Counter[str], name: str, notes: list[str]) -> Counter[str]:
    """Count each label under its commonest spelling."""
    # Among many one-letter labels, such as an alphabet, case is meant.
    letters = {label.casefold() for label in labels if len(label) == 1}
    keep_case = len(letters) > 10
    spellings: dict[str, str] = {}
    merged: Counter[str] = Counter()
    variants = []
    for label in sorted(labels, key=lambda label: (-labels[label], label)):
        key = label if keep_case and len(label) == 1 else fold_label(label)
        usual = spellings.setdefault(re.sub(r"^\+?(-?\d+)(?:[.,]00?)?$", r"\1", key), label)
        merged[usual] += labels[label]
        if usual != label:
            variants.append(label)
    if variants:
        notes.append(f"In {name!r}, took {listing(variants, 3)} for other spellings of a label.")
    return merged


def _is_gap(label: str, others: list[str], suspected: bool) -> bool:
    if all(to_number(other, ".") is not None for other in others):
        return True
    if all(other.casefold() in _ANSWERS for other in others):
        return len(others) > 1
    if label.casefold() == "none":
        return False
    # Among codes such as US and EU, or Fe and Na, it is one of them.
    alike = [other for other in others if len(other) == 2 and other.isalpha()]
    codes = bool(alike) and all(len(other) <= 5 for other in others)
    return suspected and not codes


def _sorted(labels: list[str], decimal: str) -> tuple[str, ...]:
    labels = sorted(labels)
    if all(to_number(label, decimal) is not None for label in labels):
        labels.sort(key=lambda label: to_number(label, decimal) or 0)
    return tuple(labels)
