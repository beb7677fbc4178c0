"""Rows as arrays. Each encoding learns from training rows, and returns the function that encodes any rows.

Arrays have no column names, so no library can object to a header. Use them through ``Rows.encoded``.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler

from tabsense.bench.data import categorical_columns, numeric_columns
from tabsense.bench.text_features import N_TOPICS, text_columns, topics

Encode = Callable[[pd.DataFrame], NDArray]

_MOST_CODES = 250  # histogram boosting takes at most 255 levels
_MOST_ONE_HOT = 50


def numbers(train: pd.DataFrame) -> Encode:
    """The numeric columns as they are, and then the topics of each column of text."""
    names, readers = numeric_columns(train), [topics(train[name]) for name in text_columns(train)]
    return lambda rows: np.hstack([rows[names].to_numpy(np.float64), *(read(rows) for read in readers)])


def levels(train: pd.DataFrame) -> Encode:
    """The categorical columns, commonest level first. A blank is a level; rare and unseen levels share 0."""
    lookups = {}
    for name in categorical_columns(train):
        # The spare place at the end is where a blank's code, -1, indexes.
        n_places = len(train[name].cat.categories) + 1
        counts = np.bincount(train[name].cat.codes.to_numpy(np.int64) % n_places, minlength=n_places)
        if name in text_columns(train):
            counts[counts == 1] = 0  # a sentence will not come again
        commonest = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MOST_CODES)]
        lookups[name] = np.zeros(n_places, dtype=np.int64)
        lookups[name][commonest] = np.arange(1, len(commonest) + 1)

    def encode(rows: pd.DataFrame) -> NDArray:
        columns = [lookup[rows[name].cat.codes] for name, lookup in lookups.items()]
        return np.column_stack(columns) if columns else np.empty((len(rows), 0), dtype=np.int64)

    return encode


def coded(train: pd.DataFrame) -> Encode:
    """``numbers`` then ``levels``, for models that know what a category is; see ``coded_positions``."""
    return _side_by_side(numbers(train), levels(train))


def coded_positions(frame: pd.DataFrame) -> list[int]:
    """Where ``coded`` puts the categorical columns."""
    n_topics = N_TOPICS * len(text_columns(frame))
    return list(range(len(numeric_columns(frame)) + n_topics, frame.shape[1] + n_topics))


def one_hot(train: pd.DataFrame) -> Encode:
    """Numbers with their blanks, and a 0/1 column for each common level."""
    return _side_by_side(numbers(train), _indicators(train))


def filled(train: pd.DataFrame) -> Encode:
    """``one_hot``, with the median in each blank and a 0/1 column to say so."""
    return _then(one_hot(train), _imputer(), train)


def scaled(train: pd.DataFrame) -> Encode:
    """``filled``, with the numbers standardised."""
    standardised = _then(numbers(train), make_pipeline(StandardScaler(), _imputer()), train)
    return _side_by_side(standardised, _indicators(train))


def gaussian(train: pd.DataFrame) -> Encode:
    """The numeric columns, each made to look normal, with blanks filled."""
    return _then(numbers(train), make_pipeline(gaussianiser(len(train)), _imputer()), train)


def gaussianiser(n_rows: int) -> QuantileTransformer:
    return QuantileTransformer(n_quantiles=min(1000, n_rows), output_distribution="normal", random_state=0)


def _imputer() -> SimpleImputer:
    return SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)


def _indicators(train: pd.DataFrame) -> Encode:
    to_codes = levels(train)
    n_levels = np.minimum(to_codes(train).max(axis=0), _MOST_ONE_HOT)
    column = np.repeat(np.arange(len(n_levels)), n_levels)
    code = np.array([code for count in n_levels for code in range(1, count + 1)], dtype=np.int64)
    return lambda rows: to_codes(rows)[:, column] == code


def _side_by_side(left: Encode, right: Encode) -> Encode:
    return lambda rows: np.hstack([left(rows), right(rows)], dtype=np.float64)


def _then(encode: Encode, transformer: SimpleImputer, train: pd.DataFrame) -> Encode:
    encoded = encode(train)
    if not encoded.shape[1]:
        return encode
    transformer.fit(encoded)
    return lambda rows: transformer.transform(encode(rows))
