"""How often `evaluate`'s 90% intervals hold the truth, which is the figure on 100,000 simulated rows.

PYTHONPATH=tests python benchmarks/monthly/evaluate.py
"""

import numpy as np
import pandas as pd
from customers import leavers

from tabsense import TabSenseClassifier

N_DRAWS = 150


def main():
    new, old = (TabSenseClassifier(trees=False).fit(*leavers(n_rows, n_rows)) for n_rows in (80, 40))
    X, y = leavers(100_000, seed=1)
    truth = new.evaluate(X, y, against=old)
    lines = []
    for draw, rows in enumerate(np.arange(N_DRAWS * 600).reshape(N_DRAWS, 600)):
        table, order = X.iloc[rows], np.arange(600)
        ways = {"40 at random": order < 40, "200 at random": order < 200}
        if draw % 3 == 0:
            ways["200 suggested"] = np.isin(order, new.suggest(table, n=200))
        for way, is_labelled in ways.items():
            result = new.evaluate(table, np.where(is_labelled, y[rows], None), against=old)
            test = result.comparison
            holds = {
                "AUC": result.low <= truth.score <= result.high,
                "gain": test.low <= truth.comparison.gain <= test.high,
            }
            lines.append({"labels": way, "bias": result.score - truth.score} | holds)
    print(pd.DataFrame(lines).groupby("labels").mean().round(3))


if __name__ == "__main__":
    main()
