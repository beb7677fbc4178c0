from pathlib import Path

import click

from tabsense.cli.options.bundle import FILE
from tabsense.cli.options.reading import table_options
from tabsense.cli.options.task import TaskFlags, task_options
from tabsense.errors import LabelError, SettingError, TableError
from tabsense.io.options import ReadOptions


@click.command("prompt")
@click.argument("table", type=FILE)
@task_options
@table_options
def command(table: Path, task_flags: TaskFlags, read_options: ReadOptions) -> None:
    """Print the request for rules, to paste into any chat.

    It is exactly what `fit --llm openai:MODEL` sends. Save the answer, and fit with --llm replies:FILE.
    """
    from tabsense.cli.job import read_job
    from tabsense.estimators.labels import read_classes
    from tabsense.estimators.question import make_question
    from tabsense.llm.replies import DIVIDER
    from tabsense.prior.written import request_texts
    from tabsense.table.infer import infer_table

    task = task_flags.task
    if not (task and task.strip()):
        raise SettingError('Give --task: the question that the label answers, such as "Will they leave?".')
    job = read_job(table, task_flags, read_options)
    typed = infer_table(job.X, exclude=job.settings["exclude"])
    if not typed.columns:
        raise TableError(f"No column of {table} is left to ask about.")
    classes = None if job.is_regression else read_classes(job.y, typed.n_rows, job.classes).labels
    if classes is not None and len(classes) < 2:
        raise LabelError(
            "A request needs two or more classes. Label a row of each, or name them with --classes."
        )
    texts = request_texts(typed, make_question(task, job.settings["descriptions"], typed, job.y, classes))

    click.echo(f"\n{DIVIDER}\n".join(texts))
    # Advice goes to standard error, so that the output can be piped to the clipboard.
    if typed.left_out:
        click.echo(
            f"Left out: {', '.join(f'{name} ({why})' for name, why in typed.left_out.items())}.", err=True
        )
    advice = (
        "Paste this into a chat and save the answer as FILE."
        if len(texts) == 1
        else f"Paste each of these {len(texts)} requests into a chat. Save the answers as FILE, with "
        f"{DIVIDER} lines between them."
    )
    click.echo(f"{advice} Then fit with --llm replies:FILE.", err=True)
