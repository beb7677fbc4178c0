"""Reading a whole file into a data frame."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from tabsense.errors import TableError
from tabsense.files import PathLike
from tabsense.io.limits import check_unpacked
from tabsense.io.options import NOTATIONS, ReadOptions
from tabsense.io.write import write_table
from tabsense.table.columns import Table
from tabsense.table.frames import FileTable
from tabsense.table.layout.source import naming, open_source
from tabsense.table.layout.subtotals import without_subtotals
from tabsense.table.parsing.notation import settle_notations

__all__ = ["ReadOptions", "read_table", "to_frame"]


def read_table(path: PathLike, *, options: ReadOptions | None = None) -> pd.DataFrame:
    """Read a CSV, TSV, Excel or Parquet file. The cells of a text file stay as they were typed.

    How its columns spell numbers and dates travels in the frame's ``attrs``, to `infer_table` and `encode`.
    """
    file = read_file(path, options)
    frame = file.rows.to_pandas(ignore_metadata=True, integer_object_nulls=True)
    frame.attrs[NOTATIONS] = file.notations
    return frame


def read_file(path: PathLike, options: ReadOptions | None = None) -> FileTable:
    """A whole file, with its cells as they were typed."""
    options = options or ReadOptions()
    source = open_source(path, options)
    batches, n_bytes = [], 0
    for batch in source.batches:
        batches.append(batch)
        n_bytes += batch.nbytes
        if source.delimiter:
            with naming(path):
                check_unpacked(n_bytes, Path(path).expanduser())
    rows = without_subtotals(pa.Table.from_batches(batches))
    if not len(rows):
        raise TableError(f"{path}: The table has column names but no rows.")
    return FileTable(rows, settle_notations(rows, options, source.delimiter))


def write_file_table(file: FileTable, path: PathLike) -> None:
    """Write the cells so that `read_file` gives back the same values."""
    frame = file.rows.to_pandas(ignore_metadata=True, integer_object_nulls=True)
    frame.attrs[NOTATIONS] = file.notations
    write_table(frame, path)


def to_frame(table: Table) -> pd.DataFrame:
    """Numbers and dates as floats, levels as categoricals. An unseen level becomes a blank."""
    return pd.DataFrame(
        {
            name: pd.Categorical.from_codes(np.maximum(table.values[name], -1), column.levels)
            if column.has_levels
            else table.values[name]
            for name, column in table.columns.items()
        },
        index=pd.RangeIndex(table.n_rows),
    )
