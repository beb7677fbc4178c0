"""Which labelled rows can judge a model, and what they stand for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import ks_2samp

from tabsense.errors import LabelError
from tabsense.learn.evaluation.fingerprints import were_fitted
from tabsense.learn.preparation.random_order import RandomOrder
from tabsense.model.parts import Model
from tabsense.table.columns import Table
from tabsense.words import counted

_SIGNIFICANCE, _LEAST_GAP = 0.002, 0.1


@dataclass(frozen=True)
class Chosen:
    rows: NDArray
    n_fitted: int  # labelled rows that were left out because a model had learned from them
    sampling: str  # all, random, suggested or unlike
    notes: list[str]


def choose_rows(
    models: Sequence[Model], tables: Sequence[Table], is_labelled: NDArray, ranking: NDArray
) -> Chosen:
    """``tables`` are the rows as each model reads them. ``ranking`` holds the first model's scores."""
    labelled, notes = np.flatnonzero(is_labelled), []
    if not len(labelled):
        raise LabelError("No row is labelled, so there is nothing to judge the model by.")
    is_fitted = np.zeros(len(labelled), bool)
    for model, table in zip(models, tables, strict=True):
        if model.profile:
            is_fitted |= were_fitted(model.profile.labelled, table.take(labelled))
        elif (model.record.n_rows, model.record.n_labelled) == (table.n_rows, len(labelled)):
            is_fitted[:] = True
        else:
            notes.append(
                "A model holds no profile, so it cannot recognise the rows of its fit. If any are here, its "
                "figures are too good."
            )
    rows, n_fitted = labelled[~is_fitted], int(is_fitted.sum())
    if not len(rows):
        raise LabelError(
            "Every labelled row here was used in a fit, so none can test the model. Label new rows; "
            "the fit's own cross-validated score is the one for these."
        )
    if n_fitted:
        notes.append(f"Left out {counted(n_fitted, 'labelled row')} that a fit had already learned from.")
    if is_labelled.all():
        return Chosen(rows, n_fitted, "all", notes)
    # The fit's labels may have been suggested though the new ones were not, so they are set aside.
    kept = np.delete(np.arange(len(is_labelled)), labelled[is_fitted])
    for table in tables:
        if draw := RandomOrder.of(table.take(kept)).recognise(is_labelled[kept], len(tables)):
            drawn = kept[draw.is_drawn]
            notes.append(
                f"`suggest` chose these labels, and it favours hard rows. Only the {len(drawn):,} that it "
                f"drew at random, of {len(rows):,}, stand for the table and are used."
            )
            return Chosen(drawn, n_fitted, "suggested", notes)
    test = ks_2samp(ranking[rows], ranking[~is_labelled], method="asymp")
    if test.pvalue < _SIGNIFICANCE and test.statistic > _LEAST_GAP:
        notes.append(
            "The labelled rows score unlike the rest, so they are no random sample. The figures hold for "
            "rows like them, and not for the table."
        )
        return Chosen(rows, n_fitted, "unlike", notes)
    return Chosen(rows, n_fitted, "random", notes)
