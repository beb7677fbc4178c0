"""The regressor for any number of labels."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from numpy.typing import NDArray
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from tabsense.errors import LabelError
from tabsense.estimators.adaptive import AdaptiveEstimator
from tabsense.estimators.shortlist import ShortlistMixin
from tabsense.table.target.read import Target, read_target
from tabsense.table.target.rows import Rows, read_weights


class TabSenseRegressor(RegressorMixin, AdaptiveEstimator, ShortlistMixin):
    """Predict an amount, with intervals. The prior is rules for a high and for a low target.

    Parameters
    ----------
    task : str, optional
        The question that the label answers. Without it no language model is asked.
    descriptions : dict, optional
        What each column means, by name.
    llm : str, default "local"
        Where the rules come from: "local", "local:NAME_OR_FOLDER", "openai:MODEL", "replies:FILE",
        "batch:FOLDER" or "none".
        With "local", a small sentence encoder also reads any column of text, even without a task.
    base_url : str, optional
        The endpoint's address for "openai:MODEL"; by default OPENAI_BASE_URL.
    exclude : list of str, optional
        Columns to keep out of both the request and the model.
    include : list of str, optional
        Columns to use even if they look like identifiers.
    entity : str or False, optional
        The column that says which rows belong together, such as a patient's number. Validation then holds
        out whole entities. By default it is found unaided; False says that there is none.
    time : str or False, optional
        The column that orders the rows. Validation then holds out the latest. By default it is found
        unaided; False says that there is none.
    max_rules : int, optional
        The most rules in the scorecard. By default it is the shortest that stays faithful to the full one.
    monotonic_cst : dict or array-like, optional
        Binding directions by column, such as ``{"tenure": -1}``: 1 if the prediction may only rise with it,
        and -1 if it may only fall.
    pinned : dict, optional
        Rules with points that no labels change, such as ``{"tenure < 6": 1.5}``. Points are in the
        units of ``rules_``.
    forbidden : list of str, optional
        Rules whose effect is kept out of the scorecard and the trees, such as ``["age >= 60"]``.
    trees : bool, default True
        False keeps the model a pure scorecard.
    max_leaves : int, optional
        A limit on the leaves of all the trees together, which bounds the size of the file and of the SQL.
    time_budget : float, optional
        Seconds for learning, after the language model has answered. The trees stop early to meet it.
    validate : bool, default False
        Cross-validate during ``fit``, so that the score is saved with the model.
    n_jobs : int, optional
        Threads; all cores by default.
    random_state : int, RandomState or None, default 0
        Seeds the trees and the folds.

    Attributes
    ----------
    validation_ : Validation or None
        The cross-validated score: ``metric``, ``score``, ``low``, ``high`` and ``split``.
    rules_ : DataFrame
        The rules, with the columns rule, class, points, coverage and origin; the most influential first.
    left_out_ : dict
        The columns that the model does not use, each with the reason.
    model_ : Model
        The fitted model as plain data, which ``save`` writes.
    n_features_in_ : int
        The number of columns given to ``fit``.
    feature_names_in_ : ndarray of str
        Their names, if ``X`` was a frame.

    Examples
    --------
    >>> import pandas as pd
    >>> from tabsense import TabSenseRegressor
    >>> X = pd.DataFrame({"rooms": [1, 1, 2, 2, 3, 3, 4, 4]})
    >>> rents = ["$900", "$950", "$1,400", None, "$1,850", None, "$2,300", "$2,400"]
    >>> small, large = TabSenseRegressor().fit(X, rents).predict(pd.DataFrame({"rooms": [1, 4]}))
    >>> bool(small < 1200 < 2000 < large)
    True
    """

    def __init__(
        self,
        task: str | None = None,
        descriptions: Mapping[str, str] | None = None,
        *,
        llm: str = "local",
        base_url: str | None = None,
        exclude: Iterable[str] | None = None,
        include: Iterable[str] | None = None,
        entity: str | Literal[False] | None = None,
        time: str | Literal[False] | None = None,
        max_rules: int | None = None,
        monotonic_cst: Any = None,
        pinned: Mapping[str, Any] | None = None,
        forbidden: Iterable[str] | None = None,
        trees: bool = True,
        max_leaves: int | None = None,
        time_budget: float | None = None,
        validate: bool = False,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.task = task
        self.descriptions = descriptions
        self.llm = llm
        self.base_url = base_url
        self.exclude = exclude
        self.include = include
        self.entity = entity
        self.time = time
        self.max_rules = max_rules
        self.monotonic_cst = monotonic_cst
        self.pinned = pinned
        self.forbidden = forbidden
        self.trees = trees
        self.max_leaves = max_leaves
        self.time_budget = time_budget
        self.validate = validate
        self.n_jobs = n_jobs
        self.random_state = random_state

    def predict(self, X: Any) -> NDArray:
        """Give each row's expected amount.

        Parameters
        ----------
        X : table
            The rows to score. A frame's columns are found by name.

        Returns
        -------
        ndarray of shape (n_rows,)

        Examples
        --------
        >>> from tabsense import TabSenseRegressor
        >>> X, y = [[1], [1], [2], [2], [3], [3], [4], [4]], [9, 10, 14, 15, 18, 20, 23, 24]
        >>> model = TabSenseRegressor().fit(X, y)
        >>> bool(13 < model.predict([[2]])[0] < 16)
        True
        """
        table = self._encode(X)
        return self._scorer.amounts(table)[:, 0]

    def predict_interval(self, X: Any, coverage: float = 0.9) -> NDArray:
        """Give each row's prediction interval.

        Parameters
        ----------
        X : table
            The rows to score.
        coverage : float, default 0.9
            The share of true values that should fall inside their intervals.

        Returns
        -------
        ndarray of shape (n_rows, 2)
            The low and the high end.

        Examples
        --------
        >>> from tabsense import TabSenseRegressor
        >>> X, y = [[1], [1], [2], [2], [3], [3], [4], [4]], [9, 10, 14, 15, 18, 20, 23, 24]
        >>> model = TabSenseRegressor().fit(X, y)
        >>> ((low, high),) = model.predict_interval([[2]])
        >>> bool(low < 14.5 < high)
        True
        """
        table = self._encode(X)
        return self._scorer.amounts(table, coverage)[:, 1:]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give R-squared on the labelled rows.

        Parameters
        ----------
        X : table
            The rows to score.
        y : array-like
            Their amounts, read as in ``fit``.
        sample_weight : array-like, optional
            How much each row counts.

        Returns
        -------
        float
            1 is perfect, and 0 is always guessing the average.

        Examples
        --------
        >>> from tabsense import TabSenseRegressor
        >>> X, y = [[1], [1], [2], [2], [3], [3], [4], [4]], [9, 10, 14, 15, 18, 20, 23, 24]
        >>> model = TabSenseRegressor().fit(X, y)
        >>> model.score(X, y) > 0.9
        True
        """
        predicted = self.predict(X)
        rows = Rows.of(X, len(predicted))
        target = self._read_target(y, rows)
        given = target.is_labelled
        if not given.any():
            raise LabelError("No row is labelled, so there is nothing to score against.")
        weights = read_weights(sample_weight, rows, given)
        return float(r2_score(target.values[given], predicted[given], sample_weight=weights[given]))

    def _read_target(self, y: Any, rows: Rows) -> Target:
        return read_target(y, rows, "regression")

    def _check_labels(self, target: Target) -> None:
        if (n_labelled := target.is_labelled.sum()) < 2:
            raise LabelError(f"A regression needs at least two labelled rows, and has {n_labelled} sample.")
