"""The report of ``tabsense compare`` and ``tabsense bench``."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from markupsafe import Markup

from tabsense.report.charts import chart
from tabsense.report.comparison import charts, text
from tabsense.report.render import render
from tabsense.results import curves
from tabsense.results.effects import effects, profile
from tabsense.results.folder import Results
from tabsense.results.leaderboard import Standing, comparable, leaderboard
from tabsense.results.records import METRIC_NAMES, SEARCH
from tabsense.results.search import candidates, chosen


@dataclass(frozen=True)
class Probe:
    text: text.ProbeText
    candidates: pd.DataFrame
    happened: str
    meaning: str


class Comparison:
    """What the page and the terminal say about a result folder."""

    def __init__(self, results: Results) -> None:
        self.manifest, self.trials = results.manifest, results.trials
        self._candidates = candidates(results.trials)
        self._search = self._of_studies(SEARCH)
        self._styles = charts.model_styles(results.manifest.series)

    @cached_property
    def standings(self) -> list[Standing]:
        return leaderboard(self._search)

    @property
    def scale(self) -> text.Scale:
        return text.Scale.of(self._search)

    @cached_property
    def probes(self) -> list[Probe]:
        found = []
        for study, wording in text.PROBE_TEXTS.items():
            runs = self._of_studies(study)
            if len(runs):
                sentences = text.probe_conclusion(wording, effects(runs, wording.before, wording.after))
                drawn = self._of_studies(study, "removed-only") if study == "removal" else runs
                found.append(Probe(wording, drawn, *sentences))
        return found

    @property
    def conclusions(self) -> list[str]:
        ranking = text.conclusions(self.standings, self.scale) if self.standings else []
        return ranking + [f"{probe.text.title}. {probe.meaning}" for probe in self.probes if probe.meaning]

    @property
    def cautions(self) -> list[str]:
        sentences = text.cautions(
            self.standings, self.trials[self.trials["study"] == SEARCH], self.manifest.series
        )
        asked = {series.study for series in self.manifest.series} & text.PROBE_TEXTS.keys()
        if len(asked) > len(self.probes):
            sentences.append(
                f"{len(asked) - len(self.probes)} of {len(asked)} probes have no score yet. Allow more time."
            )
        return sentences

    def html(self) -> str:
        return render("comparison/page.html", page=self, points=text.points, metric_names=METRIC_NAMES)

    def leaderboard_chart(self) -> Markup:
        return chart(
            lambda axes: charts.draw_leaderboard(axes, self.standings, self._styles, self.scale.name),
            "Each model's test score, with its 95% interval",
            height=0.8 + 0.27 * len(self.standings),
        )

    def budget_charts(self) -> Iterator[tuple[str, Markup]]:
        """With captions. Classifications and regressions are drawn apart, as their scales differ."""
        runs = comparable(self._search)
        kinds = runs["metric"].eq("r2").map({True: "regression", False: "classification"})
        for kind, of_kind in runs.groupby(kinds):
            which = f", {kind}" if kinds.nunique() > 1 else ""
            if of_kind["draw"].any():
                yield f"By trials{which}", self._curve_chart(curves.by_trials(of_kind), "Trials")
            yield f"By time{which}", self._curve_chart(curves.by_time(of_kind), "CPU seconds")

    def probe_chart(self, probe: Probe) -> Markup:
        lines, scale = profile(probe.candidates), text.Scale.of(probe.candidates)
        return chart(
            lambda axes: charts.draw_probe(axes, lines, self._styles, probe.text.axis, scale.name),
            probe.text.title,
            height=3,
        )

    def scores_by_table(self) -> pd.DataFrame:
        """Tuned test scores: a row for each table and metric, a column for each model."""
        return chosen(self._search).pivot(index=["table", "metric"], columns="model", values="test_score")

    def splits(self) -> list[dict[str, Any]]:
        """How each table was divided for the search and for the probes."""
        scored = self.trials[
            (self.trials["status"] == "ok") & self.trials["study"].isin([SEARCH, *text.PROBE_TEXTS])
        ]
        purpose = scored["study"].where(scored["study"] == SEARCH, "probes")
        sizes = {name: (name, "max") for name in ("n_train", "n_validation", "n_test")}
        summary = scored.groupby(["table", purpose], sort=False).agg(**sizes, n_folds=("fold", "nunique"))
        return summary.reset_index().to_dict("records")

    def troubles(self) -> list[dict[str, Any]]:
        """Trials without a score, counted by cause."""
        troubled = self.trials[self.trials["status"] != "ok"]
        return troubled.groupby(["model", "status", "message"], as_index=False).size().to_dict("records")

    def _curve_chart(self, lines: pd.DataFrame, budget_name: str) -> Markup:
        return chart(
            lambda axes: charts.draw_curves(axes, lines, self._styles, budget_name, self.scale.name),
            f"Each model's test score as its search goes on. {budget_name} are on a log scale.",
            height=3.9,
        )

    def _of_studies(self, *studies: str) -> pd.DataFrame:
        return self._candidates[self._candidates["study"].isin(studies)]
