"""Text as numbers, for the models that cannot read it: TF-IDF, reduced by latent semantic analysis."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils.extmath import randomized_svd

from tabsense.table.read import TEXT_LEVELS
from tabsense.table.text.words import split_words

N_TOPICS = 30  # for each column, as in skrub's StringEncoder


def text_columns(frame: pd.DataFrame) -> list[str]:
    categorical = frame.select_dtypes("category")
    return [name for name, dtype in categorical.dtypes.items() if dtype.categories.dtype == TEXT_LEVELS]


def topics(train: pd.Series) -> Callable[[pd.DataFrame], NDArray]:
    """Always ``N_TOPICS`` numbers for a row. With few training rows, the last ones are zero."""
    if not any(map(split_words, _cells(train))):
        return lambda rows: np.zeros((len(rows), N_TOPICS))
    tfidf = TfidfVectorizer(analyzer=split_words, sublinear_tf=True)
    weights = tfidf.fit_transform(_cells(train))
    directions = randomized_svd(weights, min(N_TOPICS, *weights.shape), random_state=0)[2]
    directions = np.pad(directions, ((0, N_TOPICS - len(directions)), (0, 0)))
    return lambda rows: tfidf.transform(_cells(rows[train.name])) @ directions.T


def _cells(column: pd.Series) -> list[str]:
    return column.astype(object).fillna("").tolist()
