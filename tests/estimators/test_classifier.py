import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from customers import RULES, keep_labels, leavers, make_customers, replies
from mock_endpoint import MockEndpoint
from scipy.special import expit
from sklearn.datasets import load_iris
from sklearn.metrics import log_loss, roc_auc_score

from tabsense import LabelError, SettingError, TableError, TabSenseClassifier, TabSenseWarning

X, Y = leavers()
FEW = keep_labels(Y, 6)
X_NEW, Y_NEW = leavers(2000, seed=1)
SWAPPED = RULES.replace('"no"', '"-"').replace('"yes"', '"no"').replace('"-"', '"yes"')


def auc(model):
    return roc_auc_score(Y_NEW == "yes", model.predict_proba(X_NEW)[:, 1])


@pytest.fixture(scope="module")
def model():
    return TabSenseClassifier().fit(X, FEW)


def test_blank_labels_mark_unlabelled_rows(model):
    record = model.model_.record
    assert (record.n_rows, record.n_labelled, model.classes_.tolist()) == (600, 12, ["no", "yes"])
    assert model.score(X, FEW) == model.score(X[pd.notna(FEW)], FEW[pd.notna(FEW)])
    assert auc(model) > 0.65


def test_good_rules_help_and_the_labels_say_so(model, tmp_path):
    guided = TabSenseClassifier(llm=replies(tmp_path)).fit(X, FEW)
    assert auc(guided) > auc(model) + 0.02
    assert guided.model_.record.trust > 0.9
    assert guided.rules_["origin"][0] == "language model"
    assert set(model.rules_["origin"]) == {"labels", "base"}


def test_the_labels_overrule_wrong_rules(tmp_path):
    labels = keep_labels(Y, 32)
    misled = TabSenseClassifier(llm=replies(tmp_path, SWAPPED)).fit(X, labels)
    assert misled.model_.record.trust < 0.3
    assert misled.model_.record.prior_score < 0.3
    assert auc(misled) > auc(TabSenseClassifier().fit(X, labels)) - 0.01


@pytest.mark.parametrize("labels", [None, [None] * 600, ["yes"] + [None] * 599])
def test_written_rules_and_named_classes_need_no_label(labels, tmp_path):
    model = TabSenseClassifier(llm=replies(tmp_path), classes=["yes", "no"], validate=True).fit(X, labels)
    assert auc(model) > 0.78
    assert model.model_.record.validation is None


@pytest.mark.parametrize("classes", [None, ["no", "yes"]])
def test_the_embedded_model_needs_two_labelled_classes(classes):
    with pytest.raises(LabelError, match=r"Only one class, 'yes'.*`prompt`"):
        TabSenseClassifier("Leaving?", llm="local:./absent", classes=classes).fit(X, ["yes"] + [None] * 599)


def test_one_class_fails_before_any_request():
    with MockEndpoint(RULES) as server, pytest.raises(LabelError, match="`classes=`"):
        TabSenseClassifier("Leaving?", llm="openai:m", base_url=server.url).fit(X, ["yes"] * 600)
    assert not server.received


def test_more_labels_ask_nothing_new_and_no_task_asks_nothing():
    with MockEndpoint(RULES) as server:
        TabSenseClassifier(llm="openai:m", base_url=server.url).fit(X, FEW)
        assert not server.received
        for labels in (FEW, Y):
            TabSenseClassifier("Leaving?", llm="openai:m", base_url=server.url, exclude=["paperless"]).fit(
                X, labels
            )
    assert len(server.received) == 3
    assert "paperless" not in server.prompts[0]


def test_probabilities_are_calibrated():
    X_many, y = leavers(3000, seed=2)
    chances = TabSenseClassifier(trees=False).fit(X_many, y).predict_proba(X_NEW)[:, 1]
    assert np.abs(chances - expit(make_customers(2000, seed=1)[1])).mean() < 0.05
    few = TabSenseClassifier().fit(X, FEW).predict_proba(X_NEW)
    assert log_loss(Y_NEW, few) < np.log(2)


@pytest.mark.parametrize("base_rate", [0.1, {"yes": 0.1}, {"no": 0.9, "yes": 0.1}])
def test_the_base_rate_moves_the_scores_but_not_their_order(model, base_rate):
    chances = TabSenseClassifier(base_rate=base_rate).fit(X, FEW).predict_proba(X)[:, 1]
    assert chances.mean() == pytest.approx(0.1, abs=1e-3)
    assert np.array_equal(
        chances.round(9).argsort(kind="stable")[:50],
        model.predict_proba(X)[:, 1].round(9).argsort(kind="stable")[:50],
    )


def test_the_base_rate_corrects_a_wholly_labelled_sample():
    rare = np.r_[np.flatnonzero(Y_NEW == "no"), np.flatnonzero(Y_NEW == "yes")[:100]]
    share = np.mean(Y_NEW[rare] == "yes")
    model = TabSenseClassifier(base_rate=share, trees=False).fit(X, Y)
    assert model.predict_proba(X_NEW.iloc[rare])[:, 1].mean() == pytest.approx(share, abs=0.03)


@pytest.mark.parametrize(
    "no, yes",
    [(0, 1), (False, True), (1, 10), (0.0, 1.0), ("<=50K", ">50K"), ("good", "very good"), ("F", "M")],
)
def test_labels_keep_their_value_and_type(model, no, yes):
    labels = [{"no": no, "yes": yes}.get(label, np.nan) for label in FEW]
    relabelled = TabSenseClassifier().fit(X, labels)
    assert [(type(c), c) for c in relabelled.classes_.tolist()] == [(type(no), no), (type(yes), yes)]
    assert set(relabelled.predict(X).tolist()) == {no, yes}
    np.testing.assert_allclose(relabelled.predict_proba(X), model.predict_proba(X), atol=1e-9)


@pytest.mark.parametrize("kind", [pd.Series, pl.Series, lambda y: pd.Series(y, dtype="category"), pd.array])
def test_labels_in_any_container(model, kind):
    np.testing.assert_array_equal(
        TabSenseClassifier().fit(X, kind(FEW.tolist())).predict(X), model.predict(X)
    )


@pytest.mark.parametrize("sizes", [(1, 1), (3, 3), (11, 1), (17, 3), (1, 2, 1, 5), (150, 1, 2), (2,) * 40])
def test_every_class_gets_a_column_whatever_its_size(sizes):
    labels = np.full(600, np.nan)
    labels[: sum(sizes)] = np.repeat(np.arange(len(sizes)), sizes)
    chances = TabSenseClassifier(validate=len(sizes) < 40).fit(X, labels).predict_proba(X)
    assert chances.shape == (600, len(sizes))
    np.testing.assert_allclose(chances.sum(axis=1), 1)


@pytest.mark.parametrize("labels", [FEW, Y], ids=["scorecard", "trees"])
def test_the_order_and_library_of_the_training_table_change_nothing(labels):
    order = np.random.default_rng(0).permutation(600)
    expected = TabSenseClassifier().fit(X, labels).predict_proba(X_NEW)
    for table in (X.iloc[order, ::-1], pl.from_pandas(X.iloc[order]), X.iloc[order].convert_dtypes()):
        np.testing.assert_allclose(
            TabSenseClassifier().fit(table, labels[order]).predict_proba(X_NEW), expected, atol=1e-9
        )


def test_a_missing_column_is_named(model):
    with pytest.raises(TableError, match="'calls'"):
        model.predict(X.drop(columns="calls"))


def test_an_unseen_level_warns_once_and_meets_only_rules_that_name_it(tmp_path):
    model = TabSenseClassifier(llm=replies(tmp_path)).fit(X, FEW)
    with pytest.warns(TabSenseWarning, match=r"'plan' \(2 rows\)") as caught:
        chances = model.predict_proba(X.iloc[[0, 0, 0]].assign(plan=["Trial", "Ruby", "Jade"]))[:, 1]
    assert len(caught) == 1
    assert chances[0] > chances[1] == chances[2]


@pytest.mark.filterwarnings("ignore::tabsense.TabSenseWarning")
@pytest.mark.parametrize("elsewhere", [None, "a"])
def test_a_column_blank_in_every_labelled_row(elsewhere):
    model = TabSenseClassifier().fit(X.assign(note=np.where(pd.isna(FEW), elsewhere, None)), FEW)
    assert np.isfinite(model.predict_proba(X.assign(note="text"))).all()


def test_identifiers_and_excluded_columns_are_left_out():
    model = TabSenseClassifier(exclude="calls").fit(X.assign(id=[f"C{n}" for n in range(600)]), FEW)
    assert model.left_out_ == {"calls": "excluded", "id": "identifier"}
    assert len(model.predict(X.drop(columns="calls"))) == 600


def test_no_usable_column_is_an_error():
    with pytest.raises(TableError, match=r"No column is left.*'same' \(constant\)"):
        TabSenseClassifier().fit(pd.DataFrame({"same": [1] * 200}), ["a"] * 150 + ["b"] * 50)


def test_a_column_that_looks_like_an_identifier_can_be_included():
    table = X.assign(row_id=range(600))
    with pytest.warns(TabSenseWarning, match=r"'row_id' \(identifier\).*`include=`"):
        TabSenseClassifier().fit(table, FEW)
    late = table["row_id"] % 600 >= 300
    with pytest.warns(TabSenseWarning, match="gives the labels away"):
        assert TabSenseClassifier(include=["row_id"], trees=False).fit(table, late).score(table, late) > 0.95


@pytest.mark.parametrize("labels", [FEW, keep_labels(Y, 9), Y], ids=["same", "more", "finer bands"])
def test_a_prepared_table_gives_the_same_model_and_asks_only_once(labels, tmp_path):
    model = TabSenseClassifier(llm=replies(tmp_path), trees=False)
    expected = model.fit(X, labels).model_
    prepared = model.prepare(X, FEW)
    (tmp_path / "replies.txt").unlink()
    assert model.fit(prepared, labels).model_ == expected
    with pytest.raises(SettingError, match="Prepare it again"):
        model.set_params(exclude=["calls"]).fit(prepared, labels)


def test_the_prompt_is_what_an_endpoint_is_sent():
    with MockEndpoint(RULES) as server:
        model = TabSenseClassifier("Leaving?", llm="openai:m", base_url=server.url)
        assert model.prompt(X, FEW) == model.fit(X, FEW).model_.record.consultation.prompts[0]
    assert server.prompts[0] == model.set_params(classes=["no", "yes"]).prompt(X)


def test_validation_is_worked_out_on_first_use_and_no_row_is_pickled(model):
    assert model.model_.record.validation is None
    assert model.validation_ == TabSenseClassifier(validate=True).fit(X, FEW).model_.record.validation
    assert pickle.loads(pickle.dumps(model)).validation_ is None


@pytest.mark.parametrize(
    "leak",
    [
        np.where(Y == "yes", "closed", "open"),
        np.where(Y == "yes", X["fee, net (€)"].fillna(1), np.nan),
        (Y == "yes") * 999.5 + X["tenure"],
    ],
    ids=["level", "blank", "number"],
)
def test_a_column_that_gives_the_target_away_is_pointed_out(leak):
    with pytest.warns(TabSenseWarning, match="'leak' alone gives the labels away"):
        model = TabSenseClassifier(trees=False).fit(X.assign(leak=leak), Y)
    assert model.model_.record.giveaways == ("leak",)


def test_weights_count_and_a_zero_weight_unlabels_a_row(model):
    np.testing.assert_allclose(
        TabSenseClassifier().fit(X, Y, pd.notna(FEW)).predict_proba(X), model.predict_proba(X), rtol=1e-12
    )
    plain, weighted = (
        TabSenseClassifier().fit(X, Y, weights).predict_proba(X)[:, 1]
        for weights in (None, 1 + 9 * (Y == "yes"))
    )
    assert weighted.mean() > plain.mean() + 0.15


def test_cross_validation_gives_an_interval_that_narrows_and_is_not_fooled():
    few, many = (
        TabSenseClassifier(validate=True, trees=False).fit(X, y).model_.record.validation for y in (FEW, Y)
    )
    assert few.high - few.low > 3 * (many.high - many.low) > 0
    assert many.low < auc(TabSenseClassifier(trees=False).fit(X, Y)) < many.high + 0.01
    noise = (
        TabSenseClassifier(validate=True)
        .fit(X, np.random.default_rng(0).permutation(Y))
        .model_.record.validation
    )
    assert noise.low < 0.52


@pytest.mark.parametrize(
    "settings, labels, error, words",
    [
        ({}, FEW[:10], LabelError, "600 rows"),
        ({}, np.linspace(0, 1, 600), LabelError, "TabSenseRegressor"),
        ({}, np.arange(600), LabelError, "limit is 500"),
        ({"classes": [1, "a"]}, [1, "a"] * 300, LabelError, "mix"),
        ({"classes": ["no", "yess"]}, FEW, LabelError, "Did you mean 'yess'"),
        ({"base_rate": 5}, FEW, SettingError, "0.05"),
        ({"base_rate": {"maybe": 0.1}}, FEW, SettingError, "maybe"),
        ({"llm": "gpt"}, FEW, SettingError, "openai:MODEL"),
        ({"time_budget": -1}, FEW, SettingError, "time_budget"),
        ({"max_leaves": 0}, FEW, SettingError, "max_leaves"),
        ({"exclude": ["call"]}, FEW, TableError, "Did you mean 'calls'"),
    ],
)
def test_bad_input_gets_a_typed_error(settings, labels, error, words):
    with pytest.raises(error, match=words):
        TabSenseClassifier(**settings).fit(X, labels)


def test_a_few_labels_that_separate_cleanly_give_confident_scores():
    X_iris, y = load_iris(return_X_y=True)
    assert log_loss(y, TabSenseClassifier().fit(X_iris, keep_labels(y, 4)).predict_proba(X_iris)) < 0.45
