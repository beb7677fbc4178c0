"""A simulated user of the labelling page against random rows, as mean test AUC, with no prior.

    python benchmarks/labelling/user.py FOLDER [FOLDER ...]

Each folder is a data folder or holds several. The user names the classes, starts with no label, and answers
every row rightly. As on the page, each row is chosen before the model has learned the previous answer.
"""

import argparse
import warnings
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from tabsense import LabelError, TabSenseClassifier, TabSenseWarning
from tabsense.bench.data import Dataset
from tabsense.bench.fewshot.tasks import load_sources
from tabsense.learn.labelling.suggest import RowQueue
from tabsense.metrics import mean_auc

COUNTS = {"page": (16, 32, 48), "random": (16, 32, 48, 64)}
N_RANDOM_DRAWS = 3  # for each seed
TEST_ROWS = 1500


def trials(dataset: Dataset, seed: int) -> Iterator[dict]:
    random, classes = np.random.default_rng(seed), dataset.task.classes
    test, pool = np.split(random.permutation(len(dataset.y)), [min(len(dataset.y) * 3 // 10, TEST_ROWS)])
    truth = np.array(classes, dtype=object)[dataset.y[pool]]
    table = TabSenseClassifier(llm="none", classes=classes).prepare(dataset.X.iloc[pool])

    def fit(is_labelled: np.ndarray) -> TabSenseClassifier:
        model = TabSenseClassifier(llm="none", classes=classes)
        with suppress(LabelError):  # only one class so far
            model.fit(table, np.where(is_labelled, truth, None))
        return model

    def auc(model: TabSenseClassifier) -> float:
        if not hasattr(model, "model_"):
            return 50.0
        order = [list(model.classes_).index(label) for label in classes]
        return 100 * mean_auc(dataset.y[test], model.predict_proba(dataset.X.iloc[test])[:, order])

    for _ in range(N_RANDOM_DRAWS):
        ranks = random.permutation(len(pool))
        for count in COUNTS["random"]:
            yield {"way": "random", "labels": count, "auc": auc(fit(ranks < count))}

    is_labelled, row = np.zeros(len(pool), bool), None
    for count in range(COUNTS["page"][-1] + 1):
        model = fit(is_labelled)
        if count in COUNTS["page"]:
            yield {"way": "page", "labels": count, "auc": auc(model)}
        if count == COUNTS["page"][-1] and (shown := model.validation_):
            yield {"way": "shown", "labels": count, "auc": 100 * shown.score}
            yield {
                "way": "shown interval holds, %",
                "labels": count,
                "auc": 100 * (shown.low <= auc(model) / 100 <= shown.high),
            }
        queue = RowQueue(
            table.pool.random_order, model.suggest(table, np.where(is_labelled, truth, None), 3).tolist()
        )
        is_labelled[queue.next_row(is_labelled) if row is None else row] = True
        row = queue.next_row(is_labelled)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", metavar="FOLDER")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", TabSenseWarning)
    scores = pd.DataFrame(
        {"group": source.group, "table": source.dataset.name, **line}
        for source in load_sources(arguments.folders)
        for seed in range(arguments.seeds)
        for line in trials(source.dataset, seed)
    )
    by_table = scores.pivot_table("auc", ["group", "table"], ["way", "labels"])
    print(by_table.round(1).to_string(), by_table.groupby("group").mean().round(1).to_string(), sep="\n\n")
    print(f"\nall tables\n{by_table.mean().round(1).to_string()}")
    for count in (32, 64):
        gains = by_table["page", 32] - by_table["random", count]
        print(f"32 on the page less {count} random: {gains.mean():+.1f} ± {gains.sem():.1f}")


if __name__ == "__main__":
    main()
