"""What each column does to the score, rules and trees together."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tabsense.model.describe.text_columns import TextColumn, text_columns
from tabsense.model.parts import Model
from tabsense.model.scoring.scorer import Scorer
from tabsense.report.model.evidence import FEWEST_ROWS, Evidence
from tabsense.report.model.rules import average_terms, shown_outputs, shown_points
from tabsense.report.model.words import value_words
from tabsense.rules.bands import bands_of
from tabsense.rules.evaluate import holds, truth_matrix
from tabsense.rules.syntax import columns_of
from tabsense.table.columns import Label, Table

_SAMPLE_ROWS = 5000
_SAMPLE_CELLS = 10_000_000
_N_BANDS = 10
_MOST_CLASSES = 3  # side by side on a phone


@dataclass(frozen=True)
class Effect:
    column: str
    size: float  # how far the column moves a typical row's points
    prior_share: float  # of that movement
    outputs: list[Label]  # those that it moves most
    bands: list[tuple[str, NDArray]]  # some of its values, and their rows' mean points for each of `outputs`

    @property
    def reach(self) -> float:
        return float(max(np.abs(points).max() for _, points in self.bands))


def effects_of(evidence: Evidence) -> list[Effect]:
    """The columns that move the score, the largest first. Points are counted from the average row's."""
    model, table = evidence.model, evidence.table
    n_rows = min(_SAMPLE_ROWS, max(200, _SAMPLE_CELLS // (len(model.columns) * model.n_outputs + 1)))
    sample = table.take(np.random.default_rng(0).permutation(table.n_rows)[:n_rows])
    whole, from_prior = (
        shown_points(some - some.mean(axis=0), model) for some in _credits(evidence.scorer, sample)
    )
    effects, texts = [], {text.name: text for text in text_columns(model)}
    for position, column in enumerate(model.columns):
        points, prior = whole[:, position], from_prior[:, position]
        sizes = np.abs(points).mean(axis=0)
        if sizes.max() < 1e-12:
            continue
        outputs = np.sort(np.argsort(-sizes)[:_MOST_CLASSES])
        bands = [
            (words, points[rows][:, outputs].mean(axis=0))
            for words, rows in named_bands(table, column.name, _N_BANDS, sample)
        ]
        if column.name in texts and texts[column.name].strongest:
            bands = _word_bands(texts[column.name], outputs, model)
        prior_share = np.abs(prior).sum() / (np.abs(prior).sum() + np.abs(points - prior).sum())
        names = [shown_outputs(model)[output] for output in outputs]
        effects.append(Effect(column.name, sizes.mean(), prior_share, names, bands))
    return sorted(effects, key=lambda effect: -effect.size)


def named_bands(table: Table, name: str, n_bands: int, sample: Table) -> Iterator[tuple[str, NDArray]]:
    """A column's ranges or commonest levels in ``table``, each with its rows in ``sample``."""
    rest = np.ones(sample.n_rows, bool)
    for condition in bands_of(table, name, n_bands, n_bands).conditions:
        rows = holds(condition, sample)
        rest &= ~rows
        if rows.any():
            values = sample.values[name][rows]
            is_one_number = table.columns[name].kind == "number" and values.min() == values.max()
            is_shared = is_one_number and len(values) >= FEWEST_ROWS
            is_code = is_shared and len(np.unique(table.values[name])) <= n_bands
            yield f"{values[0]:.12g}" if is_code else str(value_words(condition, table.columns)), rows
    if rest.any():
        yield "anything else", rest


def _word_bands(text: TextColumn, outputs: NDArray, model: Model) -> list[tuple[str, NDArray]]:
    """The strongest words for each of these outputs, with what each adds to a row that holds it."""
    groups = list(text.strongest.values())
    points = {
        word.phrase: shown_points(np.array(word.term.points), model)[outputs]
        for some in groups
        for word in some
    }
    largest = sorted(points, key=lambda phrase: -np.abs(points[phrase]).max())[:_N_BANDS]
    return [(f"has “{phrase}”", points[phrase]) for phrase in points if phrase in largest]


def _credits(scorer: Scorer, table: Table) -> tuple[NDArray, NDArray]:
    """Rows by columns by outputs: all the points, and the prior's part. A rule's columns share it equally."""
    model = scorer.model
    position = {name: index for index, name in enumerate(scorer.columns)}
    whole, from_prior = np.zeros((2, table.n_rows, len(position), model.n_outputs))
    terms = average_terms(model)
    for term, truth in zip(terms, truth_matrix([term.condition for term in terms], table).T, strict=True):
        names = columns_of(term.condition)
        places = np.ix_(truth, np.array([position[name] for name in names], int))
        whole[places] += np.divide(term.points, len(names) or 1)
        from_prior[places] += np.divide(term.prior_points or 0, len(names) or 1)
    if model.trees:
        whole += scorer.tree_shares(table)
    return whole, from_prior
