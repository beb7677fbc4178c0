"""The rules as columns for any other model."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from tabsense.errors import LabelError, SettingError
from tabsense.estimators.base import TableEstimator, input_names
from tabsense.estimators.labels import one_per_row, read_classes
from tabsense.estimators.question import make_question
from tabsense.learn.training_set import candidate_bands, with_named_levels
from tabsense.prior.consult import consult, source_of
from tabsense.prior.parts import Question
from tabsense.rules.evaluate import truth_matrix
from tabsense.rules.text import to_text
from tabsense.table.columns import Table
from tabsense.table.encode import column_names, encode
from tabsense.table.target import looks_like_regression


class RuleFeatures(TransformerMixin, TableEstimator):
    """One column of zeros and ones for each of the language model's rules, named by the rule.

    ``task``, ``descriptions``, ``llm``, ``base_url`` and ``exclude`` are as in ``TabSenseClassifier``. ``y``
    only names the classes, or shows that the target is an amount; ``classes`` can do that instead, with
    ``["low", "high"]`` for an amount. With no language model, the rules are each column's ranges and levels.
    """

    def __init__(
        self,
        task: str | None = None,
        descriptions: Mapping[str, str] | None = None,
        *,
        llm: str = "local",
        base_url: str | None = None,
        classes: Iterable[Any] | None = None,
        exclude: Iterable[str] | None = None,
    ) -> None:
        self.task = task
        self.descriptions = descriptions
        self.llm = llm
        self.base_url = base_url
        self.classes = classes
        self.exclude = exclude

    def fit(self, X: Any, y: Any = None) -> Self:
        table = self._read(X, self.exclude)
        bands = candidate_bands(table, n_labelled=0)
        columns, conditions = table.columns, [rule for column in bands.values() for rule in column.conditions]
        if source_of(self.llm, self.task).kind != "none":
            prior = consult(table, bands, self._question(table, y), self.llm, self.base_url)
            columns = with_named_levels(columns, prior)
            conditions = [rule.condition for rule_set in prior.rule_sets for rule in rule_set]
        self.columns_ = tuple(columns.values())
        self.conditions_ = {to_text(condition, columns): condition for condition in conditions}
        self._inputs = input_names(X, table)
        self._note_inputs(self._inputs, column_names(X) is not None)
        return self

    def transform(self, X: Any) -> NDArray:
        check_is_fitted(self)
        table = encode(X, self.columns_, inputs=self._inputs, owner=type(self).__name__)
        return truth_matrix(list(self.conditions_.values()), table).astype(float)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray:
        check_is_fitted(self)
        if input_features is not None and len(input_features) != self.n_features_in_:
            raise SettingError(f"input_features should have length equal to {self.n_features_in_}.")
        return np.array(list(self.conditions_), dtype=object)

    def _question(self, table: Table, y: Any) -> Question:
        if self.classes is None and looks_like_regression(one_per_row(y, table.n_rows)[0].tolist())[0]:
            return make_question(self.task, self.descriptions, table, y, None)
        labels = read_classes(y if self.classes is None else None, table.n_rows, self.classes).labels
        if len(labels) < 2:
            raise LabelError(
                "Rules need two or more classes. Label a row of each, or name them with classes=."
            )
        return make_question(self.task, self.descriptions, table, y, labels)
