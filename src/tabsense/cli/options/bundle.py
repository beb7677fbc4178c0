"""Parts from which the commands' flags are built."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)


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
