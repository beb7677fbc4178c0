"""The ``tabsense`` command. Each subcommand is the function ``command`` in the module of its name.

Those modules import heavy libraries inside their functions, so that ``--help`` answers at once.
"""

import atexit
import gc
import logging
import warnings
from importlib import import_module
from typing import Any

import click

from tabsense.cli.messages import FlagFormatter, with_flags
from tabsense.errors import TabSenseError, TabSenseWarning
from tabsense.io.database.address import without_passwords

COMMANDS = (
    "label",
    "fit",
    "predict",
    "evaluate",
    "prompt",
    "rules",
    "explain",
    "suggest",
    "export",
    "compare",
    "bench",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"tabsense.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        log = logging.getLogger("tabsense")
        log.handlers = [logging.StreamHandler()]
        log.handlers[0].setFormatter(FlagFormatter())
        log.setLevel(logging.INFO)
        with warnings.catch_warnings():
            warnings.simplefilter("default", TabSenseWarning)
            warnings.showwarning = lambda message, *_, **__: click.echo(
                f"Warning: {with_flags(message)}", err=True
            )
            try:
                return super().invoke(ctx)
            except TabSenseError as error:
                raise click.ClickException(" ".join(with_flags(error).splitlines())) from error
            except click.UsageError as error:  # it quotes an argument that is out of place
                if (hidden := without_passwords(error.format_message())) == error.format_message():
                    raise
                raise click.UsageError(hidden, error.ctx) from None
            except BrokenPipeError:
                raise  # click ends quietly when the reader of a pipe has gone
            except OSError as error:
                where = f"{error.filename}: " if error.filename else ""
                raise click.ClickException(without_passwords(f"{where}{error.strerror or error}")) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="tabsense")
def main() -> None:
    """Learn from a table with any number of labels."""
    # Importing the libraries makes a million lasting objects, which the collector would scan again and again.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
