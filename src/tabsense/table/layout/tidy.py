"""Dropping what is not data from the rows of a sheet or a text file."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabsense.errors import TableError
from tabsense.io.delimited.reader import DelimitedFile, text_columns
from tabsense.io.limits import MAX_ROW_BYTES
from tabsense.io.rows import Row
from tabsense.table.layout.footer import MOST_FOOTER_ROWS, count_footer_rows, row_texts
from tabsense.table.layout.profile import KnownCells, warn_left_out


def data_rows(
    batches: Iterator[pa.RecordBatch], known: KnownCells, file: DelimitedFile | None = None
) -> Iterator[pa.RecordBatch]:
    """Without empty rows, repeated headers and a footer. At least one batch comes in, and one goes out."""
    last = next(batches)
    held, is_whole = _filled_rows(last), True
    for raw in batches:
        batch = _filled_rows(raw)
        last = raw if len(batch) else last
        # The last batch must be long enough to hold a footer and rows to judge it by.
        is_short = min(len(held), len(batch)) <= 2 * MOST_FOOTER_ROWS
        if is_short and held.nbytes < 2 * MAX_ROW_BYTES:
            held = _joined(held, batch)
        else:
            yield held
            held, is_whole = batch, False
    set_apart = {len(held) - count for count in _counts_after_gaps(last)}
    ragged = [record.cells for record in file.tail if record.cells] if file else []
    if file and ragged:
        set_apart |= set() if file.tail[0].cells else {len(held)}
        padded = [[*row, *[""] * held.num_columns][: held.num_columns] for row in ragged]
        held = _joined(held, pa.record_batch(text_columns(padded), schema=held.schema))
    n_footer_rows = count_footer_rows(
        held, known, is_whole=is_whole, set_apart=set_apart, n_ragged=len(ragged)
    )
    if file and n_footer_rows < len(ragged):
        raise file.ragged_row_error()
    if n_footer_rows:
        warn_left_out(row_texts(held[-n_footer_rows:]), "notes or totals below the table")
    yield held[: len(held) - n_footer_rows]


def without_comments(batches: Iterator[pa.RecordBatch], left_out: list[Row]) -> Iterator[pa.RecordBatch]:
    """For a file that opens with comments. A spreadsheet pads those further down to the table's width."""
    for batch in batches:
        first = batch.column(0)
        if first.type == pa.string() and (marked := pc.starts_with(first, "# ").fill_null(False)).true_count:
            left_out += row_texts(batch.filter(marked))
            batch = batch.filter(pc.invert(marked))
        yield batch


def unused_columns(batch: pa.RecordBatch) -> list[int]:
    """Those with neither a name nor a value."""
    return [at for at, name in enumerate(batch.schema.names) if not name and _is_unused(batch.column(at))]


def refuse_used(batch: pa.RecordBatch, unused: list[int]) -> None:
    for at in unused:
        if not _is_unused(batch.column(at)):
            raise TableError(f"Column {at + 1} has values but no name. Name it or remove it.")


def _joined(first: pa.RecordBatch, second: pa.RecordBatch) -> pa.RecordBatch:
    pairs = zip(first.columns, second.columns, strict=True)
    return pa.record_batch([pa.concat_arrays(pair) for pair in pairs], schema=first.schema)


def _filled_rows(batch: pa.RecordBatch) -> pa.RecordBatch:
    batch = _without_rows(batch, _in_all(map(_is_empty, batch.columns)))
    named = [(column, name) for column, name in zip(batch.columns, batch.schema.names, strict=True) if name]
    if not named or any(column.type != pa.string() for column, _ in named):
        return batch
    return _without_rows(batch, _in_all(pc.equal(*pair) for pair in named))  # files joined end to end


def _counts_after_gaps(batch: pa.RecordBatch) -> list[int]:
    """For each of the last empty rows, how many filled rows follow it."""
    is_empty = _in_all(map(_is_empty, batch.columns)).to_numpy(zero_copy_only=False)[::-1]
    return np.unique(np.cumsum(~is_empty)[is_empty])[:MOST_FOOTER_ROWS].tolist()


def _in_all(marks: Iterator[pa.BooleanArray]) -> pa.BooleanArray:
    """The rows that are marked in every column. The first column usually shows that there are none."""
    marked = next(marks)
    while marked.true_count and (more := next(marks, None)) is not None:
        marked = pc.and_(marked, more)
    return marked.fill_null(False)


def _without_rows(batch: pa.RecordBatch, marked: pa.BooleanArray) -> pa.RecordBatch:
    return batch.filter(pc.invert(marked)) if marked.true_count else batch


def _is_empty(column: pa.Array) -> pa.BooleanArray:
    if not pa.types.is_string(column.type):
        return column.is_null()
    return pc.or_kleene(column.is_null(), pc.ascii_is_space(column))


def _is_unused(column: pa.Array) -> bool:
    return bool(_is_empty(column).true_count == len(column))
