"""A model report's charts."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, PercentFormatter
from msgspec.structs import astuple

from tabsense.model.record.performance import Bin, OperatingPoint
from tabsense.model.record.validation import Validation
from tabsense.report.charts import BLUE, GREY, INK, ORANGE
from tabsense.report.model.decision import Decision

_WORST_SHOWN = -1.0  # R-squared has no floor, and one wild baseline would squash the rest


def draw_scores(axes: Axes, scores: Mapping[str, Validation], chance: float) -> None:
    """The model comes first, and then its baselines."""
    for row, result in enumerate(scores.values()):
        colour = GREY if row else BLUE
        axes.plot([result.low, result.high], [row, row], color=colour, linewidth=2.5, alpha=0.45)
        axes.plot(result.score, row, "o", color=colour, markersize=8)
    axes.axvline(chance, color=GREY, linestyle="--", linewidth=1)
    axes.set_yticks(range(len(scores)), list(scores))
    axes.tick_params(axis="y", labelcolor=INK)
    lowest = max(min(chance, *(result.low for result in scores.values())), _WORST_SHOWN)
    metric = next(iter(scores.values())).metric
    axes.set(
        xlim=(lowest - 0.04, 1.02), ylim=(len(scores) - 0.5, -0.5), xlabel=f"{metric} (dashed: guessing)"
    )
    axes.locator_params(axis="x", nbins=5)


def draw_gains(axes: Axes, decision: Decision, n_rows: int) -> None:
    acted = [0, *(cut.flagged * n_rows for cut in decision.cuts)]
    values, lows, highs = np.array([(0, 0, 0), *(astuple(cut.recall) for cut in decision.cuts)]).T
    axes.plot(acted, values, color=BLUE, label="Highest scores first")
    axes.fill_between(acted, lows, highs, color=BLUE, alpha=0.15, linewidth=0)
    axes.plot([0, n_rows], [0, 1], color=GREY, linestyle="--", linewidth=1, label="At random")
    axes.plot(decision.main.n_rows, decision.main.gain.recall.value, "o", color=BLUE)
    axes.set(xlabel="Rows acted on", ylabel="Share found", xlim=(0, n_rows), ylim=(0, 1.02))
    axes.xaxis.set_major_formatter(EngFormatter(sep="") if n_rows >= 100_000 else "{x:,.0f}")
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.locator_params(axis="x", nbins=5, integer=True)
    axes.legend(loc="lower right")


def draw_calibration(axes: Axes, bins: Sequence[Bin], is_regression: bool) -> None:
    predicted = [one.predicted for one in bins]
    axes.vlines(
        predicted,
        [one.observed.low for one in bins],
        [one.observed.high for one in bins],
        BLUE,
        alpha=0.45,
        linewidth=2.5,
    )
    axes.plot(predicted, [one.observed.value for one in bins], "o", color=BLUE)
    axes.axline((predicted[0], predicted[0]), slope=1, color=GREY, linestyle="--", linewidth=1)
    if is_regression:
        axes.set(xlabel="Average prediction", ylabel="Average true value")
        axes.locator_params(nbins=5)
    else:
        top = min(1.05 * max(*predicted, *(one.observed.high for one in bins)), 1)
        limits = (-0.02 * top, 1.02 * top)
        axes.set(xlabel="Probability given", ylabel="How often it comes true", xlim=limits, ylim=limits)
    for axis in (axes.xaxis, axes.yaxis):
        if not is_regression:
            axis.set_major_formatter(PercentFormatter(1, 0))
        elif np.abs(predicted).max() >= 10_000:
            axis.set_major_formatter(EngFormatter(sep=""))


def draw_thresholds(axes: Axes, cuts: Sequence[OperatingPoint], has_two_classes: bool) -> None:
    thresholds = [cut.threshold for cut in cuts]
    lines = {"Right": (BLUE, [cut.precision for cut in cuts])}
    if has_two_classes:
        lines["Found"] = (ORANGE, [cut.recall for cut in cuts])
    for label, (colour, estimates) in lines.items():
        values, lows, highs = np.array([astuple(one) if one else [np.nan] * 3 for one in estimates]).T
        axes.plot(thresholds, values, color=colour, label=label)
        axes.fill_between(thresholds, lows, highs, color=colour, alpha=0.15, linewidth=0)
    flagged = "Flagged" if has_two_classes else "Decided"
    axes.plot(thresholds, [cut.flagged for cut in cuts], color=GREY, linestyle=":", label=flagged)
    axes.set(xlabel="Threshold", xlim=(0, thresholds[-1]), ylim=(-0.02, 1.02))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, 0))
    axes.figure.legend(loc="outside upper center", ncols=3)
