"""Score a large PostgreSQL table into another, then kill a second run while it writes.

PYTHONPATH=tests python benchmarks/monthly/postgres.py --rows 10000000
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psycopg
from customers import leavers
from sql_databases import postgres_server

from tabsense import TabSenseClassifier

LOANS = """
    CREATE UNLOGGED TABLE loans AS SELECT n AS id, 1 + n * 7 % 59 AS tenure, n % 6 AS calls,
      (30 + n % 4001 / 100.0)::float8 AS "fee, net (€)", (ARRAY['Basic', 'Plus', 'Gold'])[1 + n % 3] AS plan,
      n % 2 = 0 AS paperless, DATE '2020-01-01' + n % 900 AS joined
    FROM generate_series(1, {}) AS n
"""
WRITTEN = "SELECT COUNT(*) FROM pg_stat_progress_copy WHERE command = 'COPY FROM' AND tuples_processed > 0"
SUMMARY = "SELECT COUNT(*), SUM(p_yes::numeric(9, 8)) FROM scores"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    n_rows = parser.parse_args().rows
    with postgres_server() as host, tempfile.TemporaryDirectory() as folder:
        url, model = f"postgresql://postgres@/postgres?host={host}", Path(folder, "model.json")
        TabSenseClassifier().fit(*leavers(600)).save(model)
        command = [
            sys.executable,
            "-m",
            "tabsense",
            "predict",
            model,
            url,
            "--table",
            "loans",
            "--into",
            "scores",
        ]
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(LOANS.format(n_rows))
            start = time.perf_counter()
            _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
            seconds = usage.ru_utime + usage.ru_stime
            print(f"Status {status}, {time.perf_counter() - start:.0f} s, {seconds:.0f} CPU s")
            print(f"Peak memory {usage.ru_maxrss / 1000:.0f} MB")
            before = connection.execute(SUMMARY).fetchone()
            with subprocess.Popen([*command, "--replace"]) as second:
                while second.poll() is None and not connection.execute(WRITTEN).fetchone()[0]:
                    time.sleep(0.05)
                second.kill()
            print(f"Second run: status {second.returncode}. Rows and sum before and after:")
            print(before, connection.execute(SUMMARY).fetchone())


if __name__ == "__main__":
    main()
