import json

import duckdb
import numpy as np
import pandas as pd
import pytest
from customers import RULES, keep_labels, leavers, make_customers, replies
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit

from tabsense import TabSenseClassifier, TabSenseRegressor, load
from tabsense.errors import ModelFileError, SettingError
from tabsense.model.describe.editable import editable_rules

FEE = "fee, net (€)"
# The labels say that leaving falls with tenure, rises with calls, and is rare on Gold.
CORRECTIONS = {
    "monotonic_cst": {"tenure": -1, FEE: 1, "paperless": -1},
    "pinned": {"calls >= 4": -0.75},
    "forbidden": ['plan is "Gold"'],
}


def make_rows(n_rows):
    """The fee acts in a wave, and with tenure, so that free trees would break its direction."""
    X, odds = make_customers(n_rows)
    odds = odds + 2 * np.sin(X[FEE].fillna(50) / 6) * np.where(X["tenure"] > 30, 1, -0.5) + X["paperless"]
    return X.drop(columns="joined"), odds.to_numpy() + np.random.default_rng(1).logistic(size=n_rows)


@pytest.fixture(scope="module", params=["few labels", "trees", "amounts"])
def corrected(request, tmp_path_factory):
    """A saved and loaded model, and a function from rows to their points in Python and in SQL."""
    folder = tmp_path_factory.mktemp("corrected")
    X, amounts = make_rows(1500)
    y = np.where(amounts > 0, "yes", "no")
    if request.param == "amounts":
        model = TabSenseRegressor(n_jobs=1, max_leaves=1500, **CORRECTIONS).fit(X, amounts)
    else:
        model = TabSenseClassifier(llm=replies(folder), n_jobs=1, max_leaves=1500, **CORRECTIONS)
        model.fit(X, y if request.param == "trees" else keep_labels(y, 16))
    assert bool(model.model_.trees) == (request.param != "few labels")
    model.save(folder / "model.json")
    model = load(folder / "model.json")
    query = model.to_sql("rows")

    def points(rows):
        with duckdb.connect(config={"threads": 1}) as database:
            database.register("rows", rows.assign(place=range(len(rows))))
            in_sql = database.sql(query).df().sort_values("place")
        if request.param == "amounts":
            return np.array([model.predict(rows), in_sql["prediction"]])
        return logit([model.predict_proba(rows)[:, 1], in_sql["p_yes"]])

    return points


NUMBERS = st.floats(-50, 200) | st.integers(0, 80).map(float)
ROWS = st.fixed_dictionaries(
    {
        "tenure": NUMBERS | st.just(np.nan),
        "calls": NUMBERS | st.just(np.nan),
        FEE: NUMBERS | st.just(np.nan),
        "plan": st.sampled_from(["Basic", "Plus", "Gold", None]),
        "paperless": st.booleans(),
    }
)


@settings(max_examples=4)
@given(st.lists(ROWS, min_size=25, max_size=25), st.lists(NUMBERS, min_size=10, max_size=10))
def test_directions_and_pins_hold_for_any_row(corrected, rows, values):
    rows = pd.DataFrame(rows).astype({"plan": "string"})
    sweeps = {name: sorted([*values, *range(0, 100, 4)]) for name in ("tenure", FEE)}
    sweeps |= {
        "paperless": [False, True],
        "calls": [3.0, 3.99, 4.0, 9.0, 1e6],
        "plan": ["Gold", "Basic", "Plus"],
    }
    variants = [rows.assign(**{name: value}) for name, some in sweeps.items() for value in some]
    points = corrected(pd.concat(variants, ignore_index=True)).reshape(2, len(variants), len(rows))
    ends = np.cumsum([len(some) for some in sweeps.values()])
    tenure, fee, paperless, calls, plan = np.split(points, ends[:-1], axis=1)
    assert np.diff(tenure, axis=1).max() < 1e-9
    assert (tenure[:, 0] > tenure[:, -1]).all()
    assert np.diff(fee, axis=1).min() > -1e-9
    assert np.diff(paperless, axis=1).max() < 1e-9
    assert calls[:, 2:] - calls[:, 1:2] == pytest.approx(-0.75)
    assert any(np.allclose(plan[:, 0], plan[:, other]) for other in (1, 2))


def effect_of(model, X, column, low, high):
    first, second = (logit(model.predict_proba(X.assign(**{column: value}))[:, 1]) for value in (low, high))
    return second - first


def test_a_forbidden_effect_returns_through_neither_neighbours_nor_proxies():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"age": random.integers(20, 80, 3000), "noise": random.normal(size=3000)})
    X["bus pass"] = random.random(3000) < np.where(X["age"] >= 62, 0.8, 0.2)
    y = random.logistic(size=3000) < 3 * (X["age"] >= 62) + X["noise"] - 1
    free, model = (TabSenseClassifier(forbidden=rules, n_jobs=1).fit(X, y) for rules in (None, ["age >= 62"]))
    assert effect_of(free, X, "age", 30, 70).mean() > 2
    assert effect_of(model, X, "age", 61, 70) == pytest.approx(0, abs=1e-9)
    assert abs(effect_of(model, X, "age", 30, 70).mean()) < 0.4
    assert abs(effect_of(model, X, "bus pass", False, True).mean()) < 0.4


def test_a_pin_on_several_columns_is_the_only_effect_of_crossing_it():
    X, y = leavers()
    model = TabSenseClassifier(pinned={"tenure < 12 and calls > 3": {"no": 0.4}}, trees=False).fit(X, y)
    assert effect_of(model, X.assign(calls=5), "tenure", 12, 2) == pytest.approx(-0.4)
    assert effect_of(model, X.assign(calls=1), "tenure", 12, 2) == pytest.approx(0, abs=1e-9)
    (line,) = model.rules_.query("origin == 'pinned'").itertuples(index=False)
    assert line[:3] == ("tenure < 12 and calls > 3", "no", 0.4)


def test_a_pin_among_many_classes_and_levels():
    random = np.random.default_rng(0)
    codes = random.integers(0, 80, 1500)
    X = pd.DataFrame({"town": [f"town {code}" for code in codes]})
    y = np.array(list("abc"))[(codes + (random.random(1500) < 0.2)) % 3]
    model = TabSenseClassifier(pinned={'town is "town 0"': {"b": 1}}, trees=False).fit(X, y)
    towns = pd.DataFrame({"town": ["town 0", X["town"].mode()[0], "town 3"]})
    pinned, commonest, like_it = np.log(model.predict_proba(towns))
    assert pinned - commonest - (pinned - commonest)[0] == pytest.approx([0, 1, 0])
    assert like_it.argmax() == 0


def test_a_word_can_be_forbidden_or_pinned():
    random = np.random.default_rng(0)
    words = [
        "refund",
        "please",
        "thanks",
        "late",
        "parcel",
        "today",
        "broken",
        "again",
        "hello",
        "order",
        "the",
        "my",
        "was",
    ]
    memos = [" ".join(random.choice(words, 7)) for _ in range(400)]
    y = ["refund" in memo or "broken" in memo for memo in memos]
    model = TabSenseClassifier(llm="none", forbidden=['memo contains "refund"'], trees=False)
    model.set_params(pinned={'memo contains "lat*"': 2}).fit(pd.DataFrame({"memo": memos}), y)
    asked = pd.DataFrame({"memo": [f"my order {word}" for word in ("", "refund", "late", "broken")]})
    plain, *others = logit(model.predict_proba(asked)[:, 1])
    assert others[:2] - plain == pytest.approx([0, 2])
    assert others[2] > plain + 1


def test_pins_can_lower_the_cross_validated_score_but_not_raise_it():
    X, _ = make_customers(200)
    y = keep_labels(np.random.default_rng(5).choice(["no", "yes"], 200), 12)
    free = TabSenseClassifier().fit(X, y)
    copied = {line[0]: {line[1]: 5 * line[2]} for line in free.rules_[:-1].itertuples(index=False)}
    result = TabSenseClassifier(pinned=copied).fit(X, y).validation_
    assert result.score == free.validation_.score < result.with_pins
    X, y = leavers(200)
    wrong = TabSenseClassifier(pinned={"tenure > 30": 3}, trees=False).fit(X, y).validation_
    assert wrong.score < 0.6
    assert wrong.with_pins is None


def test_a_file_of_rules_pins_and_forbids_and_keeps_its_marks(tmp_path):
    X, y = leavers()
    marked = RULES.replace('"Gold"', '"Gold" (Forbidden)').replace(
        "calls >= 4", "calls >= 4 (pinned -0.5) # law"
    )
    model = TabSenseClassifier(llm=replies(tmp_path, marked), trees=False).fit(X, y)
    again = TabSenseClassifier(llm=replies(tmp_path, editable_rules(model.model_)), trees=False).fit(X, y)
    assert again.model_.record.corrections == model.model_.record.corrections
    assert model.validation_.score > 0.7
    for fitted in (model, again):
        assert effect_of(fitted, X, "calls", 3, 8) == pytest.approx(-0.5)
        assert not fitted.rules_["rule"].str.contains("Gold").any()
    with pytest.raises(SettingError, match="Cannot read '- cals"):
        TabSenseClassifier(llm=replies(tmp_path, marked.replace("calls >= 4", "cals >= 4"))).fit(X, y)


@pytest.mark.parametrize(
    ("corrections", "message"),
    [
        ({"monotonic_cst": {"tenur": 1}}, "Did you mean 'tenure'"),
        ({"monotonic_cst": {"tenure": 2}}, "1, -1 or 0"),
        ({"monotonic_cst": {"plan": 1}}, "no order"),
        ({"monotonic_cst": [1, 0]}, "each column"),
        ({"monotonic_cst": {"tenure": -1}, "pinned": {"tenure > 9": 1}}, "against the direction"),
        ({"pinned": {"tenure > 9": "high"}}, "must be a number"),
        ({"pinned": {"tenure > 9": 1}, "forbidden": ["tenure > 9"]}, "both pinned and forbidden"),
        ({"pinned": {"tenure > 9": 1, "calls > 2": 1}, "max_rules": 1}, "2 or more"),
        ({"forbidden": ['plan is "Gould"']}, "Did you mean 'Gold'"),
        ({"forbidden": ["height > 2"]}, "no rule for this table"),
    ],
)
def test_a_correction_that_cannot_hold_is_refused(corrections, message):
    with pytest.raises(SettingError, match=message):
        TabSenseClassifier(**corrections).fit(*leavers(60))


@pytest.mark.parametrize(
    ("field", "value", "fault"),
    [
        ("corrections", {"directions": {"height": 1}}, "a bad direction"),
        ("corrections", {"forbidden": [{"is": "missing", "column": "height"}]}, "unknown column"),
        ("prior_rules", [[{"is": "missing", "column": "plan"}, [1.0]]], "wrong length"),
        ("thresholds", [0.5], "wrong number of classes"),
        ("gains", [[], []], "bad gains"),
    ],
)
def test_a_damaged_record_is_refused(field, value, fault, tmp_path):
    path = tmp_path / "model.json"
    TabSenseClassifier().fit(*leavers(60)).save(path)
    content = json.loads(path.read_bytes())
    content["model"]["record"][field] = value
    path.write_text(json.dumps(content))
    with pytest.raises(ModelFileError, match=fault):
        load(path)
