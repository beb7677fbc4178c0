from pathlib import Path

import click

from tabsense.cli.options.bundle import TABLE
from tabsense.cli.options.llm import base_url_option, llm_option
from tabsense.cli.options.reading import table_options
from tabsense.cli.options.task import TaskFlags, task_options
from tabsense.errors import TabSenseWarning, did_you_mean
from tabsense.io.database.address import ServerAddress
from tabsense.io.options import ReadOptions

# Python lets a busy thread run for 5 ms at a time, which a request would wait out at each of its steps.
_SWITCH_SECONDS = 0.0005


@click.command("label")
@click.argument("table", type=TABLE)
@task_options
@llm_option
@base_url_option
@click.option(
    "-o",
    "--output",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the labels and the results.  [default: beside the table]",
)
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="0 takes any free one.")
@click.option("--browser/--no-browser", default=True, help="Open the page.")
@table_options
def command(
    table: Path | ServerAddress,
    task_flags: TaskFlags,
    llm: str,
    base_url: str | None,
    folder: Path | None,
    port: int,
    browser: bool,
    read_options: ReadOptions,
) -> None:
    """Label rows in the browser, while the model learns.

    Each label is saved at once, and TABLE is never changed. Run the same command again to go on.
    """
    import sys
    import threading
    import warnings
    import webbrowser
    from contextlib import closing

    from msgspec.structs import replace
    from threadpoolctl import threadpool_limits

    from tabsense.cli.job import split_list
    from tabsense.cli.printing import say
    from tabsense.label.server import listen
    from tabsense.label.session import Session, default_folder
    from tabsense.label.setup import Setup
    from tabsense.label.sheet import Sheet
    from tabsense.table.descriptions import read_description_file
    from tabsense.table.frames import positions_of
    from tabsense.table.read import read_file
    from tabsense.words import counted

    flags, file = task_flags, read_file(table, read_options)
    if flags.target not in file.names:
        hint = did_you_mean(flags.target, file.names)
        say(f"{table} has no column {flags.target!r}, so the labelled table will gain one.{hint}")
    sheet = Sheet(file, flags.target)
    meanings = read_description_file(flags.describe, file.names) if flags.describe else {}

    def columns(names: tuple[str, ...]) -> list[str]:
        wanted = [name for name in split_list(names, file.names) if name != flags.target]
        return [sheet.X.names[position] for position in positions_of(wanted, sheet.X.names)]

    excluded, included = columns(flags.exclude), columns(flags.include)

    def amend(setup: Setup) -> Setup:
        for name in split_list(flags.classes, [*setup.classes, *sheet.label_spellings()]):
            setup = setup.with_class(name)
        for name in included:
            setup = setup.with_use(name, "include")
        for name in excluded:
            setup = setup.with_use(name, "exclude")
        task, kind = flags.task or setup.task, flags.kind or setup.kind
        return replace(setup, task=task, kind=kind, descriptions=setup.descriptions | meanings)

    # A server's labels are kept in the current folder, under the database's name.
    source = table if isinstance(table, Path) else Path(Path(table).name)
    folder = folder or default_folder(source, flags.target, read_options.table)
    with closing(Session(sheet, source, folder, amend, llm, base_url, read_options)) as session:
        warnings.simplefilter("ignore", TabSenseWarning)  # each refit would repeat them; the page shows them
        sys.setswitchinterval(_SWITCH_SECONDS)
        threadpool_limits(1, "blas")  # on a refit's small matrices, more threads only spin
        address, serve = listen(session, port)
        say(f"{counted(len(sheet), 'row')}, {len(session.labels.given):,} labelled. Saving in {folder}.")
        say(f"Label at {address} and press Ctrl+C here to stop.")
        if browser:  # a browser in the terminal would not return
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        serve()
