"""The CPU time of `tabsense predict`, with a model's profile and without it.

PYTHONPATH=benchmarks python benchmarks/monthly/cost.py DATA/classic/adult DATA/text/clothing-reviews
"""

import argparse
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

from folders import read_folder
from msgspec.structs import replace

from tabsense import TabSenseClassifier
from tabsense.model.store import save_model

N_RUNS = 4  # of each kind, in turn; the quickest counts


def cpu_seconds(*arguments):
    command = [sys.executable, "-m", "tabsense", "predict", *arguments]
    _, status, usage = os.wait4(subprocess.Popen(command, stderr=subprocess.DEVNULL).pid, 0)
    if status:
        raise SystemExit(f"{command} failed.")
    return usage.ru_utime + usage.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    warnings.simplefilter("ignore")
    for path in parser.parse_args().folders:
        folder = read_folder(path)
        with tempfile.TemporaryDirectory() as scratch:
            checked, plain, rows, scores = (
                Path(scratch, name) for name in ("a.json", "b.json", "rows.parquet", "scores.parquet")
            )
            for trees in (False, True):
                model = (
                    TabSenseClassifier(llm="none", trees=trees).fit(folder.X[:3000], folder.y[:3000]).model_
                )
                save_model(model, checked)
                save_model(replace(model, profile=None), plain)
                for n_rows in (10_000, 200_000):
                    folder.X.sample(n_rows, replace=True, random_state=0).to_parquet(rows, index=False)
                    runs = [
                        [cpu_seconds(one, rows, "-o", scores) for one in (checked, plain)]
                        for _ in range(N_RUNS)
                    ]
                    slow, quick = map(min, zip(*runs, strict=True))
                    about = f"{path.name}, {len(model.trees)} trees, {n_rows:,} rows"
                    print(f"{about}: {quick:.2f} CPU s, {slow / quick - 1:+.1%} with the check", flush=True)


if __name__ == "__main__":
    main()
