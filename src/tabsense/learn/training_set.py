"""A prepared table with its labels, their weights and their splits."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tabsense.learn.design.features import Design
from tabsense.learn.design.hyperprior import Hyperprior, hyperprior_for
from tabsense.learn.preparation.prepare import PreparedTable
from tabsense.learn.splits import Splits
from tabsense.learn.structure.copies import merge_copies
from tabsense.learn.structure.intraclass import Labelled
from tabsense.learn.structure.plan import SplitPlan
from tabsense.table.columns import Table
from tabsense.table.target.read import Target


@dataclass(frozen=True)
class TrainingSet:
    prepared: PreparedTable
    target: Target
    hyperprior: Hyperprior
    rows: NDArray  # the labelled rows' positions in the table, shuffled; of copies, only one
    labels: NDArray  # their classes' positions, or their amounts
    weights: NDArray
    splits: Splits  # for early stopping, blending and intervals
    split_plan: SplitPlan
    labelled: NDArray  # every row that the user labelled, copies too, in the table's order

    @property
    def table(self) -> Table:
        """Every row, labelled or not."""
        return self.prepared.table

    @property
    def design(self) -> Design:
        return self.prepared.design

    @property
    def n_outputs(self) -> int:
        return self.target.n_outputs

    def take(self, labelled: NDArray) -> Self:
        """The same table with only some of its labels."""
        return replace(
            self,
            rows=self.rows[labelled],
            labels=self.labels[labelled],
            weights=self.weights[labelled],
            splits=self.splits.take(labelled),
        )


def make_training_set(prepared: PreparedTable, target: Target, weights: NDArray) -> TrainingSet:
    """``weights`` has a value for every row; a row with no weight is unlabelled."""
    labelled = np.flatnonzero(weights)
    split_plan = prepared.structure.plan(Labelled(labelled, target.values[labelled], target.is_regression))
    if split_plan.entity_key and split_plan.has_only_new_entities:
        prepared = prepared.without_key(split_plan.entity_key, len(labelled))
    ties = (key.at(labelled) for key in split_plan.keys)
    order = np.lexsort((*ties, weights[labelled], target.values[labelled], prepared.row_keys[labelled]))
    rows, weights = labelled[order], weights[labelled[order]]
    if split_plan.copies is not None:
        kept, weights = merge_copies(split_plan.copies[order], target.values[rows], weights)
        rows = rows[kept]
    # A fixed shuffle separates identical rows, so that any first few are a random sample.
    shuffle = np.random.default_rng(0).permutation(len(rows))
    rows, weights = rows[shuffle], weights[shuffle]
    labels = target.values[rows]
    hyperprior = hyperprior_for(prepared.prior, prepared.design, len(rows), target.is_regression)
    splits = split_plan.tuning.splits(rows, np.zeros(len(rows), int) if target.is_regression else labels)
    return TrainingSet(prepared, target, hyperprior, rows, labels, weights, splits, split_plan, labelled)
