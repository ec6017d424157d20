"""What the user can say about a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from pipeline.portable.dates import DAY_FIRST, MONTH_FIRST, SERIAL
from pipeline.portable.errors import ConfigError


@dataclass(frozen=True)
class ReadOptions:
    """Each field is the `dataset.*` key of the same name."""

    target: str | None = None
    task: str = "auto"
    header: bool | None = None
    separator: str | None = None
    sheet: str | int | None = None
    decimal: str | None = None
    date_format: str | None = None
    missing: Sequence[str] | Mapping[str, Sequence[str]] = ()
    categorical: Sequence[str] = ()
    drop: Sequence[str] = ()
    query: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ",", "point", "comma"):
            raise ConfigError(f"dataset.decimal is {self.decimal!r}. Use point or comma.")
        named = self.date_format in (None, DAY_FIRST, MONTH_FIRST, SERIAL)
        if not named and not _is_date_pattern(str(self.date_format)):
            raise ConfigError(
                f"dataset.date_format is {self.date_format!r}. Use {DAY_FIRST}, {MONTH_FIRST}, "
                f"{SERIAL} or a pattern such as %d/%m/%Y."
            )

    @property
    def decimal_mark(self) -> str | None:
        # The names spare users from quoting a comma on the command line.
        return {"point": ".", "comma": ","}.get(self.decimal or "", self.decimal)

    def markers(self, name: str) -> tuple[str, ...]:
        """The extra missing-value markers of one column."""
        given = self.missing.get(name, ()) if isinstance(self.missing, Mapping) else self.missing
        return tuple(str(marker) for marker in given)


def _is_date_pattern(pattern: str) -> bool:
    try:
        datetime.strptime(datetime(2024, 1, 31, tzinfo=UTC).strftime(pattern), pattern)
    except Exception:  # a repeated directive raises re.error
        return False
    return "%" in pattern
