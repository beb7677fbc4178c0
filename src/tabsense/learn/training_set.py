"""Everything that a fit learns from, arranged so that the order of rows and columns cannot matter."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from msgspec.structs import replace as replace_fields
from numpy.typing import NDArray

from tabsense.learn.scorecard.design import Design, build_design
from tabsense.learn.scorecard.hyperprior import Hyperprior, belief_about
from tabsense.prior.parts import Prior
from tabsense.rules.bands import Bands, bands_of
from tabsense.rules.syntax import InSet, walk
from tabsense.table.columns import Column, Table, level_key

_SAMPLE_ROWS = 5000  # enough to tell how rules and columns go together
_SAMPLE_CELLS = 30_000_000


@dataclass(frozen=True)
class TrainingSet:
    table: Table  # every training row, labelled or not
    sample: NDArray  # some of those rows, at random
    design: Design
    belief: Hyperprior
    rows: NDArray  # the labelled ones, shuffled
    labels: NDArray  # their classes' positions, or their amounts
    weights: NDArray

    @property
    def n_outputs(self) -> int:
        return int(self.design.opinion.shape[1])

    def keeping(self, labelled: NDArray) -> Self:
        """The same lesson with only some of its labels."""
        return replace(
            self, rows=self.rows[labelled], labels=self.labels[labelled], weights=self.weights[labelled]
        )


def candidate_bands(table: Table, n_labelled: int, is_regression: bool = False) -> dict[str, Bands]:
    """More labels, and amounts, bear finer bands, within a number of rules that stays quick to fit."""
    finest = int(np.interp(n_labelled, [256, 4096], [20 if is_regression else 10, 24]))
    n_ranges = max(4, min(finest, 1000 // max(len(table.columns), 1)))
    n_levels = max(
        20, min(50 + n_labelled // 20, 1000 // max(sum(c.has_levels for c in table.columns.values()), 1))
    )
    return {name: bands_of(table, name, n_ranges, n_levels) for name in sorted(table.columns)}


def prepare(
    table: Table, bands: Mapping[str, Bands], prior: Prior, labels: NDArray, weights: NDArray, n_outputs: int
) -> TrainingSet:
    """``labels`` and ``weights`` have a value for every row; a row with no weight is unlabelled."""
    columns = with_named_levels(table.columns, prior)
    table = replace(table, columns={name: columns[name] for name in sorted(columns)})
    keys = _row_hashes(table)
    n_sampled = min(_SAMPLE_ROWS, _SAMPLE_CELLS // (1 + sum(len(b.conditions) for b in bands.values())))
    sample = np.argpartition(keys, min(n_sampled, len(keys)) - 1)[:n_sampled]
    sample = sample[np.argsort(keys[sample])]
    rows = np.flatnonzero(weights)
    rows = rows[np.lexsort((weights[rows], labels[rows], keys[rows]))]
    # A fixed shuffle parts identical rows, so that the first so many are a fair draw.
    rows = np.random.default_rng(0).permutation(rows)
    design = build_design(table.take(sample), bands, prior, n_outputs)
    belief = belief_about(prior, design, len(rows), is_regression=n_outputs == 1)
    return TrainingSet(table, sample, design, belief, rows, labels[rows], weights[rows])


def with_named_levels(columns: Mapping[str, Column], prior: Prior) -> dict[str, Column]:
    """A rule may name a level that no training row has, and must hold when that level turns up."""
    result = dict(columns)
    for opinion in (opinion for rule_set in prior.rule_sets for opinion in rule_set):
        for test in (node for node in walk(opinion.condition) if isinstance(node, InSet)):
            column = result[test.column]
            new = {
                level_key(level): level for level in test.levels if level_key(level) not in column.code_by_key
            }
            if new:
                result[test.column] = replace_fields(column, levels=(*column.levels, *new.values()))
    return result


def _row_hashes(table: Table) -> NDArray:
    """A number for each row that depends on the cells alone, not on any order or name."""
    hashes = np.zeros(table.n_rows, dtype=np.uint64)
    for column in table.values.values():
        # Single precision, so that the last digits of a resaved file change nothing.
        with np.errstate(over="ignore"):
            values = column.astype(np.float32) + np.float32(0)
        bits = np.where(values == values, values.view(np.uint32), np.uint32(1)).astype(np.uint64)
        bits += bits.sum() << np.uint64(9)  # tells the columns apart
        for _ in range(2):
            bits *= np.uint64(0x9E3779B97F4A7C15)
            bits ^= bits >> np.uint64(31)
        hashes += bits
    return hashes
