from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from customers import keep_labels, leavers, make_customers, replies
from scipy.special import logit

from tabsense import TabSenseClassifier, TabSenseRegressor
from tabsense.learn.shortening.stepwise import Stepwise
from tabsense.model.describe.summary import describe_form
from tabsense.model.prior_rules import prior_rules_of

FULL = 10**6


def terms_of(model):
    return model.model_.scorecards[0].terms


def test_the_default_scorecard_is_short_round_and_faithful(tmp_path):
    X, y = leavers()
    y = keep_labels(y, 32)
    short, full = (TabSenseClassifier(llm=replies(tmp_path), max_rules=n).fit(X, y) for n in (None, FULL))
    assert len(terms_of(short)) <= 24 < 40 < len(terms_of(full))
    assert np.corrcoef([logit(one.predict_proba(X)[:, 1]) for one in (short, full)])[0, 1] > 0.99
    assert all(round(term.points[1], 2) == term.points[1] for term in terms_of(short))
    assert {"tenure > 30", "calls >= 4"} <= set(short.rules_["rule"])
    assert prior_rules_of(short.model_) == prior_rules_of(full.model_)
    assert len(prior_rules_of(short.model_)) == 6


def test_steps_are_steady_and_idle_columns_are_dropped():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.uniform(0, 100, (3000, 3)), columns=["size", "idle", "also idle"])
    model = TabSenseRegressor(trees=False).fit(X, X["size"] + random.normal(0, 5, 3000))
    assert not model.rules_["rule"].str.contains("idle").any()
    rising = model.predict(X[:100].assign(size=np.arange(100.0)))
    assert all(low <= high for low, high in pairwise(rising))
    assert np.abs(rising - np.arange(100)).max() < 6


@pytest.mark.parametrize("max_rules", [1, 3, 12])
def test_max_rules_sets_the_size_and_the_shares_still_add_up(max_rules):
    X, y = leavers()
    model = TabSenseClassifier(max_rules=max_rules).fit(X, np.where(np.arange(600) < 90, y, None))
    assert len(terms_of(model)) == max_rules
    assert model.predict_proba(X).mean(axis=0) == pytest.approx(model.shares_["share"], abs=0.002)


def test_the_score_and_the_intervals_are_those_of_the_short_model():
    X, odds = make_customers(2400)
    y = odds + np.random.default_rng(0).normal(0, 0.3, 2400)
    model = TabSenseRegressor(max_rules=1, trees=False).fit(X[:400], y[:400])
    assert model.validation_.score == pytest.approx(model.score(X[400:], y[400:]), abs=0.08)
    assert model.validation_.score < 0.6
    low, high = model.predict_interval(X[400:]).T
    assert np.mean((low <= y[400:]) & (y[400:] <= high)) == pytest.approx(0.9, abs=0.04)


def test_levels_with_like_effects_share_a_rule():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"shop": random.choice(list("abcdefgh"), 2000)})
    y = 5 * X["shop"].isin(list("beg")) + random.normal(0, 1, 2000)
    model = TabSenseRegressor(trees=False).fit(X, y)
    assert model.rules_["rule"][0] == 'shop is in ["b", "e", "g"]'
    assert model.rules_["points"][0] == pytest.approx(5, abs=0.2)


def test_stepwise_drops_an_early_pick_and_keeps_to_the_signs():
    first, second, noise = np.linalg.qr(np.random.default_rng(0).normal(size=(50, 3)))[0].T
    features, values = np.array([first + second + noise / 3, first, second]), (first + second)[:, None]
    assert sorted(Stepwise(features, values, np.zeros(3), np.ones(3)).choose(2, 1e-9)) == [1, 2]
    assert Stepwise(features[1:], values, np.array([1, -1]), np.ones(2)).choose(2, 1e-9) == [0]


def test_many_labels_drop_columns_of_noise():
    random = np.random.default_rng(3)
    X = pd.DataFrame({"size": random.normal(size=2000), "idle": random.normal(size=2000)})
    X["idle too"] = random.choice(list("abcdefgh"), 2000)
    model = TabSenseClassifier(trees=False).fit(X, random.logistic(size=2000) < 2 * X["size"])
    assert not model.rules_["rule"].str.contains("idle").any()


def test_a_text_columns_words_and_lists_of_words_count_as_one_rule(tmp_path):
    random = np.random.default_rng(0)
    words = [
        f"{first}{second}" for first in ("re", "un", "de") for second in ("fund", "paid", "load", "lay", "do")
    ]
    X = pd.DataFrame({"memo": [" ".join(random.choice(words, 7)) for _ in range(200)], "age": range(200)})
    lists = [f'- memo contains "{one}" or memo contains "{other}"' for one, other in pairwise(words[:6])]
    model = TabSenseClassifier(llm=replies(tmp_path, "\n".join(["Class yes:", *lists])), max_rules=2)
    model.fit(X, keep_labels(np.where(X["memo"].str.contains("refund") & (X["age"] > 60), "yes", "no"), 30))
    assert model.rules_["rule"].str.contains(" or ").sum() == 5
    assert describe_form(model.model_) == "A scorecard of 2 rules, counting the words of 'memo' as one."
