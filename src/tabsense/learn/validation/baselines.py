"""Simple models, cross-validated on the folds that tested the real one."""

import warnings
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tabsense.learn.validation.cross_validation import HeldOut
from tabsense.model.record.validation import Validation
from tabsense.table.columns import Table
from tabsense.table.text.words import split_words

_MOST_LEVELS = 50
_TREE_DEPTH = 3


def score_baselines(table: Table, labels: NDArray, weights: NDArray, held: HeldOut) -> dict[str, Validation]:
    """``labels`` and ``weights`` have a value for every row of the table."""
    if not table.columns:
        return {}
    first, *others = (_hold_out(table, labels, weights, repeat) for repeat in (held, *held.repeats))
    return {
        name: replace(one, repeats=tuple(other[name] for other in others), others=()).validation()
        for name, one in first.items()
    }


def _hold_out(table: Table, labels: NDArray, weights: NDArray, held: HeldOut) -> dict[str, HeldOut]:
    """Each baseline's predictions for the rows of ``held``."""
    n_outputs = held.predictions.shape[1]
    learners = _learners(is_regression=n_outputs == 1)
    predictions = {name: np.zeros_like(held.predictions) for name in learners}
    for fold, trained in enumerate(held.trained):
        is_tested, known = held.folds == fold, np.sort(trained)
        seen, unseen = _features(table.take(known), table.take(held.rows[is_tested]))
        for name, learner in learners.items():
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                warnings.filterwarnings("ignore", "The number of unique classes")  # usual with few labels
                learner.fit(seen, labels[known], sample_weight=weights[known] / weights[known].mean())
            if n_outputs == 1:
                predictions[name][is_tested, 0] = learner.predict(unseen)
            else:
                predictions[name][np.ix_(is_tested, learner.classes_)] = learner.predict_proba(unseen)
    return {name: replace(held, predictions=some) for name, some in predictions.items()}


def _learners(is_regression: bool) -> dict[str, BaseEstimator]:
    tree = DecisionTreeRegressor if is_regression else DecisionTreeClassifier
    linear = (
        {"Linear regression": Ridge()}
        if is_regression
        else {"Logistic regression": LogisticRegression(max_iter=200)}
    )
    return linear | {"Small decision tree": tree(max_depth=_TREE_DEPTH, random_state=0)}


def _features(seen: Table, unseen: Table) -> tuple[NDArray, NDArray]:
    """Standardised numbers and one-hot levels and TF-IDF of words, as ``seen`` alone defines them."""
    has_levels = np.array([column.has_levels for column in seen.columns.values()])
    numbers = make_pipeline(SimpleImputer(add_indicator=True, keep_empty_features=True), StandardScaler())
    levels = OneHotEncoder(handle_unknown="ignore", max_categories=_MOST_LEVELS)
    encoder = make_column_transformer((numbers, ~has_levels), (levels, has_levels))
    # Trees work in single precision, and refuse what it cannot hold.
    first, second = (
        np.column_stack([table.values[name] for name in table.columns]).clip(-1e30, 1e30)
        for table in (seen, unseen)
    )
    blocks = [(encoder.fit_transform(first), encoder.transform(second))]
    for name, cells in seen.texts.items():
        words = TfidfVectorizer(analyzer=split_words, sublinear_tf=True)
        with suppress(ValueError):  # no labelled row has a word
            blocks.append(
                (words.fit_transform(cells.to_pylist()), words.transform(unseen.texts[name].to_pylist()))
            )
    if len(blocks) == 1:
        return blocks[0]
    known, new = (
        sparse.hstack(list(map(sparse.csr_matrix, side)), "csr") for side in zip(*blocks, strict=True)
    )
    return known, new
