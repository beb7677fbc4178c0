"""The words and pairs of words that a column's scorecard may use."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from tabsense.table.text.detect import FEWEST_ROWS
from tabsense.table.text.private import public_parts
from tabsense.table.text.words import join_words, split_words

_LONGEST_WORD = 30  # characters; a longer one is a code or a key
_PAIR_WEIGHT = 0.5  # in the ranking, a pair counts for half of a word that is as common
_FEWEST_PAIR_ROWS = 5


def vocabulary_of(cells: Iterable[str], n_phrases: int) -> dict[str, int]:
    """The commonest phrases, each with its count of rows. None is rare, or part of something private."""
    words: Counter[str] = Counter()
    pairs: Counter[tuple[str, str]] = Counter()
    for cell in cells:
        parts = [split_words(part) for part in public_parts(cell)]
        words.update({word for part in parts for word in part})
        pairs.update({pair for part in parts for pair in pairwise(part)})
    counts = {word: n for word, n in words.items() if n >= FEWEST_ROWS and len(word) <= _LONGEST_WORD}
    weights: dict[str, float] = dict(counts)
    for pair, n in pairs.items():
        # A pair says nothing new if one of its words never comes without the other.
        if n >= _FEWEST_PAIR_ROWS and all(counts.get(word, 0) > n for word in pair):
            phrase = join_words(pair)
            counts[phrase], weights[phrase] = n, _PAIR_WEIGHT * n
    ranked = sorted(weights, key=lambda phrase: (-weights[phrase], phrase))
    return {phrase: counts[phrase] for phrase in ranked[:n_phrases]}
