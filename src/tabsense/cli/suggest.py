from pathlib import Path

import click

from tabsense.cli.options.bundle import OUTPUT, TABLE
from tabsense.cli.options.reading import table_options
from tabsense.errors import SettingError
from tabsense.files import input_name, output_name, refuse_overwrite
from tabsense.io.options import ReadOptions

_N_ROWS_NAMED = 20


@click.command("suggest")
@click.argument("files", metavar="[MODEL] TABLE", type=TABLE, nargs=-1, required=True)
@click.option("-n", "--rows", "n_rows", type=click.IntRange(min=1), default=10, metavar="N", help="How many.")
@click.option("--target", metavar="COL", help="The column of labels; by default the model's.")
@click.option("--exclude", multiple=True, metavar="COL,COL", help="Without a model: columns to ignore.")
@click.option(
    "-o", "--output", type=OUTPUT, default="to-label.csv", help="CSV, TSV, Parquet or xlsx, by suffix."
)
@table_options
def command(
    files: tuple[Path, ...],
    n_rows: int,
    target: str | None,
    exclude: tuple[str, ...],
    output: Path,
    read_options: ReadOptions,
) -> None:
    """Pick the rows most worth labelling next.

    Writes the whole table with those rows on top. Fill in their labels, and fit on that file. Without
    a MODEL, give --target: the labels so far then guide the choice.
    """
    import numpy as np

    from tabsense.cli.job import has_column, split_list, with_blank_column
    from tabsense.cli.printing import say
    from tabsense.estimators import TabSenseClassifier, TabSenseRegressor
    from tabsense.estimators.loading import load
    from tabsense.table.read import read_file, write_file_table
    from tabsense.table.target.read import LabelColumn, read_labels
    from tabsense.table.target.rows import Rows
    from tabsense.table.target.spelling import looks_like_regression
    from tabsense.words import counted

    *models, table = files
    if len(models) > 1 or not (models or target):
        raise SettingError("Give a model and a table, or a table and --target.")
    if models and exclude:
        raise SettingError("The model has already chosen its columns. Drop --exclude.")
    refuse_overwrite(output, *files)
    source = input_name(table)
    fitted = load(models[0]) if models else None
    file = read_file(table, read_options, columns=fitted.model_.columns if fitted else ())
    target = target or (fitted.model_.target if fitted else "")
    if not has_column(file, target, fitted.model_.inputs if fitted else ()):
        say(f"{source} has no column {target!r}, so no row counts as labelled. The column is added.")
        file = with_blank_column(file, target)
    y = LabelColumn.of(file, target)
    is_regression = looks_like_regression(read_labels(y, Rows(len(file.rows))).values.tolist())[0]
    kind = TabSenseRegressor if is_regression else TabSenseClassifier
    estimator = fitted or kind(exclude=split_list(exclude, file.names))

    chosen = estimator.suggest(file.without(y.name), y, n_rows)
    write_file_table(file.take(np.r_[chosen, np.delete(np.arange(len(file.rows)), chosen)]), output)
    numbers = ", ".join(str(row + 1) for row in chosen[:_N_ROWS_NAMED])
    more = " and more" if len(chosen) > _N_ROWS_NAMED else ""
    say(f"Wrote {output_name(output)}: all of {source}, with these rows moved to the top: {numbers}{more}.")
    say(f"Fill in {y.name!r} for the first {counted(len(chosen), 'row')}, then fit on {output}.")
