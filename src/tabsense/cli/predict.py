from pathlib import Path
from typing import Any

import click

from tabsense.cli.options.bundle import FILE, OUTPUT
from tabsense.cli.options.decision import DecisionFlags, decision_options
from tabsense.cli.options.reading import table_options
from tabsense.files import output_name, refuse_overwrite
from tabsense.io.options import ReadOptions

_N_REASONS_LISTED = 3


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
    "--reasons",
    type=click.IntRange(0, 100),
    metavar="N",
    help=f"Add each row's top reasons.  [default: {_N_REASONS_LISTED} in a shortlist]",
)
@click.option("--interval", type=float, metavar="SHARE", help="Add a regression's interval, such as 0.9.")
@click.option(
    "--class",
    "for_class",
    metavar="CLASS",
    help="The class to list and give reasons for.  [default: yes, true or 1, or else the rarer]",
)
@decision_options
@table_options
def command(
    model_file: Path,
    table: Path,
    output: Path,
    reasons: int | None,
    interval: float | None,
    for_class: str | None,
    decision: DecisionFlags,
    read_options: ReadOptions,
) -> None:
    """Score every row of a table, however large, or list those to act on. A TABLE of - is standard input."""
    from tabsense.model.classes import find_class
    from tabsense.model.decisions.policy import policy_for
    from tabsense.model.decisions.summary import describe_list, describe_unpredicted
    from tabsense.model.scoring.outputs import PREDICTION, output_columns
    from tabsense.model.scoring.scorer import Scorer
    from tabsense.model.store import load_model
    from tabsense.table.columns import Table
    from tabsense.table.shortlist import Shortlist
    from tabsense.table.stream import append_columns
    from tabsense.words import counted

    refuse_overwrite(output, model_file, table)
    model = load_model(model_file)
    scorer = Scorer(model)
    label = None if for_class is None else model.classes[find_class(model.classes, for_class)]
    shortlist = None
    if decision.wants_list:
        policy = policy_for(model, label, *decision.limits)
        shortlist = Shortlist(lambda batch: policy.scores(scorer, batch), policy.choose)
    n_reasons = (_N_REASONS_LISTED if shortlist else 0) if reasons is None else reasons
    predicted: set[int] = set()

    def score(batch: Table) -> dict[str, Any]:
        columns = output_columns(scorer, batch, n_reasons, interval, label)
        if len(predicted) < len(model.classes):
            predicted.update(columns[PREDICTION].indices.unique().to_pylist())
        return columns

    inputs = None if model.named_inputs else model.inputs
    n_rows = append_columns(
        table, output, model.columns, score, inputs=inputs, options=read_options, shortlist=shortlist
    )
    if shortlist:
        click.echo(describe_list(model, policy, shortlist.scores, n_rows), err=True)
        click.echo(f"Wrote {output_name(output)}.", err=True)
        return
    click.echo(f"Scored {counted(n_rows, 'row')} into {output_name(output)}.", err=True)
    if n_rows > 1 and (note := describe_unpredicted(model, predicted)):
        click.echo(f"{note} For a list of the likeliest rows, add --shortlist or --top N.", err=True)
