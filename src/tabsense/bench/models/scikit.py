"""scikit-learn's models, and any estimator with its interface."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import ensemble
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tabsense.bench.encodings import coded, coded_positions, filled, scaled
from tabsense.bench.fold import Encoding, Rows, Training
from tabsense.bench.models.leaves import rows_per_leaf
from tabsense.bench.spec import Context, Predict, Settings

_TREES_AT_A_TIME = 25


def predictor(estimator: Any, encoding: Encoding, training: Training) -> Predict:
    """The predictions of a fitted estimator. A classifier without probabilities gives 0s and 1s."""

    def predict(rows: Rows) -> NDArray:
        X = rows.encoded(encoding).copy()  # other trials share it, and an estimator may work in place
        if training.task.is_regression:
            return estimator.predict(X)
        if hasattr(estimator, "predict_proba"):
            return estimator.predict_proba(X)
        return np.eye(training.n_classes)[estimator.predict(X).astype(int)]

    return predict


def fit_estimator(
    estimator: Any, encoding: Encoding, training: Training, settings: Settings, context: Context
) -> Predict:
    estimator = clone(estimator)
    unseeded = [
        name
        for name, value in estimator.get_params().items()
        if name.endswith("random_state") and value is None
    ]
    estimator.set_params(**dict.fromkeys(unseeded, context.seed) | settings)
    estimator.fit(training.rows.encoded(encoding).copy(), training.y.copy())
    return predictor(estimator, encoding, training)


def fit_linear(training: Training, settings: Settings, context: Context) -> Predict:
    is_regression = training.task.is_regression
    model = Ridge(**settings) if is_regression else LogisticRegression(max_iter=1000, **settings)
    return predictor(model.fit(training.rows.encoded(scaled), training.y), scaled, training)


def fit_decision_tree(training: Training, settings: Settings, context: Context) -> Predict:
    kind = DecisionTreeRegressor if training.task.is_regression else DecisionTreeClassifier
    model = kind(random_state=context.seed, **_with_small_leaves(settings, training))
    return predictor(model.fit(training.rows.encoded(filled), training.y), filled, training)


def fit_random_forest(training: Training, settings: Settings, context: Context) -> Predict:
    kind = ensemble.RandomForestRegressor if training.task.is_regression else ensemble.RandomForestClassifier
    model = kind(
        random_state=context.seed,
        n_jobs=context.n_threads,
        warm_start=True,
        **_with_small_leaves(settings, training),
    )
    # Growing in stages gives the same forest, and lets the time limit be checked between stages.
    wanted = model.n_estimators
    for size in [*range(_TREES_AT_A_TIME, wanted, _TREES_AT_A_TIME), wanted]:
        model.set_params(n_estimators=size).fit(training.rows.encoded(filled), training.y)
        if size < wanted and context.out_of_time():
            break
    context.measures["n_trees"] = model.n_estimators
    return predictor(model, filled, training)


def fit_gradient_boosting(training: Training, settings: Settings, context: Context) -> Predict:
    X, y = training.rows.encoded(filled), training.y
    settings = _with_small_leaves(settings, training)
    if training.n_classes > 2:
        settings.pop("loss", None)  # the exponential loss is for two classes
    if training.n_classes and "n_iter_no_change" in settings:
        # Its stratified split for early stopping needs a row of every class on each side.
        rows = np.r_[np.arange(len(y)), np.flatnonzero(np.bincount(y)[y] == 1)]
        X, y = X[rows], y[rows]
        settings["validation_fraction"] = max(
            settings["validation_fraction"], (training.n_classes - 0.5) / len(y)
        )
    kind = (
        ensemble.GradientBoostingRegressor
        if training.task.is_regression
        else ensemble.GradientBoostingClassifier
    )
    model = kind(random_state=context.seed, **settings).fit(X, y, monitor=lambda *_: context.out_of_time())
    context.measures["n_trees"] = model.n_estimators_
    return predictor(model, filled, training)


def fit_hist_gradient_boosting(training: Training, settings: Settings, context: Context) -> Predict:
    X, y = training.rows.encoded(coded), training.y
    is_regression = training.task.is_regression
    kind = (
        ensemble.HistGradientBoostingRegressor if is_regression else ensemble.HistGradientBoostingClassifier
    )
    model = kind(
        random_state=context.seed,
        categorical_features=coded_positions(training.rows.frame) or None,
        **_with_small_leaves({"min_samples_leaf": 20, "early_stopping": False} | settings, training),
    )
    fit, stop = training.stopping_split if model.early_stopping else (slice(None), None)
    # It cannot bin a column with no value at all.
    X = np.where(np.isnan(X[fit]).all(axis=0), 0, X)
    model.fit(X[fit], y[fit], **({} if stop is None else {"X_val": X[stop], "y_val": y[stop]}))
    context.measures["n_trees"] = model.n_iter_
    return predictor(model, coded, training)


def _with_small_leaves(settings: Settings, training: Training) -> Settings:
    return settings | {
        "min_samples_leaf": rows_per_leaf(settings.get("min_samples_leaf", 1), len(training.y))
    }
