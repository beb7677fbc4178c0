"""Kill the labelling server at random moments, then fill its disk, and count the confirmed labels it loses.

    python benchmarks/labelling/durability.py

Labels are sent back to back, so most kills fall in the middle of a request. The disk is made full by a
limit on the size of the server's files, past which every write fails. It needs Linux.
"""

import argparse
import json
import resource
import tempfile
import threading
import urllib.request
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError

import numpy as np
from served import mixed_table, serving

N_LABELS = 200
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def call(address: str, path: str, session: str = "", body: dict | None = None) -> dict:
    headers = {"X-Tabsense-Session": session} if session else {}
    data = body and json.dumps(body).encode()
    with OPENER.open(urllib.request.Request(f"{address}api/{path}", data, headers)) as response:
        return json.load(response)


def label_next(address: str, truth: np.ndarray, confirmed: dict[int, str]) -> None:
    shown = call(address, "row")
    row = shown["row"]["position"]
    call(address, "label", shown["state"]["session"], {"row": row, "label": truth[row]})
    confirmed[row] = truth[row]


def count_lost(address: str, confirmed: dict[int, str]) -> int:
    saved = {row["position"]: row["label"] for row in call(address, "labels?pages=1000")["rows"]}
    return len(confirmed.items() - saved.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=12)
    n_kills = parser.parse_args().kills
    random, (X, truth), confirmed, n_lost = np.random.default_rng(0), mixed_table(2000), {}, 0
    with tempfile.TemporaryDirectory() as scratch:
        table, folder = Path(scratch, "table.csv"), Path(scratch, "labels")
        X.to_csv(table, index=False)
        for moment in [*np.sort(random.integers(N_LABELS, size=n_kills - 1)), N_LABELS]:
            with serving(table, folder) as (process, address):
                n_lost += count_lost(address, confirmed)
                while len(confirmed) < moment:
                    label_next(address, truth, confirmed)
                threading.Timer(random.uniform(0, 0.05), process.kill).start()
                try:
                    while True:
                        label_next(address, truth, confirmed)
                except (OSError, HTTPException):
                    process.wait()
        with serving(table, folder) as (process, address):
            n_lost += count_lost(address, confirmed)
            print(f"{n_kills} kills over {len(confirmed)} confirmed labels: {n_lost} lost")
            size = (folder / "labels.db").stat().st_size + 10_000
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, size))
            n_refused = 0
            while n_refused < 10:
                try:
                    label_next(address, truth, confirmed)
                except HTTPError as error:
                    n_refused, message = n_refused + 1, json.load(error)["error"]
        with serving(table, folder) as (_, address):
            print(
                f"A full disk at {len(confirmed)} labels, then a kill: {count_lost(address, confirmed)} lost"
            )
            print(f"The page said: {message}")


if __name__ == "__main__":
    main()
