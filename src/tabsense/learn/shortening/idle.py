"""Columns whose points in the full scorecard are only noise. The head shrinks those, but never to zero."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import chi2

from tabsense.learn.scorecard.fit import FittedScorecard
from tabsense.learn.targets import Targets
from tabsense.learn.training_set import TrainingSet
from tabsense.rules.evaluate import truth_matrix

_FEWEST_LABELS = 300  # with fewer, a real effect is too often within chance
_MOST_LABELS = 10_000
_LEVEL = 0.05  # of each test
_MOST_DROPPED = 0.03  # of the points' variance; many weak columns can count together


def idle_rules(training: TrainingSet, targets: Targets, fitted: FittedScorecard) -> NDArray:
    """For each of the full rules, whether it is on an idle column.

    A column is idle if no written rule is on it alone, and score tests find neither a trend nor any
    difference between its bands.
    """
    full = training.prepared.full_rules
    is_idle = np.zeros(len(full.conditions), bool)
    if targets.n_rows < _FEWEST_LABELS:
        return is_idle
    some = slice(_MOST_LABELS)
    table, targets = training.table.take(training.rows[some]), targets.take(some)
    expected = targets.expected((fitted.head_points.left_out + fitted.level_points.left_out)[some])
    errors, curvatures = -targets.slopes(expected), targets.curvatures(expected)
    noise = (errors**2).sum() / targets.n_free / curvatures.sum()
    points = fitted.head.linear.points[full.positions]
    variances = {}
    for name, (bands, own, _, has_levels) in full.columns.items():
        if full.is_written[own].any():
            continue
        truth = truth_matrix([full.conditions[rule] for rule in own], table)
        effects = truth @ points[own]
        without = errors + targets.hessian_product(expected, effects - effects.mean(axis=0))
        sums, sizes = truth.T @ without, curvatures @ truth
        if noise and not _differ(sums, sizes * noise, np.isin(own, bands) & (not has_levels), targets.n_free):
            variances[name] = effects.var(axis=0).sum()
    allowance = _MOST_DROPPED * fitted.head_points.left_out.var(axis=0).sum()
    for name in sorted(variances, key=variances.__getitem__):
        allowance -= variances[name]
        is_idle[full.columns[name].own] = allowance >= 0
    return is_idle


def _differ(sums: NDArray, sizes: NDArray, is_range: NDArray, n_free: int) -> bool:
    """``sums`` are each band's errors by output, and ``sizes`` their variances."""
    has_rows = sizes > 0
    sums, sizes, is_range = sums[has_rows], sizes[has_rows], is_range[has_rows]
    tests = [((sums**2).sum(axis=1) @ (1 / sizes), max(len(sizes) - 1, 1))]
    if is_range.sum() > 2:
        places = np.arange(is_range.sum(), dtype=float)
        places -= np.average(places, weights=sizes[is_range])
        tests.append((((places @ sums[is_range]) ** 2).sum() / (places**2 @ sizes[is_range]), 1))
    return any(chi2.sf(statistic, freedom * n_free) < _LEVEL for statistic, freedom in tests)
