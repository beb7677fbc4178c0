"""How a model did on newly labelled rows, as plain data and in words."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from tabsense.words import counted

_SHARES = ("share", "precision", "recall", "predicted", "observed")


@dataclass(frozen=True)
class Comparison:
    """A paired test against another model, on the same rows.

    Attributes
    ----------
    other_score : float
        The other model's AUC or R-squared.
    gain, low, high : float
        This model's score less the other's, and its 90% interval.
    p_value : float
        Two-sided.
    verdict : {"better", "worse", "no clear difference"}
        By whether the interval holds zero.
    """

    other_score: float
    gain: float
    low: float
    high: float
    p_value: float
    verdict: str


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """A model's figures on rows that it had not seen. Printing it gives them as text.

    In the frames, a figure's 90% interval is in the two columns that end in ``_low`` and ``_high``.

    Attributes
    ----------
    metric : str
        "AUC" or "R-squared".
    score, low, high : float
        The score and its 90% interval; NaN if the labels are all alike.
    n_rows, n_fitted : int
        The labelled rows that were used, and those left out because a fit had learned from them.
    sampling : {"all", "random", "suggested", "unlike"}
        How the labelled rows seem to have been drawn from the table.
    outcome : str
        What the calibration, thresholds and groups predict and observe.
    counts, calibration, thresholds, groups : DataFrame
        By class, by score, by threshold, and by group or period. Those that do not apply are empty.
    comparison : Comparison or None
        Against the other model, if one was given.
    notes : tuple of str
        What a reader must know, such as which rows were left out.
    """

    metric: str
    score: float
    low: float
    high: float
    n_rows: int
    n_fitted: int
    sampling: str
    outcome: str
    counts: pd.DataFrame
    calibration: pd.DataFrame
    thresholds: pd.DataFrame
    groups: pd.DataFrame
    comparison: Comparison | None
    notes: tuple[str, ...]

    def to_json(self) -> str:
        """Each frame is a list of records, and an unknown figure is null."""
        parts: dict[str, Any] = {field.name: getattr(self, field.name) for field in fields(self)}
        parts |= {
            name: part.to_dict("records") for name, part in parts.items() if isinstance(part, pd.DataFrame)
        }
        parts["comparison"] = self.comparison and asdict(self.comparison)
        return msgspec.json.format(msgspec.json.encode(parts).decode(), indent=1)

    def sentences(self) -> Iterator[str]:
        rows = counted(self.n_rows, "newly labelled row")
        if np.isnan(self.score):
            yield f"There is no {self.metric} on {rows}: it needs more rows, with labels that differ."
        else:
            interval = f"90% interval {self.low:.3f} to {self.high:.3f}"
            yield f"{self.metric} {self.score:.3f} ({interval}), on {rows}."
        if test := self.comparison:
            verdict = {"better": "This model is better", "worse": "This model is worse"}
            reach = (
                "too few labels for an interval"
                if np.isnan(test.low)
                else f"{test.low:+.3f} to {test.high:+.3f}"
            )
            yield (
                f"{verdict.get(test.verdict, 'There is no clear difference')}: the other scores "
                f"{test.other_score:.3f} on the same rows, a difference of {test.gain:+.3f} ({reach})."
            )
        yield from self.notes

    def sections(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """Each table under its title, as text with intervals in brackets."""
        titled = {
            "Counts" if self.metric == "AUC" else "Averages": self.counts,
            f"Calibration: {self.outcome}": self.calibration,
            f"Thresholds: {self.outcome}": self.thresholds,
            f"Groups: {self.outcome}": self.groups,
        }
        for title, frame in titled.items():
            if len(frame):
                shown = [name for name in frame if not name.endswith(("_low", "_high"))]
                lines = [[self._cell(line, name) for name in shown] for line in frame.to_dict("records")]
                yield (
                    title,
                    pd.DataFrame(lines, columns=[self.metric if name == "score" else name for name in shown]),
                )

    def __repr__(self) -> str:
        tables = (f"{title}\n{frame.to_string(index=False)}" for title, frame in self.sections())
        return "\n\n".join(["\n".join(self.sentences()), *tables])

    def _cell(self, line: dict[str, Any], name: str) -> str:
        value = line[name]
        if name in ("class", "group"):
            return str(value)
        if np.isnan(value):
            return "-"
        is_share = name in _SHARES and self.metric == "AUC"
        form = ".1%" if is_share else {"rows": ",", "expected": ",.1f", "score": ".3f"}.get(name, ",.6g")
        if np.isnan(line.get(f"{name}_low", np.nan)):
            return f"{value:{form}}"
        return f"{value:{form}} ({line[f'{name}_low']:{form}} to {line[f'{name}_high']:{form}})"
