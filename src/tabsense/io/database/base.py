"""What every engine does alike: finding a table by its name, and replacing one in a single transaction."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, NamedTuple

import pyarrow as pa

from tabsense.errors import SettingError, TableError, did_you_mean
from tabsense.words import listed

CELLS_A_BATCH = 1_000_000
# Keys of a field's metadata.
STORED_TYPE = b"tabsense.stored_type"  # the engine's name for the type, which a table of scores keeps
HAS_DECIMAL_POINT = b"tabsense.has_decimal_point"  # text that the engine held as numbers


class TableName(NamedTuple):
    schema: str
    name: str

    @property
    def sql(self) -> str:
        return f"{quoted(self.schema)}.{quoted(self.name)}"


def quoted(name: str) -> str:
    if "\0" in name:
        raise SettingError(f"A database cannot hold the name {name!r}.")
    return '"{}"'.format(name.replace('"', '""'))


class Database(ABC):
    """An open database. It can be written only if it was opened for that."""

    driver_error: ClassVar[type[Exception]]
    default_schema: str
    source: TableName | None = None  # the table that is being read, unless that is a query

    @abstractmethod
    def close(self) -> None:
        """Whatever has not been committed is rolled back."""

    @abstractmethod
    def _tables(self) -> list[TableName]:
        """Tables and views."""

    @abstractmethod
    def _select(self, query: str) -> Iterator[pa.RecordBatch]:
        """At least one batch, all of one schema. The query cannot change the database."""

    @abstractmethod
    def _execute(self, statement: str) -> Any:
        """On the connection that writes."""

    @abstractmethod
    def _columns(self, table: TableName) -> Sequence[tuple[str, str]]:
        """Names and types, as the connection that writes sees them."""

    @abstractmethod
    def _insert(self, table: TableName, batch: pa.RecordBatch) -> None: ...

    def read(self, table: str | None, query: str | None) -> Generator[pa.RecordBatch]:
        """With neither a table nor a query, the only table is read."""
        with self.explaining():
            if query is None:
                self.source = self._table_to_read(table)
                query = f"SELECT * FROM {self.source.sql}"
            yield from self._select(query.strip().rstrip(";"))

    @contextmanager
    def writer(
        self, name: str, schema: pa.Schema, *, replace: bool
    ) -> Iterator[Callable[[pa.RecordBatch], None]]:
        """Yield a function that writes one batch. Others see no change until the block has succeeded.

        A table that already has these columns is refilled, so that its views, indexes and grants remain.
        """
        with self.explaining():
            earlier = self._find(name)
            if earlier and earlier == self.source:
                raise SettingError(
                    f"Writing {name!r} would overwrite the table being scored. Choose another."
                )
            if earlier and not replace:
                raise SettingError(f"The table {name!r} exists. To replace it, add `replace=True`.")
            target = earlier or self._new_name(name)
            self._check_names([target.name, *schema.names])
            scratch = TableName(target.schema, f"tabsense_{secrets.token_hex(6)}")
            columns = ", ".join(f"{quoted(field.name)} {self._type_of(field)}" for field in schema)
            self._execute("BEGIN")
            self._execute(f"CREATE TABLE {scratch.sql} ({columns})")
            is_refilled = earlier is not None and self._columns(earlier) == self._columns(scratch)
            if is_refilled:
                self._execute(f"DELETE FROM {target.sql}")
            yield lambda batch: self._insert(target if is_refilled else scratch, batch)
            if earlier:
                self._execute(f"DROP TABLE {(scratch if is_refilled else earlier).sql}")
            if not is_refilled:
                self._execute(f"ALTER TABLE {scratch.sql} RENAME TO {quoted(target.name)}")
            self._execute("COMMIT")

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn the driver's errors into ours. The original is dropped, since it may quote a password."""
        try:
            yield
        except self.driver_error as error:
            raise TableError(f"The database says: {self._complaint(error)}") from None

    def _complaint(self, error: Exception) -> str:
        return " ".join(str(error).partition("\nLINE ")[0].split())

    def _check_names(self, names: Sequence[str]) -> None:
        if not all(name.strip() for name in names):
            raise SettingError("A table and its columns need names that are not empty.")

    def _type_of(self, field: pa.Field) -> str:
        """A column that was read keeps its type. The others hold scores, classes or reasons."""
        if field.metadata and STORED_TYPE in field.metadata:
            return field.metadata[STORED_TYPE].decode()
        kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
        if pa.types.is_floating(kind):
            return "DOUBLE PRECISION"
        return "BIGINT" if pa.types.is_integer(kind) else "BOOLEAN" if pa.types.is_boolean(kind) else "TEXT"

    def _table_to_read(self, name: str | None) -> TableName:
        tables = self._tables()
        if found := self._find(name) if name is not None else tables[0] if len(tables) == 1 else None:
            return found
        names = sorted(map(self._short_name, tables))
        held = f"It holds {listed(list(map(repr, names)), 12)}." if names else "It holds no table."
        if name is None:
            raise TableError(f"Choose the rows with `table=` or `query=`. {held}")
        raise TableError(f"There is no table {name!r}.{did_you_mean(name, names) or f' {held}'}")

    def _find(self, name: str) -> TableName | None:
        """A name is looked up in the catalogue, and never read as SQL. Its exact spelling comes first."""
        tables = self._tables()
        for fold in (str, str.lower):
            for spell in (self._short_name, ".".join, lambda table: table.sql):
                if len(found := [table for table in tables if fold(spell(table)) == fold(name)]) == 1:
                    return found[0]
        return None

    def _short_name(self, table: TableName) -> str:
        return table.name if table.schema == self.default_schema else ".".join(table)

    def _new_name(self, name: str) -> TableName:
        """What comes before a dot is a schema, if there is one of that name."""
        schema, _, rest = name.partition(".")
        known = {one.lower(): one for one in self._schemas()} | {one: one for one in self._schemas()}
        found = known.get(schema) or known.get(schema.lower())
        return TableName(found, rest) if found and rest else TableName(self.default_schema, name)

    def _schemas(self) -> list[str]:
        return [
            row[0] for row in self._execute("SELECT schema_name FROM information_schema.schemata").fetchall()
        ]
