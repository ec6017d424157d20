"""Deciding each column's type."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from pipeline.portable.columns import CellParser, Column, convert, describe_fault, unparsed
from pipeline.portable.dates import SERIAL, to_date
from pipeline.portable.errors import DataError

from .gather import FEW_NUMBERS, gather
from .labels import categorise
from .names import fold, listing
from .notation import Notation
from .options import ReadOptions
from .profile import Profile
from .source import Source

FEW_WORDS = 5  # up to this many different words among values are taken as missing
_DATE_NAME = re.compile(r"(?:\b|_)(?:[Dd]ate|DATE|[Dd]atum)(?:\b|_)|[a-z]Date")

Typed = tuple[Column, np.ndarray]


class Inference:
    """Reads a source, and types its columns."""

    def __init__(self, source: Source, options: ReadOptions, target: str | None) -> None:
        self._source, self._options, self._target = source, options, target
        self._labelled = {*options.categorical, *source.categorical}
        if options.task == "regression":
            self._labelled.discard(target or "")
        elif options.task != "auto":
            self._labelled.add(target or "")
        self._cells = gather(source, self._labelled, target)
        plain = [cells for cells in self._cells.values() if cells.plain]
        self._profiles = {
            name: Profile(self._base(name), cells.take_array(), source)
            for name, cells in self._cells.items()
            if not cells.plain
        }
        profiles = self._profiles.values()
        self._notation = Notation(profiles, any(c.has_point for c in plain), source, options)
        self._na_is_gap = any(cells.has_na for cells in plain) or any(
            profile.has_na_among_numbers for profile in profiles
        )

    def column(self, name: str) -> Typed:
        cells = self._cells[name]
        if cells.plain:
            mark = "." if cells.has_point else self._notation.usual_mark
            column = replace(self._base(name), decimal=mark)
            return self._numbers_or_dates(column, CellParser(column).without_gaps(cells.numbers()))
        profile = self._profiles[name]
        try:
            if name in self._labelled:
                return self._as_labels(profile)
            return self._as_target(profile) if name == self._target else self._as_feature(profile)
        except DataError:
            if name == self._target or name not in self._options.drop:
                raise
            return _parsed(profile, replace(profile.base, type="text"))

    def _base(self, name: str) -> Column:
        return Column(name, "numeric", missing=self._options.markers(name))

    def _as_feature(self, profile: Profile) -> Typed:
        if dates := self._as_dates(profile):
            return dates
        if not profile.holds_codes:
            if numbers := self._as_numbers(profile):
                return self._numbers_or_dates(*numbers)
            if profile.seems_numeric and profile.sampled_numbers > FEW_NUMBERS:
                self._note(f"{profile.name!r} mixes numbers with much else, so it is not numeric.")
        if profile.is_free_text:
            return _parsed(profile, replace(profile.base, type="text"))
        return self._as_labels(profile)

    def _as_target(self, profile: Profile) -> Typed:
        if profile.is_timestamps or profile.seems_dates:
            raise DataError(
                f"The target {profile.name!r} holds dates. Choose another dataset.target, "
                "or set dataset.task=multiclass to take them as labels."
            )
        if self._options.task == "auto" and profile.holds_codes:
            return self._as_labels(profile)
        numbers = self._as_numbers(profile) if self._options.task == "auto" else None
        if numbers is None:
            many = profile.seems_numeric and profile.sampled_numbers > FEW_NUMBERS
            if self._options.task == "regression" or many:
                return self._strictly(profile, self._notation.for_numbers(profile))
            if profile.seems_numeric:
                self._note(f"The target {profile.name!r} mixes numbers and words; all are classes.")
            return self._as_labels(profile)
        column, values = numbers
        gaps = np.isnan(values)
        distinct = pd.unique(values[~gaps])
        few = 0 < len(distinct) <= min(FEW_NUMBERS, max(2, (~gaps).sum() * 0.75))
        if not few or (distinct % 1).any():
            return numbers
        markers = {*column.missing, *profile.distinct(gaps)} - {""}
        return self._as_labels(profile, replace(column, missing=tuple(sorted(markers))))

    def _as_numbers(self, profile: Profile) -> Typed | None:
        if profile.is_text and not profile.sample:
            # Nothing but gaps, unless they are labels.
            words = {cell.lower() for cell in profile.counts()} & {"none", "unknown", "-"}
            return None if words else _parsed(profile, profile.base)
        words_at_most = max(FEW_WORDS, len(profile.sample) / 5)
        mostly = len(profile.sample) - profile.sampled_numbers <= words_at_most
        if profile.is_text and not (profile.seems_numeric and mostly):
            return None
        return self._allowing_strays(profile, self._notation.for_numbers(profile))

    def _as_dates(self, profile: Profile) -> Typed | None:
        column, given = replace(profile.base, type="datetime"), self._options.date_format or ""
        if profile.is_timestamps:
            return _parsed(profile, column)
        trial = profile.sample[:60] if "%" in given and not profile.seems_numeric else []
        if 2 * sum(bool(to_date(cell, given)) for cell in trial) > len(trial):
            return self._allowing_strays(profile, replace(column, date_format=given))
        if not profile.seems_dates:
            return None
        order = self._notation.date_order(profile)
        return self._allowing_strays(profile, replace(column, date_format=order))

    def _numbers_or_dates(self, column: Column, numbers: np.ndarray) -> Typed:
        """Dates that look like numbers, such as 20240131, need a name or a key to say so."""
        given, named = self._options.date_format or "", _DATE_NAME.search(column.name)
        compact = given.startswith("%Y%m")
        asked = (named or compact or given == SERIAL) and column.name != self._target
        if not asked or np.isnan(numbers).all():
            return column, numbers
        low, high = np.nanmin(numbers), np.nanmax(numbers)
        if (named or given == SERIAL) and low >= 25_569 and high < 54_789:  # 1970 to 2049
            date_format = SERIAL
        elif compact and low >= 190_000:
            date_format = given
        elif named and low >= 19_000_000 and high < 21_000_000:
            date_format = "%Y%m%d"
        else:
            return column, numbers
        dated = Column(column.name, "datetime", missing=column.missing, date_format=date_format)
        dates = convert(pa.array(numbers), dated)
        if unparsed(dates).any():
            return column, numbers
        self._note(f"Took the numbers in {column.name!r} for dates ({date_format}).")
        return dated, dates

    def _allowing_strays(self, profile: Profile, column: Column) -> Typed | None:
        """Parse the column, unless the cells that do not fit show it to hold labels."""
        values = profile.parse(column)
        faults = unparsed(values)
        count, first = int(faults.sum()), int(faults.argmax())
        if not count:
            return column, values
        self._refuse_other_header(first)
        words = profile.distinct(faults)
        sound = values[~faults & ~pd.isna(values)]
        is_target = column.name == self._target
        # Among a few numbers, a word that recurs is one more label, as in 0, 1, 2, 3+.
        rare = count <= max(1, min(len(sound) / 50, np.inf if is_target else 3)) < len(sound) - 1
        varied = len(pd.unique(sound)) > FEW_NUMBERS or (is_target and (sound % 1).any())
        if not (rare or (varied and (len(words) <= FEW_WORDS or count < len(sound) / 10))):
            return None
        if is_target or len(words) > FEW_WORDS:
            return self._strictly(profile, column)
        self._note(
            f"In {column.name!r}, took {listing(words)} as missing: {count:,} cell(s), "
            f"first on {self._source.place(first)}."
        )
        return _parsed(profile, replace(column, missing=(*column.missing, *words)))

    def _refuse_other_header(self, row: int) -> None:
        """Taken for stray words, a reordered header would leave the rows below it misaligned."""
        names = set(map(fold, self._source.names))
        cells = (profile.cell(row) for profile in self._profiles.values())
        if sum(fold(cell) in names and not cell.isdigit() for cell in cells) > 1:
            raise DataError(
                f"There is a second header on {self._source.place(row)}, unlike the first. "
                "Give the parts of the file the same columns in the same order."
            )

    def _strictly(self, profile: Profile, column: Column) -> Typed:
        values = profile.parse(column)
        faults = unparsed(values)
        if not faults.any():
            return column, values
        row = int(faults.argmax())
        if column.name == self._target:
            otherwise = "set dataset.task to binary or multiclass if the target holds labels"
        else:
            otherwise = "add the column to dataset.categorical or dataset.drop"
        raise DataError(
            f"{describe_fault(column, profile.cell(row), self._source.place(row))} Mend the "
            f"{faults.sum():,} such cell(s), list them in dataset.missing, or {otherwise}."
        )

    def _as_labels(self, profile: Profile, base: Column | None = None) -> Typed:
        column = categorise(
            base or self._notation.for_labels(profile),
            profile.counts(),
            is_target=profile.name == self._target,
            na_is_gap=self._na_is_gap,
            notes=self._source.notes,
        )
        return _parsed(profile, column)

    def _note(self, note: str) -> None:
        self._source.notes.append(note)


def _parsed(profile: Profile, column: Column) -> Typed:
    return column, profile.parse(column)
