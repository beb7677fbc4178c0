"""Few-label regression against ridge and a random forest, and the coverage of 90% intervals.

python benchmarks/regression.py DATA [--llm local]
"""

import argparse

import numpy as np
import pandas as pd
from folders import folders_in, read_folder
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import RidgeCV
from sklearn.preprocessing import StandardScaler

from tabsense import TabSenseRegressor
from tabsense.metrics import rank_correlation


def trials(folder, llm, counts):
    n = folder.n_training_rows
    test, truth = slice(n, n + 3000), folder.y[n : n + 3000].to_numpy()
    dummies = pd.get_dummies(folder.X, dtype=float)
    # The baselines are scaled on all training rows, so they too gain from the unlabelled ones.
    scaled = StandardScaler().fit(dummies[:n]).transform(dummies)
    for count in counts:
        labels = folder.y[:n].where(np.arange(n) < count)
        model = TabSenseRegressor(folder.about["task"], folder.about["descriptions"], llm=llm)
        low, high = model.fit(folder.X[:n], labels).predict_interval(folder.X[test]).T
        row = {"labels": count, "tabsense": rank_correlation(model.predict(folder.X[test]), truth)}
        peers = {
            "ridge": RidgeCV(np.logspace(-2, 3, 11)),
            "random forest": RandomForestRegressor(random_state=0),
        }
        for name, peer in peers.items():
            row[name] = rank_correlation(
                peer.fit(scaled[:count], labels[:count]).predict(scaled[test]), truth
            )
        yield row | {"table": folder.path.name, "coverage": np.mean((low <= truth) & (truth <= high))}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--llm", default="none")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--labels", type=int, nargs="+", default=[8, 32, 128, 1024])
    options = parser.parse_args()
    folders = (read_folder(path, seed) for path in folders_in(options.data) for seed in range(options.seeds))
    rows = [row for one in folders if one.is_regression for row in trials(one, options.llm, options.labels)]
    by_table = pd.DataFrame(rows).groupby(["labels", "table"]).mean().groupby("labels")
    ranges = by_table["coverage"].agg(["min", "max", "count"]).set_axis(["least", "most", "tables"], axis=1)
    print(by_table.mean().join(ranges).round(3).to_string())


if __name__ == "__main__":
    main()
