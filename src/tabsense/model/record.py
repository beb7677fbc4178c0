"""How a model came about, as the model file keeps it."""

from typing import Any

import msgspec

from tabsense.model.shares import Sampling, Shares
from tabsense.model.validation import Validation
from tabsense.prior.parts import Consultation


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
