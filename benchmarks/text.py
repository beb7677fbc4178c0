"""Test AUC on tables with text, beside TF-IDF and a sentence encoder with logistic regression.

python benchmarks/text.py FOLDER [NAME,NAME]

Each table's folder holds data.csv.gz, task.json and replies.txt.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from folders import folders_in, read_folder
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from tabsense import TabSenseClassifier
from tabsense.llm.encoder import ENGLISH
from tabsense.metrics import mean_auc
from tabsense.table.infer import infer_table

N_ROWS, N_SEEDS = 2000, 3
BUDGETS = (0, 16, 64, "all")
TUNING = ("airbnb-room-type", "banking-intents", "clothing-reviews", "employee-salaries")
OTHERS_WEIGHT = 0.3  # at full weight, standardised columns drown a text vector of length one


def draws(labels, budget):
    """Positions of the labelled rows: an equal number of each class, and at least one."""
    if budget in (0, "all"):
        return [np.arange(len(labels) if budget else 0)]
    classes = np.unique(labels)
    each = max(1, budget // len(classes))
    randoms = map(np.random.default_rng, range(N_SEEDS))
    return [
        np.concatenate([random.permutation(np.flatnonzero(labels == label))[:each] for label in classes])
        for random in randoms
    ]


def peer_features(X, texts, n_train):
    """Each peer's features for every row. They are fitted on the training rows, labelled or not."""
    joined = X[texts].fillna("").agg(". ".join, axis=1).tolist()
    tfidf = TfidfVectorizer(sublinear_tf=True).fit(joined[:n_train]).transform(joined)
    embedded = sparse.csr_matrix(ENGLISH.embed(joined))
    rest = X.drop(columns=texts)
    others = sparse.csr_matrix((len(X), 0))
    if len(rest.columns):
        numbers = rest.select_dtypes("number").columns
        encoder = make_column_transformer(
            (make_pipeline(SimpleImputer(), StandardScaler()), numbers),
            (OneHotEncoder(handle_unknown="ignore"), rest.columns.difference(numbers)),
        )
        others = OTHERS_WEIGHT * sparse.csr_matrix(encoder.fit(rest[:n_train]).transform(rest))
    return {
        "TF-IDF": tfidf,
        "TF-IDF and other columns": sparse.hstack([tfidf, others], "csr"),
        "MiniLM": embedded,
        "MiniLM and other columns": sparse.hstack([embedded, others], "csr"),
    }


def scores_of(folder):
    """The method, the budget and the AUC of each fit."""
    X, y = folder.X[:N_ROWS], folder.y[:N_ROWS]
    n_train = int(0.7 * len(X))
    classes, codes = np.unique(y, return_inverse=True)
    texts = list(infer_table(X[:n_train]).texts)

    for name, features in peer_features(X, texts, n_train).items():
        for budget in BUDGETS[1:]:
            for rows in draws(codes[:n_train], budget):
                peer = LogisticRegression(C=10, max_iter=500).fit(features[rows], codes[rows])
                yield name, budget, mean_auc(codes[n_train:], peer.predict_proba(features[n_train:]))

    settings = {
        "tabsense none": {"llm": "none"},
        "tabsense local": {"llm": "local"},
        "tabsense replies": {"llm": f"replies:{folder.path / 'replies.txt'}"},
    }
    if len(texts) < len(X.columns):
        settings["tabsense without text"] = {"llm": "none", "exclude": texts}
    for name, setting in settings.items():
        model = TabSenseClassifier(classes=classes.tolist(), **setting)
        prepared = model.prepare(X[:n_train], y[:n_train])
        for budget in BUDGETS[name != "tabsense replies" :]:
            for rows in draws(codes[:n_train], budget):
                model.fit(prepared, y[:n_train].where(np.isin(np.arange(n_train), rows)))
                yield name, budget, mean_auc(codes[n_train:], model.predict_proba(X[n_train:]))


def main(parent, names=None):
    warnings.simplefilter("ignore")
    lines = [
        (path.name, *line) for path in folders_in(parent, names) for line in scores_of(read_folder(path))
    ]
    fits = pd.DataFrame(lines, columns=["table", "method", "labels", "auc"]).astype({"labels": str})
    scores = 100 * fits.pivot_table("auc", ["labels", "method"], "table")
    tuning = scores.columns.isin(TUNING)
    means = {"tuning": scores.loc[:, tuning], "held out": scores.loc[:, ~tuning], "mean": scores}
    means = {name: some.mean(axis=1, skipna=False) for name, some in means.items()}
    print(scores.assign(**means).rename(columns=lambda name: name[:8]).round(1).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
