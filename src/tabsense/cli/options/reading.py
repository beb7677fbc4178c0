"""The flags of every command that reads a table."""

from collections.abc import Callable
from typing import Any, get_args

import click

from tabsense.cli.options.bundle import bundled
from tabsense.io.options import DateOrder, DecimalMark, Percent, ReadOptions

_FLAGS = (
    click.option("--sheet", metavar="NAME", help="The workbook's sheet, by name or counted from 1."),
    click.option("--encoding", metavar="NAME", help="The text file's encoding, such as cp1251."),
    click.option("--delimiter", metavar="CHAR", help="What divides the cells; 'tab' for a tab."),
    click.option(
        "--header-row",
        type=click.IntRange(min=0),
        metavar="N",
        help="The row with the column names, counted from 1; 0 if there is none.",
    ),
    click.option("--decimal", type=click.Choice(get_args(DecimalMark)), help="Settles 1.234 and 1,234."),
    click.option("--date-order", type=click.Choice(get_args(DateOrder)), help="Settles 01/02/2024."),
    click.option("--percent", type=click.Choice(get_args(Percent)), help="Whether 12% is 12 or 0.12."),
    # The commands have an argument of their own called table.
    click.option("--table", "database_table", metavar="NAME", help="The database's table or view."),
    click.option("--query", metavar="SQL", help="A SELECT to run in the database, in place of --table."),
)


def table_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags, and pass them to the command as its argument ``read_options``."""
    return bundled(command, _FLAGS, ReadOptions, "read_options", {"table": "database_table"})
