"""Dropping what is not data from the rows of a sheet or a text file."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabsense.errors import TableError
from tabsense.io.values import cell_text
from tabsense.table.cells import Numbers, Text, from_arrow
from tabsense.table.layout.header import is_note, total_label, warn_left_out
from tabsense.table.parsing.numbers import plain_numbers

_MOST_FOOTER_ROWS = 10
_FEWEST_ROWS_SUMMED = 10


def tidy(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Without empty rows, repeated headers, a footer, and columns that have neither name nor values.

    ``batches`` holds at least one, and so does the result.
    """
    held = next(batches)
    names = held.schema.names
    unused = [at for at, name in enumerate(names) if not name and _all(_is_empty(held.column(at)))]
    kept = [at for at in range(len(names)) if at not in unused]
    kept_names = [names[at] or f"Unnamed: {at}" for at in kept]  # as pandas calls them

    def trimmed(batch: pa.RecordBatch) -> pa.RecordBatch:
        for at in unused:
            if not _all(_is_empty(batch.column(at))):
                raise TableError(f"Column {at + 1} has values but no name. Name it or remove it.")
        return _data_rows(batch.select(kept).rename_columns(kept_names))

    held = trimmed(held)
    for batch in map(trimmed, batches):
        if len(batch) <= _MOST_FOOTER_ROWS:
            held = pa.concat_batches([held, batch])
        else:
            yield held
            held = batch
    yield _without_footer(held)


def _data_rows(batch: pa.RecordBatch) -> pa.RecordBatch:
    batch = _without_rows(batch, map(_is_empty, batch.columns))
    if any(column.type != pa.string() for column in batch.columns):
        return batch
    return _without_rows(batch, map(pc.equal, batch.columns, batch.schema.names))  # files joined end to end


def _without_rows(batch: pa.RecordBatch, marks: Iterator[pa.BooleanArray]) -> pa.RecordBatch:
    """Drop the rows that are marked in every column. The first column usually shows that there are none."""
    marked = next(marks)
    for more in marks:
        if not marked.true_count:
            return batch
        marked = pc.and_(marked, more)
    return batch.filter(pc.invert(marked.fill_null(False)))


def _without_footer(batch: pa.RecordBatch) -> pa.RecordBatch:
    for _ in range(min(_MOST_FOOTER_ROWS, len(batch) - 1)):
        above = batch.slice(0, len(batch) - 1)
        row = [cell_text(column[-1].as_py()) or "" for column in batch.columns]
        if len(row) > 1 and is_note(row):
            warn_left_out(row, "a note below the table")
        elif _is_labelled_total(row, above) or _is_bare_total(batch, row):
            warn_left_out(row, "a row of totals")
        else:
            break
        batch = above
    return batch


def _is_labelled_total(row: list[str], above: pa.RecordBatch) -> bool:
    position = total_label(row)
    # "Total" and "Average" can also be levels, which other rows then have too.
    return position is not None and not pc.equal(above.column(position), row[position]).true_count


def _is_bare_total(batch: pa.RecordBatch, last_row: list[str]) -> bool:
    """Whether each filled cell of the last row is the sum of its column."""
    if len(batch) <= _FEWEST_ROWS_SUMMED:
        return False
    has_long_sum = False
    for column in (column for column, cell in zip(batch.columns, last_row, strict=True) if cell):
        cells = from_arrow(column)
        values = cells.values if isinstance(cells, Numbers) else None
        values = plain_numbers(cells.array) if isinstance(cells, Text) else values
        if values is None or not np.isclose(values[-1], np.nansum(values[:-1]), rtol=1e-6, atol=0):
            return False
        has_long_sum |= int(np.count_nonzero(np.nan_to_num(values))) > _FEWEST_ROWS_SUMMED
    return has_long_sum


def _is_empty(column: pa.Array) -> pa.BooleanArray:
    if not pa.types.is_string(column.type):
        return column.is_null()
    return pc.or_kleene(column.is_null(), pc.ascii_is_space(column))


def _all(marks: pa.BooleanArray) -> bool:
    return marks.true_count == len(marks)
