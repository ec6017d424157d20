"""Deciding each column's type."""

import re
from collections import Counter
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.portable.cells import VALUE_GAPS, is_text, matches, spell
from pipeline.portable.columns import CellParser, Column, convert, describe_fault, unparsed
from pipeline.portable.dates import DAY_FIRST, MONTH_FIRST, SERIAL, to_date
from pipeline.portable.errors import DataError
from pipeline.portable.numbers import CURRENCY, to_number

from .gather import CODE, Cells
from .labels import categorise
from .names import listing
from .notation import Evidence, date_evidence, decimal_evidence, looks_grouped
from .options import ReadOptions
from .source import Source

FEW_NUMBERS = 10  # a target with up to this many whole numbers holds classes
FEW_WORDS = 5  # up to this many different words among values are taken as missing
_SAMPLE = 300
_NO_EVIDENCE = Evidence({}, [])
_UNIT = re.compile(r"-?[\d.,]+ ?([^\W\d_]{2,12}(?:/\w+|[²³23])?|°[CF]?|(?<= )[^\W\d_])")

Typed = tuple[Column, np.ndarray]


class Profile:
    """The distinct cells of a column that is not plainly numeric."""

    def __init__(self, base: Column, array: pa.Array) -> None:
        self.base = base
        self.array = pc.utf8_trim_whitespace(array) if is_text(array) else array

    @cached_property
    def counts(self) -> Counter[str]:
        tally = self.array.value_counts()
        counts: Counter[str] = Counter()
        for cell, count in zip(*(part.to_pylist() for part in tally.flatten()), strict=True):
            counts[spell(cell)] += count
        return counts

    @cached_property
    def present(self) -> pa.Array:
        """The text cells that are not gaps."""
        if not is_text(self.array):
            return pa.array([], pa.string())
        gaps = pc.or_(
            pc.is_in(pc.ascii_lower(self.array), pa.array(list(VALUE_GAPS))),
            pc.is_in(self.array, pa.array(self.base.missing, pa.string())),
        )
        return self.array.filter(pc.invert(gaps)).drop_null()

    @cached_property
    def sample(self) -> list[str]:
        """Distinct cells from all over the column."""
        count = len(self.present)
        rows = np.random.default_rng(0).integers(0, count, 3000) if count > 3000 else range(count)
        cells = self.present.take(np.asarray(rows, np.int64)).unique()
        return list(cells[:_SAMPLE].to_pylist())

    @cached_property
    def unit(self) -> str:
        """The word after every number, as in `12 kg`. A few values such as `4G` stay labels."""
        units = {match[1] if (match := _UNIT.fullmatch(cell)) else "" for cell in self.sample}
        return units.pop() if len(units) == 1 and len(self.sample) > FEW_NUMBERS else ""

    @cached_property
    def seems_numeric(self) -> bool:
        cells = [cell.removesuffix(self.unit).rstrip() for cell in self.sample]
        hits = sum(to_number(c, ".") is not None or to_number(c, ",") is not None for c in cells)
        return hits > 0 and 2 * hits >= len(cells)

    @cached_property
    def seems_dates(self) -> bool:
        hits = sum(bool(to_date(c, DAY_FIRST) or to_date(c, MONTH_FIRST)) for c in self.sample[:60])
        return hits > 0 and 2 * hits >= len(self.sample[:60])

    @cached_property
    def decimals(self) -> Evidence:
        if not self.seems_numeric:
            return _NO_EVIDENCE
        cells = pc.replace_substring(self.present, self.unit, "") if self.unit else self.present
        return decimal_evidence(pc.ascii_rtrim_whitespace(cells))

    @cached_property
    def orders(self) -> Evidence:
        if not self.seems_dates:
            return _NO_EVIDENCE
        rivals = self.present.filter(matches(self.present, r"^\D*\d\d?[-/.]\d"))
        return date_evidence(rivals.unique().to_pylist())

    def row_of(self, cell: str) -> int:
        return max(0, int(pc.index(pc.starts_with(self.array, cell), True).as_py()))


class Inference:
    """Types the columns of one table. What one column proves about notation helps the others."""

    def __init__(
        self, source: Source, cells: dict[str, Cells], options: ReadOptions, target: str | None
    ) -> None:
        self.source, self.cells, self.options, self.target = source, cells, options, target
        self.labelled = {*options.categorical, *source.categorical}
        self.profiles = {
            name: Profile(self._base(name), column.array)
            for name, column in cells.items()
            if column.array is not None
        }
        ignored = {*self.labelled, *options.drop}
        telling = [profile for name, profile in self.profiles.items() if name not in ignored]
        self.marks = {each.decimals.verdict for each in telling if each.decimals.verdict}
        self.marks |= {"." for column in cells.values() if column.has_point}
        self.orders = {each.orders.verdict for each in telling if each.orders.verdict}
        self.na_is_gap = any(column.has_na for column in cells.values()) or any(
            len(each.sample) > FEW_NUMBERS
            and each.seems_numeric
            and matches(each.array, "^NA$").any()
            for each in telling
        )
        self.usual_mark = options.decimal_mark or ("," if self.marks == {","} else ".")

    def column(self, name: str) -> Typed:
        numbers = self.cells[name].numbers
        if numbers is not None:
            mark = "." if self.cells[name].has_point else self.usual_mark
            column = replace(self._base(name), decimal=mark)
            return self._as_counted_dates(column, CellParser(column).without_gaps(numbers))
        profile = self.profiles[name]
        try:
            return self._target(profile) if name == self.target else self._feature(profile)
        except DataError:
            if name == self.target or name not in self.options.drop:
                raise
            return self._as_text(profile)

    def _base(self, name: str) -> Column:
        return Column(name, "numeric", missing=self.options.markers(name))

    def _feature(self, profile: Profile) -> Typed:
        if profile.base.name in self.labelled:
            return self._as_labels(profile)
        if dates := self._as_dates(profile):
            return dates
        if not self._holds_codes(profile) and (numbers := self._as_numbers(profile)):
            return self._as_counted_dates(*numbers)
        return self._as_text(profile) if self._is_free_text(profile) else self._as_labels(profile)

    def _target(self, profile: Profile) -> Typed:
        name, task = profile.base.name, self.options.task
        if task == "regression":
            if pa.types.is_timestamp(profile.array.type):
                raise DataError(f"The target {name!r} holds dates. Choose another dataset.target.")
            column = self._number_format(profile)
            return self._strictly(profile, column, convert(profile.array, column))
        if task != "auto" or name in self.labelled or self._holds_codes(profile):
            return self._as_labels(profile)
        if pa.types.is_timestamp(profile.array.type) or profile.seems_dates:
            raise DataError(
                f"The target {name!r} holds dates. Choose another dataset.target, "
                "or set dataset.task=multiclass to take them as labels."
            )
        numbers = self._as_numbers(profile)
        if numbers is None:
            return self._as_labels(profile)
        column, values = numbers
        present = values[~np.isnan(values)]
        distinct = pd.unique(present)
        few = len(distinct) <= min(FEW_NUMBERS, max(2, len(present) * 0.75))
        if len(distinct) and few and (distinct % 1 == 0).all():
            gaps = pc.unique(profile.array.filter(np.isnan(values))).to_pylist()
            markers = (*column.missing, *sorted(set(map(spell, gaps)) - {"", *column.missing}))
            return self._as_labels(profile, replace(column, missing=markers))
        return numbers

    def _as_numbers(self, profile: Profile) -> Typed | None:
        if len(profile.present) and not profile.seems_numeric:
            return None
        if is_text(profile.array) and not len(profile.present):
            # Only gaps, unless they are labels such as `None` and `unknown`.
            words = {cell.lower() for cell in profile.counts} & {"none", "unknown", "-"}
            return None if words else (profile.base, np.full(len(profile.array), np.nan))
        if not self._is_mostly(profile, "numeric"):
            return None
        column = self._number_format(profile)
        self._refuse_mixed_signs(profile)
        return self._with_strays(profile, column)

    def _is_mostly(self, profile: Profile, kind: str) -> bool:
        """Whether words are rare enough that the notation is worth settling."""
        words = [cell for cell in profile.sample if re.search(r"[^\W\d_eE]", cell)]
        words = [w for w in words if to_number(w, ".") is None and to_number(w, ",") is None]
        return bool(profile.unit) or len(words) <= max(FEW_WORDS, 0.2 * len(profile.sample))

    def _number_format(self, profile: Profile) -> Column:
        evidence, given = profile.decimals, self.options.decimal_mark
        mark = evidence.verdict or given
        if mark is None and evidence.proofs:
            point, comma = (self._cite(profile, evidence.proofs[each]) for each in ".,")
            raise DataError(
                f"Column {profile.base.name!r} mixes decimal marks: {point} and {comma}. "
                "Mend the file, or set dataset.decimal, dataset.categorical or dataset.drop."
            )
        if mark is None and evidence.doubtful:
            mark = self._settle_mark(profile, evidence.doubtful)
        return replace(profile.base, decimal=mark or self.usual_mark, unit=profile.unit)

    def _settle_mark(self, profile: Profile, doubtful: list[str]) -> str:
        """The decimal mark of a column whose only marks are as in `1,234` or `1.234`."""
        cell, separator = doubtful[0], self.source.separator
        used = "," if "," in cell else "."
        grouped = looks_grouped(profile.sample, doubtful)
        if used == "." and "," not in self.marks:
            if self.marks or separator in (",", None) or not (grouped or separator == ";"):
                return "."
        elif len(self.marks) == 1:
            return next(iter(self.marks))
        elif used == "," and (grouped or "$" in cell or "£" in cell):
            return "."
        raise DataError(
            f"Column {profile.base.name!r}: {self._cite(profile, cell)} could have a decimal mark "
            "or a thousands separator. Set dataset.decimal=point or dataset.decimal=comma."
        )

    def _refuse_mixed_signs(self, profile: Profile) -> None:
        """Dropping signs is safe only while they agree: not for $ with €, or 45% with 0.45."""
        signed = matches(profile.present, f"%|{CURRENCY}")
        if not signed.any():
            return
        signs = pc.extract_regex(profile.present.filter(signed), f"(?P<sign>%|{CURRENCY})")
        cells = [
            profile.present.filter(pc.match_substring(profile.present, sign))[0].as_py()
            for sign in signs.field("sign").unique().to_pylist()
        ]
        bare = profile.present.filter(~signed)
        if "%" in cells[0]:
            cells += bare.filter(matches(bare, r"^-?0?[.,]\d*[1-9]"))[:1].to_pylist()
        cells = [cell for cell in cells if any(to_number(cell, m) is not None for m in ".,")]
        if len(cells) > 1:
            raise DataError(
                f"Column {profile.base.name!r} mixes units: {self._cite(profile, cells[0])} and "
                f"{self._cite(profile, cells[1])}. Use one unit, or add it to dataset.drop."
            )

    def _as_dates(self, profile: Profile) -> Typed | None:
        column, given = replace(profile.base, type="datetime"), self.options.date_format or ""
        if pa.types.is_timestamp(profile.array.type):
            return column, convert(profile.array, column)
        if "%" in given and not profile.seems_numeric:
            trial = profile.sample[:60]
            if 2 * sum(bool(to_date(cell, given)) for cell in trial) > len(trial):
                return self._with_strays(profile, replace(column, date_format=given))
        if not profile.seems_dates:
            return None
        return self._with_strays(profile, replace(column, date_format=self._date_order(profile)))

    def _date_order(self, profile: Profile) -> str:
        evidence, given = profile.orders, self.options.date_format or ""
        if "%d" in given and "%m" in given and not given.lower().startswith("%y"):
            given = DAY_FIRST if given.index("%d") < given.index("%m") else MONTH_FIRST
        if evidence.verdict or given in (DAY_FIRST, MONTH_FIRST):
            return evidence.verdict or given
        name = profile.base.name
        if evidence.proofs:
            day, month = (self._cite(profile, evidence.proofs[o]) for o in (DAY_FIRST, MONTH_FIRST))
            raise DataError(
                f"Column {name!r} mixes dates with the day first, {day}, and the month first, "
                f"{month}. Mend the file, or add the column to dataset.drop."
            )
        if len(self.orders) == 1:
            return next(iter(self.orders))
        if not evidence.doubtful:
            # Where day and month are always equal, either order reads them.
            return "" if all(to_date(cell, "") for cell in profile.sample[:1]) else DAY_FIRST
        if re.match(r"\d+\.", evidence.doubtful[0]):  # nobody writes the month first with dots
            return DAY_FIRST
        raise DataError(
            f"Column {name!r}: {self._cite(profile, evidence.doubtful[0])} could have the day or "
            f"the month first. Set dataset.date_format={DAY_FIRST} or {MONTH_FIRST}."
        )

    def _as_counted_dates(self, column: Column, numbers: np.ndarray) -> Typed:
        """Dates that look like numbers, as 20240131 or 45322 do, need a name or a key to say so."""
        given = self.options.date_format or ""
        named = re.search(r"(?:\b|_)(?:[Dd]ate|DATE|[Dd]atum)(?:\b|_)|[a-z]Date", column.name)
        if not (named or given == SERIAL or given.startswith("%Y%m")) or np.isnan(numbers).all():
            return column, numbers
        low, high = np.nanmin(numbers), np.nanmax(numbers)
        if low >= 25_569 and high < 54_789 and (named or given == SERIAL):  # 1970 to 2049
            date_format = SERIAL
        elif low >= 190_000 and (given.startswith("%Y%m") or high < 21_000_000 < low * 1.2):
            date_format = given if given.startswith("%Y%m") else "%Y%m%d"
        else:
            return column, numbers
        dated = Column(column.name, "datetime", missing=column.missing, date_format=date_format)
        dates = convert(pa.array(numbers), dated)
        if unparsed(dates).any():
            return column, numbers
        self.source.notes.append(f"Took the numbers in {column.name!r} for dates ({date_format}).")
        return dated, dates

    def _with_strays(self, profile: Profile, column: Column) -> Typed | None:
        """Parse the column, unless the cells that do not fit show it to hold labels."""
        values = convert(profile.array, column)
        faults = unparsed(values)
        count = int(faults.sum())
        if not count:
            return column, values
        words = profile.array.filter(faults).unique().to_pylist()
        sound = values[~faults & ~pd.isna(values)]
        rare = count <= max(1, 0.02 * len(sound)) and len(sound) > 2
        varied = len(pd.unique(sound)) > FEW_NUMBERS
        if not (rare or (varied and (len(words) <= FEW_WORDS or count < 0.1 * len(sound)))):
            return None
        if column.name == self.target or len(words) > FEW_WORDS:
            return self._strictly(profile, column, values)
        self.source.notes.append(
            f"In {column.name!r}, took {listing(words)} as missing: {count:,} cell(s), "
            f"first on {self.source.place(int(faults.argmax()))}."
        )
        column = replace(column, missing=(*column.missing, *words))
        return column, convert(profile.array, column)

    def _strictly(self, profile: Profile, column: Column, values: np.ndarray) -> Typed:
        faults = unparsed(values)
        if not faults.any():
            return column, values
        row = int(faults.argmax())
        fault = describe_fault(column, profile.array[row].as_py(), self.source.place(row))
        if column.name == self.target:
            otherwise = "set dataset.task to binary or multiclass if the target holds labels"
        else:
            otherwise = "add the column to dataset.categorical or dataset.drop"
        raise DataError(
            f"{fault} There are {faults.sum():,} such cell(s). Mend them, "
            f"list them in dataset.missing, or {otherwise}."
        )

    def _holds_codes(self, profile: Profile) -> bool:
        if pa.types.is_integer(profile.array.type):
            return bool((pc.max(profile.array).as_py() or 0) >= 10**16)
        digits = sum(cell.isdigit() for cell in profile.sample)
        whole = digits > 0.9 * len(profile.sample)
        return whole and bool(matches(profile.present, CODE).any())

    def _is_free_text(self, profile: Profile) -> bool:
        cells = profile.present if is_text(profile.array) else profile.array.drop_null()
        distinct = pc.count_distinct(cells).as_py()
        if distinct <= 2 * FEW_NUMBERS:
            return bool(distinct == len(cells) >= FEW_NUMBERS)
        words = sum(len(cell.split()) for cell in profile.sample) / max(1, len(profile.sample))
        return bool(distinct > len(cells) / 2 or (words >= 7 and distinct > len(cells) / 20))

    def _as_labels(self, profile: Profile, base: Column | None = None) -> Typed:
        column = categorise(
            base or replace(profile.base, decimal=profile.decimals.verdict or self.usual_mark),
            profile.counts,
            is_target=profile.base.name == self.target,
            na_is_gap=self.na_is_gap,
            notes=self.source.notes,
        )
        return column, convert(profile.array, column)

    def _as_text(self, profile: Profile) -> Typed:
        column = replace(profile.base, type="text")
        return column, convert(profile.array, column)

    def _cite(self, profile: Profile, cell: str) -> str:
        return f"{cell!r} on {self.source.place(profile.row_of(cell))}"
