"""The rules from which a short scorecard is chosen."""

from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from tabsense.learn.corrections.constraints import Constraints
from tabsense.learn.preparation.full_rules import FullRules
from tabsense.learn.shortening.ladders import Ladder
from tabsense.rules.syntax import Condition, InSet


class Candidate(NamedTuple):
    """A step of a ladder, or else one of the full scorecard's rules as it is."""

    ladder: Ladder | None
    position: int  # of the step, or of the rule
    sign: int  # that its points must have; 0 for any


def candidates_for(
    full: FullRules, points: NDArray, constraints: Constraints
) -> tuple[list[Candidate], NDArray]:
    """The candidates, and their truth on the sample. ``points`` are the full rules' free outputs."""
    # With one output, a rule keeps the sign that it has in the full scorecard, so the steps stay steady.
    keeps_signs = points.shape[1] == 1
    is_alone = np.ones(len(points), bool)
    offers: list[Candidate] = []
    truths = []
    for name, (bands, own, overlaps, has_levels) in full.columns.items():
        effects, sizes = overlaps @ points[own], np.count_nonzero(full.truth[bands], axis=1)
        is_alone[bands] = has_levels and (len(bands) == 1 or (len(bands) > 2 and points.shape[1] > 1))
        order = np.argsort(_main_direction(effects), kind="stable") if has_levels else np.arange(len(bands))
        centre = int(np.searchsorted(sizes[order].cumsum(), sizes.sum() / 2))
        if has_levels and isinstance(name, str) and name in constraints.fixed_columns:
            order, centre = _around_reference(full, name, order, constraints)
        ladder = Ladder([full.conditions[band] for band in bands[order]], centre)
        if len(order) > 1:
            rises = np.sign(np.diff(effects[order, 0]).round(9)).astype(int) * keeps_signs
            rises[:centre] *= -1
            offers += [Candidate(ladder, step, rise) for step, rise in enumerate(rises.tolist(), start=1)]
            truths.append(ladder.step_truth(full.truth[bands[order]]))
    whole = np.flatnonzero(is_alone | full.is_written)
    signs = np.sign(points[whole, 0]).astype(int) * keeps_signs
    offers += [Candidate(None, *pair) for pair in zip(whole.tolist(), signs.tolist(), strict=True)]
    truth = np.vstack([*truths, full.truth[whole]])
    if not constraints.corrections:
        return offers, truth
    required = [constraints.sign_of(rule_of(offer, full)) for offer in offers]
    allowed = [
        offer._replace(sign=sign or offer.sign)
        for offer, sign in zip(offers, required, strict=True)
        if sign is not None
    ]
    return allowed, truth[np.array([sign is not None for sign in required], bool)]


def rule_of(candidate: Candidate, full: FullRules) -> Condition:
    ladder, position, _ = candidate
    return ladder.step_rule(position) if ladder else full.conditions[position]


def _main_direction(effects: NDArray) -> NDArray:
    """One number for each band: its effect along the direction in which the bands differ most."""
    if effects.shape[1] == 1:
        return effects[:, 0]
    return np.linalg.svd(effects - effects.mean(axis=0), full_matrices=False)[0][:, 0]


def _around_reference(
    full: FullRules, name: str, order: NDArray, constraints: Constraints
) -> tuple[NDArray, int]:
    """Levels that a fixed rule singles out leave the ladder, and the level that they follow is its centre."""
    column, bands = full.sample.columns[name], full.columns[name].bands
    codes = np.array([column.codes_of(cast(InSet, full.conditions[band]).levels)[0] for band in bands[order]])
    is_reference = codes == constraints.reference_level(name)
    is_kept = is_reference | ~np.isin(codes, constraints.tied_levels(name))
    return order[is_kept], int(is_reference[is_kept].argmax()) if is_kept.any() else 0
