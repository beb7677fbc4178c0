"""A text column's many word rules as one entry, for a reader."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from tabsense.model.parts import Model, Term
from tabsense.rules.syntax import Condition, Contains, Or
from tabsense.table.columns import Label
from tabsense.words import listed

_MOST_CLASSES = 12
_N_SHOWN_TOGETHER = 2
_FEW_WORDS = 10  # up to this many are listed like any other rules


class Word(NamedTuple):
    phrase: str
    points: float  # its lead for one class over the average of the others; for a regression, signed
    term: Term


class TextColumn(NamedTuple):
    name: str
    terms: list[Term]
    strongest: dict[Label, list[Word]]  # by class; for a regression, by "higher" and "lower"


def words_of(rule: Condition) -> list[Contains]:
    """The words of a rule that only looks for any of them; none for another rule. It goes with the first."""
    parts = rule.parts if isinstance(rule, Or) else (rule,)
    words = [part for part in parts if isinstance(part, Contains) and not part.negated]
    return words if len(words) == len(parts) else []


def text_columns(model: Model, n_words: int = 6) -> list[TextColumn]:
    """The columns with many word rules, each with the ``n_words`` that do most for each class."""
    by_column = defaultdict(list)
    for term in model.scorecards[0].terms if len(model.scorecards) == 1 else ():
        if (words := words_of(term.condition)) and not term.is_pinned:
            phrase = listed(list(dict.fromkeys(word.phrase for word in words)), _N_SHOWN_TOGETHER, " / ")
            by_column[words[0].column].append((phrase, term))
    return [_entry(model, name, some, n_words) for name, some in by_column.items() if len(some) > _FEW_WORDS]


def without_words(model: Model, texts: Sequence[TextColumn]) -> Model:
    """The model with only its other rules, to list them."""
    if not texts:
        return model
    (card,), words = model.scorecards, {term.condition for text in texts for term in text.terms}
    others = tuple(term for term in card.terms if term.condition not in words)
    return replace(model, scorecards=(replace(card, terms=others),))


def _entry(model: Model, name: str, words: list[tuple[str, Term]], n_words: int) -> TextColumn:
    points = np.array([term.points for _, term in words])
    if model.response:
        leads, signs = np.hstack([points, -points]), [1, -1]
    else:
        leads = (points - points.mean(axis=1, keepdims=True)) * model.n_outputs / (model.n_outputs - 1)
        signs = [1] * model.n_outputs
    # By points alone, rare words would fill the list; by their whole effect, "the" and "and" would.
    coverage = np.array([term.coverage for _, term in words])
    sizes = leads * np.abs(coverage * (1 - coverage))[:, None] ** 0.25
    labels = model.classes or ("higher", "lower")
    strongest = {}
    for output in np.sort(np.argsort(-sizes.max(axis=0))[:_MOST_CLASSES]):
        best = [at for at in np.argsort(-sizes[:, output], kind="stable")[:n_words] if leads[at, output] > 0]
        if best:
            strongest[labels[output]] = [
                Word(words[at][0], signs[output] * float(leads[at, output]), words[at][1]) for at in best
            ]
    return TextColumn(name, [term for _, term in words], strongest)
