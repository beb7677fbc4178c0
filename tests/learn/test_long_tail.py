from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from tabsense import TabSenseClassifier
from tabsense.learn.design import hyperprior
from tabsense.learn.design.directions import long_tail

SHIFT = np.r_[np.tile([1.0, -1.0], 4), np.zeros(8)]


def mixture(share, n_rows=3000):
    random = np.random.default_rng(0)
    y = (random.random(n_rows) < share).astype(int)
    X = random.normal(size=(n_rows, len(SHIFT))) + np.outer(y, SHIFT)
    return X - X.mean(axis=0), y


def test_the_long_tail_points_to_the_rarer_group():
    direction, share = long_tail(mixture(0.1)[0])
    assert direction[:, 0] @ SHIFT / np.linalg.norm(direction) / np.linalg.norm(SHIFT) > 0.9
    assert share > 0.5
    rows = mixture(0.1)[0]
    assert long_tail(np.vstack([rows, -rows]))[1] == 0


@pytest.mark.parametrize("rare", [0, 1])
def test_one_label_of_a_rare_class_finds_it_in_the_tail(rare, monkeypatch):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.lognormal(size=(1500, 12))).add_prefix("amount")
    is_rare = (X.sum(axis=1) + random.normal(0, 4, len(X)) > 30).to_numpy()

    def auc(labelled):
        y = np.full(len(X), np.nan)
        y[np.flatnonzero(~is_rare)[:20]], y[labelled] = 1 - rare, rare
        return roc_auc_score(is_rare, TabSenseClassifier().fit(X, y).predict_proba(X)[:, rare])

    rows = np.flatnonzero(is_rare)[:3]
    with_pull = np.array([auc(row) for row in rows])
    monkeypatch.setattr(hyperprior, "NO_PRIOR", replace(hyperprior.NO_PRIOR, tail_pull=0))
    assert (with_pull - [auc(row) for row in rows]).mean() > 0.03


def test_labels_overrule_the_long_tail():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.lognormal(size=(1000, 4))).add_prefix("amount")
    is_rare = X["amount0"] < 0.35
    model = TabSenseClassifier().fit(X, is_rare.astype(float).where(X.index < 80))
    assert roc_auc_score(is_rare, model.predict_proba(X)[:, 1]) > 0.9
