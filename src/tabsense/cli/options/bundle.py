"""Parts from which the commands' flags are built."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from tabsense.files import is_standard_output, reserving_standard_output


class _Output(click.Path):
    """When the output is standard output, the command's other printing moves to standard error."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if ctx and is_standard_output(value) and not ctx.meta.get(__name__):
            ctx.meta[__name__] = True  # a command can have two outputs
            ctx.with_resource(reserving_standard_output())
        return super().convert(value, param, ctx)


FILE = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
OUTPUT = _Output(dir_okay=False, allow_dash=True, path_type=Path)


def bundled(
    command: Callable[..., Any], flags: Sequence[Any], bundle: type, argument: str
) -> Callable[..., Any]:
    """Add ``flags`` to a command, which receives their values as one dataclass."""

    @wraps(command)
    def with_bundle(*args: Any, **values: Any) -> Any:
        values[argument] = bundle(**{field.name: values.pop(field.name) for field in fields(bundle)})
        return command(*args, **values)

    decorated: Callable[..., Any] = with_bundle
    for flag in reversed(flags):
        decorated = flag(decorated)
    return decorated
