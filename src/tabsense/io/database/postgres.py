"""A PostgreSQL server. Rows travel both ways by COPY, as CSV that Arrow parses and writes."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import psycopg
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from tabsense.errors import SettingError
from tabsense.io.database.address import ServerAddress
from tabsense.io.database.base import HAS_DECIMAL_POINT, STORED_TYPE, Database, TableName

_BYTES_A_BATCH = 8_000_000
_MOST_NAME_BYTES = 63  # PostgreSQL cuts a longer name short, with no error
_MOST_DIGITS = 38  # of an Arrow decimal
# How cells are spelt must not depend on the server's settings.
_SESSION = "SET DateStyle = ISO; SET TimeZone = UTC; SET extra_float_digits = 3; SET IntervalStyle = postgres"
_TABLES = """
    SELECT nspname, relname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE relkind IN ('r', 'v', 'm', 'p', 'f') AND nspname !~ '^pg_' AND nspname <> 'information_schema'
"""
_COLUMNS = """
    SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute
    WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum
"""
_TYPES = {
    "boolean": pa.bool_(),
    "smallint": pa.int16(),
    "integer": pa.int32(),
    "bigint": pa.int64(),
    "real": pa.float64(),  # its shortest spelling is the number that was stored, as in a file
    "double precision": pa.float64(),
    "date": pa.date32(),
    "timestamp without time zone": pa.timestamp("us"),
    "timestamp with time zone": pa.timestamp("us", "UTC"),
}
_NOT_FINITE = pa.array(["infinity", "-infinity", "NaN"])  # Arrow's dates and decimals have no such values


class Postgres(Database):
    driver_error = psycopg.Error

    def __init__(self, address: ServerAddress, *, writable: bool) -> None:
        self._address = address
        with self.explaining(), ExitStack() as opened:
            self._reading = opened.enter_context(self._connect())
            self._reading.execute("SET default_transaction_read_only = on")
            self._writing = opened.enter_context(self._connect()) if writable else self._reading
            self.default_schema = self._execute("SELECT current_schema()").fetchone()[0] or "public"
            opened.pop_all()

    def close(self) -> None:
        self._reading.close()
        self._writing.close()

    def _connect(self) -> psycopg.Connection:
        connection = psycopg.connect(self._address.url, autocommit=True, client_encoding="UTF8")
        connection.execute(_SESSION)
        return connection

    def _complaint(self, error: Exception) -> str:
        return self._address.hiding_password(super()._complaint(error))

    def _tables(self) -> list[TableName]:
        return [TableName(*row) for row in self._execute(_TABLES)]

    def _select(self, query: str) -> Iterator[pa.RecordBatch]:
        schema = self._schema_of(query)
        lines = bytearray()
        with self._reading.cursor().copy(f"COPY (\n{query}\n) TO STDOUT (FORMAT csv)") as copy:
            for row in copy:
                if len(lines) > _BYTES_A_BATCH:
                    yield _parsed(lines, schema)
                    lines = bytearray()
                lines += row
        yield _parsed(lines, schema) if lines else pa.RecordBatch.from_pylist([], schema)

    def _schema_of(self, query: str) -> pa.Schema:
        # A prepared statement is a single one, so the query cannot carry another after it.
        cursor = self._reading.execute(f"SELECT * FROM (\n{query}\n) AS chosen LIMIT 0", prepare=True)
        result, fields = cursor.pgresult, []
        assert result is not None
        for position, column in enumerate(cursor.description or ()):
            naming = (
                "SELECT format_type(%(type)s::oid, NULL), format_type(%(type)s::oid, %(modifier)s::integer)"
            )
            asked = {"type": column.type_code, "modifier": result.fmod(position)}
            ((plain, exact),) = self._reading.execute(naming, asked)
            kind, metadata = _TYPES.get(plain, pa.string()), {STORED_TYPE: exact}
            if plain == "numeric":
                metadata[HAS_DECIMAL_POINT] = ""
                if column.precision and 0 <= (column.scale or 0) <= column.precision <= _MOST_DIGITS:
                    kind = pa.decimal128(column.precision, column.scale or 0)
            fields.append(pa.field(column.name, kind, metadata=metadata))
        return pa.schema(fields)

    def _execute(self, statement: str) -> Any:
        return self._writing.execute(statement)

    def _columns(self, table: TableName) -> Sequence[tuple[str, str]]:
        return self._writing.execute(_COLUMNS, [table.sql]).fetchall()

    def _check_names(self, names: Sequence[str]) -> None:
        super()._check_names(names)
        for name in names:
            if len(name.encode()) > _MOST_NAME_BYTES:
                raise SettingError(
                    f"The name {name!r} is over PostgreSQL's limit of {_MOST_NAME_BYTES} bytes."
                )

    def _insert(self, table: TableName, batch: pa.RecordBatch) -> None:
        lines = pa.BufferOutputStream()
        csv.write_csv(batch, lines, csv.WriteOptions(include_header=False))  # quotes all text, and no NULL
        with self._writing.cursor().copy(f"COPY {table.sql} FROM STDIN (FORMAT csv)") as copy:
            copy.write(memoryview(lines.getvalue()).cast("B"))


def _parsed(lines: bytearray, schema: pa.Schema) -> pa.RecordBatch:
    names = list(map(str, range(len(schema))))  # a query may repeat a name
    as_text = [pa.types.is_temporal(kind) or pa.types.is_decimal(kind) for kind in schema.types]
    types = {
        name: pa.string() if is_text else kind
        for name, kind, is_text in zip(names, schema.types, as_text, strict=True)
    }
    # Arrow would take a first cell's byte order mark for the file's, so a header goes before it.
    content = pa.py_buffer(f"{','.join(names)}\n".encode() + lines)
    rows = csv.read_csv(
        content,
        csv.ReadOptions(use_threads=False, block_size=len(content) + 1),
        csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types=types,
            null_values=[""],
            true_values=["t"],
            false_values=["f"],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )
    columns = [column.combine_chunks() for column in rows.columns]
    typed = [
        pc.if_else(pc.is_in(cells, _NOT_FINITE), None, cells).cast(kind) if is_text else cells
        for cells, kind, is_text in zip(columns, schema.types, as_text, strict=True)
    ]
    return pa.record_batch(typed, schema=schema)
