import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pyarrow as pa
import pytest
from customers import leavers
from sql_databases import Database, postgres_server

from tabsense import TableError, load, read_table

X, y = leavers(300, seed=1)
ROWS = X.assign(id=range(300), remark=['O\'Neil, "x"\n', "", None] * 100, left=y)
# Dies, with no clean-up, once the rows have been sent and before the commit.
KILLED = """
import os, sys
from contextlib import contextmanager
from tabsense.cli import main
from tabsense.io.database.base import Database
writer = Database.writer
@contextmanager
def dying(*arguments, **options):
    with writer(*arguments, **options) as write:
        yield write
        os._exit(9)
Database.writer = dying
main(sys.argv[1:])
"""


@pytest.fixture(scope="module")
def server():
    with postgres_server() as folder:
        yield folder


@pytest.fixture(params=["duckdb", "sqlite", "postgres"])
def bank(request, run):
    """Where a database with the table loans is, and a function that runs a statement in it."""
    dialect, place = request.param, "bank.db"
    if dialect == "postgres":
        place = f"postgresql://postgres:s3cret@/postgres?host={request.getfixturevalue('server')}"
    connect = {
        "duckdb": lambda: duckdb.connect(place),
        "sqlite": lambda: sqlite3.connect(place, isolation_level=None),
        "postgres": lambda: psycopg.connect(place, autocommit=True),
    }[dialect]
    with closing(connect()) as connection:
        if dialect == "postgres":
            connection.execute("DROP SCHEMA IF EXISTS public, sales CASCADE; CREATE SCHEMA public")
        rows = pa.Table.from_pandas(ROWS.astype({"joined": "datetime64[us]"}))
        Database(dialect, connection).load(rows, "loans")

    def execute(statement):
        with closing(connect()) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if statement.startswith("SELECT") else None

    return place, execute


def test_scores_go_into_a_table_beside_the_cells(run, bank, model):
    place, execute = bank
    run(f"predict model.json {place} --table loans --into scores")
    ids, remarks, chances = zip(*execute("SELECT id, remark, p_yes FROM scores ORDER BY id"), strict=True)
    assert ids == tuple(range(300)) and remarks[:3] == ('O\'Neil, "x"\n', "", None)
    np.testing.assert_allclose(chances, model.predict_proba(X)[:, 1], atol=1e-12)


def test_a_table_is_replaced_only_when_told_and_keeps_its_views(run, bank):
    place, execute = bank
    run(f"predict model.json {place} --into scores")
    execute("CREATE VIEW risky AS SELECT id FROM scores")
    few = f"predict model.json {place} --query 'SELECT * FROM loans WHERE id < 7;' --into scores"
    assert "--replace" in run(few, fails=True)
    assert execute("SELECT COUNT(*) FROM risky") == [(300,)]
    run(f"{few} --replace")
    assert execute("SELECT COUNT(*) FROM risky") == [(7,)]
    execute("DROP VIEW risky")
    run(f"{few} --replace --reasons 1")
    assert execute("SELECT COUNT(*), COUNT(reason_1) > 0 FROM scores") == [(7, True)]
    assert "overwrite" in run(f"predict model.json {place} --table loans --into LOANS --replace", fails=True)


def test_a_kill_or_drift_leaves_the_earlier_table_whole(run, bank):
    place, execute = bank
    run(f"predict model.json {place} --into scores")
    query = "SELECT * FROM loans WHERE tenure < 9"
    command = ["predict", "model.json", place, "--query", query, "--into", "scores", "--replace"]
    assert subprocess.run([sys.executable, "-c", KILLED, *command], capture_output=True).returncode == 9
    assert len(read_table(place, table="scores")) == 300
    assert "'tenure'" in run(
        f"predict model.json {place} --query '{query}' --into scores --replace --strict", True
    )
    assert execute("SELECT COUNT(*) FROM scores") == [(300,)]


def test_names_stay_names_and_queries_only_read(run, bank):
    place, execute = bank
    name = 'a"; DROP TABLE loans; --'
    run(f"predict model.json {place} --into '{name}'")
    assert len(read_table(place, table=name)) == 300
    assert "Did you mean 'loans'" in run(f"predict model.json {place} --table lons", fails=True)
    assert "--table" in run(f"predict model.json {place}", fails=True)
    for query in ("DELETE FROM loans RETURNING *", "SELECT 1; DROP TABLE loans"):
        run(f"predict model.json {place} --query '{query}' --into other", fails=True)
    assert execute("SELECT COUNT(*) FROM loans") == [(300,)]


def test_a_fit_on_a_database_is_the_fit_on_its_rows(run, bank, model):
    said = run(
        f"fit {bank[0]} --table loans --target left --exclude id,remark,paperless --no-trees --no-validate"
    )
    expected = type(model)(trees=False).fit(X.drop(columns="paperless"), y)
    np.testing.assert_allclose(load("model.json").predict_proba(X), expected.predict_proba(X), atol=1e-9)
    assert "s3cret" not in said + Path("model.json").read_text("utf-8")


def test_postgres_keeps_its_own_types(run, server):
    place = f"postgresql://postgres@/postgres?host={server}"
    extra = "gen_random_uuid() AS key, 1.50::numeric(5, 2) AS rate, 1.234 AS free"
    extra += ", '{1}'::int[] AS list, now() AS at, current_date AS joined"
    cells = """3 AS tenure, 1 AS calls, 9.5 AS "fee, net (€)", 'Gold' AS plan, true AS paperless"""
    with psycopg.connect(place, autocommit=True) as connection:
        connection.execute(f"CREATE TABLE typed AS SELECT {cells}, {extra}")
        run(f"predict model.json {place} --table typed --into typed_scores")
        assert connection.execute("SELECT COUNT(*) FROM typed NATURAL JOIN typed_scores").fetchone() == (1,)


@pytest.mark.parametrize(
    "arguments",
    [
        "postgresql://nobody:s3cret@/postgres?host={}",
        "postgresql:///none?host={}&password=s3cret",
        "postgresql://nobody:s3cret%zz@/postgres?host={}",
        "postgresql://nobody:p@s3cret@/postgres?host={}",
        "mysql://nobody:s3cret@/postgres?host={}",
        "'host={} password=s3cret'",
        "model.json postgresql://nobody:s3cret@/postgres?host={}",
        "model.json -o postgresql://nobody:s3cret@/postgres?host={}",
    ],
)
def test_no_message_shows_a_password(run, server, arguments):
    assert "s3cret" not in run(f"predict model.json {arguments.format(server)}", fails=True)


def test_a_folder_of_parquet_files_is_one_table(run, model):
    ROWS.assign(zip=["01234", "04109"] * 150).to_parquet("loans", partition_cols=["zip"])
    Path("loans/_SUCCESS").touch()
    run("predict model.json loans -o scores.parquet")
    scores = pd.read_parquet("scores.parquet").sort_values("id")
    assert scores["zip"].tolist()[:2] == ["01234", "04109"]
    np.testing.assert_allclose(scores["p_yes"], model.predict_proba(X)[:, 1], atol=1e-12)
    assert "outside" in run("predict model.json loans -o loans/scores.parquet", fails=True)
    X.to_parquet("loans/odd.parquet")
    with pytest.raises(TableError, match="has the column 'id'"):
        read_table("loans")
