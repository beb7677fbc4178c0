"""Parts from which the commands' flags are built."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from tabsense.files import is_standard_output, reserving_standard_output
from tabsense.io.database.address import ServerAddress, is_url, locate


class _Output(click.Path):
    """When the output is standard output, the command's other printing moves to standard error."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if isinstance(value, str) and is_url(value):
            self.fail("A file is expected here, not a URL.", param, ctx)
        if ctx and is_standard_output(value) and not ctx.meta.get(__name__):
            ctx.meta[__name__] = True  # a command can have two outputs
            ctx.with_resource(reserving_standard_output())
        return super().convert(value, param, ctx)


class _Table(click.Path):
    """A file, a folder or a database's URL."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        location = locate(value)
        return location if isinstance(location, ServerAddress) else super().convert(location, param, ctx)


TABLE = _Table(exists=True, allow_dash=True, path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
OUTPUT = _Output(dir_okay=False, allow_dash=True, path_type=Path)


def bundled(
    command: Callable[..., Any],
    flags: Sequence[Any],
    bundle: type,
    argument: str,
    renamed: Mapping[str, str] | None = None,
) -> Callable[..., Any]:
    """Add ``flags`` to a command, which receives their values as one dataclass.

    ``renamed`` gives the flag's name for any field whose own name is taken.
    """
    flag_names = {field.name: field.name for field in fields(bundle)} | dict(renamed or {})

    @wraps(command)
    def with_bundle(*args: Any, **values: Any) -> Any:
        values[argument] = bundle(**{name: values.pop(flag) for name, flag in flag_names.items()})
        return command(*args, **values)

    decorated: Callable[..., Any] = with_bundle
    for flag in reversed(flags):
        decorated = flag(decorated)
    return decorated
