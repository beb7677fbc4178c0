"""Reading a whole file: as a data frame for Python, or with its cells as typed for the commands."""

import warnings
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tabsense.errors import SettingError, TableError, TabSenseWarning, did_you_mean
from tabsense.files import PathLike, input_name
from tabsense.io.database.address import locate
from tabsense.io.limits import check_unpacked
from tabsense.io.options import ReadOptions
from tabsense.io.write import write_rows
from tabsense.table.columns import Column, Table
from tabsense.table.frames import FileTable
from tabsense.table.layout.source import naming, open_source
from tabsense.table.layout.subtotals import without_subtotals
from tabsense.table.typed import typed_rows

__all__ = ["ReadOptions", "read_file", "read_table", "to_frame", "write_file_table"]

TEXT_LEVELS = pd.ArrowDtype(pa.large_string())


def read_table(path: PathLike, *, options: ReadOptions | None = None, **settings: Any) -> pd.DataFrame:
    """Read a file or a database as the commands do, into typed columns.

    Titles, notes and totals are left out. Numbers, dates and true/false become typed columns, whichever
    way the file spells them. A model fitted on the result scores as one that ``tabsense fit`` made.

    Parameters
    ----------
    path : str or path-like
        A CSV, TSV, JSON, Excel, OpenDocument, Parquet, Feather, Stata, SPSS or SAS file, which may be
        packed with gzip, zip, bz2, xz or zstd. ``"-"`` is standard input. It may also be a folder of
        Parquet files, a DuckDB or SQLite file, or a ``postgresql://`` URL.
    options : ReadOptions, optional
        The settings below, as one object. A keyword overrides it.
    **settings
        What the file leaves open. Each is worked out from the file by default.

        sheet : str or int
            A workbook's sheet, by name or counted from 1.
        encoding : str
            A text file's encoding, such as ``"cp1251"``.
        delimiter : str
            The character between cells, or ``"tab"``.
        header_row : int
            The row of column names, counted from 1. With 0, the columns are x0, x1 and so on.
        decimal : {".", ","}
            The decimal mark, which settles 1.234 and 1,234.
        date_order : {"dmy", "mdy"}
            Whether the day or the month comes first in 01/02/2024.
        percent : {"points", "fraction"}
            Whether 12% is 12 or 0.12. With "fraction", such a column is given as numbers.
        table : str
            A database's table or view, such as ``"loans"`` or ``"sales.loans"``.
        query : str
            A SELECT to run in the database, in place of ``table``.

    Returns
    -------
    pandas.DataFrame
        One row for each row of data. Codes such as ``01234`` stay text. So does a column in which bare
        numbers would lose something that a model needs, such as ``12%``, ``5 kg`` or a stray word. It is
        given with a decimal point and ISO dates, and the estimators read it as numbers or dates.

    Raises
    ------
    TableError
        If the file holds no table, or a number has two readings and ``decimal`` is not given.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "sales.csv")
    ...     _ = path.write_text("zip;sales;day\\n01234;1.234;31.01.2024\\n04109;2.500;01.02.2024\\n")
    ...     sales = read_table(path, decimal=",")
    >>> sales["zip"].tolist(), sales["sales"].tolist(), sales["day"].dt.month.tolist()
    (['01234', '04109'], [1234, 2500], [1, 2])
    """
    names = [field.name for field in fields(ReadOptions)]
    for name in settings.keys() - set(names):
        raise SettingError(f"read_table has no option {name!r}.{did_you_mean(name, names)}")
    path = locate(path)
    file = read_file(path, replace(options or ReadOptions(), **settings))
    with naming(input_name(path)):
        rows = typed_rows(file)
    frame = rows.to_pandas(ignore_metadata=True, date_as_object=False)
    for name, column in zip(file.names, rows.columns, strict=True):
        if column.null_count and (pa.types.is_boolean(column.type) or pa.types.is_integer(column.type)):
            frame[name] = pd.array(column.to_pylist())  # nullable, since floats would round a long code
    return frame


def read_file(
    path: PathLike, options: ReadOptions | None = None, *, columns: Sequence[Column] = ()
) -> FileTable:
    """A whole file, with its cells as typed. ``columns`` are those of the model that scores it."""
    with open_source(path, options or ReadOptions(), columns) as source:
        batches, n_bytes = [], 0
        for batch in source.batches:
            batches.append(batch)
            n_bytes += batch.nbytes
            if source.content and source.delimiter:
                with naming(source.name):
                    check_unpacked(n_bytes, source.content.file_size)
    rows = pa.Table.from_batches(batches)
    # A model scores subtotals like any row, as it must when it streams a file.
    if not columns and not source.database:
        rows = without_subtotals(rows)
    if not len(rows):
        raise TableError(f"{source.name}: The table has column names but no rows.")
    # A query that joins tables can give a column twice, and a copy of the target would give the labels away.
    needed = {column.name for column in columns}
    copies = [new for new, old in source.renamed.items() if new not in needed and rows[new].equals(rows[old])]
    if copies:
        message = (
            f"Left out {', '.join(map(repr, copies))}: the same cells as an earlier column of that name."
        )
        warnings.warn(message, TabSenseWarning, stacklevel=2)
        rows = rows.drop_columns(copies)
    descriptions = {name: text for name, text in source.descriptions.items() if name not in copies}
    return FileTable(rows, source.notations(rows), descriptions)


def write_file_table(file: FileTable, path: PathLike) -> None:
    """Write the cells so that `read_file` gives back the same values."""
    write_rows(file.rows, path, file.notations)


def to_frame(table: Table) -> pd.DataFrame:
    """Numbers and dates as floats, levels as categoricals. An unseen level becomes a blank.

    A column of text has every cell as a level, and levels of the type ``TEXT_LEVELS``.
    """

    def as_column(name: str, column: Column) -> Any:
        if name in table.texts:
            cells = pd.Series(table.texts[name], dtype=TEXT_LEVELS).mask(table.is_blank(name))
            return pd.Categorical(cells)
        if column.has_levels:
            return pd.Categorical.from_codes(np.maximum(table.values[name], -1), column.levels)
        return table.values[name]

    columns = {name: as_column(name, column) for name, column in table.columns.items()}
    return pd.DataFrame(columns, index=pd.RangeIndex(table.n_rows))
