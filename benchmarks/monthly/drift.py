"""How often the drift check names a costly fault, and how often it troubles an honest sample.

PYTHONPATH=benchmarks python benchmarks/monthly/drift.py DATA/classic DATA/extra DATA/everyday DATA/text
"""

import argparse
import warnings
from itertools import combinations

import numpy as np
import pandas as pd
from folders import folders_in, read_folder

from tabsense import TableError, TabSenseClassifier
from tabsense.metrics import mean_auc

HONEST_SIZES = (20, 50, 200, 1000, 10_000)
FAULTY_SIZES = (50, 1000)
FACTORS = (60, 1 / 60, 1000, 0.01, 2.2, 1 / 12)
N_DRAWS, N_SWAPS, N_COLUMNS, LEAST_COST = 8, 12, 12, 0.02


def fitted_models(folder, n_rows):
    """With 64 labels and a strong model's rules, and with up to 1,000 labels and no unlabelled row."""
    X, y, replies = folder.X[:n_rows], folder.y[:n_rows].astype(object), folder.path / "replies.txt"
    settings = {"classes": sorted(folder.y.unique()), "n_jobs": 1, "max_leaves": 3000}
    yield "64 labels", TabSenseClassifier(llm=f"replies:{replies}", **settings).fit(X, y.where(y.index < 64))
    yield "all labels", TabSenseClassifier(llm="none", **settings).fit(X[:1000], y[:1000])


def faults(model, X, random):
    """Each fault's kind, its columns and the changed rows. Swaps are within a kind of column."""
    kinds = {column.name: column.kind for column in model.model_.columns}
    points = (
        model.explain(X[:100]).assign(size=lambda terms: terms["points"].abs()).groupby("term")["size"].sum()
    )
    names = sorted(kinds, key=lambda name: -points[[name in term for term in points.index]].sum())[:N_COLUMNS]
    for name in names:
        yield "blanks", {name}, X.assign(**{name: None})
        if pd.api.types.is_numeric_dtype(X[name]) and kinds[name] == "number":
            for factor in random.choice(FACTORS, 2, replace=False):
                yield "unit", {name}, X.assign(**{name: X[name] * factor})
    pairs = [(one, other) for one, other in combinations(names, 2) if kinds[one] == kinds[other]]
    for one, other in (pairs[at] for at in random.permutation(len(pairs))[:N_SWAPS]):
        yield "swapped", {one, other}, X.assign(**{one: X[other], other: X[one]})


def trials(folder, seed):
    n_rows, random = min(len(folder.y) // 2, 5000), np.random.default_rng(seed)
    X, y = folder.X[n_rows:], folder.y[n_rows:]
    for labels, model in fitted_models(folder, n_rows):
        about = {"table": folder.path.name, "labels": labels}
        for size in sorted({min(size, len(X)) for size in HONEST_SIZES}):
            for _ in range(min(N_DRAWS, len(X) // size)):
                changes = model.drift(X.sample(size, random_state=random))
                yield about | {
                    "fault": "none",
                    "rows": size,
                    "alarm": len(changes) > 0,
                    "said": list(changes["detail"]),
                }
        tested, codes = X[: max(FAULTY_SIZES)], np.searchsorted(model.classes_, y[: max(FAULTY_SIZES)])
        before = mean_auc(codes, model.predict_proba(tested))
        for fault, names, rows in faults(model, tested, random):
            try:
                cost = before - mean_auc(codes, model.predict_proba(rows))
            except TableError:  # refused by name, before any check of drift
                continue
            for size in FAULTY_SIZES if cost >= LEAST_COST else ():
                changes = model.drift(rows[:size])
                own = changes[changes["column"].isin(names)]
                found = {
                    "alarm": len(changes) > 0,
                    "named": len(own) > 0,
                    "kind": fault in set(own["change"]),
                }
                yield about | {"fault": fault, "rows": size, "cost": cost, "said": sorted(names)} | found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parents", nargs="+")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", help="A CSV file for every trial.")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    folders = (
        read_folder(path, arguments.seed) for parent in arguments.parents for path in folders_in(parent)
    )
    results = pd.DataFrame(
        row for one in folders if not one.is_regression for row in trials(one, arguments.seed)
    )
    if arguments.output:
        results.to_csv(arguments.output, index=False)
    honest, faulty = (results[(results["fault"] == "none") == side] for side in (True, False))
    print(results["table"].nunique(), "tables")
    print(honest.groupby(pd.cut(honest["rows"], [0, *HONEST_SIZES]))["alarm"].agg(["size", "sum"]))
    print(
        faulty.groupby(["rows", "fault"])[["alarm", "named", "kind"]]
        .agg("sum")
        .join(faulty.groupby(["rows", "fault"]).size().rename("faults"))
    )


if __name__ == "__main__":
    main()
