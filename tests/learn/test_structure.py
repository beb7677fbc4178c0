"""Finding copies, entities and time, and the splits that follow from them."""

import numpy as np
import pandas as pd
import pytest

from tabsense import TabSenseClassifier, TabSenseError, TabSenseRegressor
from tabsense.learn.preparation.inputs import ColumnChoices, read_inputs
from tabsense.learn.preparation.prepare import ENTITY_KEY
from tabsense.learn.training_set import make_training_set
from tabsense.table.target.read import read_target

pytestmark = pytest.mark.filterwarnings("ignore::tabsense.TabSenseWarning")

MEMBERS, VISITS = np.divmod(np.arange(400), 10)
NEW, LATER, RANDOM = "new values of 'k'", "the latest 'when'", "random rows"


@pytest.fixture
def random():
    return np.random.default_rng(0)


def noise(random, n_rows=400):
    return pd.DataFrame(random.normal(size=(n_rows, 3)), columns=["a", "b", "c"])


@pytest.fixture
def panel(random):
    """Forty entities with a level each."""
    X = noise(random).assign(k=[f"P{member}" for member in MEMBERS])
    return X, X.a + 2 * random.normal(size=40)[MEMBERS] + random.normal(size=400)


@pytest.fixture
def series(random):
    X = noise(random).assign(when=pd.Timestamp("2024-01-01") + pd.to_timedelta(MEMBERS, "D"))
    return X, X.a + MEMBERS / 8 + random.normal(size=400)


def training_set(X, y, **choices):
    inputs = read_inputs(X, ColumnChoices(**choices))
    target = read_target(np.asarray(y, float), inputs.rows, "regression")
    prepared = TabSenseRegressor(**{"exclude": (), **choices}).prepare(X, np.asarray(y, float))
    return make_training_set(prepared, target, target.is_labelled.astype(float))


def splits_of(X, y, **choices):
    """The splits that may lead, and those that are given beside them."""
    plan = training_set(X, y, **choices).split_plan
    return [one.describe() for one in plan.primary], [one.describe() for one in plan.secondary]


@pytest.mark.parametrize("keys", [[f"P{n}" for n in MEMBERS], MEMBERS + 1, MEMBERS * 37 % 101])
@pytest.mark.parametrize("exclude", [(), ("k",)])
def test_an_entity_is_found_whatever_its_key(panel, keys, exclude):
    X, y = panel[0].assign(k=keys), panel[1]
    assert splits_of(X, y.where(MEMBERS < 28), exclude=exclude) == ([NEW], [])
    assert splits_of(X, y, exclude=exclude) == ([NEW], [RANDOM])
    assert splits_of(X, y.where(VISITS % 3 > 0), exclude=exclude) == ([NEW], [RANDOM])


def test_an_entity_without_a_key_shows_through_its_constant_columns(panel, random):
    X, y = panel[0].drop(columns="k"), panel[1]
    X[["b", "c"]] = random.normal(size=(40, 2))[MEMBERS]
    training = training_set(X, y.where(MEMBERS < 28))
    assert [one.describe() for one in training.split_plan.primary] == ["new values of 'b'"]
    assert "b" in training.table.columns


def test_entities_of_uneven_sizes_are_found(random):
    members = np.repeat(np.arange(50), [40] * 5 + [4] * 45)
    X = noise(random, len(members)).assign(k=[f"S{member}" for member in members])
    assert splits_of(X, 3 * random.normal(size=50)[members] + X.a) == ([NEW], [RANDOM])


def test_the_key_is_left_out_only_for_new_entities(panel):
    X, y = panel

    def left_out(labels, **settings):
        return TabSenseRegressor(trees=False, **settings).fit(X, labels).model_.record.left_out

    assert left_out(y.where(MEMBERS < 28)) == left_out(y, entity="k") == {"k": ENTITY_KEY}
    assert (
        left_out(y) == left_out(y.where(VISITS < 7)) == left_out(y.where(MEMBERS < 28), include=["k"]) == {}
    )


@pytest.mark.parametrize("exclude", [(), ("when",)])
@pytest.mark.parametrize("as_text", [False, True])
def test_dates_are_found(series, exclude, as_text):
    X, y = series
    X = X.astype({"when": str}) if as_text else X
    assert splits_of(X, y.where(MEMBERS < 28), exclude=exclude) == ([LATER], [])
    assert splits_of(X, y, exclude=exclude) == ([LATER], [RANDOM])


@pytest.mark.parametrize(("name", "first"), [("year", 1980), ("fy", 1980), ("day", 0), ("week_no", 1)])
def test_years_and_counters_are_found(series, name, first):
    X, y = series[0].drop(columns="when").assign(**{name: first + MEMBERS}), series[1]
    assert splits_of(X, y) == ([f"the latest {name!r}"], [RANDOM])


def test_an_unnamed_counter_is_time_only_if_the_unlabelled_rows_are_later(series):
    X, y = series[0].assign(when=MEMBERS), series[1]
    assert splits_of(X, y.where(MEMBERS < 28)) == ([LATER], [])
    assert splits_of(X, y) == ([RANDOM], [])


def test_an_effect_that_changes_with_time_is_drift(series, random):
    X = series[0]
    assert splits_of(X, X.a * (MEMBERS - 20) / 10 + random.normal(size=400))[0] == [LATER]


def test_known_entities_at_later_times(panel):
    X, y = panel[0].assign(when=2010 + VISITS), panel[1]
    assert splits_of(X, y.where(VISITS < 7)) == ([LATER], [])
    assert splits_of(X, y.where(VISITS < 7), entity="k") == ([NEW], [LATER])


@pytest.mark.parametrize("n_labelled", [12, 60, 700, 1000])
def test_nothing_is_invented_among_independent_customers(random, n_labelled):
    city, days, age = random.integers(0, [60, 900, 50], (1000, 3)).T
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    X = noise(random, 1000).assign(customer_id=range(1000), city=city.astype(str), signup_date=dates, n=age)
    X = X.assign(city="c" + X.city, seen=random.permutation(dates), code=random.permutation(city))
    y = X.a + 2 * random.normal(size=60)[city] + days / 200 + age / 10
    assert splits_of(X, y.where(X.index < n_labelled)) == ([RANDOM], [])


def test_the_user_overrules(panel, series, random):
    assert splits_of(panel[0], panel[1].where(MEMBERS < 28), entity=False, time=False) == ([RANDOM], [])
    assert splits_of(*series, time=False) == ([RANDOM], [])
    assert splits_of(panel[0], random.normal(size=400), entity="K") == ([NEW], [])
    assert splits_of(panel[0], panel[1], entity=False, time="b") == (["the latest 'b'"], [])


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        ({"entity": "patinet"}, "`entity=`.*no column 'patinet'.*'patient'"),
        ({"time": "patient"}, "dates or numbers"),
        ({"entity": "a", "time": "a"}, "both"),
        ({"entity": True}, "a column's name"),
        ({"time": "one"}, "fewer than two values"),
    ],
)
def test_a_wrong_choice_is_named(panel, choices, words):
    with pytest.raises(TabSenseError, match=words):
        TabSenseRegressor(**choices).fit(panel[0].rename(columns={"k": "patient"}).assign(one=1), panel[1])


def test_copies_count_once_even_with_keys_of_their_own(random):
    X, y = noise(random, 50), random.normal(size=50)
    rows = np.r_[np.arange(50), np.arange(20), [0] * 30]
    training = training_set(X.iloc[rows].reset_index(drop=True).assign(id=range(100)), y[rows])
    assert sorted(training.labels) == sorted(y)
    assert set(training.weights) == {1}
    assert len(training.labelled) == 100


def test_coin_flips_on_doubled_rows_score_as_coin_flips(random):
    X, y = noise(random, 100), random.integers(0, 2, 100)
    model = TabSenseClassifier(trees=False).fit(pd.concat([X, X], ignore_index=True), np.r_[y, y])
    said = model.validation_
    assert said.low < 0.5 < said.high
    assert (said.n_rows, sum(model.model_.record.label_counts)) == (100, 200)


@pytest.mark.parametrize(("n_values", "n_columns"), [(2, 3), (3, 5), (4, 5), (10, 3)])
def test_rows_that_coincide_are_no_copies(random, n_values, n_columns):
    X = pd.DataFrame(random.integers(0, n_values, (400, n_columns)))
    assert len(training_set(X, X[0] + X[1]).rows) == 400


@pytest.mark.parametrize("table", ["panel", "series"])
def test_the_order_of_rows_and_columns_changes_nothing(table, request, random):
    X, y = request.getfixturevalue(table)
    y, order = y.where(VISITS < 3), random.permutation(400)
    first = TabSenseRegressor(trees=False, exclude=X.columns[-1:]).fit(X, y)
    second = TabSenseRegressor(trees=False, exclude=X.columns[-1:]).fit(X.iloc[order, ::-1], y.iloc[order])
    assert first.validation_.split != RANDOM
    assert first.validation_ == second.validation_


def test_the_fit_is_tuned_for_the_rows_to_be_scored(panel, series):
    def tuned_for(X, y):
        splits = training_set(X, y).splits
        return splits.groups is not None, splits.times is not None

    assert tuned_for(panel[0], panel[1].where(MEMBERS < 28)) == (True, False)
    assert tuned_for(series[0], series[1].where(MEMBERS < 28)) == tuned_for(*series) == (False, True)
    assert tuned_for(*panel) == tuned_for(series[0], series[1].where(VISITS < 5)) == (False, False)


def test_the_cautious_score_leads_and_the_other_is_beside_it(panel):
    said = TabSenseRegressor(trees=False).fit(*panel).validation_
    [other] = said.others
    assert (said.split, other.split) == (NEW, RANDOM)
    assert said.score < 0.3 < 0.7 < other.score
    assert f"tested on {NEW}. On random rows it is {other.score:.2f}" in said.describe()


def test_rows_without_a_key_or_a_time_are_still_used(panel, series):
    for (X, y), name, split in ((panel, "k", NEW), (series, "when", LATER)):
        model = TabSenseRegressor(trees=False).fit(X.assign(**{name: X[name].where(VISITS > 0)}), y)
        assert (model.validation_.split, model.model_.record.n_labelled) == (split, 400)
