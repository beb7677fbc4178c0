"""Render a template as one self-contained page. Every value is escaped unless it is ``Markup``."""

from functools import cache
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def render(template: str, **values: Any) -> str:
    """Fill ``templates/<template>``, which extends ``base.html`` with the blocks title, lead and content."""
    return _environment().get_template(template).render(version=version("tabsense"), **values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("tabsense.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["thousands"] = "{:,.0f}".format
    return environment
