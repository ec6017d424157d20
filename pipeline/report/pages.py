"""Fills the page templates. Every value is escaped."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from pipeline.report import text, wording
from pipeline.version import VERSION

_environment = Environment(
    loader=PackageLoader("pipeline.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.filters.update(number=text.number, percent=text.percent, count="{:,}".format)
_environment.globals.update(wording=wording, version=VERSION)


@cache
def template(name: str) -> Template:
    return _environment.get_template(f"{name}.html")


def render(name: str, **values: Any) -> str:
    return template(name).render(values)
