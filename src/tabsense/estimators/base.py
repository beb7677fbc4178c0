"""What every estimator does with its fitted model."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Self

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from tabsense.errors import LabelError, TableError
from tabsense.estimators.labels import one_per_row, read_weights
from tabsense.files import PathLike, write_file
from tabsense.model.parts import Model
from tabsense.model.scoring.explain import explanation_frame, rules_frame
from tabsense.model.scoring.scorer import Scorer, most_probable
from tabsense.model.store import save_model
from tabsense.table.columns import Table
from tabsense.table.encode import column_names
from tabsense.table.infer import infer_table

# An address can hold a password, and a stranger's file must not choose where a refit sends its requests.
_NEVER_SAVED = ("base_url",)


class TableEstimator(BaseEstimator):
    """Takes tables with text, dates and blanks in them."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _read(self, X: Any, exclude: Iterable[str] | str | None) -> Table:
        """Type the training table, and note its columns as scikit-learn asks."""
        table = infer_table(
            X, exclude=[exclude] if isinstance(exclude, str) else list(() if exclude is None else exclude)
        )
        n_inputs = len(table.columns) + len(table.left_out)
        if not table.n_rows:
            raise TableError("The table has no rows.")
        if not n_inputs:
            shape = (table.n_rows, 0)
            raise TableError(f"The table has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
        return table

    def _note_inputs(self, inputs: tuple[str, ...], are_named: bool) -> None:
        self.n_features_in_ = len(inputs)
        self.__dict__.pop("feature_names_in_", None)
        if are_named:
            self.feature_names_in_ = np.array(inputs, dtype=object)


class ModelEstimator(TableEstimator):
    """An estimator whose whole fitted state is ``model_``."""

    model_: Model

    @classmethod
    def from_model(cls, model: Model) -> Self:
        estimator = cls()
        known = estimator.get_params().keys() - set(_NEVER_SAVED)
        estimator.set_params(
            **{name: value for name, value in model.record.settings.items() if name in known}
        )
        if hasattr(estimator, "n_jobs"):
            estimator.n_jobs = None  # the saving machine's cores are not this one's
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
        """Each row's score term by term, with the columns row, term, class and points."""
        table = self._encode(X)
        return explanation_frame(self._scorer, table)

    def to_sql(self, table: str = "data", dialect: str = "duckdb", *, prefix: str = "") -> str:
        """One SELECT that gives the columns of ``table``, then prediction and p_<class> for each class.

        ``dialect`` is duckdb, sqlite, postgres, spark, bigquery or snowflake. ``prefix`` goes before the new
        columns' names.
        """
        from tabsense.model.sql.export import to_sql  # few programs need sqlglot, which is slow to import

        check_is_fitted(self)
        return to_sql(self.model_, table, dialect, prefix)

    def suggest(self, X: Any, y: Any = None, n: int = 10) -> NDArray:
        """The positions of the ``n`` unlabelled rows of ``X`` that are most worth labelling, best first.

        ``y`` holds the labels so far, as in ``fit``. Before any fit, the choice rests on the columns alone.
        """
        from tabsense.learn.suggest import suggest_rows

        scorer = self._scorer if self.__sklearn_is_fitted__() else None
        table = scorer.encode(X) if scorer else self._read(X, getattr(self, "exclude", None))
        if y is not None:
            return suggest_rows(table, one_per_row(y, table.n_rows)[1], n, scorer)
        if scorer and scorer.model.record.n_labelled and scorer.model.record.n_rows == table.n_rows:
            raise LabelError("Pass y too, as in fit, so that no labelled row is suggested again.")
        return suggest_rows(table, np.zeros(table.n_rows, bool), n, scorer)

    def report(
        self, X: Any, y: Any, path: PathLike | None = None, *, group: Any = None, sample_weight: Any = None
    ) -> str:
        """One offline HTML page about the model, also written to ``path`` if that is given.

        ``X``, ``y`` and ``sample_weight`` are those of the fit. ``group``, a column's name or a value for
        every row, adds scores and error rates by group. The page's tests need a fit with ``validate=True``.
        """
        from tabsense.estimators.evidence import gather_evidence
        from tabsense.report.model.page import model_page  # brings in Matplotlib

        check_is_fitted(self)
        held = getattr(self, "held_out_", None)
        page = model_page(gather_evidence(self._scorer, held, X, y, sample_weight, group))
        if path is not None:
            write_file(path, page)
        return page

    def save(self, path: PathLike) -> None:
        """Write the model as versioned JSON. An earlier file stays whole until the new one is complete."""
        check_is_fitted(self)
        save_model(self.model_, path)

    @property
    def _repr_html_(self) -> Callable[[], str]:
        """A notebook shows a fitted model's card, and scikit-learn's diagram before that."""
        if not self.__sklearn_is_fitted__():
            return super()._repr_html_
        from tabsense.report.model.page import model_card

        return partial(model_card, self.model_)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _encode(self, X: Any) -> Table:
        if not self.__sklearn_is_fitted__():  # the full check would be a tenth of a single row's time
            check_is_fitted(self)
        return self._scorer.encode(X)

    def _finish(self, model: Model, X: Any, table: Table) -> None:
        """Keep a newly fitted model, adding what the estimator knows of its inputs and settings."""
        names = column_names(X)
        settings = {name: value for name, value in self.get_params().items() if name not in _NEVER_SAVED}
        record = msgspec.structs.replace(
            model.record, n_rows=table.n_rows, left_out=dict(table.left_out), settings=_as_json(settings)
        )
        model = msgspec.structs.replace(
            model,
            estimator=next(
                kind for kind in type(self).__mro__ if kind.__module__.startswith("tabsense.")
            ).__name__,
            inputs=input_names(X, table),
            named_inputs=names is not None,
            record=record,
        )
        self._adopt(model)

    def _adopt(self, model: Model) -> None:
        self.model_ = model
        self._scorer = Scorer(model, getattr(self, "n_jobs", None))
        self._note_inputs(model.inputs, model.named_inputs)
        if model.classes:
            self.classes_ = np.array(
                model.classes, dtype=object if isinstance(model.classes[0], str) else None
            )


class ModelClassifier(ClassifierMixin, ModelEstimator):
    def predict_proba(self, X: Any) -> NDArray:
        """Rows by classes, in the order of ``classes_``."""
        table = self._encode(X)
        return self._scorer.probabilities(table)

    def predict(self, X: Any) -> NDArray:
        """Each row's most probable class."""
        best = most_probable(self.predict_proba(X))
        return self.classes_[best]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy on the labelled rows."""
        predicted = self.predict(X)
        labels, is_given = one_per_row(y, len(predicted))
        weights = read_weights(sample_weight, is_given)[is_given]
        return float(np.average(predicted[is_given] == labels[is_given], weights=weights))


def input_names(X: Any, table: Table) -> tuple[str, ...]:
    n_inputs = len(table.columns) + len(table.left_out)
    return column_names(X) or tuple(f"x{position}" for position in range(n_inputs))


def draw_seed(random_state: Any) -> int:
    return int(check_random_state(random_state).randint(2**31 - 1))


def _as_json(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that JSON gives back as they were."""

    def plain(value: Any) -> Any:
        return value.tolist() if hasattr(value, "tolist") else None

    kept = {}
    for name, value in settings.items():
        if not isinstance(value, Mapping) or all(isinstance(key, str) for key in value):
            kept[name] = msgspec.json.decode(msgspec.json.encode(value, enc_hook=plain))
    return kept
