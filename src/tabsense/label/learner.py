"""Refit behind the row on the screen, and choose the rows to show next."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from tabsense.errors import LabelError, TabSenseError
from tabsense.estimators import TabSenseRegressor
from tabsense.label.priors import Consultation, Priors
from tabsense.label.setup import Estimator, Setup
from tabsense.label.worker import Worker
from tabsense.learn.labelling.progress import Progress
from tabsense.learn.labelling.suggest import RowQueue
from tabsense.learn.preparation.prepare import PreparedTable
from tabsense.learn.shares.examples import random_order_for
from tabsense.model.record.validation import Validation
from tabsense.steps import reporting_to
from tabsense.table.frames import FileTable
from tabsense.table.target.read import Target

_N_QUEUED = 6
_HEAD_START = 0.02  # seconds for the next row to reach the page, before a refit competes with it
_PAUSE = 0.25  # seconds before a model is cross-validated, in case a newer one follows


class Snapshot(NamedTuple):
    """The user's work at one moment."""

    revision: int
    setup: Setup
    target: Target
    skipped: list[int]


@dataclass(frozen=True)
class Learned:
    snapshot: Snapshot
    table: PreparedTable
    queue: RowQueue
    estimator: Estimator | None = None  # None until the labels support a fit
    rules: pd.DataFrame | None = None
    error: str = ""


class Appraisal(NamedTuple):
    snapshot: Snapshot
    validation: Validation | None
    progress: Progress


class Learner:
    """``on_change`` is called from other threads, whenever ``learned`` or ``appraisal`` is new."""

    def __init__(self, X: FileTable, priors: Priors, first: Snapshot, on_change: Callable[[], None]) -> None:
        self._X, self._priors, self._on_change = X, priors, on_change
        self._plain: PreparedTable | None = None  # without a prior
        self._latest: tuple[Consultation, PreparedTable] | None = None
        self._fitter, self._appraiser = Worker(self._refit), Worker(self._appraise)
        self.appraisal: Appraisal | None = None
        self.learned = self._learn(first)  # at once, so that a table of no use is refused on the terminal
        self._appraiser.submit(self.learned)

    def submit(self, snapshot: Snapshot) -> None:
        self._fitter.submit(snapshot)

    def wait(self) -> None:
        """Until all background work is done. An answer from the language model starts a further fit."""
        for busy in (self._fitter, self._priors, self._fitter, self._appraiser):
            busy.wait()

    def table_for(self, setup: Setup) -> PreparedTable | FileTable:
        """The prepared table, unless the choice of columns has changed."""
        table = self._plain
        choices = table.inputs.choices if table else None
        is_same = choices and (choices.exclude, choices.include) == (setup.exclude, setup.include)
        return table if table and is_same else self._X

    def _refit(self, snapshot: Snapshot) -> None:
        time.sleep(_HEAD_START)
        try:
            self.learned = self._learn(snapshot)
        except TabSenseError as error:
            self.learned = replace(
                self.learned, snapshot=snapshot, estimator=None, rules=None, error=str(error)
            )
        self._on_change()
        self._appraiser.submit(self.learned)

    def _learn(self, snapshot: Snapshot) -> Learned:
        estimator, table = self._prepare(snapshot.setup, snapshot.target)
        target, skipped, rules, chosen = snapshot.target, snapshot.skipped, None, []
        try:
            with suppress(LabelError):  # too few labels, as the page explains
                rules = estimator.fit(table, target).rules_
            if n_open := table.table.n_rows - int(target.is_labelled.sum()) - len(skipped):
                chosen = estimator.suggest(table, target, min(n_open, _N_QUEUED), skip=skipped).tolist()
        except TabSenseError as error:
            return Learned(snapshot, table, RowQueue(table.pool.random_order, ()), error=str(error))
        fitted = None if rules is None else estimator
        if fitted:  # a model's first guess builds its look-up tables, which must not hold up the next row
            fitted.predict(self._X.take(np.arange(1)))
        model = fitted.model_ if fitted else None
        random_order = random_order_for(
            table.pool.random_order, target.is_labelled, model, target.labelled_classes
        )
        return Learned(snapshot, table, RowQueue(random_order, chosen), fitted, rules)

    def _prepare(self, setup: Setup, target: Target) -> tuple[Estimator, PreparedTable]:
        """With the prior if it has come, and otherwise without."""
        answer = self._priors.answer_for(setup, target)
        if answer and answer.table:
            estimator = setup.estimator(llm=answer.llm, base_url=self._priors.base_url)
            # More labels bring finer bands, so the last table may be ahead of the answer's own.
            latest = self._latest if self._latest and self._latest[0] is answer else (answer, answer.table)
            self._latest = (answer, estimator.prepare(latest[1], target))
            return estimator, self._latest[1]
        estimator = setup.estimator(llm="none", task=None, descriptions=None)
        if target.is_regression or len(target.classes) >= 2:
            self._plain = estimator.prepare(self.table_for(setup), target)
        else:  # a classifier cannot be prepared before it has classes, but the columns can be typed
            typist = TabSenseRegressor(exclude=setup.exclude, include=setup.include, llm="none")
            self._plain = typist.prepare(self.table_for(setup))
        if not answer:
            self._priors.ask(setup, self._plain, target)
        return estimator, self._plain

    def _appraise(self, learned: Learned) -> None:
        """This takes dozens of refits, and before each it gives way to any fit of new labels."""
        if learned.estimator is None:
            self.appraisal = None
        else:
            time.sleep(_PAUSE)
            learned = self.learned
            if learned.estimator is not None:
                with reporting_to(lambda *_: self._fitter.wait()):
                    validation, progress = learned.estimator.validation_, learned.estimator.progress()
                self.appraisal = Appraisal(learned.snapshot, validation, progress)
        self._on_change()
