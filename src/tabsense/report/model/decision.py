"""What a manager asks first: how many are there, and how many would acting on the top rows find?"""

import math
from dataclasses import dataclass

from msgspec.structs import astuple

from tabsense.model.classes import sought_class
from tabsense.model.decisions.gains import Gain, gain_of
from tabsense.model.parts import Model
from tabsense.model.record.performance import OperatingPoint
from tabsense.report.model.words import share_text
from tabsense.table.columns import Label

_SHARES = (0.01, 0.05, 0.1, 0.25, 0.5)
_FEWEST_ACTED = 5


@dataclass(frozen=True)
class Action:
    """Acting on the top ``n_rows`` of the table."""

    n_rows: int
    gain: Gain
    n_found: tuple[float, ...]  # the estimate, and its interval
    n_at_random: float


@dataclass(frozen=True)
class Decision:
    label: Label
    cuts: tuple[OperatingPoint, ...]
    actions: list[Action]
    main: Action  # about as many rows as the class has


def decision_of(model: Model) -> Decision | None:
    """None unless the labels tell the classes' shares."""
    record, sought = model.record, sought_class(model)
    if not (record.gains and record.shares and record.shares.by_class):
        return None
    cuts, share = record.gains[sought], record.shares.by_class[sought].value

    def action(n_rows: int) -> Action:
        gain = gain_of(cuts, n_rows / record.n_rows)
        return Action(n_rows, gain, tuple(n_rows * end for end in astuple(gain.precision)), n_rows * share)

    main = _round_count(min(share, 0.25) * record.n_rows)
    counts = {_round_count(part * record.n_rows) for part in _SHARES}
    actions = [action(n) for n in sorted({main, *(n for n in counts if n >= _FEWEST_ACTED)})]
    return Decision(model.classes[sought], cuts, actions, action(main))


def _round_count(count: float) -> int:
    """One digit and then zeros, or 15 or 25 and then zeros."""
    unit = 10 ** math.floor(math.log10(max(count, 1)))
    steps = [step * unit for step in (1, 1.5, 2, 2.5, *range(3, 11)) if step * unit % 1 == 0]
    return int(min(steps, key=lambda step: abs(step - count)))


def opening(model: Model, decision: Decision | None) -> list[str]:
    record, sought = model.record, sought_class(model)
    if record.shares is None:
        return []
    label = f"“{model.classes[sought]}”"
    if not (record.knows_shares and record.shares.by_class):
        return [f"These labels do not tell how many rows are {label}, nor how many a list would find."]
    share = record.shares.by_class[sought]
    count, low, high = (f"{end * record.n_rows:,.0f}" for end in astuple(share))
    about = "" if record.shares.basis == "counted" else "About "
    likely = f"; likely {low} to {high}" if low != high else ""
    sentences = [
        f"{about}{count} of the {record.n_rows:,} rows are {label} ({share_text(share.value)}{likely})."
    ]
    if decision:
        main = decision.main
        found, low, high = (f"{end:,.0f}" for end in main.n_found)
        sentences.append(
            f"Acting on the top {main.n_rows:,} finds about {found} of them (likely {low} to {high}), "
            f"against {main.n_at_random:,.0f} at random."
        )
    return sentences
