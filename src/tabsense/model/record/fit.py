"""How a model came about, as the model file keeps it."""

from typing import Any

import msgspec

from tabsense.model.record.corrections import Corrections
from tabsense.model.record.performance import OperatingPoint
from tabsense.model.record.shares import Sampling, Shares
from tabsense.model.record.validation import Validation
from tabsense.prior.parts import Consultation
from tabsense.prior.saved import SavedPrior
from tabsense.rules.syntax import Condition


class PriorRule(msgspec.Struct, frozen=True, array_like=True):
    """What the prior said of a rule before the labels weighed it."""

    condition: Condition
    strengths: tuple[float, ...]  # for each output


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    """Nothing here changes a score."""

    task: str = ""
    descriptions: dict[str, str] = {}
    n_rows: int = 0
    n_labelled: int = 0
    label_counts: tuple[int, ...] = ()
    sampling: Sampling | None = None
    unlike: tuple[str, ...] = ()  # columns on which the labelled rows differ from the rest
    shares: Shares | None = None
    left_out: dict[str, str] = {}  # column -> reason
    consultation: Consultation = Consultation()
    trust: float | None = None  # chance, given the labels, that the prior is of use
    prior_score: float | None = None  # the prior's own AUC, or rank correlation, on the labelled rows
    tree_share: float = 0.0
    giveaways: tuple[str, ...] = ()  # columns that alone predict the target suspiciously well
    validation: Validation | None = None
    settings: dict[str, Any] = {}  # the estimator's parameters, secrets left out
    corrections: Corrections = Corrections()
    weight_column: str | None = None  # where the command found the rows' weights
    saved_prior: SavedPrior | None = None  # for `refit`
    prior_rules: tuple[PriorRule, ...] = ()
    thresholds: tuple[float, ...] = ()  # by class: as many rows reach it as are expected to be of the class
    gains: tuple[
        tuple[OperatingPoint, ...], ...
    ] = ()  # by class, from few rows to all; kept by a fit that validates

    @property
    def knows_shares(self) -> bool:
        return self.shares is not None and self.shares.basis not in ("unknown", "prior")
