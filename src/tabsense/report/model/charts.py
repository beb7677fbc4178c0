"""A model report's charts."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, PercentFormatter

from tabsense.model.validation import Validation
from tabsense.report.charts import BLUE, GREY, INK, ORANGE
from tabsense.report.model.checks import Bin, Cut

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


def draw_calibration(axes: Axes, bins: Sequence[Bin], is_regression: bool) -> None:
    predicted = [one.predicted for one in bins]
    axes.vlines(
        predicted, [one.low for one in bins], [one.high for one in bins], BLUE, alpha=0.45, linewidth=2.5
    )
    axes.plot(predicted, [one.observed for one in bins], "o", color=BLUE)
    axes.axline((predicted[0], predicted[0]), slope=1, color=GREY, linestyle="--", linewidth=1)
    if is_regression:
        axes.set(xlabel="Average prediction", ylabel="Average true value")
        axes.locator_params(nbins=5)
    else:
        axes.set(
            xlabel="Probability given",
            ylabel="How often it came true",
            xlim=(-0.02, 1.02),
            ylim=(-0.02, 1.02),
        )
    for axis in (axes.xaxis, axes.yaxis):
        if not is_regression:
            axis.set_major_formatter(PercentFormatter(1, 0))
        elif np.abs(predicted).max() >= 10_000:
            axis.set_major_formatter(EngFormatter(sep=""))


def draw_thresholds(axes: Axes, cuts: Sequence[Cut], has_two_classes: bool) -> None:
    thresholds = [cut.threshold for cut in cuts]
    axes.plot(thresholds, [cut.right.share for cut in cuts], color=BLUE, label="Right")
    if has_two_classes:
        axes.plot(thresholds, [cut.found.share for cut in cuts], color=ORANGE, label="Found")
    flagged = "Flagged" if has_two_classes else "Decided"
    axes.plot(thresholds, [cut.flagged for cut in cuts], color=GREY, linestyle=":", label=flagged)
    axes.set(xlabel="Threshold", xlim=(0, 1), ylim=(-0.02, 1.02))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, 0))
    axes.figure.legend(loc="outside upper center", ncols=3)
