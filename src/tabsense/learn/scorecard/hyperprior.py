"""What the head expects before it has seen a label. Sizes are in points, for a typical row."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tabsense.learn.scorecard.design import Design
from tabsense.prior.parts import Prior


@dataclass(frozen=True)
class Hyperprior:
    trusts: Mapping[float, float]  # the prior's possible sizes, each with its probability
    usual_scale: float  # the size of what the prior misses, when it is of use


class Hyperparameters(NamedTuple):
    """One point of the head's grid."""

    trust: float
    scale: float  # the size of the effects that the labels must find
    bend: float  # how much of it curves, beside the trends
    noise: float  # a standardised amount's error variance


NO_PRIOR = Hyperprior({0.0: 1.0}, usual_scale=0.7)
# A little room for a negative trust lets the labels turn round rules that are given to the wrong classes.
WRITTEN = Hyperprior({-1.0: 0.002, 0.0: 0.018, 0.4: 0.18, 0.8: 0.5, 1.6: 0.3}, usual_scale=0.22)
# The embedded model is good on everyday columns that are described, and at chance on many others.
_BOLD = Hyperprior({0.0: 0.1, 0.25: 0.35, 0.6: 0.43, 1.2: 0.12}, usual_scale=0.35)
_WARY = Hyperprior({0.0: 0.55, 0.25: 0.33, 0.6: 0.11, 1.2: 0.01}, usual_scale=0.7)

_SCALES = (2.0 ** np.arange(-3, 6)).tolist()
_BENDS = {0.1: 0.6, 1.0: 0.4}
_NOISES = (2.0 ** np.arange(0, -12, -1)).tolist()
_GROUP_SHARES = {"trends": 1.0, "factor": 0.7, "rules": 2.0}
_TRUST_SPREAD = 0.2  # fills the gaps between the trusts on the grid
_BASE_SPREAD = 1.5


def hyperprior_for(prior: Prior, design: Design, n_labelled: int, is_regression: bool) -> Hyperprior:
    if not design.prior_strengths.any():
        return NO_PRIOR
    if prior.consultation.saw_labels and not is_regression:
        # These labels would flatter rules that were fitted to them, so the rules may shrink but not grow.
        size = design.prior_size
        return Hyperprior({0.0: 0.05, size / 2: 0.25, size: 0.7}, WRITTEN.usual_scale)
    return _questioned(prior, n_labelled) if prior.is_questioned else WRITTEN


def _questioned(prior: Prior, n_labelled: int) -> Hyperprior:
    """Trust the embedded model most at 4 labels and least from 64, where its errors outweigh its help."""
    boldness = np.interp(np.log2(max(n_labelled, 1)), [2, 6], [1, 0]) * (1 + 2 * prior.described_share) / 3

    def between(wary: float, bold: float) -> float:
        return float(wary + boldness * (bold - wary))

    trusts = {trust: between(chance, _BOLD.trusts[trust]) for trust, chance in _WARY.trusts.items()}
    return Hyperprior(trusts, between(_WARY.usual_scale, _BOLD.usual_scale))


def grid(hyperprior: Hyperprior, is_regression: bool) -> tuple[list[list[float]], list[tuple[int, ...]]]:
    """The values on each axis of ``Hyperparameters``, and the positions from which to explore."""
    axes = [list(hyperprior.trusts), _SCALES, list(_BENDS), _NOISES if is_regression else [1.0]]
    return axes, [
        (trust, _SCALES.index(0.5), 0, int(is_regression)) for trust in range(len(hyperprior.trusts))
    ]


def log_hyperprior(hyperprior: Hyperprior, setting: Hyperparameters, is_regression: bool) -> float:
    usual = (hyperprior if setting.trust else NO_PRIOR).usual_scale
    usual *= 2.5 if is_regression else 1  # columns usually explain more of an amount than of a class
    # Student's t on the logarithm: its heavy tails let many labels choose any scale.
    surprise = 3 * np.log1p((np.log(setting.scale / usual) / 1.1) ** 2 / 5) + 0.3 * abs(
        np.log(2 * setting.noise)
    )
    return float(np.log(hyperprior.trusts[setting.trust] * _BENDS[setting.bend]) - surprise)


def spreads(design: Design, setting: Hyperparameters) -> NDArray:
    """The standard deviation of each feature's weight, and last of the base."""
    shares = _GROUP_SHARES | {"bends": setting.bend} | ({} if setting.trust else {"rules": 0.0})
    shares = {
        name: share for name, share in shares.items() if design.groups[name].stop > design.groups[name].start
    }
    result = np.full(design.mixtures.shape[1] + 1, _BASE_SPREAD)
    for name, share in shares.items():
        result[design.groups[name]] = setting.scale * np.sqrt(share / (sum(shares.values()) or 1))
    result[design.groups["prior"]] = _TRUST_SPREAD if setting.trust else 0
    return result
