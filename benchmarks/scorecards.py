"""What shortening costs, and the short scorecard against optbinning's.

    python benchmarks/scorecards.py short DATA [DATA ...]
    python benchmarks/scorecards.py optbinning DATA [DATA ...]

`short` compares the default scorecard with the full one. `optbinning` needs that package, and uses all the
training labels and no trees.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from folders import folders_in, read_folder
from sklearn.linear_model import LogisticRegression

from tabsense import TabSenseClassifier, TabSenseRegressor
from tabsense.errors import TabSenseWarning
from tabsense.metrics import mean_auc

FULL = 10**6
N_TEST_ROWS = 3000
SETTINGS = {"trees": False, "entity": False, "time": False, "n_jobs": 1}


def split(folder):
    n = folder.n_training_rows
    return folder.X[:n], folder.y[:n], folder.X[n : n + N_TEST_ROWS], folder.y[n : n + N_TEST_ROWS]


def score_of(model, X, y):
    if isinstance(model, TabSenseRegressor):
        return 100 * model.score(X, y)
    return 100 * mean_auc(pd.Index(model.classes_).get_indexer(y), model.predict_proba(X))


def n_rules(model):
    return len(model.model_.scorecards[0].terms)


def shortening_trials(folder, counts):
    """Classes get equal numbers of labels."""
    X, y, X_test, y_test = split(folder)
    kind = "amounts" if folder.is_regression else "two classes" if y.nunique() == 2 else "more classes"
    replies = folder.path / "replies.txt"
    for llm in ["none", *[f"replies:{replies}"] * replies.exists()]:
        estimator = TabSenseRegressor if folder.is_regression else TabSenseClassifier
        model, prepared = estimator(folder.about["task"], llm=llm, **SETTINGS), None
        for count in counts:
            is_labelled = (
                y.index < count if folder.is_regression else y.groupby(y).cumcount() < count // y.nunique()
            )
            labels = y.where(is_labelled)
            prepared = prepared or model.prepare(X, labels)
            row = {"target": kind, "labels": count, "replies": llm != "none", "table": folder.path.name}
            for name, max_rules in (("full", FULL), ("short", None)):
                model.set_params(max_rules=max_rules).fit(prepared, labels)
                row |= {f"{name} rules": n_rules(model), name: score_of(model, X_test, y_test)}
            yield row | {"loss": row["full"] - row["short"]}


def optbinning_scorecard(X, y, max_bins, n_columns):
    """Its usual recipe: optimal bins, the columns with most information value, and a logistic regression."""
    from optbinning import BinningProcess, Scorecard

    categories = [name for name in X if not pd.api.types.is_numeric_dtype(X[name])]
    criteria = {"iv": {"min": 0.02, "strategy": "highest", "top": n_columns}} if n_columns else None
    binning = BinningProcess(
        list(X), max_n_bins=max_bins, categorical_variables=categories, selection_criteria=criteria
    )
    card = Scorecard(binning, LogisticRegression(max_iter=1000))
    card.fit(X, y, metric_missing="empirical")
    bins = card.table(style="detailed").query("Count > 0").groupby("Variable").size()
    return card, int((bins - 1).sum())  # one bin of each column can be folded into the base


def optbinning_trials(folder):
    X, y, X_test, y_test = split(folder)
    if folder.is_regression or y.nunique() != 2:
        return
    model = TabSenseClassifier(llm="none", **SETTINGS)
    prepared, second = model.prepare(X, y), max(y)
    texts = {name: object for name in X if not pd.api.types.is_numeric_dtype(X[name])}
    for recipe, max_bins, n_columns in (("small", 4, 8), ("default", None, None)):
        card, size = optbinning_scorecard(X.astype(texts), (y == second).astype(int), max_bins, n_columns)
        theirs = 100 * mean_auc((y_test == second).to_numpy(int), card.predict_proba(X_test.astype(texts)))
        ours = score_of(model.set_params(max_rules=size).fit(prepared, y), X_test, y_test)
        row = {"recipe": recipe, "table": folder.path.name, "optbinning rules": size, "rules": n_rules(model)}
        yield row | {"optbinning": theirs, "tabsense": ours, "lead": ours - theirs}


def summarise(rows, keys):
    """Medians of the numbers of rules, and means of the scores."""
    figures = rows.drop(columns=[*keys, "table"])
    ways = {name: "median" if name.endswith("rules") else "mean" for name in figures}
    return rows.groupby(keys).agg(ways | {"table": "nunique"}).round(2).to_string()


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("study", choices=["short", "optbinning"])
    parser.add_argument("data", nargs="+")
    parser.add_argument("--tables", help="names, divided by commas")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--labels", type=int, nargs="+", default=[16, 64])
    options = parser.parse_args()
    warnings.simplefilter("ignore", TabSenseWarning)
    paths = [path for parent in options.data for path in folders_in(parent, options.tables)]
    folders = (read_folder(path, seed) for path in paths for seed in range(options.seeds))
    if options.study == "short":
        rows = pd.DataFrame(row for folder in folders for row in shortening_trials(folder, options.labels))
        print(summarise(rows, ["target", "labels", "replies"]))
        return
    rows = pd.DataFrame(row for folder in folders for row in optbinning_trials(folder))
    leads = rows.pivot_table("lead", "table", "recipe")
    print(leads.round(2).to_string(), summarise(rows, ["recipe"]), sep="\n\n")
    print("Tables on which tabsense is ahead:", dict(np.sum(leads > 0, axis=0).items()))


if __name__ == "__main__":
    main()
