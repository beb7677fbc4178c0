"""Real engines behind one interface: load an Arrow table, run a query, get a frame back."""

import csv
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pandas as pd
import psycopg
import pyarrow as pa
import pytest
from sqlglot import exp

_TYPES = {
    pa.float64(): "DOUBLE PRECISION",
    pa.float32(): "REAL",
    pa.int64(): "BIGINT",
    pa.bool_(): "BOOLEAN",
    pa.string(): "TEXT",
    pa.large_string(): "TEXT",
    pa.date32(): "DATE",
    pa.timestamp("us"): "TIMESTAMP",
    pa.timestamp("us", "UTC"): "TIMESTAMPTZ",
    pa.time64("us"): "TIME",
    pa.duration("us"): "INTERVAL",
    pa.decimal128(9, 2): "DECIMAL(9, 2)",
}
_ZETASQL_TYPES = {
    "DOUBLE PRECISION": "FLOAT64",
    "REAL": "FLOAT64",
    "BIGINT": "INT64",
    "TEXT": "STRING",
    "TIMESTAMP": "DATETIME",
    "TIMESTAMPTZ": "TIMESTAMP",
    "DECIMAL(9, 2)": "NUMERIC",
}


class Database:
    """Every table goes in the schema ``sales``."""

    def __init__(self, dialect, connection):
        self.dialect, self._connection = dialect, connection
        connection.execute("ATTACH ':memory:' AS sales" if dialect == "sqlite" else "CREATE SCHEMA sales")
        if dialect != "sqlite":
            connection.execute("SET TIME ZONE 'America/St_Johns'")  # no score may depend on it

    def _create(self, name, types):
        fields = ", ".join('"{}" {}'.format(field.replace('"', '""'), kind) for field, kind in types.items())
        self._connection.execute(f"DROP TABLE IF EXISTS {name}")
        self._connection.execute(f"CREATE TABLE {name} ({fields})")

    def load_csv(self, path, types=None, name="sales.data"):
        """By the engine's own loader. Without ``types``, DuckDB guesses and the others load text."""
        with path.open(newline="", encoding="utf-8") as file:
            header, *lines = csv.reader(file)
        self._create(name, {field: (types or {}).get(field, "TEXT") for field in header})
        if self.dialect == "duckdb":
            options = ", all_varchar = true" if types is not None else ""
            rows = f"SELECT * FROM read_csv('{path}'{options})"
            start = f"INSERT INTO {name}" if types is not None else f"CREATE OR REPLACE TABLE {name} AS"
            self._connection.execute(f"{start} {rows}")
        elif self.dialect == "sqlite":  # as its shell's .import does
            self._connection.executemany(f"INSERT INTO {name} VALUES ({','.join('?' * len(header))})", lines)
        else:
            with self._connection.cursor().copy(f"COPY {name} FROM STDIN (FORMAT csv, HEADER)") as copy:
                copy.write(path.read_bytes())

    def load(self, rows, name="sales.data"):
        self._create(name, {field.name: _TYPES[field.type] for field in rows.schema})
        values = list(zip(*(column.to_pylist() for column in rows.columns), strict=True))
        if self.dialect == "duckdb":
            self._connection.execute(f"INSERT INTO {name} SELECT * FROM rows")
        elif self.dialect == "sqlite":
            plain = [[v if isinstance(v, int | float | None) else str(v) for v in row] for row in values]
            self._connection.executemany(
                f"INSERT INTO {name} VALUES ({','.join('?' * rows.num_columns)})", plain
            )
        else:
            with self._connection.cursor().copy(f"COPY {name} FROM STDIN") as copy:
                for row in values:
                    copy.write_row(row)

    def query(self, sql):
        if self.dialect == "duckdb":  # fetching rows with a zone would need pytz
            return self._connection.execute(sql).df()
        cursor = self._connection.execute(sql)
        return pd.DataFrame(cursor.fetchall(), columns=[field[0] for field in cursor.description or ()])


class ZetaSQL:
    """BigQuery's own parser, analyser and reference engine. The table is a subquery of literals."""

    dialect = "bigquery"

    def __init__(self):
        self._api = pytest.importorskip("zetasql.api")
        from zetasql import types

        language = types.LanguageOptions.maximum_features()
        language.product_mode = types.ProductMode.PRODUCT_EXTERNAL
        functions = types.ZetaSQLBuiltinFunctionOptions(language_options=language)
        self._options = types.AnalyzerOptions(language_options=language)
        self._catalog = self._api.CatalogBuilder("tests").with_builtin_functions(functions).build()

    def load(self, rows, name="sales.data"):
        def literal(value, field):
            kind = _ZETASQL_TYPES.get(_TYPES[field.type], _TYPES[field.type])
            text = "NULL" if value is None else exp.Literal.string(str(value)).sql("bigquery")
            return f"CAST({text} AS {kind}) AS {exp.to_identifier(field.name, quoted=True).sql('bigquery')}"

        structs = (
            f"STRUCT({', '.join(map(literal, row.values(), rows.schema))})" for row in rows.to_pylist()
        )
        self._name = ".".join("`{}`".format(part.strip('"')) for part in name.split("."))
        self._rows = f"(SELECT * FROM UNNEST([{', '.join(structs)}]))"

    def query(self, sql):
        builder = self._api.PreparedQuery.builder().set_sql(sql.replace(self._name, self._rows))
        with builder.set_analyzer_options(self._options).set_catalog(self._catalog).prepare() as query:
            rows = [map(self._plain, row.cell) for row in query.execute().content.table_data.row]
            return pd.DataFrame(rows, columns=[column.name for column in query.columns])

    @staticmethod
    def _plain(cell):
        values = (cell.double_value, cell.int64_value, cell.string_value, cell.bool_value)
        return next((value for value in values if value is not None), None)


class Spark:
    dialect = "spark"

    def __init__(self, session, folder):
        self._session, self._folder = session, folder
        session.sql("CREATE SCHEMA sales")

    def load(self, rows, name="sales.data"):
        from pyarrow import parquet

        path = Path(tempfile.mkdtemp(dir=self._folder), "rows.parquet")
        parquet.write_table(rows, path)
        name = name.replace('"', "`")
        self._session.sql(f"DROP TABLE IF EXISTS {name}")
        self._session.sql(f"CREATE TABLE {name} USING PARQUET LOCATION '{path}'")

    def query(self, sql):
        result = self._session.sql(sql)
        return pd.DataFrame(map(tuple, result.collect()), columns=result.columns)


@contextmanager
def open_database(dialect):
    if dialect == "spark":
        with spark_session() as session, tempfile.TemporaryDirectory() as folder:
            yield Spark(session, folder)
    elif dialect == "bigquery":
        yield ZetaSQL()
    elif dialect == "postgres":
        with postgres_server() as folder, psycopg.connect(host=folder, user="postgres") as connection:
            connection.autocommit = True
            yield Database(dialect, connection)
    else:
        connection = (
            duckdb.connect(config={"threads": 1}) if dialect == "duckdb" else sqlite3.connect(":memory:")
        )
        yield Database(dialect, connection)
        connection.close()


@contextmanager
def postgres_server():
    """A server that listens only on a socket in its own folder. Its C locale lowers only ASCII letters."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed.")
    programs = Path(found).resolve().parent
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # it refuses to run as root
    # Not under pytest's folder, which is closed to other users and too long a path for a socket.
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(folder, user)
        run("initdb", "--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--locale=C")
        run("pg_ctl", "start", "--log=log", "-o", f"-k {folder} -c listen_addresses= -c fsync=off -c jit=off")
        try:
            yield folder
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


@contextmanager
def spark_session():
    sql = pytest.importorskip("pyspark.sql")
    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "spark.master": "local[1]",
            "spark.ui.enabled": "false",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.sql.warehouse.dir": folder,
            "spark.sql.session.timeZone": "America/New_York",  # a date must not depend on it
        }
        with sql.SparkSession.builder.config(map=settings).getOrCreate() as session:
            yield session
