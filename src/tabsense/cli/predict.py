from pathlib import Path

import click

from tabsense.cli.options.bundle import FILE, OUTPUT
from tabsense.cli.options.reading import table_options
from tabsense.files import output_name, refuse_overwrite
from tabsense.io.options import ReadOptions


@click.command("predict")
@click.argument("model_file", metavar="MODEL", type=FILE)
@click.argument("table", type=FILE)
@click.option(
    "-o",
    "--output",
    type=OUTPUT,
    default="scores.csv",
    help="CSV, TSV, Parquet or xlsx, by suffix; - prints CSV.",
)
@click.option(
    "--reasons", type=click.IntRange(0, 100), default=0, metavar="N", help="Add each row's top reasons."
)
@click.option("--interval", type=float, metavar="SHARE", help="Add a regression's interval, such as 0.9.")
@table_options
def command(
    model_file: Path,
    table: Path,
    output: Path,
    reasons: int,
    interval: float | None,
    read_options: ReadOptions,
) -> None:
    """Score every row of a table, however large. A TABLE of - is standard input."""
    from tabsense.model.scoring.outputs import output_columns
    from tabsense.model.scoring.scorer import Scorer
    from tabsense.model.store import load_model
    from tabsense.model.summary import counted
    from tabsense.table.stream import append_columns

    refuse_overwrite(output, model_file, table)
    model = load_model(model_file)
    scorer = Scorer(model)
    n_rows = append_columns(
        table,
        output,
        model.columns,
        lambda batch: output_columns(scorer, batch, reasons, interval),
        inputs=None if model.named_inputs else model.inputs,
        options=read_options,
    )
    click.echo(f"Scored {counted(n_rows, 'row')} into {output_name(output)}.", err=True)
