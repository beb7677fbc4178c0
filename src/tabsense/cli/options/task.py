"""The flags that put the task into words, shared by the commands that may ask a language model."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import click

from tabsense.cli.options.bundle import FILE, bundled


@dataclass(frozen=True)
class TaskFlags:
    target: str
    task: str | None
    describe: Path | None
    kind: Literal["classification", "regression"] | None
    classes: tuple[str, ...]
    exclude: tuple[str, ...]
    include: tuple[str, ...]


_FLAGS = (
    click.option("--target", required=True, metavar="COL", help="The column of labels; blank where unknown."),
    click.option("--task", metavar="TEXT", help="The question that the label answers."),
    click.option(
        "--describe", type=FILE, help="What the columns mean: JSON, a table, or 'name: text' lines."
    ),
    click.option(
        "--kind", type=click.Choice(["classification", "regression"]), help="By default, from the labels."
    ),
    click.option("--classes", multiple=True, metavar="A,B", help="Every class, labelled or not."),
    click.option(
        "--exclude", multiple=True, metavar="COL,COL", help="Keep out of the request and the model."
    ),
    click.option(
        "--include", multiple=True, metavar="COL,COL", help="Use even if it looks like an identifier."
    ),
)


def task_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags, and pass them to the command as its argument ``task_flags``."""
    return bundled(command, _FLAGS, TaskFlags, "task_flags")
