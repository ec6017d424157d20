"""Numbers as people write them: `1,234.5`, `1.234,5 €`, `(12)`, `45%`."""

import re
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .cells import matches

CURRENCY = (
    r"(?:US|R|A|C|AU|CA|NZ|HK)?\$|[€£¥₹₩₽₺₪₫฿₦₱₴]"
    r"|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|BRL|SEK|NOK|DKK|PLN|zł|Kč|kr\.?|Rs\.?"
)
_DECORATED = re.compile(
    rf"(?P<sign>[+-]?) ?(?:(?:{CURRENCY}) ?(?P<inner>[+-]?))?"
    rf"(?P<digits>[.,]?\d(?:[\d.,' ]*[\d.,])?)(?P<power>[eE][+-]?\d+)? ?(?:%|{CURRENCY})?",
    re.ASCII,
)
_LONGEST = 400  # the largest float has 309 digits
_INFINITY = re.compile(r"[+-]?(?:inf|infinity|∞)", re.IGNORECASE)
_TYPOGRAPHY = str.maketrans("−–’", "--'")
# Groups are of three digits, or of two and then three as in India.
_DIGITS = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?"),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d*)?"),
}
_PLAIN = {mark: rf"^-?(?:[0-9]+[{mark}]?[0-9]*|[{mark}][0-9]+)$" for mark in ".,"}


def to_number(text: str, decimal: str) -> float | None:
    """The number that trimmed `text` spells with this decimal mark, if any. `45%` is 45."""
    if len(text) > _LONGEST:
        return None
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    elif text.endswith("-") and decimal in text:
        text = "-" + text[:-1]
    parts = _DECORATED.fullmatch(text)
    if parts is None:
        return np.inf if _INFINITY.fullmatch(text) else None
    sign = parts["sign"] + (parts["inner"] or "")
    if len(sign) > 1 or not _DIGITS[decimal].fullmatch(parts["digits"]):
        return None
    whole, _, fraction = parts["digits"].partition(decimal)
    whole = whole if whole.isdigit() else re.sub(r"\D", "", whole)
    return float(f"{sign}{whole}.{fraction}{parts['power'] or ''}")


def cast_numbers(text: pa.Array) -> np.ndarray | None:
    """The values, if every cell is null or a number as a program would write it."""
    try:
        # A failing cast is slow, so a few cells go first.
        text[:32].cast(pa.float64())
        return np.asarray(text.cast(pa.float64()).to_numpy(zero_copy_only=False))
    except pa.ArrowInvalid:
        return None


def plain_numbers(text: pa.Array, decimal: str) -> tuple[np.ndarray, np.ndarray]:
    """Convert in bulk the cells that need no care. Returns the values and a mask of the rest."""
    if decimal == "." and (values := cast_numbers(text)) is not None:
        return values.copy(), np.zeros(len(text), bool)
    text = pc.ascii_trim_whitespace(text)
    plain = matches(text, _PLAIN[decimal])
    digits = text.filter(plain)
    if decimal != ".":
        digits = pc.replace_substring(digits, decimal, ".")
    values = np.full(len(text), np.nan)
    values[plain] = digits.cast(pa.float64()).to_numpy()
    return values, ~plain
