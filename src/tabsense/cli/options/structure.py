"""The flags that say how a table's rows are grouped and ordered."""

from collections.abc import Callable
from typing import Any, Literal

import click


def _column_or_none(
    _context: click.Context, _option: click.Parameter, name: str | None
) -> str | Literal[False] | None:
    return False if name == "none" else name


def structure_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags, and pass them to the command as its arguments ``entity`` and ``time``."""
    for flag, meaning in (("--time", "orders the rows"), ("--entity", "groups the rows")):
        words = f"The column that {meaning}, or 'none'.  [default: found unaided]"
        command = click.option(flag, metavar="COL", callback=_column_or_none, help=words)(command)
    return command
