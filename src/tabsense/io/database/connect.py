"""Opening a database with its own driver, which is imported only then."""

from pathlib import Path

from tabsense.extras import require
from tabsense.io.database.address import ServerAddress
from tabsense.io.database.base import Database
from tabsense.io.formats import Format


def open_server(address: ServerAddress, *, writable: bool) -> Database:
    require("postgres", "Reading PostgreSQL", "psycopg")
    from tabsense.io.database.postgres import Postgres

    return Postgres(address, writable=writable)


def open_database_file(path: Path, kind: Format, *, writable: bool) -> Database:
    if kind is Format.DUCKDB:
        from tabsense.io.database.duckdb_file import DuckDBFile

        return DuckDBFile(path, writable=writable)
    from tabsense.io.database.sqlite_file import SQLiteFile

    return SQLiteFile(path, writable=writable)
