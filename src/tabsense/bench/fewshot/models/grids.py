"""Logistic regression, a random forest and XGBoost, each tuned over the paper's grid on the labelled rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ParameterGrid, StratifiedKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.tree import DecisionTreeClassifier

from tabsense.bench.fewshot.models.inputs import Vectoriser, training_part, z_scores
from tabsense.bench.fold import Training
from tabsense.bench.metrics import score
from tabsense.bench.spec import Context, Predict, Settings

_DEPTHS = [2, 4, 6, 8, 10, 12]
_PENALTIES = [1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1.0]

LOGISTIC_GRID = {"C": [100, 10, 1, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5], "l1_ratio": [1, 0]}
FOREST_GRID = {"bootstrap": [True, False], "max_depth": _DEPTHS, "n_estimators": [2**n for n in range(1, 9)]}
XGBOOST_GRID = {
    "max_depth": _DEPTHS,
    "alpha": _PENALTIES,
    "lambda": _PENALTIES,
    "eta": [0.01, 0.03, 0.1, 0.3],
}

_MOST_FOLDS = 4
_BOOSTING_ROUNDS = 100

Probabilities = Callable[[NDArray], NDArray]
Learn = Callable[[Settings, NDArray, NDArray], Probabilities]
# From the candidates, rows and labels to fit on, and held-out rows: each candidate's probabilities.
TryAll = Callable[[Sequence[Settings], NDArray, NDArray, NDArray], Iterable[NDArray]]


def fit_logistic(training: Training, settings: Settings, context: Context) -> Predict:
    def learn(candidate: Settings, X: NDArray, y: NDArray) -> Probabilities:
        model = LogisticRegression(
            solver="liblinear", class_weight="balanced", max_iter=200, random_state=context.seed, **candidate
        )
        return (OneVsRestClassifier(model) if training.n_classes > 2 else model).fit(X, y).predict_proba

    return _tuned(LOGISTIC_GRID, learn, training, settings, context)


def fit_forest(training: Training, settings: Settings, context: Context) -> Predict:
    def learn(candidate: Settings, X: NDArray, y: NDArray) -> Probabilities:
        return RandomForestClassifier(random_state=context.seed, **candidate).fit(X, y).predict_proba

    def try_all(candidates: Sequence[Settings], X: NDArray, y: NDArray, held: NDArray) -> Iterator[NDArray]:
        """A smaller, shallower forest is part of the largest one, so two fits score all 96 candidates."""
        rng, n_trees = np.random.RandomState(context.seed), max(one["n_estimators"] for one in candidates)
        votes = {
            bootstrap: np.array([_tree_votes(X, y, held, bootstrap, rng) for _ in range(n_trees)])
            for bootstrap in (True, False)
        }
        for one in candidates:
            yield votes[one["bootstrap"]][: one["n_estimators"], _DEPTHS.index(one["max_depth"])].mean(axis=0)

    return _tuned(FOREST_GRID, learn, training, settings, context, try_all)


def fit_xgboost(training: Training, settings: Settings, context: Context) -> Predict:
    import xgboost

    from tabsense.bench.models.xgb import objective

    fixed = objective(training.n_classes) | {
        "min_child_weight": settings["min_child_weight"],
        "seed": context.seed,
        "nthread": context.n_threads,
    }

    def learn(candidate: Settings, X: NDArray, y: NDArray) -> Probabilities:
        booster = xgboost.train(fixed | candidate, xgboost.DMatrix(X, y), _BOOSTING_ROUNDS)

        def probabilities(rows: NDArray) -> NDArray:
            predicted = booster.inplace_predict(rows)
            return predicted if predicted.ndim == 2 else np.column_stack([1 - predicted, predicted])

        return probabilities

    return _tuned(XGBOOST_GRID, learn, training, settings, context)


def _tuned(
    grid: dict[str, Any],
    learn: Learn,
    training: Training,
    settings: Settings,
    context: Context,
    try_all: TryAll | None = None,
) -> Predict:
    """The candidate with the best cross-validated AUC; the first if they tie, or if a class has one row."""

    def one_by_one(candidates: Sequence[Settings], X: NDArray, y: NDArray, held: NDArray) -> list[NDArray]:
        return [learn(candidate, X, y)(held) for candidate in candidates]

    vectorise = Vectoriser.fit(training_part(training), z_scores)
    X, y = vectorise(training.rows.frame), training.y
    candidates = _candidates(grid, settings["most_candidates"], context.seed)
    totals = np.zeros(len(candidates))
    n_folds = min(_MOST_FOLDS, np.bincount(y).min())
    folds = (
        StratifiedKFold(n_folds, shuffle=True, random_state=context.seed).split(X, y) if n_folds > 1 else ()
    )
    with config_context(skip_parameter_validation=True):  # validation takes longer than these fits
        for fit, held in folds:
            each = (try_all or one_by_one)(candidates, X[fit], y[fit], X[held])
            totals += np.array([score("auc", y[held], probabilities) for probabilities in each])
    best = candidates[totals.round(9).argmax()]
    context.measures |= best
    predict = learn(best, X, y)
    return lambda rows: predict(vectorise(rows.frame))


def _candidates(grid: dict[str, Any], most: int | None, seed: int) -> list[Settings]:
    whole = ParameterGrid(grid)
    return [whole[place] for place in np.sort(np.random.default_rng(seed).permutation(len(whole))[:most])]


def _tree_votes(
    X: NDArray, y: NDArray, held: NDArray, bootstrap: bool, rng: np.random.RandomState
) -> NDArray:
    """One tree's probabilities for ``held`` when cut at each depth, shaped (depths, rows, classes)."""
    weights = np.bincount(rng.randint(len(y), size=len(y)), minlength=len(y)) if bootstrap else None
    model = DecisionTreeClassifier(max_depth=max(_DEPTHS), max_features="sqrt", random_state=rng)
    tree = model.fit(X, y, sample_weight=weights, check_input=False).tree_
    paths = tree.decision_path(held)
    places = np.minimum(np.add.outer(_DEPTHS, paths.indptr[:-1]), paths.indptr[1:] - 1)
    return tree.value[paths.indices[places], 0]
