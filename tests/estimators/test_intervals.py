import msgspec
import numpy as np
import pandas as pd
import pytest

from tabsense import TabSenseRegressor
from tabsense.learn.regression.bounds import natural_bounds
from tabsense.model.checks import check_model
from tabsense.model.parts import LocalErrors, NewLevels, Trend, Width
from tabsense.model.store import load_model

pytestmark = pytest.mark.filterwarnings("ignore::tabsense.TabSenseWarning")

X = pd.DataFrame(np.random.default_rng(1).normal(size=(4000, 4)), columns=list("abcd"))
NOISE = np.random.default_rng(2).normal(size=4000)
IS_NEW = X.index >= 1000


def covered(model, table, truth):
    low, high = model.predict_interval(table).T
    return np.asarray((low <= truth) & (truth <= high))


def widths(model, table):
    return np.diff(model.predict_interval(table))[:, 0]


def test_intervals_follow_the_size_of_a_count_and_stop_at_zero():
    random = np.random.default_rng(0)
    y = random.poisson(np.exp(X["a"] + 0.5)) * random.binomial(1, 0.6, 4000)
    model = TabSenseRegressor().fit(X[:1000], y[:1000])
    assert covered(model, X, y)[IS_NEW & (X["a"] > 1.28)].mean() > 0.8
    assert model.predict_interval(X).min() == 0


def test_intervals_are_wider_where_a_column_says_that_errors_are_larger():
    y = X["a"] + NOISE * np.where(X["b"] > 0, 1, 0.2)
    model = TabSenseRegressor().fit(X[:1000], y[:1000])
    for side in (X["b"] > 0.6, X["b"] < -0.6):
        assert 0.84 < covered(model, X, y)[IS_NEW & side].mean() < 0.96
    assert [width.column for width in model.model_.response.widths if width.column] == ["b"]


def test_intervals_widen_outside_the_labelled_range(tmp_path):
    y, is_labelled = 100 + 30 * X["a"] + 3 * NOISE, X["a"].rank() <= 200
    model = TabSenseRegressor().fit(X, y.where(is_labelled))
    assert covered(model, X, y)[~is_labelled].mean() > 0.9
    assert widths(model, X[is_labelled]).mean() < 15
    model.save(tmp_path / "model.json")
    assert load_model(tmp_path / "model.json").response == model.model_.response


def test_a_trend_can_follow_a_logarithm():
    table, y = np.exp(X[["a"]]), X["a"] + NOISE / 20
    model = TabSenseRegressor().fit(table, y.where(X["a"].rank() > 3800))
    assert covered(model, table, y).mean() > 0.85


def test_a_level_without_labels_gets_a_wider_interval():
    table = X.assign(shop=np.array(list("pqrst"))[X.index % 5])
    y = X.index % 5 * 3 + NOISE
    model = TabSenseRegressor(entity=False).fit(
        table, np.where((X.index < 80) & (table["shop"] != "t"), y, np.nan)
    )
    by_shop = pd.Series(widths(model, table)).groupby(table["shop"]).mean()
    assert by_shop["t"] > 2 * by_shop["q"]


def test_ratings_stay_on_their_scale_in_python_and_in_sql():
    duckdb = pytest.importorskip("duckdb")
    model = TabSenseRegressor().fit(X[:90], (3.5 + 2 * X["a"] + NOISE / 3).round().clip(1, 5)[:90])
    predicted, ends = model.predict(X), model.predict_interval(X)
    assert (predicted.min(), predicted.max(), ends.min(), ends.max()) == (1, 5, 1, 5)
    database = duckdb.connect()
    database.register("films", X)
    np.testing.assert_allclose(database.sql(model.to_sql("films")).df()["prediction"], predicted)


@pytest.mark.parametrize(
    ("draw", "bounds"),
    [
        (lambda random: random.lognormal(5, 1, 30), (0, None)),
        (lambda random: random.poisson(1.5, 300), (0, None)),
        (lambda random: random.normal(0, 1, 30), (None, None)),
        (lambda random: random.normal(60, 12, 100), (0, None)),
        (lambda random: random.beta(2, 2, 30), (0, 1)),
        (lambda random: random.uniform(0, 100, 300), (0, 100)),
        (lambda random: random.integers(0, 101, 300), (0, 100)),
        (lambda random: random.integers(2, 6, 20), (1, 5)),
        (lambda random: random.normal(0, 1, 300).clip(None, 1.2), (None, 1.2)),
        (lambda random: 10 * random.integers(2, 5, 300), (0, None)),
    ],
    ids=["prices", "counts", "signed", "ages", "shares", "percent", "marks", "ratings", "capped", "tariffs"],
)
def test_only_the_bounds_that_the_labels_show_are_used(draw, bounds):
    assert natural_bounds(draw(np.random.default_rng(0)).astype(float), np.full(9, np.nan)) == bounds


def test_the_positive_top_of_a_sorted_file_is_no_bound():
    y = 10 * X["a"] + NOISE
    model = TabSenseRegressor().fit(X, y.where(X["a"].rank() > 3800))
    assert covered(model, X, y)[y < 0].mean() > 0.8


@pytest.mark.parametrize("trees", [False, True])
def test_rows_of_one_entity_fool_neither_the_fit_nor_the_intervals(trees):
    first, y = np.repeat(np.arange(60), 8), (X["a"] + NOISE).to_numpy()
    table = X.iloc[first].reset_index(drop=True) + np.random.default_rng(0).normal(0, 0.02, (480, 4))
    model = TabSenseRegressor(trees=trees, entity="patient").fit(table.assign(patient=first), y[first])
    new = X[IS_NEW].assign(patient=X.index[IS_NEW])
    assert 0.83 < covered(model, new, y[IS_NEW]).mean() < 0.97
    assert model.score(new, y[IS_NEW]) > 0.35  # the noise allows 0.5


def test_a_few_entities_that_are_alike_do_not_widen_intervals():
    table, y = X.assign(shop=X.index % 3), X["a"] + NOISE
    model = TabSenseRegressor(entity="shop", trees=False).fit(table[:600], y[:600])
    assert 0.86 < covered(model, table, y)[IS_NEW].mean() < 0.94


def test_intervals_widen_with_later_dates():
    days, drift = np.arange(1500), np.random.default_rng(3).normal(0, 0.3, 1500).cumsum()
    table = X[:1500].assign(day=pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"))
    y = table["a"] + drift + NOISE[:1500] / 5
    model = TabSenseRegressor(time="day").fit(table[:1000], y[:1000])
    assert covered(model, table[1000:], y[1000:]).mean() > 0.8
    assert widths(model, table[1400:]).mean() > 2 * widths(model, table[1000:1010]).mean()


@pytest.mark.parametrize(
    "damage",
    [
        {"lowest": 2.0, "highest": 1.0},
        {"widths": (Width((1.0, 0.0), (1.0, 1.0)),)},
        {"widths": (Width((0.0,), (0.0,)),)},
        {"widths": (Width((0.0,), (1.0,), "unknown"),)},
        {"local_errors": (LocalErrors(0, ()),)},
        {"trends": (Trend("unknown", 0, 1, 1, 1),)},
        {"new_levels": (NewLevels("a", (0,), 1),)},
    ],
)
def test_a_damaged_response_is_refused(damage):
    model = TabSenseRegressor().fit(X[:20], NOISE[:20]).model_
    check_model(model)
    with pytest.raises(ValueError, match=r"bounds|errors|width|trend|levels"):
        check_model(
            msgspec.structs.replace(model, response=msgspec.structs.replace(model.response, **damage))
        )


@pytest.mark.parametrize(("exclude", "spread"), [(["patient"], 2), (None, 0.3)])
def test_a_wholly_labelled_panel_gives_right_intervals_to_new_entities(exclude, spread):
    random, members = np.random.default_rng(0), np.arange(3000) // 6
    traits = pd.DataFrame(random.normal(size=(500, 2))[members], columns=["age", "weight"])
    table = traits.assign(dose=X["a"][:3000], patient=[f"P{member}" for member in members])
    y = 2 * table["age"] + table["dose"] + random.normal(0, spread, 500)[members] + NOISE[:3000] / 2
    model = TabSenseRegressor(exclude=exclude).fit(table[:720], y[:720])
    assert 0.83 < covered(model, table[720:], y[720:]).mean() < 0.96
