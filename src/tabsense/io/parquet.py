"""Reading and writing Parquet, and reading Feather, in batches."""

import base64
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from tabsense.io.limits import check_unpacked, check_width

_CELLS_A_BATCH = 2_000_000
_BYTES_A_BATCH = 64_000_000
_DICTIONARY_BYTES = 1 << 16  # a column with more distinct values than fit here is soon written plainly


def text_columns(path: Path) -> list[str]:
    return [field.name for field in pq.read_schema(path) if field.type in (pa.string(), pa.large_string())]


def parquet_batches(path: Path, compacted: list[str]) -> Iterator[pa.RecordBatch]:
    """At least one batch. ``compacted`` columns are left dictionary-encoded, as the file stores them."""
    with pq.ParquetFile(path, read_dictionary=compacted, pre_buffer=False, buffer_size=1 << 20) as file:
        schema, metadata = file.schema_arrow, file.metadata
        kept = _kept_columns(schema)
        if not metadata.num_rows:
            yield pa.RecordBatch.from_pylist([], schema).select(kept)
            return
        n_bytes = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
        n_rows = min(_CELLS_A_BATCH // len(schema), _BYTES_A_BATCH * metadata.num_rows // (n_bytes + 1))
        for batch in file.iter_batches(max(n_rows, 1)):
            yield batch.select(kept)


def feather_batches(path: Path, file_size: int) -> Iterator[pa.RecordBatch]:
    """At least one batch."""
    with pa.OSFile(str(path)) as opened, pa.ipc.open_file(opened) as file:
        kept, n_bytes = _kept_columns(file.schema), 0
        if not file.num_record_batches:
            yield pa.RecordBatch.from_pylist([], file.schema).select(kept)
        for number in range(file.num_record_batches):
            batch = file.get_batch(number)
            n_bytes += batch.nbytes
            check_unpacked(n_bytes, file_size)
            yield batch.select(kept)


def _kept_columns(schema: pa.Schema) -> list[int]:
    """All but a frame's unnamed index, which pandas stores as a column."""
    check_width(len(schema))
    return [at for at, name in enumerate(schema.names) if not name.startswith("__index_level_")]


@contextmanager
def parquet_writer(
    file: BinaryIO, schema: pa.Schema, compacted: Collection[str]
) -> Iterator[Callable[[pa.RecordBatch], None]]:
    declared = pa.schema(
        field.with_type(field.type.value_type)
        if field.name in compacted and pa.types.is_dictionary(field.type)
        else field
        for field in schema
    )
    with pq.ParquetWriter(
        file, schema, store_schema=False, write_statistics=False, dictionary_pagesize_limit=_DICTIONARY_BYTES
    ) as writer:
        # Arrow's readers restore each column's type from this entry.
        writer.add_key_value_metadata({"ARROW:schema": base64.b64encode(declared.serialize())})
        yield writer.write_batch
