import pickle

import numpy as np
import pytest
from customers import AMOUNT_RULES, keep_labels, leavers, make_customers, replies
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from tabsense import RuleFeatures, TabSenseClassifier, TabSenseRegressor

X, Y = leavers(300)

_EXCEPTIONS = {
    "check_sample_weight_equivalence_on_sparse_data": "Sparse input is refused; only old versions try it.",
    "check_sample_weight_equivalence_on_dense_data": (
        "Repeating a row adds evidence and moves the cuts; a weight only says how much a label counts."
    ),
}


@pytest.mark.filterwarnings("ignore::tabsense.TabSenseWarning")
@parametrize_with_checks(
    [TabSenseClassifier(max_leaves=300), TabSenseRegressor(max_leaves=300), RuleFeatures()],
    expected_failed_checks=lambda _: _EXCEPTIONS,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_pipeline_clone_pickle_and_cross_val_score(tmp_path):
    pipeline = make_pipeline(FunctionTransformer(), TabSenseClassifier(llm=replies(tmp_path), trees=False))
    assert cross_val_score(pipeline, X, Y, cv=3, scoring="roc_auc").min() > 0.75
    fitted = clone(pipeline).fit(X, keep_labels(Y, 4))
    np.testing.assert_allclose(pickle.loads(pickle.dumps(fitted)).predict_proba(X), fitted.predict_proba(X))


def test_a_model_fitted_on_an_array_takes_columns_by_position():
    numbers = X[["tenure", "calls"]]
    model = TabSenseClassifier(trees=False).fit(numbers.to_numpy(), Y)
    np.testing.assert_allclose(model.predict_proba(numbers), model.predict_proba(numbers.to_numpy()))
    assert not hasattr(model, "feature_names_in_")


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_rule_features_are_named_columns(library, tmp_path):
    features = RuleFeatures(llm=replies(tmp_path)).set_output(transform=library)
    columns = features.fit_transform(X, Y)
    assert list(columns.columns)[:3] == ["tenure > 30", 'plan is "Gold"', "calls < 2 and tenure >= 12"]
    np.testing.assert_array_equal(columns["tenure > 30"], X["tenure"] > 30)
    assert cross_val_score(make_pipeline(features, LogisticRegression()), X, Y, cv=3).mean() > 0.7


def test_rule_features_for_an_amount_and_without_labels(tmp_path):
    features = RuleFeatures(llm=replies(tmp_path, AMOUNT_RULES))
    for_amounts = features.fit_transform(X, make_customers(300)[1])
    assert for_amounts.shape == (300, 6)
    np.testing.assert_array_equal(features.set_params(classes=["low", "high"]).fit_transform(X), for_amounts)
