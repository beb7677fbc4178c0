"""Rows chosen by `suggest` against random rows, as mean test AUC.

    python benchmarks/suggest.py FOLDER [FOLDER ...]

Each folder is a data folder or holds several. Both ways start from the same 4 labels of the few-shot split,
and double them in each round. A table with a replies.txt is also run with that prior.
"""

import argparse
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

from tabsense import TabSenseClassifier
from tabsense.bench.data import Dataset
from tabsense.bench.fewshot.protocol import divide
from tabsense.bench.fewshot.tasks import load_sources
from tabsense.errors import TabSenseWarning
from tabsense.metrics import mean_auc

COUNTS = (8, 16, 32)
FIRST_COUNT = 4
POOL_ROWS = 2000


def curves(dataset: Dataset, llm: str, seed: int) -> Iterator[tuple[str, int, float]]:
    """(way, labels, AUC). Random rows go on to twice as many labels, to show what `suggest` saves."""
    task, random = dataset.task, np.random.default_rng(seed)
    first, rest, test = divide(dataset.y, FIRST_COUNT, seed)
    pool = np.r_[first, random.permutation(rest)][:POOL_ROWS]
    X, truth = dataset.X.iloc[pool], np.array(task.classes, dtype=object)[dataset.y[pool]]

    def labels(rows: np.ndarray) -> np.ndarray:
        return np.where(np.isin(np.arange(len(pool)), rows), truth, None)

    def fit(rows: np.ndarray) -> TabSenseClassifier:
        return TabSenseClassifier(llm=llm, classes=task.classes).fit(X, labels(rows))

    def auc(model: TabSenseClassifier) -> float:
        order = [list(model.classes_).index(label) for label in task.classes]
        return 100 * mean_auc(dataset.y[test], model.predict_proba(dataset.X.iloc[test])[:, order])

    for count in (*COUNTS, 2 * COUNTS[-1]):
        yield "random", count, auc(fit(np.arange(count)))
    chosen = np.arange(FIRST_COUNT)
    model = fit(chosen)
    yield "start", FIRST_COUNT, auc(model)
    for count in COUNTS:
        chosen = np.r_[chosen, model.suggest(X, labels(chosen), count - len(chosen))]
        model = fit(chosen)
        yield "suggest", count, auc(model)


def print_results(scores: pd.DataFrame) -> None:
    """The settings of `suggest` were chosen on the first, third, ... table in alphabetical order."""
    is_tuned = scores["table"].isin(sorted(scores["table"].unique())[::2])
    parts = {"all tables": scores, "chosen on": scores[is_tuned], "the others": scores[~is_tuned]}
    for title, part in parts.items():
        print(f"\n{title}\n{part.pivot_table('auc', 'prior', ['way', 'labels']).round(1)}")
        runs = part[part["labels"].isin(COUNTS)].pivot_table("auc", ["prior", "table"], "way")
        gains = (runs["suggest"] - runs["random"]).groupby("prior")
        print(gains.agg(gain="mean", error="sem", ahead=lambda gain: (gain > 0).sum(), of="size").round(2))
    by_table = scores[scores["labels"].isin(COUNTS)].pivot_table("auc", "table", ["prior", "way"])
    print(f"\nmean over {COUNTS} labels\n{by_table.round(1)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", metavar="FOLDER")
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", TabSenseWarning)

    lines = []
    for source in load_sources(arguments.folders):
        priors = {"none": "none"}
        if source.folder and (source.folder / "replies.txt").exists():
            priors["replies"] = f"replies:{source.folder / 'replies.txt'}"
        for prior, llm in priors.items():
            for seed in range(arguments.seeds):
                lines += [(source.dataset.name, prior, *point) for point in curves(source.dataset, llm, seed)]
    with pd.option_context("display.width", 200, "display.max_columns", None):
        print_results(pd.DataFrame(lines, columns=["table", "prior", "way", "labels", "auc"]))


if __name__ == "__main__":
    main()
