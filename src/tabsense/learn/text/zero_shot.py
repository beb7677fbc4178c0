"""Zero-shot points for words, from how close each is to the classes' names."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tabsense.learn.design.derived import DerivedRules
from tabsense.learn.text.lexicon import Lexicon
from tabsense.learn.text.vectors import with_unit_spread
from tabsense.prior.parts import Question
from tabsense.prior.questioned import spoken_labels
from tabsense.table.text.words import search_text, split_words

_SMOOTHING_RIDGE = 0.02  # features with less of the variance than this smooth little


def word_rules(lexicon: Lexicon, question: Question | None = None) -> DerivedRules:
    """With a ``question`` and an encoder, the rules come with zero-shot points."""
    zero_shot = _zero_shot_points(lexicon, question) if question else None
    return DerivedRules(
        lexicon.rules, lexicon.presence.mean(axis=0, dtype=float), lexicon.mixtures, zero_shot
    )


def _zero_shot_points(lexicon: Lexicon, question: Question) -> NDArray | None:
    labels, presence = spoken_labels(question.classes), lexicon.presence
    are_numbered = all(any(map(str.isdigit, label)) for label in labels)  # which an encoder cannot judge
    if lexicon.encoder is None or lexicon.embeddings is None or are_numbered:
        return None
    subject = " ".join(split_words(question.target))
    names = lexicon.encoder.embed([f"{subject}: {label}" for label in labels])
    zero_shot = with_unit_spread(lexicon.embeddings @ _decorrelated(names).T, presence)
    if not question.is_regression and set(map(str.lower, labels)) != {"yes", "no"}:
        zero_shot = with_unit_spread(zero_shot + _named_words(lexicon, labels), presence)
    zero_shot += with_unit_spread(_smoothed(zero_shot, lexicon), presence)
    if question.is_regression:
        zero_shot = zero_shot[:, 1:] - zero_shot[:, :1]
    return with_unit_spread(zero_shot, presence) * max(question.n_outputs - 1, 1) ** 0.5


def _decorrelated(names: NDArray) -> NDArray:
    """The embeddings of the classes' names, less most of what they have in common."""
    names = names - names.mean(axis=0)
    overlaps = names @ names.T
    return np.linalg.solve(overlaps + (overlaps.diagonal().mean() / 2 + 1e-6) * np.eye(len(names)), names)


def _named_words(lexicon: Lexicon, labels: Sequence[str]) -> NDArray:
    """Points for the words that a class's name holds. They count in full if half the rows have one."""
    names, wanted = list(map(search_text, labels)), (search_text(rule.phrase) for rule in lexicon.rules)
    points = np.array([[phrase in name for name in names] for phrase in wanted], float)
    points /= points.sum(axis=1, keepdims=True).clip(1)
    points = (points - points.mean(axis=1, keepdims=True)) * -np.log(lexicon.presence.mean(axis=0))[:, None]
    reach = np.mean(lexicon.presence @ np.abs(points).sum(axis=1) > 0)
    return min(2 * reach, 1) ** 0.5 * with_unit_spread(points, lexicon.presence)


def _smoothed(points: NDArray, lexicon: Lexicon) -> NDArray:
    """The part that follows the main features, since rows that are alike probably share a class."""
    features = lexicon.presence @ lexicon.mixtures
    features -= features.mean(axis=0)
    gram = features.T @ features + _SMOOTHING_RIDGE * len(features) * np.eye(features.shape[1])
    return lexicon.mixtures @ np.linalg.solve(gram, features.T @ (lexicon.presence @ points))
