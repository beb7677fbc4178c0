import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from tabsense import TabSenseClassifier, TabSenseRegressor
from tabsense.rules.syntax import InSet

N_TRAINING = 4000


def postcodes(n_levels=400):
    random = np.random.default_rng(0)
    codes = random.integers(n_levels, size=6000)
    X = pd.DataFrame({"postcode": [f"P{code}" for code in codes], "size": random.normal(size=6000)})
    return X, random.normal(size=n_levels)[codes], random.normal(size=6000)


def grouped_rules(model):
    rules = (term.condition for term in model.model_.scorecards[0].terms)
    return [rule for rule in rules if isinstance(rule, InSet) and len(rule.levels) > 1]


@pytest.mark.parametrize("trees", [False, True])
def test_every_level_gets_its_effect_in_few_rules(trees):
    X, effects, noise = postcodes()
    y = effects + X["size"] / 2 + 0.3 * noise
    model = TabSenseRegressor(trees=trees, entity=False).fit(X[:N_TRAINING], y[:N_TRAINING])
    low, high = model.predict_interval(X[N_TRAINING:]).T
    assert model.score(X[N_TRAINING:], y[N_TRAINING:]) > 0.9  # the noise allows 0.93
    assert 0.86 < np.mean((low <= y[N_TRAINING:]) & (y[N_TRAINING:] <= high)) < 0.95
    assert 0 < len(grouped_rules(model)) < 80


def test_levels_have_effects_on_classes_too():
    X, effects, noise = postcodes(800)
    y = effects + noise / 2 > 0
    model = TabSenseClassifier(trees=False, entity=False).fit(X[:N_TRAINING], y[:N_TRAINING])
    shares = X["postcode"].map(pd.Series(y[:N_TRAINING]).groupby(X["postcode"]).mean()).fillna(0.5)
    ours = roc_auc_score(y[N_TRAINING:], model.predict_proba(X[N_TRAINING:])[:, 1])
    assert ours > roc_auc_score(y[N_TRAINING:], shares[N_TRAINING:]) - 0.01


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_levels_that_are_noise_get_no_effects(n_classes):
    X, _, noise = postcodes()
    y = (X["size"] + noise)[:1500]
    model = (TabSenseClassifier if n_classes else TabSenseRegressor)(trees=False, entity=False)
    model.set_params(max_rules=10**6)  # a short scorecard groups levels too
    assert not grouped_rules(model.fit(X[:1500], pd.qcut(y, n_classes, labels=False) if n_classes else y))
