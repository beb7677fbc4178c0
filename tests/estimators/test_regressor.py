import numpy as np
import pandas as pd
import pytest
from customers import AMOUNT_RULES, make_customers, replies
from scipy.stats import spearmanr

from tabsense import LabelError, SettingError, TabSenseRegressor

X, SIGNAL = make_customers(800)
X_NEW, SIGNAL_NEW = make_customers(3000, seed=1)
NOISE, NOISE_NEW = np.split(np.random.default_rng(5).normal(size=3800), [800])


def first(amounts, n_labels):
    return np.where(np.arange(len(amounts)) < n_labels, amounts, np.nan)


def rank_score(model):
    return spearmanr(model.predict(X_NEW), SIGNAL_NEW).statistic


def test_rules_for_high_and_low_help(tmp_path):
    labels = first(SIGNAL + NOISE, 6)
    guided = TabSenseRegressor(llm=replies(tmp_path, AMOUNT_RULES)).fit(X, labels)
    assert rank_score(guided) > max(rank_score(TabSenseRegressor().fit(X, labels)), 0.8)


@pytest.mark.parametrize("n_labels", [128, 800])
@pytest.mark.parametrize("shape", [lambda y: y, np.exp], ids=["even", "long tail"])
def test_intervals_cover_what_they_say(n_labels, shape):
    truth, coverages = shape(SIGNAL_NEW + NOISE_NEW), []
    for block in range(min(3, 800 // n_labels)):  # one set of 128 labels is often three points off
        labels = np.where(np.arange(800) // n_labels == block, shape(SIGNAL + NOISE), np.nan)
        low, high = TabSenseRegressor().fit(X, labels).predict_interval(X_NEW).T
        coverages.append(np.mean((low <= truth) & (truth <= high)))
    assert 0.85 <= np.mean(coverages) <= 0.95


def test_a_long_tail_is_fitted_in_logarithms_and_keeps_its_mean():
    amounts = np.exp((SIGNAL + NOISE) / 2)
    model = TabSenseRegressor().fit(X, amounts)
    assert model.model_.response.link == "log"
    assert model.predict(X).mean() == pytest.approx(amounts.mean(), rel=0.05)
    assert rank_score(model) > 0.95


@pytest.mark.parametrize("n_labels", [30, 800])
def test_one_wild_label_does_not_wreck_the_fit(n_labels):
    labels = first(SIGNAL + NOISE / 3, n_labels)
    labels[1] = -1e7
    assert TabSenseRegressor().fit(X, labels).score(X_NEW, SIGNAL_NEW) > 0.4


@pytest.mark.parametrize("unit", [1e-7, 1e9])
def test_units_do_not_matter(unit):
    plain, scaled = (TabSenseRegressor().fit(X, first(SIGNAL * one, 50)).predict(X_NEW) for one in (1, unit))
    np.testing.assert_allclose(scaled / unit, plain, atol=0.002)


def test_a_constant_target_is_predicted():
    np.testing.assert_allclose(TabSenseRegressor(validate=True).fit(X, np.full(800, 7.0)).predict(X_NEW), 7)


def test_bad_input_gets_a_typed_error():
    for labels, words in [
        (first(SIGNAL, 1), "two labelled"),
        (["a"] * 800, "numbers"),
        (SIGNAL + np.inf, "infinite"),
    ]:
        with pytest.raises(LabelError, match=words):
            TabSenseRegressor().fit(X, labels)
    with pytest.raises(SettingError, match="between 0 and 1"):
        TabSenseRegressor().fit(X, first(SIGNAL, 9)).predict_interval(X, 90)


def plans(n_large, n_rows=500):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"plan": random.choice(["Basic", "Pro"], n_rows), "age": random.normal(size=n_rows)})
    table.loc[: n_large - 1, "plan"] = "Enterprise"
    usual = table["plan"].map({"Basic": 100.0, "Pro": 200.0, "Enterprise": 20_000.0})
    return table, usual, usual * random.normal(1, 0.05, n_rows)


@pytest.mark.parametrize(("n_large", "n_rows"), [(8, 500), (2, 60), (5, 2000)])
@pytest.mark.parametrize("sign", [1, -1])
def test_large_amounts_that_a_level_explains_are_predicted(n_large, n_rows, sign):
    table, usual, amounts = plans(n_large, n_rows)
    ratios = TabSenseRegressor().fit(table, sign * amounts).predict(table) / (sign * usual)
    np.testing.assert_allclose(ratios.groupby(table["plan"]).mean(), 1, atol=0.2)


def test_large_amounts_that_a_number_explains_are_predicted():
    seats = pd.DataFrame({"seats": np.random.default_rng(0).permutation(600) ** 1.1})
    usual = np.where(seats["seats"].rank() > 592, 50_000, 100)
    model = TabSenseRegressor().fit(seats, usual * (1 + NOISE[:600] / 20))
    predicted = model.predict(pd.DataFrame({"seats": [300, seats["seats"].max()]}))
    np.testing.assert_allclose(predicted, [100, 50_000], rtol=0.25)


def test_typing_errors_are_pulled_in_beside_true_large_amounts():
    table, usual, amounts = plans(8)
    amounts[[0, 100]] *= 1e5
    ratios = TabSenseRegressor().fit(table, amounts).predict(table) / usual
    np.testing.assert_allclose(ratios.groupby(table["plan"]).median(), 1, atol=0.3)


def test_a_few_scattered_wild_labels_are_not_learned():
    labels = SIGNAL + NOISE / 3
    labels[[1, 50, 333]] = 1e6
    assert TabSenseRegressor().fit(X, labels).score(X_NEW, SIGNAL_NEW) > 0.8
