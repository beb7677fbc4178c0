"""From a training set to a whole model: its scorecard and trees, its checks, and its record."""

import warnings
from typing import NamedTuple

from numpy.typing import NDArray

from tabsense.errors import TabSenseWarning
from tabsense.learn.assemble import Provenance, assemble, record_of
from tabsense.learn.base_rate import with_base_rate
from tabsense.learn.fit import fit_predictor
from tabsense.learn.options import FitOptions
from tabsense.learn.training_set import TrainingSet
from tabsense.learn.validation.cross_validation import HeldOut, cross_validate
from tabsense.learn.validation.diagnostics import giveaways, prior_score
from tabsense.model.parts import Model


class Built(NamedTuple):
    model: Model
    held_out: HeldOut | None  # from cross-validation, if that was asked for and possible


def build_model(
    training: TrainingSet,
    options: FitOptions,
    provenance: Provenance,
    *,
    validate: bool = False,
    base_rate: NDArray | None = None,
) -> Built:
    prepared = training.prepared
    fit = fit_predictor(training, options)
    predictor = fit.predictor if base_rate is None else with_base_rate(fit.predictor, training, base_rate)
    held_out = cross_validate(training, options) if validate else None
    record = record_of(
        training.table,
        training.target,
        training.rows,
        prepared.question,
        prepared.prior,
        provenance,
        trust=fit.trust,
        tree_share=fit.tree_share,
        prior_score=prior_score(training),
        giveaways=giveaways(training),
        validation=held_out.validation() if held_out else None,
    )
    for name in record.giveaways:
        message = (
            f"The column {name!r} alone gives the labels away. If it is known only after the outcome, "
            "exclude it."
        )
        warnings.warn(message, TabSenseWarning, stacklevel=4)
    model = assemble(
        predictor, training.table, prepared.inputs, training.target, provenance.estimator, record
    )
    return Built(model, held_out)
