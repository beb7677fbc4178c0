"""``tabsense bench``. Each subcommand is the function ``command`` in the module of its name."""

import click

from tabsense.cli.bench import few_shot, report, studies, suite


@click.group("bench", commands=[suite.command, few_shot.command, *studies.COMMANDS, report.command])
def command() -> None:
    """Run the papers' suites and studies."""
