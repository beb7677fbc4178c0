from pathlib import Path

import click

from tabsense.cli.options.bundle import FILE, OUTPUT, TABLE
from tabsense.cli.options.reading import table_options
from tabsense.errors import SettingError
from tabsense.files import input_name, output_name, refuse_overwrite
from tabsense.io.options import ReadOptions

_N_ROWS_PRINTED = 5


@click.command("explain")
@click.argument("model_file", metavar="MODEL", type=FILE)
@click.argument("table", type=TABLE)
@click.option(
    "--row",
    "rows",
    type=click.IntRange(min=1),
    multiple=True,
    metavar="N",
    help="A row, from 1 under the header.",
)
@click.option(
    "-o", "--output", type=OUTPUT, help="Write the terms of all rows, or of those named, as a table."
)
@table_options
def command(
    model_file: Path, table: Path, rows: tuple[int, ...], output: Path | None, read_options: ReadOptions
) -> None:
    """Show each row's score term by term."""
    import numpy as np

    from tabsense.cli.printing import print_explanations, say
    from tabsense.io.write import write_table
    from tabsense.model.scoring.explain import explanation_frame
    from tabsense.model.scoring.scorer import Scorer
    from tabsense.model.store import load_model
    from tabsense.table.read import read_file

    refuse_overwrite(output, model_file, table)
    model = load_model(model_file)
    scorer = Scorer(model)
    file = read_file(table, read_options, columns=model.columns)
    encoded = scorer.encode(file if model.named_inputs else file.named_by_position(model.inputs))
    if max(rows, default=0) > encoded.n_rows:
        raise SettingError(
            f"{input_name(table)} has {encoded.n_rows:,} rows, so there is no row {max(rows):,}."
        )
    numbers = np.array(list(dict.fromkeys(rows))) if rows else np.arange(1, encoded.n_rows + 1)
    numbers = numbers if rows or output else numbers[:_N_ROWS_PRINTED]
    chosen = encoded.take(numbers - 1)
    terms = explanation_frame(scorer, chosen)
    terms["row"] = numbers[terms["row"]]
    if output:
        write_table(terms, output)
        click.echo(f"Wrote {output_name(output)}.", err=True)
        return
    print_explanations(scorer, chosen, terms)
    if not rows and encoded.n_rows > len(numbers):
        say(f"These are {len(numbers)} of {encoded.n_rows:,} rows. Choose with --row, or write all with -o.")
