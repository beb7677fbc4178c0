"""A DuckDB file."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from tabsense.errors import SettingError
from tabsense.io.database.base import CELLS_A_BATCH, STORED_TYPE, Database, TableName
from tabsense.io.limits import check_width

_TABLES = (
    "SELECT table_schema, table_name FROM information_schema.tables WHERE table_catalog = current_database()"
)


class DuckDBFile(Database):
    driver_error = duckdb.Error
    default_schema = "main"

    def __init__(self, path: Path, *, writable: bool) -> None:
        with self.explaining():
            self._writing = duckdb.connect(str(path), read_only=not writable)
            self._reading = self._writing.cursor()  # a statement would end the rows of an earlier one

    def close(self) -> None:
        self._reading.close()
        self._writing.close()

    def _tables(self) -> list[TableName]:
        return [TableName(*row) for row in self._execute(_TABLES).fetchall()]

    def _select(self, query: str) -> Iterator[pa.RecordBatch]:
        statements = self._reading.extract_statements(query)
        if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
            raise SettingError("`query=` must be a single SELECT.")
        self._reading.execute("BEGIN TRANSACTION READ ONLY")
        rows = self._reading.sql(query)
        check_width(len(rows.columns))
        types = list(map(str, rows.types))
        reader = rows.to_arrow_reader(CELLS_A_BATCH // len(types))
        schema = pa.schema(
            field.with_metadata({STORED_TYPE: kind}) for field, kind in zip(reader.schema, types, strict=True)
        )
        is_empty = True
        for batch in reader:
            is_empty = False
            yield pa.record_batch(batch.columns, schema=schema)
        self._reading.execute("COMMIT")
        if is_empty:
            yield pa.RecordBatch.from_pylist([], schema)

    def _execute(self, statement: str) -> Any:
        return self._writing.execute(statement)

    def _columns(self, table: TableName) -> Sequence[tuple[str, str]]:
        return [row[:2] for row in self._execute(f"DESCRIBE {table.sql}").fetchall()]

    def _insert(self, table: TableName, batch: pa.RecordBatch) -> None:
        self._writing.register("tabsense_batch", pa.Table.from_batches([batch]))
        self._execute(f"INSERT INTO {table.sql} SELECT * FROM tabsense_batch")
