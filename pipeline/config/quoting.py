"""Lets paths and column names be typed as they are, whatever Hydra's grammar makes of them."""

import re
from pathlib import Path

from hydra.core.override_parser.types import Quote, QuotedString

_TEXT_KEYS = {
    "dataset.name", "dataset.path", "dataset.test_path", "dataset.target", "dataset.positive",
    "dataset.query", "dataset.separator", "dataset.decimal", "dataset.date_format",
    "dataset.sheet", "evaluation.column", "tracking.uri", "tracking.experiment",
    "tracking.register", "run", "input", "output", "hydra.run.dir", "hydra.sweep.dir",
}  # fmt: skip
_LIST_KEYS = {
    "dataset.features", "dataset.keep", "dataset.drop", "dataset.categorical", "dataset.missing",
}  # fmt: skip
# A comma in these is part of the value, also in a sweep.
_UNSWEPT_KEYS = {"dataset.query", "dataset.separator", "dataset.decimal", "hydra.sweep.dir"}

_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
# What Hydra reads as this very text without quotes, and writes back unescaped in a sweep.
_PLAIN = re.compile(r"(?!(true|false|null|inf|nan)$)[a-z_/][\w./-]*", re.ASCII | re.IGNORECASE)
_ITEM = re.compile(rf"\s*(?:{_QUOTED.pattern})\s*(?=,|$)|[^,]+")
_INTERPOLATION = re.compile(r"\$\{(oc\.|now:|hydra[.:]|dataset\.|seed\})")


def requote(override: str, sweeping: bool = False) -> str:
    key, equals, value = override.partition("=")
    name = key.lstrip("+")
    if not equals or value == "null" or (name == "dataset.sheet" and value.isdecimal()):
        return override
    if name in _TEXT_KEYS:
        several = sweeping and name not in _UNSWEPT_KEYS and not _is_file(value)
        return f"{key}={_quote_each(value) if several else _quote(value)}"
    if name in _LIST_KEYS and not value.startswith("{"):
        if value.startswith("[") and value.endswith("]"):
            lists = re.split(r"\]\s*,\s*\[", value[1:-1]) if sweeping else [value[1:-1]]
        else:
            lists = _ITEM.findall(value) if sweeping else [value]
        return f"{key}={','.join(f'[{_quote_each(items)}]' for items in lists)}"
    return override


def spell(key: str, value: object) -> str:
    """An override that sets `key` to `value`."""
    return f"{key}={_spell_value(value)}"


def _spell_value(value: object) -> str:
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_spell_value, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{k}:{_spell_value(v)}" for k, v in value.items()) + "}"
    if isinstance(value, str) and not _PLAIN.fullmatch(value):
        return QuotedString(value.replace("${", r"\${"), Quote.double).with_quotes()
    return str(value)


def _quote_each(items: str) -> str:
    return ",".join(_quote(item.strip()) for item in _ITEM.findall(items))


def _quote(text: str) -> str:
    if _QUOTED.fullmatch(text) or _PLAIN.fullmatch(text):
        return text
    if not _INTERPOLATION.search(text):
        text = text.replace("${", r"\${")
    return QuotedString(text, Quote.single).with_quotes()


def _is_file(text: str) -> bool:
    return len(text) < 256 and Path(text).is_file()
