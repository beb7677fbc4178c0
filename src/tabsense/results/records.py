"""The result folder's format. Fields may be added with defaults; any other change needs a new ``FORMAT``."""

from typing import Any, Literal

import msgspec

FORMAT = 1

Status = Literal["ok", "failed", "timeout", "not-run"]
Metric = Literal["accuracy", "auc", "r2"]
Family = Literal["tree", "network", "linear", "other"]

# Studies: the comparison itself, and those that only serve to explain it.
SEARCH = "search"
SCREENING = "screening"
PROBE_STUDIES = ("smoothing", "removal", "removed-only", "addition", "rotation", "rotation-half")

METRIC_NAMES = {"accuracy": "accuracy", "auc": "AUC", "r2": "R-squared"}


class _Record(msgspec.Struct, frozen=True, omit_defaults=True):
    pass


class Series(_Record, frozen=True):
    """One model's trials in one study of one table."""

    table: str
    study: str
    model: str
    family: Family
    metric: Metric
    setup: str  # digest of the data and of how it was split; only trials with the same one are comparable
    variant: str  # digest of the model's definition and seed


class Limits(_Record, frozen=True):
    """How long one trial may take.

    Parameters
    ----------
    trial_seconds : float, optional
        Elapsed time after which the trial is ended, and recorded as a timeout with no score.
    fit_seconds : float, optional
        CPU time after which no more trees or epochs are added. The model is still scored.

    Examples
    --------
    >>> from tabsense.bench import Limits
    >>> Limits(fit_seconds=30)
    Limits(trial_seconds=None, fit_seconds=30)
    """

    trial_seconds: float | None = None
    fit_seconds: float | None = None


class Outcome(_Record, frozen=True):
    """What came of a trial. A score is None where it is undefined, as AUC is on rows of one class."""

    status: Status
    message: str = ""
    validation_score: float | None = None
    test_score: float | None = None
    test_jackknife: tuple[float | None, ...] = ()  # the test score without each block of rows in turn
    n_train: int = 0
    n_validation: int = 0
    n_test: int = 0
    fit_seconds: float = 0.0
    predict_seconds: float = 0.0
    cpu_seconds: float = 0.0  # of both; unlike the clock, hardly changed by other work on the machine
    constant: bool = False  # every test row got the same prediction
    cut_short: bool = False  # by `Limits.fit_seconds`
    measures: dict[str, float] = {}  # whatever else the model noted, such as its number of trees


class TrialRecord(_Record, frozen=True):
    key: str
    series: Series
    level: float  # the study's variable, such as a probe's strength or a number of labels
    fold: int
    draw: int  # position in the random search; 0 is the default
    settings: dict[str, Any]
    limits: Limits
    outcome: Outcome


class Check(_Record, frozen=True):
    """One of the benchmark's conditions on a table. ``passed`` is None if it could not be judged."""

    name: str
    passed: bool | None
    detail: str


class TableRecord(_Record, frozen=True):
    name: str
    fingerprint: str
    target: str
    n_labelled: int
    n_columns: int
    classes: tuple[str, ...] = ()  # empty for a regression
    notes: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()
    group: str = ""  # few-shot means are taken over the tables of one group


class Manifest(msgspec.Struct, frozen=True):
    """What the folder currently stands for. Stored trials of other series are kept, but not shown."""

    format: int = FORMAT
    tables: tuple[TableRecord, ...] = ()
    series: tuple[Series, ...] = ()
    notes: tuple[str, ...] = ()
