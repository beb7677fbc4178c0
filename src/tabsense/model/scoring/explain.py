"""A model's rules, and each row's score taken apart."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tabsense.model.parts import Model, Scorecard, Term
from tabsense.model.scoring.scorer import Scorer
from tabsense.rules.evaluate import truth_matrix
from tabsense.rules.text import to_text
from tabsense.table.columns import Table

if TYPE_CHECKING:
    import pandas as pd

BASE = "(every row)"
_BLOCK_CELLS = 1 << 21


def origin_of(term: Term) -> str:
    """Whether the language model, the labels or both gave most of a rule's points."""
    from_prior = np.array(term.prior_points or np.zeros(len(term.points)))
    prior_size, label_size = np.ptp(np.r_[0, from_prior]), np.ptp(np.r_[0, term.points - from_prior])
    if prior_size <= label_size / 4:
        return "labels"
    return "language model" if label_size <= prior_size / 4 else "both"


def influence_of(term: Term) -> float:
    """How much a rule moves the scores: its points, times the spread of its truth over the rows."""
    return float(np.ptp(np.r_[0, term.points]) * np.sqrt(abs(term.coverage * (1 - term.coverage))))


def rules_frame(model: Model) -> "pd.DataFrame":
    """One line for each rule and class that it moves, the most influential first and the base last."""
    import pandas as pd

    columns = model.columns_by_name
    lines = []
    for member, card in enumerate(model.scorecards):
        for term in sorted(card.terms, key=influence_of, reverse=True):
            text, origin = to_text(term.condition, columns), origin_of(term)
            lines += [(text, *gain, term.coverage, origin, member) for gain in _gains(model, term.points)]
        lines += [(BASE, *gain, 1.0, "base", member) for gain in _gains(model, card.base)]
    frame = pd.DataFrame(lines, columns=["rule", "class", "points", "coverage", "origin", "member"])
    return frame if len(model.scorecards) > 1 else frame.drop(columns="member")


def _gains(model: Model, points: tuple[float, ...]) -> Iterator[tuple[object, float]]:
    """(class, points) pairs. With two classes, a rule is shown under the one that it favours."""
    if len(points) == 2:
        lead = points[1] - points[0]
        points = (max(-lead, 0), max(lead, 0))
    return (
        (label, gain) for label, gain in zip(model.classes or [model.target], points, strict=True) if gain
    )


@dataclass(frozen=True)
class _Entries:
    """The terms that count for some rows: one entry for each row and term."""

    rows: NDArray
    terms: NDArray
    points: NDArray  # entries by outputs


def _term_names(scorer: Scorer, card: Scorecard) -> list[str]:
    rules = [to_text(term.condition, scorer.columns) for term in card.terms]
    return [BASE, *rules, *(f"trees: {name}" for name in scorer.columns if scorer.model.trees)]


def _entries(scorer: Scorer, card: Scorecard, table: Table) -> _Entries:
    model = scorer.model
    points = np.array([card.base, *(term.points for term in card.terms)])
    truths = [np.ones((table.n_rows, 1), bool), truth_matrix([t.condition for t in card.terms], table)]
    shares = np.zeros((table.n_rows, len(model.columns) if model.trees else 0, model.n_outputs))
    if model.trees:
        from tabsense.model.scoring.kernels import share_trees

        forest = scorer.forest
        share_trees(scorer.cells(table), *forest, shares)
        np.add.at(points[0], forest.outputs, forest.nodes["points"][forest.roots])
    rows, terms = np.hstack([*truths, shares.any(axis=2)]).nonzero()
    is_tree = terms >= len(points)
    entry_points = points[np.where(is_tree, 0, terms)]
    entry_points[is_tree] = shares[rows[is_tree], terms[is_tree] - len(points)]
    return _Entries(rows, terms, entry_points)


def _blocks(scorer: Scorer, table: Table) -> Iterator[tuple[int, Table]]:
    model = scorer.model
    width = max(len(card.terms) for card in model.scorecards) + (len(model.columns) + 1) * model.n_outputs
    size = max(1, _BLOCK_CELLS // width)
    return ((start, table.take(slice(start, start + size))) for start in range(0, table.n_rows or 1, size))


def explanation_frame(scorer: Scorer, table: Table) -> "pd.DataFrame":
    """One line for each row, term and class. With two classes, points count towards the second."""
    import pandas as pd

    model = scorer.model
    labels = pd.Index(model.shown_outputs)
    parts = []
    for member, card in enumerate(model.scorecards):
        names = pd.Index(_term_names(scorer, card))
        for start, block in _blocks(scorer, table):
            entries = _entries(scorer, card, block)
            points = np.diff(entries.points) if len(model.classes) == 2 else entries.points
            entry, output = ((points != 0) | (entries.terms == 0)[:, None]).nonzero()
            lines = {"row": start + entries.rows[entry], "term": names.take(entries.terms[entry])}
            lines |= {"class": labels.take(output), "points": points[entry, output], "member": member}
            parts.append(pd.DataFrame(lines))
    frame = pd.concat(parts, ignore_index=True)
    if len(model.scorecards) == 1:
        return frame.drop(columns="member")
    return frame.sort_values("row", kind="stable", ignore_index=True)


def top_reasons(scorer: Scorer, table: Table, predicted: NDArray | None, n_reasons: int) -> NDArray:
    """Rows by ``n_reasons`` texts, such as ``age >= 60 (+0.84)``; None where a row has no more.

    For a class, given by position in ``predicted``, a reason is a term that raises it above the other
    classes. For a regression it is any term, the largest first. An ensemble's points are averaged.
    """
    cards = scorer.model.scorecards
    names = [_term_names(scorer, card) for card in cards]
    position = {name: index for index, name in enumerate(dict.fromkeys(n for some in names for n in some))}
    positions = [np.array([position[name] for name in some]) for some in names]
    texts = np.array(list(position), dtype=object)
    reasons = np.full((table.n_rows, n_reasons), None, dtype=object)
    for start, block in _blocks(scorer, table):
        pushes = np.zeros((block.n_rows, len(texts)))
        for card, places in zip(cards, positions, strict=True):
            entries = _entries(scorer, card, block)
            push = entries.points[:, 0]
            if predicted is not None:
                own = entries.points[np.arange(len(push)), predicted[start + entries.rows]]
                push = own - (entries.points.sum(axis=1) - own) / (entries.points.shape[1] - 1)
            np.add.at(pushes, (entries.rows, places[entries.terms]), push / len(cards))
        pushes[:, position[BASE]] = 0
        sizes = np.abs(pushes) if predicted is None else pushes.copy()
        rows = np.arange(block.n_rows)
        for rank in range(min(n_reasons, len(texts))):
            best = sizes.argmax(axis=1)
            some = rows[sizes[rows, best] > 0]
            pairs = zip(texts[best[some]], pushes[some, best[some]].tolist(), strict=True)
            reasons[start + some, rank] = [f"{text} ({points_text(push)})" for text, push in pairs]
            sizes[rows, best] = 0
    return reasons


def points_text(points: float) -> str:
    """Signed, and short whatever the target's units."""
    return (
        f"{points:+,.0f}"
        if abs(points) >= 100
        else f"{points:+.2f}"
        if abs(points) >= 0.1
        else f"{points:+.2g}"
    )
