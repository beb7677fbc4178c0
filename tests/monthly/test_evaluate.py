import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from customers import keep_labels, leavers, make_customers, replies
from sklearn.metrics import precision_score, r2_score, roc_auc_score

from tabsense import LabelError, TabSenseClassifier, TabSenseRegressor, TabSenseWarning, load

X, y = leavers(500, seed=3)


def test_the_figures_are_those_of_scikit_learn(model):
    model.predict(X)  # a first call adds the points in another order, which can break a tie
    result, chances = model.evaluate(X, y, group="plan"), model.predict_proba(X)[:, 1]
    assert (
        result.score == pytest.approx(roc_auc_score(y, chances)) and result.low < result.score < result.high
    )
    assert result.counts["rows"].tolist() == [(y == "no").sum(), (y == "yes").sum()]
    at_half = result.thresholds.set_index("threshold").loc[0.5]
    assert at_half["precision"] == pytest.approx(precision_score(y == "yes", chances >= 0.5))
    assert result.calibration["rows"] @ result.calibration["observed"] == pytest.approx((y == "yes").sum())
    gold = (X["plan"] == "Gold").to_numpy()
    assert result.groups.set_index("group")["score"]["Gold"] == pytest.approx(
        roc_auc_score(y[gold], chances[gold])
    )
    years = model.evaluate(X, y, group="joined", period="year").groups
    assert years["group"].tolist() == ["2020", "2021", "2022"]


def test_a_note_names_drift(model):
    assert model.evaluate(X, y).notes == ()
    assert "60 times" in model.evaluate(X.assign(tenure=X["tenure"] * 60), y).notes[0]


def test_a_regression_gets_r_squared():
    model, (rows, odds) = TabSenseRegressor(trees=False).fit(*make_customers(60)), make_customers(200, 1)
    result = model.evaluate(rows, odds, against=model)
    assert result.score == pytest.approx(r2_score(odds, model.predict(rows)))
    assert result.comparison.verdict == "no clear difference" and "R-squared" in str(result)


def test_the_rows_of_the_fit_are_never_passed_off_as_new(model):
    old, old_labels = leavers(600)
    with pytest.raises(LabelError, match="used in a fit"):
        model.evaluate(old[:50], old_labels[:50])
    mixed = model.evaluate(pd.concat([X, old[:100]], ignore_index=True), np.r_[y, old_labels[:100]])
    assert (mixed.n_fitted, mixed.score) == (100, model.evaluate(X, y).score)


def test_new_rows_with_the_cells_of_old_ones_still_count():
    coarse = ["plan", "paperless"]
    rows, labels = leavers(300, seed=4)
    model = TabSenseClassifier(trees=False).fit(X[coarse], y)
    assert model.evaluate(rows[coarse], labels).n_rows == 300
    assert model.evaluate(pd.concat([X, rows], ignore_index=True)[coarse], np.r_[y, labels]).n_rows == 300


def test_of_suggested_labels_only_the_random_ones_are_used(model):
    some = np.where(np.isin(np.arange(500), model.suggest(X, n=120)), y, None)
    result = model.evaluate(X, some)
    assert result.sampling == "suggested" and 20 <= result.n_rows <= 25
    assert model.evaluate(X, np.where(np.arange(500) < 120, y, None)).sampling == "random"
    assert model.evaluate(X, np.where(X["tenure"] < 20, y, None)).sampling == "unlike"


def test_the_command_compares_two_models(run):
    TabSenseClassifier(trees=False, exclude=["tenure"]).fit(*leavers(200, seed=5)).save("old.json")
    X.assign(target=y, team=["<b>", "a"] * 250).to_csv("new.csv", index=False)
    assert "This model is better" in run(
        "evaluate model.json new.csv --against old.json --group team --report r.html"
    )
    assert "&lt;b&gt;" in Path("r.html").read_text("utf-8")
    result = json.loads(run("evaluate old.json new.csv --against model.json --json"))
    assert result["comparison"]["verdict"] == "worse" and result["comparison"]["p_value"] < 0.001


def test_a_fit_repeats_a_saved_model_without_its_replies(run, tmp_path):
    X.assign(left=keep_labels(y, 8)).to_csv("first.csv", index=False)
    X.assign(left=keep_labels(y, 20)).to_csv("second.csv", index=False)
    flags = (
        f"--target left --llm {replies(tmp_path)} --exclude joined --falls tenure --max-rules 9 --no-validate"
    )
    run(f"fit first.csv {flags} -o first.json")
    run(f"fit second.csv {flags} -o asked.json")
    Path("replies.txt").unlink()
    run("fit second.csv --like first.json -o repeated.json")
    np.testing.assert_array_equal(load("repeated.json").predict_proba(X), load("asked.json").predict_proba(X))
    run("fit second.csv --like repeated.json --max-rules 3 -o short.json")
    assert (load("short.json").max_rules, load("short.json").exclude) == (3, ["joined"])
    with pytest.warns(TabSenseWarning, match="'calls' are dropped"):
        load("first.json").refit(X.drop(columns="calls"), keep_labels(y, 8))
