"""The classifier for any number of labels."""

import warnings
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd
from msgspec.structs import astuple
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from tabsense.errors import LabelError, SettingError, TabSenseWarning
from tabsense.estimators.adaptive import AdaptiveEstimator
from tabsense.estimators.model_classifier import ModelClassifier
from tabsense.estimators.shortlist import ShortlistMixin
from tabsense.learn.shares.sampling import look_dealt_out
from tabsense.model.describe.summary import doubt_about_shares
from tabsense.table.columns import Label
from tabsense.table.target.read import Target, read_target
from tabsense.table.target.rows import Rows
from tabsense.table.target.spelling import class_key

_NEARLY_EVEN = 2 / 3


class TabSenseClassifier(ModelClassifier, AdaptiveEstimator, ShortlistMixin):
    """A readable scorecard from a language model's prior and a few labels, with trees as labels grow.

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
    classes : list, optional
        Every class, labelled or not. With written rules, this lets a fit need no label at all.
    base_rate : float or dict, optional
        The classes' true shares, when the labelled rows were not a fair sample. A number is the share of
        ``classes_[1]``.
    sampling : {"random", "picked"}, optional
        Whether the labelled rows were drawn without regard to their class, or picked as examples. By default
        this is judged from the table. Picked examples say nothing of the classes' shares.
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
        Binding directions by column, such as ``{"tenure": -1}``: 1 if the probability of ``classes_[1]``
        may only rise with it, and -1 if it may only fall. ``{"tenure": {"churn": -1}}`` names the class.
    pinned : dict, optional
        Rules with points that no labels change, such as ``{"tenure < 6": 1.5}``. A number is log-odds for
        ``classes_[1]``, and ``{"tenure < 6": {"churn": 1.5}}`` names the class.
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
    classes_ : ndarray
        The classes, sorted.
    shares_ : DataFrame
        Each class's share of the table, with a 90% interval: the columns class, share, low and high.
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
    >>> from tabsense import TabSenseClassifier
    >>> X = pd.DataFrame({"tenure": [1, 3, 4, 9, 30, 41, 55, 58]})
    >>> model = TabSenseClassifier().fit(X, ["yes", "yes", None, None, None, "no", None, "no"])
    >>> model.predict(pd.DataFrame({"tenure": [2, 50]})).tolist()
    ['yes', 'no']
    """

    def __init__(
        self,
        task: str | None = None,
        descriptions: Mapping[str, str] | None = None,
        *,
        llm: str = "local",
        base_url: str | None = None,
        classes: Iterable[Any] | None = None,
        base_rate: float | Mapping[Any, float] | None = None,
        sampling: Literal["random", "picked"] | None = None,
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
        self.classes = classes
        self.base_rate = base_rate
        self.sampling = sampling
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

    @property
    def shares_(self) -> pd.DataFrame:
        """Each class's share of the table, with a 90% interval: the columns class, share, low and high.

        The probabilities over the table add up to these shares. If nothing tells the shares, they are NaN,
        and a warning says why.
        """
        check_is_fitted(self)
        record = self.model_.record
        ends = np.full((len(self.classes_), 3), np.nan)
        if record.shares and record.shares.by_class:
            ends[:] = [astuple(share) for share in record.shares.by_class]
        if reason := doubt_about_shares(record) if record.shares else "This model was saved without shares.":
            warnings.warn(reason, TabSenseWarning, stacklevel=2)
        return pd.DataFrame(
            {"class": self.classes_, **dict(zip(("share", "low", "high"), ends.T, strict=True))}
        )

    def _read_target(self, y: Any, rows: Rows) -> Target:
        return read_target(y, rows, "classification", self.classes)

    def _check_labels(self, target: Target) -> None:
        labelled = target.labelled_classes
        source = self._source
        if len(labelled) >= 2 or (source.is_written and len(target.classes) >= 2):
            return
        found = f"Only one class, {labelled[0]!r}, is labelled." if labelled else "No row is labelled."
        if source.is_written:
            raise LabelError(f"{found} Label a row of each class, or name two or more with `classes=`.")
        why = ", as the embedded model is too weak to go unchecked" if source.spec.kind == "local" else ""
        raise LabelError(
            f"{found} Label a row of at least two classes{why}. To start without labels, name the classes "
            "with `classes=` and use a strong model's rules (see `prompt`)."
        )

    def _about_shares(self, target: Target, weights: NDArray) -> dict[str, Any]:
        if self.sampling not in (None, "random", "picked"):
            raise SettingError(f"`sampling=` must be random or picked, not {self.sampling!r}.")
        return {
            "base_rate": None if self.base_rate is None else _read_base_rate(self.base_rate, target.classes),
            "sampling": self.sampling or ("random" if _weights_tell_shares(target, weights) else None),
        }


def _weights_tell_shares(target: Target, weights: NDArray) -> bool:
    """Unequal weights are the user's own account of how the rows stand for the table.

    Weights that leave picked examples as even as they were, such as a labeller's confidence, are not.
    """
    labelled = target.is_labelled
    if len(np.unique(weights[labelled])) < 2:
        return False
    totals = np.bincount(target.values[labelled], weights[labelled])
    return not (look_dealt_out(target.counts()) and totals.min() > _NEARLY_EVEN * totals.max())


def _read_base_rate(base_rate: float | Mapping[Any, float], classes: tuple[Label, ...]) -> NDArray:
    """Every class's share. One class may be left unnamed, and takes what remains."""
    if not isinstance(base_rate, Mapping) and len(classes) > 2:
        raise SettingError("With more than two classes, give `base_rate=` as a share for each class.")
    stated = base_rate if isinstance(base_rate, Mapping) else {classes[1]: base_rate}
    if not all(isinstance(share, Real) for share in stated.values()):
        raise SettingError(f"`base_rate=` takes numbers, such as 0.05 for 5%, not {base_rate!r}.")
    by_key = {class_key(label): label for label in classes}
    given = {name if name in classes else by_key.get(class_key(name), name): stated[name] for name in stated}
    for label in given.keys() - set(classes):
        raise SettingError(f"The base rate names {label!r}, which is not among the classes {list(classes)}.")
    shares = np.array([given.get(label, 1 - sum(given.values())) for label in classes], dtype=float)
    if len(given) < len(classes) - 1 or not (shares > 0).all() or abs(shares.sum() - 1) > 0.011:
        raise SettingError("Base rates are shares above 0 that add up to 1, such as 0.05 for 5%.")
    return shares / shares.sum()
