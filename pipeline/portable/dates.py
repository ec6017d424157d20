"""Dates as people write them: `2024-01-31`, `31/01/2024 14:05`, `Jan 31, 2024`."""

import re
from datetime import UTC, datetime, timedelta

DAY_FIRST = "day-first"
MONTH_FIRST = "month-first"
SERIAL = "serial"  # days since the end of 1899, as spreadsheets count them

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_TIME = (
    r"(?:(?:t|,? +|,? at )(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:[.,]\d+)?)?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)? ?(?:(?P<east>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_NAME = r"(?P<month>[a-z]{3,9})\.?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_SPELLINGS = [
    re.compile(_WEEKDAY + date + _TIME, re.ASCII)
    for date in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?|[a-z]{3})(?P=mark)(?P<day>\d\d?)",
        # `1.2.10` is a version, so dots need a long year or padding.
        r"(?!\d\.\d+\.\d\d$|\d+\.\d\.\d\d$)"
        rf"(?P<left>\d\d?)(?P<mark>[-/.])(?P<right>\d\d?)(?P=mark){_YEAR}",
        rf"{_DAY}\.?[-/ ]?{_NAME},?[-/ ]?{_YEAR}",
        rf"{_NAME}[-/ ]{_DAY}(?:, ?|[-/ ]){_YEAR}",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
        r"(?P<month>\d\d|[a-z]{3,9})[-/ ](?P<year>(?:19|20)\d\d)",
    )
]
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:|$)")


def to_date(text: str, date_format: str) -> datetime | None:
    """The moment that trimmed `text` spells, if any.

    `date_format` is one of the names above, a `strptime` pattern, or empty. Spellings that can
    mean only one thing are understood whatever it is.
    """
    try:
        if "%" in date_format:
            return in_utc(datetime.strptime(text, date_format))
        if date_format == SERIAL:
            return datetime(1899, 12, 30) + timedelta(seconds=round(float(text) * 86400))
        if _ISO.match(text):
            return in_utc(datetime.fromisoformat(text))
    except (ValueError, OverflowError):
        pass
    text = " ".join(text.lower().split())
    for spelling in _SPELLINGS:
        if parts := spelling.fullmatch(text):
            try:
                return _assemble(parts.groupdict(""), date_format)
            except (ValueError, OverflowError):
                return None
    return None


def in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def _assemble(parts: dict[str, str], order: str) -> datetime | None:
    day, month = parts.get("day", "1"), parts.get("month", "")
    if "left" in parts:
        if order not in (DAY_FIRST, MONTH_FIRST):
            if parts["mark"] != "." and int(parts["left"]) != int(parts["right"]):
                return None
            order = DAY_FIRST  # nobody writes the month first with dots
        day, month = (parts["left"], parts["right"])[:: 1 if order == DAY_FIRST else -1]
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if year < 69 else 1900
    hour, minute, second, hours, minutes = (
        int(parts[name] or 0) for name in ("hour", "minute", "second", "hours", "minutes")
    )
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "pm")
    moment = datetime(year, _MONTHS.get(month) or int(month), int(day), hour, minute, second)
    offset = timedelta(hours=hours, minutes=minutes)
    return moment + offset if parts["east"] == "-" else moment - offset
