from pathlib import Path

import click

from tabsense.cli.options.bundle import TABLE
from tabsense.cli.options.reading import table_options
from tabsense.cli.options.task import TaskFlags, task_options
from tabsense.io.options import ReadOptions


@click.command("prompt")
@click.argument("table", type=TABLE)
@task_options
@table_options
def command(table: Path, task_flags: TaskFlags, read_options: ReadOptions) -> None:
    """Print the request for rules, to paste into any chat.

    It is exactly what `fit --llm openai:MODEL` sends. Save the answer, and fit with --llm replies:FILE.
    """
    from tabsense.cli.job import read_job
    from tabsense.llm.replies import DIVIDER

    job = read_job(table, task_flags, read_options)
    request = job.estimator().prompt(job.X, job.y)
    click.echo(request.encode())  # as text, a pipe would get it in the locale's encoding
    # Advice goes to standard error, so that the output can be piped to the clipboard.
    texts = request.split(f"\n{DIVIDER}\n")
    advice = (
        "Paste this into a chat and save the answer as FILE."
        if len(texts) == 1
        else f"Paste each of these {len(texts)} requests into a chat. Save the answers as FILE, with "
        f"{DIVIDER} lines between them."
    )
    click.echo(f"{advice} Then fit with --llm replies:FILE.", err=True)
