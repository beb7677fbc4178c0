"""What every estimator does with its fitted model.

Whatever only a fit, a report or an export needs is imported in the method that needs it, so that loading a
model and scoring with it stay light.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, estimator_html_repr
from sklearn.utils.validation import check_is_fitted

from tabsense.errors import LabelError, SettingError
from tabsense.estimators.monthly import MonthlyMixin
from tabsense.estimators.settings import NEVER_SAVED
from tabsense.files import PathLike, write_file
from tabsense.learn.preparation.inputs import ColumnChoices, Inputs, read_inputs
from tabsense.model.parts import Model
from tabsense.model.scoring.explain import explanation_frame, rules_frame
from tabsense.model.scoring.scorer import Scorer
from tabsense.model.store import save_model
from tabsense.table.columns import Table
from tabsense.table.target.read import Target, read_labels
from tabsense.table.target.rows import Rows

if TYPE_CHECKING:
    from tabsense.learn.shares.estimate import Calibrated
    from tabsense.learn.validation.cross_validation import HeldOut


class TableEstimator(BaseEstimator):
    """Takes tables with text, dates and blanks in them."""

    exclude: Iterable[str] | None
    include: Iterable[str] | None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _column_choices(self) -> ColumnChoices:
        return ColumnChoices.of(self.exclude, self.include)

    def _read(self, X: Any) -> Inputs:
        return read_inputs(X, self._column_choices())

    def _note_inputs(self, names: tuple[str, ...], are_named: bool) -> None:
        self.n_features_in_ = len(names)
        self.__dict__.pop("feature_names_in_", None)
        if are_named:
            self.feature_names_in_ = np.array(names, dtype=object)


class ModelEstimator(MonthlyMixin, TableEstimator):
    """An estimator that scores with ``model_`` alone."""

    model_: Model

    @classmethod
    def _from_model(cls, model: Model) -> Self:
        estimator = cls()
        known = estimator.get_params().keys() - NEVER_SAVED - {"n_jobs"}  # this machine has its own cores
        estimator.set_params(
            **{name: value for name, value in model.record.settings.items() if name in known}
        )
        estimator._adopt(model)
        return estimator

    @property
    def rules_(self) -> pd.DataFrame:
        """The rules, with the columns rule, class, points, coverage and origin; most influential first."""
        check_is_fitted(self)
        return rules_frame(self.model_)

    @property
    def left_out_(self) -> dict[str, str]:
        """The columns that the model does not use, each with the reason."""
        check_is_fitted(self)
        return dict(self.model_.record.left_out)

    def explain(self, X: Any) -> pd.DataFrame:
        """Take each row's score apart, term by term.

        Parameters
        ----------
        X : table
            The rows to explain.

        Returns
        -------
        DataFrame
            One line for each row, term and class, with the columns row, term, class and points. A row's
            lines add up to its score.

        Examples
        --------
        >>> from tabsense import TabSenseClassifier
        >>> model = TabSenseClassifier().fit([[2], [5], [40], [60]], ["yes", "yes", "no", "no"])
        >>> model.explain([[3]])["term"].tolist()[0]
        '(every row)'
        """
        table = self._encode(X)
        return explanation_frame(self._scorer, table)

    def to_sql(self, table: str = "data", dialect: str = "duckdb", *, prefix: str = "") -> str:
        """Write the model as one SQL query.

        Parameters
        ----------
        table : str
            The table or view to score, such as "sales.customers".
        dialect : {"duckdb", "sqlite", "postgres", "spark", "bigquery", "snowflake"}
            The engine that will run the query.
        prefix : str
            Goes before the names of the new columns.

        Returns
        -------
        str
            A SELECT that gives the columns of ``table``, then prediction, then p_<class> for each class.

        Examples
        --------
        >>> from tabsense import TabSenseClassifier
        >>> model = TabSenseClassifier().fit([[2], [5], [40], [60]], ["yes", "yes", "no", "no"])
        >>> '"p_yes"' in model.to_sql("customers", "postgres")
        True
        """
        from tabsense.model.sql.export import to_sql

        check_is_fitted(self)
        return to_sql(self.model_, table, dialect, prefix)

    def suggest(self, X: Any, y: Any = None, n: int = 10, *, skip: Sequence[int] = ()) -> NDArray:
        """Choose the unlabelled rows that are most worth labelling.

        Some rows are drawn at random, so that a later fit can estimate the classes' shares. It needs no fit
        first, and asks no language model.

        Parameters
        ----------
        X : table or PreparedTable
            Every row, labelled or not. The result of ``prepare`` is quicker.
        y : array-like, optional
            The labels so far, as in ``fit``.
        n : int
            How many rows to choose, up to 1,000.
        skip : list of int, optional
            The positions of rows not to suggest, such as those that nobody could label.

        Returns
        -------
        ndarray of int
            Positions in ``X``, in the order in which to label them.

        Examples
        --------
        >>> from tabsense import TabSenseClassifier
        >>> rows = TabSenseClassifier().suggest([[2], [5], [40], [60]], ["yes", None, None, "no"], n=2)
        >>> sorted(rows.tolist())
        [1, 2]
        """
        from tabsense.learn.labelling.suggest import pool_for, suggest_rows
        from tabsense.learn.preparation.prepare import PreparedTable

        scorer, is_prepared = self._scorer_for(X, y), isinstance(X, PreparedTable)
        table = X.table if is_prepared else scorer.encode(X) if scorer else self._read(X).table
        model, is_labelled = scorer.model if scorer else None, np.zeros(table.n_rows, bool)
        if is_prepared and model and any(table.columns.get(one.name) != one for one in model.columns):
            raise SettingError("The model was not fitted on this prepared table. Pass the table itself.")
        seen: list[Any] = []
        if isinstance(y, Target):
            is_labelled, seen = y.is_labelled, y.labelled_classes
        elif y is not None:
            labels = read_labels(y, X.inputs.rows if is_prepared else Rows.of(X, table.n_rows))
            is_labelled, seen = labels.is_given, labels.factorized()[1]
        elif model and model.record.n_labelled and model.record.n_rows == table.n_rows:
            raise LabelError("Pass y too, as in fit, so that no labelled row is suggested again.")
        pool = X.pool if is_prepared else pool_for(table, int(is_labelled.sum()), model)
        has_classes = isinstance(self, ClassifierMixin)
        return suggest_rows(pool, is_labelled, n, scorer, skipped=skip, has_classes=has_classes, seen=seen)

    def report(
        self, X: Any, y: Any, path: PathLike | None = None, *, group: Any = None, sample_weight: Any = None
    ) -> str:
        """Describe the model in one offline HTML page.

        Parameters
        ----------
        X, y : table and array-like
            Those of the fit.
        path : str or Path, optional
            Where to write the page.
        group : str or array-like, optional
            A column's name, or a value for every row. Adds scores and error rates by group.
        sample_weight : array-like, optional
            That of the fit.

        Returns
        -------
        str
            The page.

        Examples
        --------
        >>> from tabsense import TabSenseClassifier
        >>> X, y = [[2], [5], [40], [60]], ["yes", "yes", "no", "no"]
        >>> "The scorecard" in TabSenseClassifier().fit(X, y).report(X, y)
        True
        """
        from tabsense.estimators.evidence import gather_evidence
        from tabsense.report.model.page import model_page

        check_is_fitted(self)
        page = model_page(
            gather_evidence(self._scorer, self._held_out(), self._calibrated(), X, y, sample_weight, group)
        )
        if path is not None:
            write_file(path, page)
        return page

    def save(self, path: PathLike) -> None:
        """Write the model as versioned JSON, which ``load`` opens.

        Parameters
        ----------
        path : str or Path
            An earlier file there stays whole until the new one is complete.

        Examples
        --------
        >>> from tabsense import TabSenseClassifier
        >>> TabSenseClassifier().fit([[2], [5], [40], [60]], ["yes", "yes", "no", "no"]).save("model.json")
        """
        check_is_fitted(self)
        save_model(self.model_, path)

    def _repr_html_(self) -> str:
        """A notebook shows a fitted model's card, and scikit-learn's diagram before that."""
        from tabsense.report.model.page import model_card

        return model_card(self.model_) if self.__sklearn_is_fitted__() else estimator_html_repr(self)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _held_out(self) -> "HeldOut | None":
        return None

    def _calibrated(self) -> "Calibrated | None":
        return None

    def _scorer_for(self, X: Any, y: Any) -> Scorer | None:
        return self._scorer if self.__sklearn_is_fitted__() else None

    def _encode(self, X: Any) -> Table:
        if not self.__sklearn_is_fitted__():  # the full check would be a tenth of a single row's time
            check_is_fitted(self)
        return self._scorer.encode(X)

    def _adopt(self, model: Model) -> None:
        self.model_ = model
        self._scorer = Scorer(model, getattr(self, "n_jobs", None))
        self._note_inputs(model.inputs, model.named_inputs)
        if model.classes:
            self.classes_ = np.array(
                model.classes, dtype=object if isinstance(model.classes[0], str) else None
            )
