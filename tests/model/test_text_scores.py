import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from sklearn.metrics import r2_score
from sql_models import assert_agrees

import tabsense
from tabsense import TabSenseClassifier, TabSenseRegressor
from tabsense.learn.trees.text_scores import TextScoreFitter
from tabsense.model.checks import check_model

ANGRY, CALM, FILLERS = ([stem + letter for letter in "abcdefghijklmnopqrst"] for stem in ("gr", "mm", "so"))


def complaints(n_rows, seed):
    """Anger raises the risk of a customer who spends much, and lowers that of one who spends little."""
    random = np.random.default_rng(seed)
    is_angry, spend = random.random(n_rows) < 0.5, random.integers(0, 100, n_rows)
    words = ([*random.choice(ANGRY if one else CALM, 3), *random.choice(FILLERS, 3)] for one in is_angry)
    X = pd.DataFrame({"memo": [" ".join(random.permutation(some)) for some in words], "spend": spend})
    return X, pd.Series(is_angry == (spend >= 25), name="leaves")


X, Y = complaints(500, 0)
NEW, TRUTH = complaints(300, 1)
CELLS = {"memo": [*NEW["memo"][:30], None, "", "GRA, grb! 😡"], "spend": NEW["spend"][:33]}


def classifier(**settings):
    return TabSenseClassifier(llm="none", n_jobs=1, max_leaves=1500, **settings)


@pytest.fixture(scope="module")
def model():
    return classifier().fit(X, Y)


def test_a_text_interacts_with_a_number(model):
    assert model.score(NEW, TRUTH) > 0.95
    assert classifier(trees=False).fit(X, Y).score(NEW, TRUTH) < 0.85


def test_sql_equals_python(database, model):
    assert_agrees(database, model.model_, CELLS)


def test_sql_equals_python_where_each_word_is_tested(database, model):
    (text,), (card,) = model.model_.text_scores, model.model_.scorecards
    few = replace(text, phrases=("gra", "mm*", "GRA grb"), points=((30_000, -20_000, 7),))
    bare = replace(model.model_, scorecards=(replace(card, terms=()),), text_scores=(few,))
    assert_agrees(database, bare, CELLS)


def test_explanations_credit_the_text_and_add_up(model):
    lines, chances = model.explain(NEW[:20]), model.predict_proba(NEW[:20])
    assert lines.loc[lines["term"] == "trees: memo", "points"].abs().mean() > 0.3
    odds = np.log(chances[:, 1] / chances[:, 0])
    assert lines.groupby("row")["points"].sum().to_numpy() == pytest.approx(odds)


def test_a_saved_model_scores_alike_and_refits(model, tmp_path):
    model.save(tmp_path / "model.json")
    loaded = tabsense.load(tmp_path / "model.json")
    assert (loaded.predict_proba(NEW) == model.predict_proba(NEW)).all()
    assert loaded.refit(NEW, TRUTH).score(X, Y) > 0.9


def test_no_score_depends_on_its_own_label_or_on_a_test_label(monkeypatch):
    calls, cross_fit = [], TextScoreFitter.cross_fit
    monkeypatch.setattr(TextScoreFitter, "cross_fit", lambda *call: calls.append(call) or cross_fit(*call))
    classifier().fit(X, Y)
    fitter, rows = calls[0]
    values, before = fitter._targets.values, cross_fit(fitter, rows).scores
    others = np.setdiff1d(np.arange(len(values)), rows)
    values[others] = 1 - values[others]
    assert len(others) and (cross_fit(fitter, rows).scores == before).all()
    values[rows[0]] = 1 - values[rows[0]]
    after = cross_fit(fitter, rows).scores
    assert after[rows[0]] == before[rows[0]] and (after != before).any()


def test_a_forbidden_word_changes_no_score():
    model = classifier(forbidden=['memo contains "gra"']).fit(X, Y)
    with_word = NEW.assign(memo=NEW["memo"] + " unheard gra")
    assert model.predict_proba(with_word) == pytest.approx(model.predict_proba(NEW), abs=1e-12)


def test_a_direction_holds_for_every_text():
    model = classifier(monotonic_cst={"spend": 1}).fit(X, Y & (X["spend"] >= 25))
    chances = [model.predict_proba(NEW.assign(spend=spend))[:, 1] for spend in range(0, 100, 5)]
    assert model.model_.text_scores and np.diff(chances, axis=0).min() > -1e-12


def test_an_amount_gets_one_score():
    model = TabSenseRegressor(llm="none", n_jobs=1, max_leaves=1500).fit(X, 10.0 * Y + X["spend"] / 50)
    assert r2_score(10.0 * TRUTH + NEW["spend"] / 50, model.predict(NEW)) > 0.8


def test_many_classes_get_at_most_eight_scores():
    model = classifier().fit(X, Y.astype(str) + (X["spend"] // 20).astype(str))
    assert [len(text.points) for text in model.model_.text_scores] == [8]
    assert model.score(NEW, TRUTH.astype(str) + (NEW["spend"] // 20).astype(str)) > 0.85


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"column": "spend"}, "no column of text"),
        ({"points": ((1,),)}, "ragged"),
        ({"points": ()}, "empty text score"),
        ({"phrases": ("!",), "points": ((1,),)}, "no word"),
        ({"phrases": ("a",), "points": ((2**53,),)}, "out of range"),
    ],
)
def test_a_damaged_score_is_refused(model, change, fault):
    (text,) = model.model_.text_scores
    with pytest.raises(ValueError, match=fault):
        check_model(replace(model.model_, text_scores=(replace(text, **change),)))
