"""The report on few-shot studies: for each study and group of tables, methods by levels."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes

from tabsense.report.charts import BLUE, GREEN, INK, ORANGE, PURPLE, RED, SKY, chart
from tabsense.report.render import render
from tabsense.results import shots
from tabsense.results.folder import Results

CONSTANT_MARK = "*"


class Measure(NamedTuple):
    column: str
    title: str
    factor: float = 100
    form: str = ".1f"


class Outline(NamedTuple):
    title: str
    level_name: str
    measures: tuple[Measure, ...]


_AUC = Measure("test_score", "Test AUC, %")
_OUTLINES = {
    shots.FEW_SHOT: Outline("Learning curve", "Labels", (_AUC, Measure("log_loss", "Log loss", 1, ".3f"))),
    shots.ABLATIONS: Outline("Ablations", "Labels", (_AUC, Measure("change", "Change in AUC, points"))),
    shots.TIMING: Outline(
        "Timing",
        "Labels",
        (
            Measure("training_seconds", "CPU seconds to train", 1, ".3g"),
            Measure("milliseconds_a_row", "CPU milliseconds to predict a row", 1, ".3g"),
        ),
    ),
    shots.RULE_QUALITY: Outline(
        "Rule quality",
        "Labels",
        (
            Measure("helpful_before", "Rules with an AUC above 0.5, %"),
            Measure("helpful_after", "The same among rules with a tuned weight of 0.1 or more, %"),
        ),
    ),
    shots.MEMBERS: Outline("Ensemble size", "Members", (_AUC, Measure("n_members", "Usable replies", 1))),
    shots.RULE_COUNT: Outline("Rules asked for", "Rules a class", (_AUC,)),
    shots.SPURIOUS: Outline(
        "Spurious columns", "Columns added", (_AUC, Measure("spurious_share", "Rules that use them, %"))
    ),
}
_LOOKS = list(product("osD^", (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, INK)))


@dataclass(frozen=True)
class Section:
    """One study on one group of tables."""

    study: str
    group: str
    trials: pd.DataFrame

    @property
    def outline(self) -> Outline:
        return _OUTLINES[shots.kind_of(self.study)]

    @property
    def title(self) -> str:
        tables = self.trials["table"].unique()
        where = tables[0] if len(tables) == 1 else f"{len(tables)} {self.group} tables"
        return f"{self.outline.title}{self.study.removeprefix(shots.kind_of(self.study))}: {where}"

    @property
    def measures(self) -> list[Measure]:
        return [one for one in self.outline.measures if one.column in self.trials.dropna(axis=1, how="all")]

    def by_table(self) -> list["Section"]:
        return [Section(self.study, self.group, trials) for _, trials in self.trials.groupby("table")]

    def grid(self, measure: Measure) -> pd.DataFrame:
        """Methods by levels, as text."""
        cells = self._cells(measure)
        most_seeds = cells["count"].max()
        text = pd.Series([_cell_text(cell, measure, most_seeds) for _, cell in cells.iterrows()], cells.index)
        grid = text.unstack(fill_value="–").rename(columns=shots.level_text)
        return grid.set_axis([_method_text(*method) for method in grid.index])

    def chart(self) -> Markup | None:
        """The first measure against the level, if there is a line to draw."""
        if not self.measures or self.trials["level"].nunique() < 2:
            return None
        measure = self.measures[0]
        means = self._cells(measure)["mean"].unstack() * measure.factor

        def draw(axes: Axes) -> None:
            for number, (method, line) in enumerate(means.iterrows()):
                marker, colour = _LOOKS[number % len(_LOOKS)]
                axes.plot(
                    line.to_numpy(), label=_method_text(*method), marker=marker, color=colour, markersize=4
                )
            axes.set_xticks(range(means.shape[1]), map(shots.level_text, means.columns))
            axes.set(xlabel=self.outline.level_name, ylabel=measure.title)
            axes.figure.legend(loc="outside lower center")

        return (
            chart(draw, self.title, height=3.2 + 0.2 * len(means)) if means.notna().any(axis=None) else None
        )

    def _cells(self, measure: Measure) -> pd.DataFrame:
        """Without the methods that have no value anywhere."""
        cells = shots.summarise(self.trials, measure.column)
        has_values = self.trials.groupby(shots.METHOD)[measure.column].count() > 0
        return cells[has_values[cells.index.droplevel("level")].to_numpy()]


class FewShotReport:
    def __init__(self, results: Results) -> None:
        trials = shots.flatten(results.trials)
        self.tables = [table for table in results.manifest.tables if (trials["table"] == table.name).any()]
        groups = {table.name: table.group for table in self.tables}
        self.trials = trials.assign(group=trials["table"].map(groups))

    @cached_property
    def sections(self) -> list[Section]:
        return [
            Section(study, group, _with_changes(trials) if study == shots.ABLATIONS else trials)
            for (study, group), trials in self.trials.groupby(["study", "group"])
        ]

    @property
    def cautions(self) -> list[str]:
        return list(self._cautions())

    def html(self) -> str:
        return render("comparison/few_shot.html", page=self)

    def _cautions(self) -> Iterator[str]:
        trials = self.trials
        if len(constant := trials.loc[trials["constant"], "model"].unique()):
            yield (
                f"{CONSTANT_MARK} In some trials {', '.join(constant)} predicted a constant: "
                "every test row got the same score, so the AUC is 50."
            )
        if (trials["llm"] == shots.REPLIES).any():
            yield "Replies whose writer had read about a table give an upper estimate for private data."
        if len(hurried := trials.loc[trials["cut_short"], "model"].unique()):
            yield f"The time limit cut some fits short: {', '.join(hurried)}."
        troubled = trials[trials["status"] != "ok"]
        for (model, status, message), count in troubled.value_counts(["model", "status", "message"]).items():
            yield f"{model}, {status.replace('-', ' ')} in {count} of its trials: {message}"
        if len(self.tables) == 1:
            yield from self.tables[0].notes


def _with_changes(trials: pd.DataFrame) -> pd.DataFrame:
    return trials.assign(change=shots.changes_from(trials, "featllm"))


def _method_text(model: str, llm: str) -> str:
    return f"{model} ({llm})" if llm else model


def _cell_text(cell: pd.Series, measure: Measure, most_seeds: int) -> str:
    if not cell["count"]:
        return "–"
    mean, spread = (format(measure.factor * cell[name], measure.form) for name in ("mean", "std"))
    return (
        mean
        + ("" if np.isnan(cell["std"]) else f" ± {spread}")
        + (f" ({cell['count']} of {most_seeds} seeds)" if cell["count"] < most_seeds else "")
        + (CONSTANT_MARK if cell["constant"] and measure is _AUC else "")
    )
