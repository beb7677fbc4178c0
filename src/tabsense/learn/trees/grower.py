"""Grow the portfolio's members with LightGBM: first in the folds, then on all rows."""

import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import cached_property
from threading import Event
from typing import Any, NamedTuple

import lightgbm
import numpy as np
from numpy.typing import NDArray

from tabsense.learn.corrections.constraints import hidden_from_trees
from tabsense.learn.options import FitOptions
from tabsense.learn.scorecard.fit import FittedScorecard
from tabsense.learn.splits import Fold
from tabsense.learn.targets import OutOfSample, Targets
from tabsense.learn.training_set import TrainingSet
from tabsense.learn.trees.boosters import as_matrix, trees_of
from tabsense.learn.trees.portfolio import Member, objective, portfolio
from tabsense.learn.trees.text_scores import CrossFit, TextScoreFitter
from tabsense.model.parts import TextScores, Tree

_PATIENCE = 2.5  # rounds without a gain, times the learning rate
_REFIT_ROUNDS = 1.25  # the refit has more rows, so it overfits later


class Trial(NamedTuple):
    member: Member
    n_rounds: int
    booster: lightgbm.Booster  # the first fold's
    held_points: NDArray  # for the folds' test rows, in order


class Grower:
    """A member's trees add to the scorecard's points if it corrects the scorecard, and else to the mean."""

    def __init__(
        self,
        training: TrainingSet,
        targets: Targets,
        folds: Sequence[Fold],
        scorecard: FittedScorecard,
        options: FitOptions,
        is_cancelled: Event,
    ) -> None:
        self._targets, self._folds, self._is_cancelled = targets, folds, is_cancelled
        head, levels, mean = scorecard.head_points, scorecard.level_points, targets.mean_points
        # Trees cannot learn thousands of levels, so every member starts from those effects.
        self._starts = {
            False: OutOfSample(mean + levels.left_out, mean + levels.held_out),
            True: OutOfSample(head.left_out + levels.left_out, head.held_out + levels.held_out),
        }
        calendar = training.prepared.calendar
        self._matrix = as_matrix(training.table, training.rows, calendar.for_trees)
        columns = training.table.columns.values()
        self._on_levels = [position for position, column in enumerate(columns) if column.has_levels]
        n_trees_a_round = targets.n_outputs if targets.n_outputs > 2 else 1
        self._members = portfolio(targets.n_rows, len(columns), n_trees_a_round, options.max_leaves)
        hidden = hidden_from_trees(options.corrections, training.table.columns) | calendar.hidden_from_trees
        if hidden:  # only the scorecard can then speak for those columns, so every member starts from it
            self._matrix[:, np.flatnonzero([column.name in hidden for column in columns])] = 0
            self._members = [replace(member, corrects_scorecard=True) for member in self._members]
        # A fold's trees will do if they saw nearly every row, unless the rows they missed are the latest.
        self._refits = len(folds[0].train) < 0.9 * targets.n_rows or training.splits.times is not None
        self._texts = TextScoreFitter.of(training, targets, scorecard, hidden, options.seed)
        # On macOS torch brings its own OpenMP, and two at work in one process can crash it.
        self._n_threads = 1 if sys.platform == "darwin" and "torch" in sys.modules else options.n_threads
        self._settings = objective(0 if targets.is_regression else targets.n_outputs) | {
            "num_threads": self._n_threads,
            "seed": options.seed,
            "verbosity": -1,
            "deterministic": True,
            "force_col_wise": True,
        }
        if directions := options.corrections.directions:
            n_scores = self._texts.n_scores if self._texts else 0
            signs = [directions.get(column.name, 0) * (column.name not in hidden) for column in columns]
            self._settings["monotone_constraints"] = signs + [0] * (len(calendar.for_trees) + n_scores)

    def try_portfolio(self, deadline: float) -> list[Trial]:
        """Try the members in order, and leave time before ``deadline`` to refit them."""
        n_fitted = sum(len(train) for train, _ in self._folds)
        refit_cost = self._targets.n_rows / n_fitted * _REFIT_ROUNDS * self._refits
        trials: list[Trial] = []
        for member in self._members:
            started = time.monotonic()
            if started >= deadline:
                break
            allowance = (deadline - started) / (1 + refit_cost) / min(len(self._members) - len(trials), 2)
            trials.append(self._try(member, started + allowance))
            deadline -= (time.monotonic() - started) * refit_cost
        return trials

    def final_trees(self, trial: Trial, scale: float, decimals: int) -> list[Tree]:
        member, n_rounds, booster, _ = trial
        if self._refits:
            n_rounds = min(round(n_rounds * _REFIT_ROUNDS), member.n_rounds)
            settings, callbacks = self._settings | member.parameters, [self._stop_at(np.inf)]
            dataset = self._dataset(member, self._inputs(self._final_texts))
            booster = lightgbm.train(settings, dataset, n_rounds, callbacks=callbacks)
        return trees_of(booster, n_rounds, scale, decimals, int(self._targets.n_outputs == 2))

    def text_scores_of(self, trees: Sequence[Tree]) -> tuple[TextScores, ...]:
        """What the final ``trees`` need in order to score a text; nothing if none splits on one."""
        are_used = any(max(tree.column) >= self._matrix.shape[1] for tree in trees)
        return self._final_texts.parts if are_used and self._final_texts else ()

    @cached_property
    def _fold_texts(self) -> list[CrossFit | None]:
        """A fold's scores owe nothing to its test rows' labels, or they would flatter the trees."""
        return [self._texts.cross_fit(train) if self._texts else None for train, _ in self._folds]

    @cached_property
    def _final_texts(self) -> CrossFit | None:
        if self._texts and self._refits:
            return self._texts.cross_fit(np.arange(self._targets.n_rows))
        return self._fold_texts[0]

    def _inputs(self, texts: CrossFit | None) -> NDArray:
        return np.hstack([self._matrix, texts.scores]) if texts else self._matrix

    def _try(self, member: Member, deadline: float) -> Trial:
        start = self._starts[member.corrects_scorecard].held_out
        folds = zip(self._folds, self._fold_texts, strict=True)

        def start_held_out(train: lightgbm.Dataset, test: lightgbm.Dataset, settings: dict) -> tuple:
            fold, texts = next(folds)
            train_rows, test_rows = (np.sort(rows).tolist() for rows in fold)  # as LightGBM sorts them
            if texts:
                whole = self._dataset(member, self._inputs(texts))
                train, test = whole.subset(train_rows), whole.subset(test_rows)
            return train, test.construct().set_init_score(self._as_scores(start[test_rows])), settings

        result = lightgbm.cv(
            self._settings | member.parameters,
            self._dataset(member, self._inputs(self._fold_texts[0])),
            member.n_rounds,
            self._folds,
            fpreproc=start_held_out,
            return_cvbooster=True,
            callbacks=[
                lightgbm.early_stopping(round(_PATIENCE / member.rate), verbose=False),
                self._stop_at(deadline),
            ],
        )
        fitted: Any = result.pop("cvbooster")
        n_rounds = len(next(iter(result.values())))  # type: ignore[arg-type]
        points = []
        for booster, (_, test), texts in zip(fitted.boosters, self._folds, self._fold_texts, strict=True):
            scores = booster.predict(
                self._inputs(texts)[test], num_iteration=n_rounds, raw_score=True, num_threads=self._n_threads
            )
            points.append(start[test] + self._as_points(scores))
            booster.free_dataset()
        return Trial(member, n_rounds, fitted.boosters[0], np.vstack(points))

    def _dataset(self, member: Member, inputs: NDArray) -> lightgbm.Dataset:
        return lightgbm.Dataset(
            inputs,
            self._targets.labels,
            weight=self._targets.weights,
            init_score=self._as_scores(self._starts[member.corrects_scorecard].left_out),
            categorical_feature=self._on_levels,
            params=self._settings | member.parameters,
        )

    def _as_scores(self, points: NDArray) -> NDArray:
        """LightGBM has one score for two classes: the second's lead."""
        if self._targets.n_outputs == 2:
            return points[:, 1] - points[:, 0]
        return points[:, 0] if self._targets.is_regression else points

    def _as_points(self, scores: NDArray) -> NDArray:
        if self._targets.n_outputs == 2:
            return np.column_stack([np.zeros(len(scores)), scores])
        return scores.reshape(len(scores), -1)

    def _stop_at(self, deadline: float) -> Callable[[Any], None]:
        def stop(state: Any) -> None:
            if self._is_cancelled.is_set():
                raise CancelledError
            if time.monotonic() > deadline:
                raise lightgbm.callback.EarlyStopException(state.iteration, state.evaluation_result_list)

        stop.order = 40  # type: ignore[attr-defined]  # after LightGBM's own early stopping
        return stop
