"""A list of rows to act on, in plain sentences."""

from collections.abc import Collection

from numpy.typing import NDArray

from tabsense.model.classes import sought_class
from tabsense.model.decisions.gains import flagged_at, gain_of
from tabsense.model.decisions.policy import Policy
from tabsense.model.parts import Model
from tabsense.words import counted

_WHY = {
    "costs": ", where acting on a row and leaving it cost the same",
    "share": ", which listed as many rows of the fit as were expected to be of that class",
}


def threshold_reached(policy: Policy, scores: NDArray) -> float:
    """``scores`` are those of the listed rows. A full list ends above the policy's own threshold."""
    is_full = len(scores) == policy.top or (policy.basis == "capacity" and len(scores))
    return float(scores[-1]) if is_full else policy.threshold


def describe_unpredicted(model: Model, predicted: Collection[int]) -> str | None:
    """``predicted`` are the positions of the classes that are the likeliest for some row."""
    sought = sought_class(model)
    if not model.classes or sought in predicted:
        return None
    return f"No row is predicted to be {model.classes[sought]!r}, as another class is always likelier."


def describe_list(model: Model, policy: Policy, scores: NDArray, n_rows: int) -> str:
    if not n_rows:
        return "There is no row to list."
    threshold, label = threshold_reached(policy, scores), policy.label(model)
    bar = f"a probability of {label!r} of at least {threshold:.1%}"
    if model.response:
        bar = f"a prediction of at least {threshold:,.6g}"
    why = _WHY.get(policy.basis, "") if threshold == policy.threshold else ""
    listed = f"The list has {len(scores):,} of {counted(n_rows, 'row')}: those with {bar}{why}."
    if not (model.record.gains and len(scores)):
        return listed
    cuts = model.record.gains[policy.output]
    flagged = flagged_at(cuts, threshold)
    # A full list may end among rows of equal score, and then holds only some of those at its threshold.
    held = min(flagged, len(scores) / n_rows) if len(scores) == policy.top else flagged
    precision, recall = gain_of(cuts, flagged).precision, gain_of(cuts, held).recall
    return (
        f"{listed} In a table like that of the fit, about {precision.value:.0%} of such rows are {label!r} "
        f"(90% interval {precision.low:.0%} to {precision.high:.0%}), and they are {recall.value:.0%} of all "
        f"that are ({recall.low:.0%} to {recall.high:.0%})."
    )
