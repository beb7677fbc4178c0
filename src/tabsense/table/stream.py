"""Adding columns to a file of any size, batch by batch."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import pyarrow as pa

from tabsense.errors import TabSenseWarning
from tabsense.files import PathLike, refuse_overwrite
from tabsense.io.options import ReadOptions
from tabsense.io.write import open_writer, write_table
from tabsense.table.columns import Column, Table
from tabsense.table.encode import encode_frame, warn_of_unseen
from tabsense.table.frames import names_by_position, open_frame, positions_of
from tabsense.table.layout.source import Source, naming, open_source
from tabsense.table.shortlist import Shortlist

__all__ = ["append_columns", "write_table"]

Score = Callable[[Table], Mapping[str, Any]]


def append_columns(
    source: PathLike,
    destination: PathLike,
    columns: Sequence[Column],
    score: Score,
    *,
    inputs: Sequence[str] | None = None,
    options: ReadOptions | None = None,
    shortlist: Shortlist | None = None,
) -> int:
    """Write the rows of ``source``, each followed by what ``score`` gives for it. Returns their number.

    ``score`` gets each batch encoded as ``columns``, and returns NumPy arrays, Arrow arrays or lists of
    text by name. ``inputs`` is for a model that was fitted without column names: a file of that width is
    taken in that order. With a ``shortlist``, every row is counted, and only its rows are written.
    """
    refuse_overwrite(destination, source)
    with open_source(source, options or ReadOptions(), columns) as opened:
        return _append(opened, destination, columns, score, inputs, shortlist)


def _append(
    source: Source,
    destination: PathLike,
    columns: Sequence[Column],
    score: Score,
    inputs: Sequence[str] | None,
    shortlist: Shortlist | None,
) -> int:
    names = source.first.schema.names
    notations = source.notations(source.first)
    with naming(source.name):
        positions = positions_of([column.name for column in columns], names_by_position(names, inputs))
    unseen: Counter[str] = Counter()
    n_rows = 0

    def encoded(batch: pa.RecordBatch, *, is_new: bool = True) -> Table:
        nonlocal n_rows
        with naming(source.name):
            frame = replace(open_frame(batch), notations=notations)
            table, unseen_here = encode_frame(frame, positions, columns, n_rows)
        if is_new:
            unseen.update(unseen_here)
            n_rows += len(batch)
        return table

    def scores_of(batch: pa.RecordBatch) -> Mapping[str, Any]:
        return score(encoded(batch, is_new=shortlist is None))

    # Arrow lets go of the interpreter's lock, so reading, scoring and writing overlap.
    with ThreadPoolExecutor(1) as reading:
        batches = _read_ahead(source.batches, reading)
        if shortlist:
            batches = iter(shortlist.keep((batch, encoded(batch)) for batch in batches))
        first = next(batches)
        added = scores_of(first)
        header = [*_moved_aside(names, added), *added]

        def joined(batch: pa.RecordBatch, scores: Mapping[str, Any]) -> pa.RecordBatch:
            return pa.record_batch([*batch.columns, *map(_to_arrow, scores.values())], names=header)

        first = joined(first, added)
        with (
            open_writer(destination, first.schema, notations, [*source.compacted, *added]) as write,
            ThreadPoolExecutor(1) as writing,
        ):
            written = writing.submit(write, first)
            for batch in batches:
                scored = joined(batch, scores_of(batch))
                written.result()
                written = writing.submit(write, scored)
            written.result()
    for old, new in zip(names, header, strict=False):
        if old != new:
            message = f"{source.name} already has a column {old!r}, which is kept as {new!r}."
            warnings.warn(message, TabSenseWarning, stacklevel=3)
    warn_of_unseen(unseen)
    return n_rows


def _read_ahead(batches: Iterator[pa.RecordBatch], thread: ThreadPoolExecutor) -> Iterator[pa.RecordBatch]:
    batch = next(batches, None)
    while batch is not None:
        following = thread.submit(lambda: next(batches, None))
        yield batch
        batch = following.result()


def _to_arrow(values: Any) -> pa.Array:
    if isinstance(values, pa.DictionaryArray) and not pa.types.is_string(values.type.value_type):
        return values.dictionary_decode()  # Parquet has no dictionaries of booleans
    if isinstance(values, pa.Array):
        return values
    # Text must have its type even in a batch where every cell is None.
    is_text = isinstance(values, list) or values.dtype.kind in "OU"
    return pa.array(values, pa.string() if is_text else None)


def _moved_aside(names: Sequence[str], added: Mapping[str, Any]) -> list[str]:
    """The input's names, with a prefix on those that the new columns take."""
    taken = {*names, *added}
    moved = []
    for name in names:
        free = name
        while name in added and free in taken:
            free = f"previous_{free}"
        taken.add(free)
        moved.append(free)
    return moved
