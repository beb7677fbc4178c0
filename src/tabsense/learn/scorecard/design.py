"""Every rule that the scorecard may use, and what the rows say about them before any label is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from tabsense.learn.scorecard.derived import DerivedRules
from tabsense.prior.parts import Prior
from tabsense.rules.bands import Bands
from tabsense.rules.evaluate import WordRules, truth_matrix
from tabsense.rules.syntax import Condition
from tabsense.table.columns import Table

# Features are divided by this power of their standard deviation, so that rare levels may have larger effects.
_EVENING = 0.6
# A trend mixes a number's value with its rank. This is the value's share, for classes and for a regression.
_LINEARITY = (0.5, 1.0)


@dataclass(frozen=True)
class CentredTruth:
    """Rows by rules, less each rule's coverage. It can only be multiplied, so derived rules stay sparse."""

    dense: NDArray  # the first rules, already centred
    derived: sparse.csr_array
    derived_coverage: NDArray

    def __len__(self) -> int:
        return len(self.dense)

    def __matmul__(self, by_rule: NDArray | sparse.csc_array) -> NDArray:
        if not len(self.derived_coverage):
            return self.dense @ by_rule
        first, rest = by_rule[: self.dense.shape[1]], by_rule[self.dense.shape[1] :]
        return self.dense @ first - self.derived_coverage @ rest + self.derived @ rest


@dataclass(frozen=True)
class Design:
    """Features are fixed mixtures of the rules, so any linear model of them is a scorecard.

    They fall into groups. Within a group they are scaled so that standard normal weights move a typical
    row's points by one.
    """

    conditions: tuple[Condition, ...]
    coverage: NDArray  # share of rows for which each rule holds
    prior_strengths: NDArray  # rules by outputs: the prior, scaled to move a typical row's points by one
    prior_size: float  # how far it moved them as it was written
    mixtures: sparse.csc_array  # rules by features
    groups: Mapping[str, slice]
    guess: NDArray  # rules by outputs: what came with the derived rules, scaled as the prior is
    n_dense: int  # the derived rules come after this many

    def centred_truth(self, table: Table) -> CentredTruth:
        dense = truth_matrix(self.conditions[: self.n_dense], table) - self.coverage[: self.n_dense]
        return CentredTruth(dense, self.derived_truth(table), self.coverage[self.n_dense :])

    def derived_truth(self, table: Table) -> sparse.csr_array:
        return self._derived.truth(table) if self._derived else sparse.csr_array((table.n_rows, 0))

    def has(self, group: str) -> bool:
        return group in self.groups and self.groups[group].stop > self.groups[group].start

    def with_derived(self, derived: DerivedRules) -> "Design":
        """Its features become the group "derived". A rule that the prior names too is not repeated."""
        conditions = tuple(dict.fromkeys([*self.conditions, *derived.conditions]))
        position = {condition: index for index, condition in enumerate(conditions)}
        places = [position[condition] for condition in derived.conditions]
        n_new, n_features = len(conditions) - len(self.conditions), self.mixtures.shape[1]

        def placed(by_rule: NDArray) -> NDArray:
            result = np.zeros((len(conditions), *by_rule.shape[1:]))
            result[places] = by_rule
            return result

        own = sparse.vstack([self.mixtures, sparse.csc_array((n_new, n_features))])
        strengths = np.pad(self.prior_strengths, ((0, n_new), (0, 0)))
        return replace(
            self,
            conditions=conditions,
            coverage=np.r_[self.coverage, placed(derived.coverage)[len(self.conditions) :]],
            prior_strengths=strengths,
            mixtures=sparse.hstack([own, sparse.csc_array(placed(derived.mixtures))], format="csc"),
            groups={**self.groups, "derived": slice(n_features, n_features + derived.mixtures.shape[1])},
            guess=np.zeros_like(strengths) if derived.guess is None else placed(derived.guess),
        )

    @cached_property
    def _derived(self) -> WordRules | None:
        return WordRules(self.conditions[self.n_dense :]) if len(self.conditions) > self.n_dense else None


def build_design(
    sample: Table, bands: Mapping[str, Bands], prior: Prior, n_outputs: int, free: Sequence[Condition] = ()
) -> Design:
    """``sample`` holds training rows, labelled or not. Each ``free`` rule is a feature, barely shrunk."""
    banded = [condition for column in bands.values() for condition in column.conditions]
    stated = [rule.condition for rule in prior.rules]
    conditions = tuple(dict.fromkeys([*banded, *stated, *free]))
    truth = truth_matrix(conditions, sample).astype(np.float32)
    coverage = truth.mean(axis=0, dtype=float)
    truth -= coverage.astype(np.float32)

    def values(mixtures: sparse.csc_array) -> NDArray:
        return (mixtures.T.astype(np.float32) @ truth.T).T

    def size(mixtures: sparse.csc_array) -> float:
        return float(np.sqrt((values(mixtures) ** 2).sum(dtype=float) / sample.n_rows))

    def normalised(mixtures: sparse.csc_array) -> sparse.csc_array:
        return mixtures / spread if (spread := size(mixtures)) > 1e-6 else mixtures[:, :0]

    def side_by_side(blocks: list[NDArray]) -> sparse.csc_array:
        joined = sparse.csc_array(sparse.block_diag([*blocks, np.empty((len(conditions) - len(banded), 0))]))
        joined.eliminate_zeros()
        return joined

    blocks = [_trend(column, _LINEARITY[n_outputs == 1]) for column in bands.values()]
    trends = side_by_side(blocks)
    trends = trends * (values(trends).std(axis=0, dtype=float) + 0.05) ** -_EVENING
    trends = sparse.csc_array(trends)
    factor, factor_share = _common_factor(values(trends), [block.shape[1] for block in blocks])
    factor = trends @ factor

    prior_strengths = _prior_strengths(prior, conditions, coverage, n_outputs)
    if prior.is_questioned and factor_share:
        # The embedded model gets some signs wrong. Pulling correlated columns the same way corrects that.
        along = values(sparse.csc_array(factor))
        prior_strengths += (
            factor_share * factor @ (along.T @ values(sparse.csc_array(prior_strengths))) / (along**2).sum()
        )
    prior_size = size(sparse.csc_array(prior_strengths)) / max(n_outputs - 1, 1) ** 0.5
    prior_strengths = prior_strengths / prior_size if prior_size > 1e-6 else np.zeros_like(prior_strengths)
    strengths = np.linalg.norm(prior_strengths, axis=1) * (not prior.is_questioned)

    groups = {
        "trends": normalised(trends),
        "factor": normalised(sparse.csc_array(factor)) * np.sqrt(factor_share),
        "bends": normalised(side_by_side([_bends(column) for column in bands.values()])),
        "rules": normalised(
            sparse.diags_array(np.sqrt(strengths), format="csc")[:, np.flatnonzero(strengths)]
        ),
        "prior": normalised(sparse.csc_array(prior_strengths)),
        "free": sparse.eye_array(len(conditions), format="csc")[:, list(map(conditions.index, free))],
    }
    ends = np.cumsum([mixtures.shape[1] for mixtures in groups.values()]).tolist()
    spans = {name: slice(start, end) for name, start, end in zip(groups, [0, *ends], ends, strict=False)}
    mixtures = sparse.hstack(list(groups.values()), format="csc")
    no_guess = np.zeros_like(prior_strengths)
    return Design(
        conditions, coverage, prior_strengths, prior_size, mixtures, spans, no_guess, len(conditions)
    )


def _prior_strengths(
    prior: Prior, conditions: tuple[Condition, ...], coverage: NDArray, n_outputs: int
) -> NDArray:
    """Each rule's strength for each output, averaged over the replies."""
    position = {condition: index for index, condition in enumerate(conditions)}
    # In a reply without strengths, a rule counts for more if few rows meet it, or few fail it.
    rarity = 0.5 / np.sqrt(coverage * (1 - coverage) + 0.02)
    strengths = np.zeros((len(conditions), max(n_outputs, 2)))
    for rule_set in prior.rule_sets:
        is_graded = any(rule.strength != 1 for rule in rule_set)
        for rule in rule_set:
            index = position[rule.condition]
            strengths[index, rule.class_index] += rule.strength if is_graded else rarity[index]
    strengths /= max(len(prior.rule_sets), 1)
    if n_outputs == 1:
        return strengths[:, 1:] - strengths[:, :1]
    return strengths - strengths.mean(axis=1, keepdims=True)


def _trend(bands: Bands, linearity: float) -> NDArray:
    """One feature that rises with a number, and one for each level and for blanks."""
    n_ranges, n_bands = len(bands.ranks), len(bands.conditions)
    levels = np.eye(n_bands)[:, n_ranges:]
    if not n_ranges:
        return levels
    rise = linearity * bands.means + (1 - linearity) * (bands.ranks - 0.5) * np.sqrt(12)
    return np.column_stack([np.pad(rise, (0, n_bands - n_ranges)), levels])


def _bends(bands: Bands) -> NDArray:
    """A step at each cut: together, a random walk over the ranges, so that neighbours get similar points."""
    n_ranges, n_bands = len(bands.ranks), len(bands.conditions)
    above = np.arange(n_ranges)[:, None] > np.arange(n_ranges - 1)
    cuts = (bands.ranks[1:] + bands.ranks[:-1]) / 2
    return np.pad(above - (1 - cuts), ((0, n_bands - n_ranges), (0, 0))) / np.sqrt(max(n_ranges - 1, 1))


def _common_factor(trends: NDArray, widths: Sequence[int]) -> tuple[NDArray, float]:
    """The direction in which different columns move together most, and how much of their spread it shares.

    Whatever drives many columns often drives the label too, and a few labels suffice to find its sign.
    """
    n_rows, n_features = trends.shape
    if np.count_nonzero(widths) < 2:
        return np.empty((n_features, 0)), 0.0
    # A column's own levels exclude each other, which is no sign of a common cause.
    parts = np.split(trends, np.cumsum(widths)[:-1], axis=1)
    within = sparse.block_diag([part.T @ part for part in parts], format="csr")

    def apply(direction: NDArray) -> NDArray:
        single = direction.astype(np.float32)
        return (trends.T @ (trends @ single) - within @ single) / n_rows + direction  # shifted off zero

    operator = LinearOperator((n_features, n_features), matvec=apply, dtype=float)
    start = np.random.default_rng(0).uniform(size=n_features)
    values, directions = eigsh(operator, k=1, which="LA", v0=start, tol=1e-3)
    shared = max(values[0] - 1, 0)
    return directions, float(shared / (1 + shared)) if shared > 1e-4 else 0.0
