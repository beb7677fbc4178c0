"""A fitted estimator month after month: checking new rows, scoring them where they lie, and being judged."""

from dataclasses import astuple, fields
from typing import TYPE_CHECKING, Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from tabsense.errors import SettingError
from tabsense.files import PathLike, write_file
from tabsense.model.scoring.scorer import Scorer

if TYPE_CHECKING:
    from tabsense.model.evaluation import Evaluation


class MonthlyMixin:
    _scorer: Scorer

    def drift(self, X: Any) -> pd.DataFrame:
        """Say how these rows differ from those of the fit, in ways that move the scores.

        Parameters
        ----------
        X : table
            The rows to check. They need no labels.

        Returns
        -------
        DataFrame
            One line for each change, the largest first; empty for an ordinary sample. ``column`` is empty
            for the scores themselves. ``change`` is blanks, unit, range, levels, words, swapped or scores.
            ``effect`` is roughly how far the average row's points move, as a share of their usual spread.
            ``detail`` is a sentence.

        Examples
        --------
        >>> import pandas as pd
        >>> from tabsense import TabSenseClassifier
        >>> X = pd.DataFrame({"minutes": [n % 50 + 0.5 for n in range(200)]})
        >>> model = TabSenseClassifier(trees=False).fit(X, X["minutes"] > 20)
        >>> len(model.drift(X)), model.drift(X * 60)["change"][0]
        (0, 'unit')
        """
        from tabsense.model.drift.changes import Change
        from tabsense.model.drift.monitor import changes_in

        check_is_fitted(self)
        changes = changes_in(self._scorer, X)
        return pd.DataFrame(map(astuple, changes), columns=[field.name for field in fields(Change)])

    def drift_sql(self, table: str = "data", dialect: str = "duckdb") -> str:
        """Write the drift check as one SQL query.

        Parameters
        ----------
        table, dialect : str
            As in ``to_sql``.

        Returns
        -------
        str
            A SELECT that gives column_name, kind_of_change and effect for each column that has changed.

        Examples
        --------
        >>> from tabsense import TabSenseClassifier
        >>> model = TabSenseClassifier().fit([[2], [5], [40], [60]], ["yes", "yes", "no", "no"])
        >>> "kind_of_change" in model.drift_sql("customers", "postgres")
        True
        """
        from tabsense.model.sql.drift import drift_sql

        check_is_fitted(self)
        return drift_sql(self._scorer.model, table, dialect)

    def evaluate(
        self,
        X: Any,
        y: Any,
        *,
        group: Any = None,
        period: str | None = None,
        against: "MonthlyMixin | None" = None,
        report: PathLike | None = None,
    ) -> "Evaluation":
        """Judge the model on newly labelled rows. Rows that it was fitted on are left out.

        Parameters
        ----------
        X : table
            The rows. If only some are labelled, pass them all: the rest show how the labels were drawn.
        y : array-like
            Their labels, read as in ``fit``.
        group : str or array-like, optional
            A column's name, or a value for every row. Adds the figures for each group.
        period : {"day", "week", "month", "quarter", "year"}, optional
            How to divide a ``group`` of dates; by default into months.
        against : estimator, optional
            Another fitted model, such as last month's, for a paired test.
        report : str or Path, optional
            Where to write the figures as an HTML page.

        Returns
        -------
        Evaluation
            ``metric``, ``score``, ``low`` and ``high``; the frames ``counts``, ``calibration``,
            ``thresholds`` and ``groups``; ``comparison``; and ``notes``. Print it, or call ``to_json``.

        Examples
        --------
        >>> from tabsense import TabSenseClassifier
        >>> model = TabSenseClassifier().fit([[2], [5], [40], [60]], ["yes", "yes", "no", "no"])
        >>> result = model.evaluate([[1], [3], [50], [70]], ["yes", "yes", "no", "no"])
        >>> result.metric, result.score, result.n_rows
        ('AUC', 1.0, 4)
        """
        from tabsense.estimators.evaluation import evaluate

        check_is_fitted(self)
        if against is not None and not hasattr(against, "_scorer"):
            raise SettingError("`against=` must be a fitted or loaded tabsense model.")
        result = evaluate(self._scorer, X, y, group, period, None if against is None else against._scorer)
        if report is not None:
            from tabsense.report.render import render

            parts = {"sentences": list(result.sentences()), "sections": result.sections()}
            write_file(report, render("evaluation.html", target=self._scorer.model.target, **parts))
        return result

    def predict_partitions(self, frame: Any, *, reasons: int = 0, interval: float | None = None) -> Any:
        """Score a Spark or Dask frame on its own workers, each of which needs tabsense installed.

        Parameters
        ----------
        frame : Spark or Dask DataFrame
            The rows to score.
        reasons : int
            How many of each row's top reasons to add.
        interval : float, optional
            For a regression, the share of outcomes that an interval should hold, such as 0.9.

        Returns
        -------
        Spark or Dask DataFrame
            Lazy, with the columns of ``frame`` and then those that ``tabsense predict`` adds.

        Examples
        --------
        >>> from tabsense import TabSenseClassifier
        >>> model = TabSenseClassifier().fit([[2], [5], [40], [60]], ["yes", "yes", "no", "no"])
        >>> model.predict_partitions(spark.table("customers")).write.saveAsTable("scores")  # doctest: +SKIP
        """
        from tabsense.model.scoring.partitions import score_partitions

        check_is_fitted(self)
        return score_partitions(self._scorer.model, frame, reasons, interval)
