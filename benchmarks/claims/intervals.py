"""Do 90% prediction intervals cover 90% of new rows, at both ends too, and how wide are they?"""

import warnings
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from folders import folders_in, read_folder

from tabsense import TabSenseRegressor, TabSenseWarning

LABEL_COUNTS = (12, 40, 200, 1000)
N_TEST_ROWS = 3000
LABELLED_SHARE = 0.7  # of a panel's entities or times

# Each gives the amounts from a normal signal, a column that is no part of it, and a random generator.
TARGETS = {
    "normal errors": lambda signal, other, random: random.normal(signal),
    "noise that grows with a column": lambda signal, other, random: random.normal(signal, np.exp(other / 2)),
    "prices": lambda signal, other, random: 200 * random.lognormal(0.6 * signal, 0.3),
    "counts with many zeros": lambda signal, other, random: (
        random.poisson(np.exp(signal + 0.5)) * random.binomial(1, 0.6, len(signal))
    ),
    "ratings of 1 to 5": lambda signal, other, random: random.normal(3.6 + signal, 0.7).round().clip(1, 5),
    "shares": lambda signal, other, random: 1 / (1 + np.exp(-random.normal(1.5 * signal, 0.7))),
}
BOUNDS = {
    "prices": (0, np.inf),
    "counts with many zeros": (0, np.inf),
    "ratings of 1 to 5": (1, 5),
    "shares": (0, 1),
}


def run(folders: list[Path], seeds: int) -> dict[str, pd.DataFrame]:
    paths = [path for parent in folders for path in folders_in(parent)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", TabSenseWarning)
        simulated = [row for seed in range(seeds) for row in simulations(seed)]
        tables = [read_folder(path, seed) for path in paths for seed in range(seeds)]
        tables = [table for table in tables if table.is_regression]
        shuffled = [row for table in tables if not is_panel(table) for row in random_labels(table)]
        ordered = [sorted_labels(table) for table in tables if not is_panel(table)]
        panels = [row for table in tables if is_panel(table) for row in panel_labels(table)]
    results = {"90% prediction intervals on simulated tables": means(simulated, ["case", "labels"])}
    if shuffled:
        by_table = means(shuffled, ["labels", "table"]).groupby("labels", as_index=False)
        summary = by_table.mean(numeric_only=True)
        summary["least covered table"] = by_table["covered"].min()["covered"]
        results["90% prediction intervals on real tables"] = summary
        results["90% prediction intervals from the top of a sorted table"] = means(ordered, ["table"])
    if panels:
        results["90% prediction intervals for new entities and later times"] = means(
            panels, ["table", "scored"]
        )
    return {title: table.round(3) for title, table in results.items()}


def means(rows, keys):
    return pd.DataFrame(rows).groupby(keys, as_index=False, sort=False).mean()


def judge(X, y, X_new, truth, bounds=None):
    """The width is relative to the narrowest fixed margin that covers 90% of ``truth``, in hindsight."""
    model, truth = TabSenseRegressor(llm="none").fit(X, y), np.asarray(truth)
    predicted, (low, high) = model.predict(X_new), model.predict_interval(X_new).T
    is_covered = (low <= truth) & (truth <= high)
    ranked, tenth = is_covered[np.argsort(predicted, kind="stable")], len(truth) // 10
    errors, n_inside = np.sort(truth - predicted), int(0.9 * len(truth))
    row = {
        "covered": is_covered.mean(),
        "bottom tenth": ranked[:tenth].mean(),
        "top tenth": ranked[-tenth:].mean(),
        "width": np.mean(high - low) / np.min(errors[n_inside:] - errors[:-n_inside]),
    }
    return row | ({"out of bounds": np.mean((low < bounds[0]) | (high > bounds[1]))} if bounds else {})


def simulations(seed):
    random = np.random.default_rng(seed)
    n_rows = max(LABEL_COUNTS)
    X = pd.DataFrame(random.normal(size=(n_rows + N_TEST_ROWS, 5))).add_prefix("x")
    signal, other = (0.8 * X.x0 + 0.6 * X.x1).to_numpy(), X.x2.to_numpy()
    for case, draw in TARGETS.items():
        y = draw(signal, other, random).astype(float)
        for count in LABEL_COUNTS:
            labels = np.where(np.arange(n_rows) < count, y[:n_rows], np.nan)
            found = judge(X[:n_rows], labels, X[n_rows:], y[n_rows:], BOUNDS.get(case, (-np.inf, np.inf)))
            yield {"case": case, "labels": count} | found

    y = random.normal(signal)
    steep = 100 + 30 * signal + 3 * (y - signal)
    for count in LABEL_COUNTS[1:3]:
        thrice = np.tile(np.arange(count), 3)
        found = judge(X.iloc[thrice].reset_index(drop=True), y[thrice], X[n_rows:], y[n_rows:])
        yield {"case": "each row three times", "labels": count} | found
        is_first = X.x0.rank() <= count
        found = judge(X, np.where(is_first, steep, np.nan), X[~is_first], steep[~is_first])
        yield {"case": "the top of a sorted file", "labels": count} | found


def is_panel(table):
    return bool(table.about.get("entity") or table.about.get("time"))


def random_labels(table):
    n = table.n_training_rows
    test = slice(n, n + N_TEST_ROWS)
    for count in LABEL_COUNTS:
        labels = table.y[:n].where(np.arange(n) < count)
        yield {"labels": count, "table": table.path.name} | judge(
            table.X[:n], labels, table.X[test], table.y[test]
        )


def sorted_labels(table):
    """The table is sorted by a column picked at random, up or down, and its first 200 rows are labelled."""
    X, y = table.X[:N_TEST_ROWS], table.y[:N_TEST_ROWS]
    random = np.random.default_rng(zlib.crc32(y.to_numpy().tobytes()))
    column = X[random.choice(X.select_dtypes("number").columns)]
    is_first = column.rank(method="first", ascending=bool(random.integers(2))) <= 200
    return {"table": table.path.name} | judge(X, y.where(is_first), X[~is_first], y[~is_first])


def panel_labels(table):
    """The rows to score are in the table, unlabelled, and no option names the entity or the time."""
    for role, scored in (("entity", "new entities"), ("time", "later times")):
        if name := table.about.get(role):
            values = table.X[name].unique()  # the rows come shuffled
            values = np.sort(values) if role == "time" else values
            is_new = table.X[name].isin(values[int(LABELLED_SHARE * len(values)) :])
            found = judge(table.X, table.y.mask(is_new), table.X[is_new], table.y[is_new])
            yield {"table": table.path.name, "scored": scored} | found
