"""Filling in the prompts, whose words are in the folder ``templates``."""

from functools import cache
from typing import TYPE_CHECKING, Any

from tabsense.prior.sentences import one_line
from tabsense.rules.headings import heading_text
from tabsense.rules.literals import name_text, quote

if TYPE_CHECKING:
    from jinja2 import Environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(f"{template}.jinja").render(values).strip()


@cache
def _environment() -> "Environment":
    # Imported here, so that loading a model to predict does not need it.
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("tabsense.prior"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        heading=heading_text, name=name_text, quote=quote, one_line=lambda text: one_line(str(text))
    )
    return environment
