"""A comparison's charts. Trees are cool colours and networks warm ones, the same in every chart."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from tabsense.report.charts import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED, SKY
from tabsense.results.leaderboard import Standing
from tabsense.results.records import Series

Styles = Mapping[str, Mapping[str, Any]]

_COLOURS = {
    "tree": (BLUE, GREEN, SKY, "#332288", "#6b8e23", "#00505a", "#8c8cdc"),
    "network": (RED, ORANGE, PURPLE, "#882255", "#8c510a"),
    "linear": (GREY,),
    "other": (INK, "#999933", "#aaaaaa"),
}
_MARKERS = {"tree": "o", "network": "s", "linear": "^", "other": "D"}


def model_styles(series: Iterable[Series]) -> Styles:
    colours = {family: cycle(choices) for family, choices in _COLOURS.items()}
    families = {one.model: one.family for one in series}
    return {
        model: {"color": next(colours[family]), "marker": _MARKERS[family], "markersize": 4.5}
        for model, family in families.items()
    }


def draw_leaderboard(axes: Axes, standings: Sequence[Standing], styles: Styles, score_name: str) -> None:
    for row, standing in enumerate(standings):
        style = {**styles[standing.model], "markersize": 6}
        axes.errorbar(standing.tuned.value, row, xerr=np.nan_to_num(standing.tuned.margin), **style)
        if standing.default is not None:
            axes.plot(standing.default.value, row, markerfacecolor="none", **style)
    axes.set_yticks(range(len(standings)), [standing.model for standing in standings])
    axes.set(ylim=(len(standings) - 0.5, -0.5), xlabel=f"Test {score_name}")
    axes.tick_params(axis="y", labelcolor=INK)
    axes.locator_params(axis="x", nbins=5)


def draw_curves(axes: Axes, curves: pd.DataFrame, styles: Styles, budget_name: str, score_name: str) -> None:
    for model, curve in curves.groupby("model"):
        axes.plot(curve["budget"], curve["mean"], label=model, markevery=[-1], **styles[model])
        axes.fill_between(
            curve["budget"], curve["low"], curve["high"], color=styles[model]["color"], alpha=0.1, linewidth=0
        )
    axes.set(xscale="log", xlabel=budget_name, ylabel=f"Test {score_name}")
    is_wide = curves["budget"].max() > 100 * curves["budget"].min()
    axes.xaxis.set_major_locator(LogLocator(subs=(1,) if is_wide else (1, 2, 5)))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    _legend(axes)


def draw_probe(axes: Axes, profile: pd.DataFrame, styles: Styles, level_name: str, score_name: str) -> None:
    """A probe with no ``level_name`` is off or on."""
    for (study, model), line in profile.groupby(["study", "model"]):
        look = {"linestyle": "--"} if study == "removed-only" else {"label": model}
        axes.plot(line["level"], line["test_score"], **styles[model], **look)
    levels = np.unique(profile["level"])
    axes.set_xticks(
        levels, [f"{level:g}" if level_name else "Rotated" if level else "As given" for level in levels]
    )
    axes.set(xlabel=level_name, ylabel=f"Test {score_name}", xmargin=0.08)
    _legend(axes)


def _legend(axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    axes.figure.legend(
        handles, labels, loc="outside lower center", ncols=3, columnspacing=1, handlelength=1.4
    )
