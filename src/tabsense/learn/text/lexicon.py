"""The words of a table's text as rules, with the features that they offer the head."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from tabsense.errors import LanguageModelError, MissingExtraError, TabSenseWarning
from tabsense.learn.hashes import lowest_rows
from tabsense.learn.text.vectors import distilled_vectors, principal_part, topic_vectors, with_unit_spread
from tabsense.learn.text.vocabulary import vocabulary_of
from tabsense.llm.encoder import Encoder, encoder_for
from tabsense.rules.evaluate import WordRules
from tabsense.rules.syntax import Contains
from tabsense.table.columns import Table

# What is read of a large table, in all its text columns together.
_MOST_ROWS, _MOST_BYTES = 10_000, 4_000_000
_MOST_EMBEDDED_ROWS, _MOST_EMBEDDED_BYTES = 3000, 600_000
_FEWEST_ROWS = 200  # however long they are
_LONGEST_EMBEDDED = 1000  # characters; the encoder stops before them anyway
_MOST_PHRASES = 5000
_N_FEATURES = 200
_PAIR_WEIGHT = 0.5
_TOPIC_WEIGHT = 1.2  # beside 1 for the encoder's vectors


@dataclass(frozen=True)
class Lexicon:
    rules: tuple[Contains, ...]
    presence: sparse.csr_array  # the rows that were read, by rules
    mixtures: NDArray  # rules by features
    encoder: Encoder | None = None
    embeddings: NDArray | None = None  # rules by the encoder's dimensions


class _ColumnWords(NamedTuple):
    rules: list[Contains]
    presence: sparse.csr_array


def build_lexicon(table: Table, row_keys: NDArray, uses_encoder: bool) -> Lexicon | None:
    """None if there is no text, or no word is common enough. The rows with the lowest keys are read."""
    if not table.texts:
        return None
    sample = _sample(table, row_keys)
    found = (_column_words(sample, name, _MOST_PHRASES // len(table.texts)) for name in sorted(table.texts))
    columns = [column for column in found if column.rules]
    if not columns:
        return None
    rules = tuple(rule for column in columns for rule in column.rules)
    presence = sparse.hstack([column.presence for column in columns], format="csr")
    vectors = with_unit_spread(_topics(rules, presence), presence)

    encoder, embeddings = None, None
    if uses_encoder:
        try:
            encoder, embeddings = _embeddings(sample, columns)
            vectors = np.hstack([_TOPIC_WEIGHT * vectors, with_unit_spread(embeddings, presence)])
        except (MissingExtraError, LanguageModelError) as error:
            message = f'Text is read without the sentence encoder, as with `llm="none"`. {error}'
            warnings.warn(message, TabSenseWarning, stacklevel=2)
    mixtures = with_unit_spread(principal_part(vectors, presence, _N_FEATURES), presence)
    return Lexicon(rules, presence, mixtures, encoder, embeddings)


def commonest_words(table: Table, row_keys: NDArray, n_phrases: int) -> list[Contains]:
    """Up to ``n_phrases`` rules for each column of text."""
    return [
        rule
        for name in table.texts
        for rule in _column_words(_sample(table, row_keys), name, n_phrases).rules
    ]


def _sample(table: Table, row_keys: NDArray) -> Table:
    return _first_rows(table.take(lowest_rows(row_keys, _MOST_ROWS)), _MOST_BYTES)


def _first_rows(sample: Table, n_bytes: int) -> Table:
    sizes = np.sum([pc.binary_length(cells).to_numpy() for cells in sample.texts.values()], axis=0)
    return sample.take(slice(max(int(np.searchsorted(sizes.cumsum(), n_bytes)), _FEWEST_ROWS)))


def _column_words(sample: Table, name: str, n_phrases: int) -> _ColumnWords:
    counts = vocabulary_of(sample.texts[name].to_pylist(), n_phrases)
    rules = [Contains(name, phrase) for phrase, count in counts.items() if count < sample.n_rows]
    return _ColumnWords(rules, WordRules(rules).truth(sample) if rules else sparse.csr_array((0, 0)))


def _phrase_weights(rules: Sequence[Contains]) -> NDArray:
    """A pair of words counts for less than a word. A pair of Chinese characters, with no space, is a word."""
    return np.array([_PAIR_WEIGHT if " " in rule.phrase else 1.0 for rule in rules], np.float32)


def _idf_weights(rules: Sequence[Contains], presence: sparse.csr_array) -> NDArray:
    """The inverse document frequency, less for a pair."""
    return _phrase_weights(rules) * (1 - np.log(presence.mean(axis=0)))


def _topics(rules: Sequence[Contains], presence: sparse.csr_array) -> NDArray:
    """A word has one meaning in every column, so a title's few words borrow from the body's many."""
    places = np.unique([rule.phrase for rule in rules], return_inverse=True)[1]
    merging = sparse.csr_array((_idf_weights(rules, presence), (np.arange(len(rules)), places)))
    return merging @ topic_vectors(presence @ merging)


def _embeddings(sample: Table, columns: Sequence[_ColumnWords]) -> tuple[Encoder, NDArray]:
    """The encoder, and an embedding for each rule. Every column gets the same weight."""
    counts: Counter[str] = Counter()
    for rules, presence in columns:
        n_rows = zip(rules, presence.sum(axis=0).tolist(), strict=True)
        counts.update({rule.phrase: count for rule, count in n_rows if " " not in rule.phrase})
    encoder = encoder_for(counts)
    embedded = _first_rows(sample.take(slice(_MOST_EMBEDDED_ROWS)), _MOST_EMBEDDED_BYTES)
    embeddings = []
    for rules, presence in columns:
        cells = [cell[:_LONGEST_EMBEDDED] for cell in embedded.texts[rules[0].column].to_pylist()]
        words = encoder.embed([rule.phrase for rule in rules])
        words = (words - words.mean(axis=0)) * _idf_weights(rules, presence)[:, None]
        vectors = distilled_vectors(
            presence[: len(cells)], encoder.embed(cells), words, _phrase_weights(rules)
        )
        embeddings.append(with_unit_spread(vectors, presence))
    return encoder, np.vstack(embeddings)
