"""What both classifiers do with a fitted model."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from tabsense.errors import LabelError
from tabsense.estimators.base import ModelEstimator
from tabsense.model.scoring.scorer import most_probable
from tabsense.table.target.read import UNLABELLED, read_labels
from tabsense.table.target.rows import Rows, read_weights


class ModelClassifier(ClassifierMixin, ModelEstimator):
    def predict_proba(self, X: Any) -> NDArray:
        """Give each row's probability of each class.

        Parameters
        ----------
        X : table
            The rows to score: a frame, whose columns are found by name, an array, a dict for one row, or a
            list of dicts.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            Its columns follow ``classes_``.

        Examples
        --------
        >>> from tabsense import TabSenseClassifier
        >>> model = TabSenseClassifier().fit([[2], [5], [40], [60]], ["yes", "yes", "no", "no"])
        >>> model.predict_proba([[3], [50]]).argmax(axis=1).tolist()
        [1, 0]
        """
        table = self._encode(X)
        return self._scorer.probabilities(table)

    def predict(self, X: Any) -> NDArray:
        """Give each row's most probable class.

        Parameters
        ----------
        X : table
            The rows to score.

        Returns
        -------
        ndarray of shape (n_rows,)
            Classes, with the type that they had in ``y``.

        Examples
        --------
        >>> from tabsense import TabSenseClassifier
        >>> model = TabSenseClassifier().fit([[2], [5], [40], [60]], ["yes", "yes", "no", "no"])
        >>> model.predict([[3], [50]]).tolist()
        ['yes', 'no']
        """
        best = most_probable(self.predict_proba(X))
        return self.classes_[best]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give the accuracy on the labelled rows.

        Parameters
        ----------
        X : table
            The rows to score.
        y : array-like
            Their labels, read as in ``fit``. A class that the model does not know counts as an error.
        sample_weight : array-like, optional
            How much each row counts.

        Returns
        -------
        float
            The share of labelled rows that are predicted rightly.

        Examples
        --------
        >>> from tabsense import TabSenseClassifier
        >>> model = TabSenseClassifier().fit([[2], [5], [40], [60]], ["yes", "yes", "no", "no"])
        >>> model.score([[3], [50], [9]], ["Yes", "yes", None])
        0.5
        """
        predicted = most_probable(self.predict_proba(X))
        rows, classes = Rows.of(X, len(predicted)), self.model_.classes
        codes = read_labels(y, rows, declared=classes).codes(classes)
        if (codes == UNLABELLED).all():
            raise LabelError("No row is labelled, so there is nothing to score against.")
        weights = read_weights(sample_weight, rows, codes != UNLABELLED)
        return float(np.average(predicted == codes, weights=weights))
