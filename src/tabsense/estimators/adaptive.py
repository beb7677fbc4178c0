"""The fit that the classifier and the regressor share."""

import warnings
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

from msgspec.structs import replace
from numpy.typing import NDArray

from tabsense.errors import SettingError, TabSenseWarning
from tabsense.estimators.base import ModelEstimator, draw_seed
from tabsense.learn.fit import FitOptions, learn
from tabsense.learn.training_set import candidate_bands, prepare
from tabsense.learn.trees.portfolio import MAX_LEAVES
from tabsense.learn.validation.cross_validation import HeldOut, cross_validate
from tabsense.learn.validation.diagnostics import giveaways, prior_score
from tabsense.model.parts import Model
from tabsense.model.scoring.scorer import count_threads
from tabsense.prior.consult import consult
from tabsense.prior.parts import Question
from tabsense.table.columns import Table


class AdaptiveEstimator(ModelEstimator):
    """A scorecard from the prior and the labels, with trees once the labels bear them."""

    task: str | None
    descriptions: Mapping[str, str] | None
    llm: str
    base_url: str | None
    exclude: Iterable[str] | None
    trees: bool
    max_leaves: int | None
    time_budget: float | None
    validate: bool
    n_jobs: int | None
    random_state: Any

    held_out_: HeldOut | None

    def _learn(
        self,
        table: Table,
        question: Question,
        labels: NDArray,
        weights: NDArray,
        shares: NDArray | None = None,
    ) -> Model:
        effort = self._effort()
        n_labelled = int((weights > 0).sum())
        bands = candidate_bands(table, n_labelled, question.is_regression)
        prior = consult(table, bands, question, self.llm, self.base_url)
        n_outputs = 1 if question.is_regression else len(question.classes)
        lesson = prepare(table, bands, prior, labels, weights, n_outputs)
        model = learn(lesson, effort, shares)
        is_checkable = not prior.consultation.saw_labels
        self.held_out_ = cross_validate(lesson, effort) if self.validate and is_checkable else None
        record = replace(
            model.record,
            task=question.task,
            descriptions=dict(question.descriptions),
            n_labelled=n_labelled,
            consultation=prior.consultation,
            prior_score=prior_score(lesson) if is_checkable else None,
            giveaways=giveaways(lesson),
            validation=self.held_out_.validation() if self.held_out_ else None,
        )
        for name in record.giveaways:
            message = (
                f"The column {name!r} alone gives the labels away. If it is known only after the outcome, "
                "exclude it."
            )
            warnings.warn(message, TabSenseWarning, stacklevel=3)
        return replace(model, target=question.target, record=record)

    def _effort(self) -> FitOptions:
        if not (self.time_budget is None or (isinstance(self.time_budget, Real) and self.time_budget > 0)):
            raise SettingError(f"time_budget must be a number of seconds above 0, not {self.time_budget!r}.")
        if not (self.n_jobs is None or (isinstance(self.n_jobs, Integral) and self.n_jobs != 0)):
            raise SettingError(f"n_jobs must be a whole number other than 0, not {self.n_jobs!r}.")
        if self.trees not in (True, False):
            raise SettingError(f"trees must be True or False, not {self.trees!r}.")
        max_leaves = MAX_LEAVES if self.max_leaves is None else self.max_leaves
        if not (isinstance(max_leaves, Integral) and 0 < int(max_leaves) <= MAX_LEAVES):
            raise SettingError(
                f"max_leaves must be a whole number from 1 to {MAX_LEAVES:,}, not {max_leaves!r}."
            )
        n_threads, seed = count_threads(self.n_jobs), draw_seed(self.random_state)
        return FitOptions(self.trees, self.time_budget, int(max_leaves), n_threads, seed)
