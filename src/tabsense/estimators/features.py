"""The rules as columns for any other model."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from tabsense.errors import SettingError
from tabsense.estimators.base import TableEstimator
from tabsense.estimators.question import make_question
from tabsense.learn.hashes import row_hashes
from tabsense.learn.preparation.prepare import candidate_bands, resolution_for
from tabsense.learn.text.lexicon import commonest_words
from tabsense.prior.consult import prior_source
from tabsense.rules.evaluate import truth_matrix
from tabsense.rules.text import to_text
from tabsense.table.encode import encode
from tabsense.table.target.read import read_target

_N_WORDS = 300


class RuleFeatures(TransformerMixin, TableEstimator):
    """One column of zeros and ones for each of the language model's rules, named by the rule.

    With no language model, the rules are each column's ranges and levels. A column of text gives its 300
    commonest words and pairs of words, unless a strong model or a person writes the rules.

    Parameters
    ----------
    task : str, optional
        The question that the label answers. Without it no language model is asked.
    descriptions : dict, optional
        What each column means, by name.
    llm : str, default "local"
        Where the rules come from: "local", "local:NAME_OR_FOLDER", "openai:MODEL", "replies:FILE",
        "batch:FOLDER" or "none".
    base_url : str, optional
        The endpoint's address for "openai:MODEL"; by default OPENAI_BASE_URL.
    classes : list, optional
        The classes to ask about, in place of those in ``y``; ["low", "high"] for an amount.
    exclude : list of str, optional
        Columns to keep out of both the request and the model.
    include : list of str, optional
        Columns to use even if they look like identifiers.

    Attributes
    ----------
    conditions_ : dict
        Each rule, by its text.
    columns_ : tuple of Column
        The input columns, as they were typed.
    n_features_in_ : int
        The number of columns given to ``fit``.
    feature_names_in_ : ndarray of str
        Their names, if ``X`` was a frame.

    Examples
    --------
    >>> import pandas as pd
    >>> from tabsense import RuleFeatures
    >>> X = pd.DataFrame({"plan": ["Gold", "Basic", "Gold"]})
    >>> RuleFeatures().set_output(transform="pandas").fit_transform(X)
       plan is "Gold"  plan is "Basic"
    0             1.0              0.0
    1             0.0              1.0
    2             1.0              0.0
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
        include: Iterable[str] | None = None,
    ) -> None:
        self.task = task
        self.descriptions = descriptions
        self.llm = llm
        self.base_url = base_url
        self.classes = classes
        self.exclude = exclude
        self.include = include

    def fit(self, X: Any, y: Any = None) -> Self:
        """Ask for the rules.

        Parameters
        ----------
        X : table
            A pandas or polars frame, an Arrow table or a 2-D array.
        y : array-like, optional
            It only names the classes, or shows that the target is an amount.

        Returns
        -------
        self

        Examples
        --------
        >>> from tabsense import RuleFeatures
        >>> features = RuleFeatures().fit([["Gold"], ["Basic"], ["Gold"]])
        >>> len(features.conditions_)
        2
        """
        inputs, source = self._read(X), prior_source(self.llm, self.task, self.base_url)
        bands = candidate_bands(inputs.table, resolution_for(inputs.table, 0, is_regression=False))
        conditions = [rule for column in bands.values() for rule in column.conditions]
        if source.spec.kind != "none":
            target = read_target(y if self.classes is None else None, inputs.rows, classes=self.classes)
            target.require_classes()
            prior = source.consult(
                inputs.table, bands, make_question(self.task, self.descriptions, inputs, target)
            )
            inputs, conditions = inputs.with_levels_of(prior), [rule.condition for rule in prior.rules]
        if not source.is_written:
            conditions += commonest_words(inputs.table, row_hashes(inputs.table), _N_WORDS)
        columns = inputs.table.columns
        self.columns_ = tuple(columns.values())
        self.conditions_ = {to_text(condition, columns): condition for condition in conditions}
        self._inputs = inputs.names
        self._note_inputs(inputs.names, inputs.are_named)
        return self

    def transform(self, X: Any) -> NDArray:
        """Test every rule on every row.

        Parameters
        ----------
        X : table
            The rows to test.

        Returns
        -------
        ndarray of shape (n_rows, n_rules)
            1 where a rule holds, and 0 elsewhere.

        Examples
        --------
        >>> from tabsense import RuleFeatures
        >>> features = RuleFeatures().fit([["Gold"], ["Basic"], ["Gold"]])
        >>> features.transform([["Basic"]]).tolist()
        [[0.0, 1.0]]
        """
        check_is_fitted(self)
        table = encode(X, self.columns_, inputs=self._inputs, owner=type(self).__name__)
        return truth_matrix(list(self.conditions_.values()), table).astype(float)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray:
        """Name the columns of ``transform``.

        Parameters
        ----------
        input_features : array-like of str, optional
            Only checked for its length, as scikit-learn asks.

        Returns
        -------
        ndarray of str
            The rules as text.

        Examples
        --------
        >>> from tabsense import RuleFeatures
        >>> features = RuleFeatures().fit([["Gold"], ["Basic"], ["Gold"]])
        >>> features.get_feature_names_out().tolist()
        ['x0 is "Gold"', 'x0 is "Basic"']
        """
        check_is_fitted(self)
        if input_features is not None and len(input_features) != self.n_features_in_:
            raise SettingError(f"input_features should have length equal to {self.n_features_in_}.")
        return np.array(list(self.conditions_), dtype=object)
