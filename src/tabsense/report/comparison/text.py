"""A comparison's conclusions in sentences. A difference counts only if its 95% interval excludes zero."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from tabsense.results.effects import Effect
from tabsense.results.estimate import Estimate
from tabsense.results.leaderboard import Standing
from tabsense.results.records import METRIC_NAMES, SEARCH, Series
from tabsense.words import in_series


@dataclass(frozen=True)
class Scale:
    """How scores are spoken of. A point is 0.01."""

    name: str
    noise: str  # what the intervals allow for

    @classmethod
    def of(cls, candidates: pd.DataFrame) -> "Scale":
        if candidates["table"].nunique() > 1:
            return cls("normalised score", "the variation between tables")
        return cls(METRIC_NAMES[candidates["metric"].iloc[0]], "the noise of the test rows")


@dataclass(frozen=True)
class ProbeText:
    """A probe's wording, and the two levels that its conclusion compares."""

    title: str
    method: str
    axis: str
    before: float
    after: float
    action: str
    if_trees_suffer: str
    if_networks_suffer: str


PROBE_TEXTS = {
    "smoothing": ProbeText(
        "Smoothing the target",
        "Each training label becomes its neighbours' average, on the five most important numeric columns.",
        "Squared length scale",
        0,
        0.25,
        "Smoothing the training labels",
        "Trees lose more: they use sharp, irregular patterns that the networks do not learn.",
        "Networks lose more: here it is they that use the fine detail.",
    ),
    "removal": ProbeText(
        "Removing columns",
        "The columns that a random forest needs least are removed. Dashed: fits on the removed ones alone.",
        "Share of columns removed",
        0,
        0.4,
        "Removing the least important 40% of the columns",
        "Networks come out better: weak columns hinder them more, or help them less.",
        "Trees come out better: the networks make more use of the weak columns.",
    ),
    "addition": ProbeText(
        "Adding noise columns",
        "Columns of random numbers are added.",
        "Columns, as a multiple",
        1,
        2,
        "Doubling the columns with noise",
        "Trees lose more: here it is they that are misled by useless columns.",
        "Networks lose more: they are worse at ignoring useless columns.",
    ),
    "rotation": ProbeText(
        "Rotating the columns",
        "Numeric columns are replaced by random mixtures of them, which lose no information.",
        "",
        0,
        1,
        "Mixing the columns by a rotation",
        "Trees lose more: they gain from each column having a meaning of its own.",
        "Networks lose more: here it is they that depend on the original columns.",
    ),
    "rotation-half": ProbeText(
        "Rotating the better half",
        "The same, after removing the least important half of the columns.",
        "",
        0,
        1,
        "Rotating the more important half of the columns",
        "Trees lose more, even without the weak columns.",
        "Networks lose more once the weak columns are gone.",
    ),
}


def points(change: Estimate, sign: str = "") -> str:
    """Such as "1.2 ± 0.4"; ``sign`` "+" shows the sign."""
    value = f"{round(100 * change.value, 1) + 0.0:{sign}.1f}".replace("-", "−")
    return value if math.isnan(change.margin) else f"{value} ± {100 * change.margin:.1f}"


def conclusions(standings: Sequence[Standing], scale: Scale) -> list[str]:
    if not standings:
        return []
    sentences = (_winner(standings, scale), _families(standings), _tuning(standings))
    return [sentence for sentence in sentences if sentence]


def probe_conclusion(text: ProbeText, effects: Sequence[Effect]) -> tuple[str, str]:
    """What happened to each model, and, if trees and networks clearly differ, what that says."""
    if not effects:
        return "This probe did not finish.", ""
    changes = in_series(f"{effect.model} by {points(effect.change, '+')}" for effect in effects)
    happened = f"{text.action} changes the score of {changes} points."
    trees, networks = (
        [one.change for one in effects if one.family == family] for family in ("tree", "network")
    )
    if not (trees and networks):
        return happened, ""
    contrast = Estimate.mean(trees) - Estimate.mean(networks)
    if not contrast.is_clear:
        return f"{happened} Trees and networks do not clearly differ.", ""
    return happened, text.if_trees_suffer if contrast.value < 0 else text.if_networks_suffer


def cautions(standings: Sequence[Standing], trials: pd.DataFrame, series: Iterable[Series]) -> list[str]:
    """What should temper the ranking. ``trials`` are those of the search."""
    sentences = []
    if constant := [one.model for one in standings if one.constant]:
        sentences.append(f"Every test row of a fold got the same prediction from {in_series(constant)}.")
    if stopped := [one.model for one in standings if one.cut_short]:
        sentences.append(
            f"Training of {in_series(stopped)} was stopped at the time limit; more time may raise the score."
        )
    ranked = {one.model for one in standings}
    for model in dict.fromkeys(
        one.model for one in series if one.study == SEARCH and one.model not in ranked
    ):
        troubled = trials[(trials["model"] == model) & (trials["status"] != "ok")]
        if len(troubled):
            outcome = "was not run" if (troubled["status"] == "not-run").all() else "has no score"
            sentences.append(f"{model} {outcome}: {troubled['message'].iloc[0]}")
        else:
            sentences.append(
                f"{model} is not ranked: it has no score on some fold or table. Allow more time."
            )
    return sentences


def _winner(standings: Sequence[Standing], scale: Scale) -> str:
    first, *others = standings
    score = f"{scale.name} {first.tuned.value:.3f}"
    if not others:
        return f"{first.model} reaches {score}."
    close = [one.model for one in others if not (first.tuned - one.tuned).is_clear]
    if close:
        verb = "are" if len(close) > 1 else "is"
        return (
            f"{first.model} scores highest, with {score}, but {in_series(close)} {verb} within {scale.noise}."
        )
    lead = points(first.tuned - others[0].tuned)
    return f"{first.model} wins, with {score}: {lead} points ahead of {others[0].model}."


def _families(standings: Sequence[Standing]) -> str:
    tree, network, linear = (
        next((one for one in standings if one.family == family), None)
        for family in ("tree", "network", "linear")
    )
    sentences = []
    if tree and network:
        ahead, behind = sorted((tree, network), key=lambda one: -one.tuned.value)
        gap = ahead.tuned - behind.tuned
        opening = (
            f"{ahead.family.capitalize()}s beat {behind.family}s"
            if gap.is_clear
            else "Trees and networks cannot be told apart"
        )
        sentences.append(f"{opening} here: {ahead.model} leads {behind.model} by {points(gap)} points.")
    if linear and linear is not standings[0]:
        gap = standings[0].tuned - linear.tuned
        advice = "" if gap.is_clear else ", so it may be all you need"
        sentences.append(f"A linear model is {points(gap)} points behind the leader{advice}.")
    return " ".join(sentences)


def _tuning(standings: Sequence[Standing]) -> str:
    untuned = [(one.model, one.default) for one in standings if one.default is not None]
    if not untuned or all(one.n_draws == 1 for one in standings):
        return ""
    model, default = max(untuned, key=lambda pair: pair[1].value)
    first = standings[0]
    gain = first.tuned - default
    opening = f"With default settings, {model} does best ({default.value:.3f})."
    if not gain.is_clear:
        return f"{opening} At this budget, tuning brings no clear gain."
    if gain.value < 0:
        return f"{opening} Tuning did worse, by {points(default - first.tuned)} points: validation misled it."
    return (
        f"{opening} Tuning {first.model} gains {points(gain)} points on that, "
        f"for {first.n_draws} trials and {first.cpu_seconds:,.0f} CPU seconds a fold."
    )
