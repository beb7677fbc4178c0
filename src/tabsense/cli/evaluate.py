from pathlib import Path

import click

from tabsense.cli.options.bundle import FILE, OUTPUT, TABLE
from tabsense.cli.options.reading import table_options
from tabsense.files import output_name, refuse_overwrite
from tabsense.io.options import ReadOptions


@click.command("evaluate")
@click.argument("model_file", metavar="MODEL", type=FILE)
@click.argument("table", type=TABLE)
@click.option("--target", metavar="COL", help="The column of labels; by default the model's.")
@click.option("--against", type=FILE, metavar="MODEL", help="Test whether MODEL is better than this one.")
@click.option("--group", metavar="COL", help="Also give the figures for each value of this column.")
@click.option(
    "--period",
    type=click.Choice(["day", "week", "month", "quarter", "year"]),
    help="How to divide a --group of dates.  [default: month]",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of text.")
@click.option("--report", type=OUTPUT, help="Also write one HTML page.")
@table_options
def command(
    model_file: Path,
    table: Path,
    target: str | None,
    against: Path | None,
    group: str | None,
    period: str | None,
    as_json: bool,
    report: Path | None,
    read_options: ReadOptions,
) -> None:
    """Judge a model on newly labelled rows. Rows that it was fitted on are left out."""
    from tabsense.cli.printing import print_frame, say
    from tabsense.estimators.loading import load
    from tabsense.table.read import read_file
    from tabsense.table.target.read import LabelColumn

    refuse_overwrite(report, model_file, table, against)
    estimator, other = load(model_file), load(against) if against else None
    model = estimator.model_
    file = read_file(table, read_options, columns=model.columns)
    y = LabelColumn.of(file, target or model.target)
    X = file.without(y.name) if model.named_inputs else file.without(y.name).named_by_position(model.inputs)
    evaluation = estimator.evaluate(X, y, group=group, period=period, against=other, report=report)
    if as_json:
        click.echo(evaluation.to_json().encode())
    else:
        for sentence in evaluation.sentences():
            say(sentence)
        for title, frame in evaluation.sections():
            say()
            say(title)
            print_frame(frame)
    if report:
        click.echo(f"Wrote {output_name(report)}.", err=True)
