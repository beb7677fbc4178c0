"""Finding thousands of words and phrases in a column of text, in one pass over it.

Words are compared by 64-bit hashes, so a false match takes about 10**15 words to come by chance.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

from tabsense.compiled import compiled
from tabsense.table.text.words import ANY_ENDING, JOINING, STANDING_ALONE, lower_cases, split_words

_SPACE, _STANDS_ALONE = 0, -1
_SCATTER, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)
_START, _NO_WORDS, _STEM = np.uint64(0xCBF29CE484222325), np.uint64(1), np.uint64(0x2545F4914F6CDD1D)
# An entry stands for the first words of a phrase. `phrase` is -1 unless they are all of one.
_ENTRY = np.dtype([("key", "u8"), ("phrase", "i4"), ("goes_on", "?")], align=True)


class PhraseFinder:
    """No two of the phrases may have the same ``search_text``."""

    def __init__(self, phrases: Sequence[str]) -> None:
        words = list(map(split_words, phrases))
        self._n_phrases, self._most_words = len(phrases), max(map(len, words), default=0)
        is_stem = np.array([phrase.endswith(ANY_ENDING) for phrase in phrases], bool)
        stem_lengths = [len(some[-1]) for some, has_stem in zip(words, is_stem, strict=True) if has_stem]
        self._is_stem_length = np.isin(np.arange(max(stem_lengths, default=0) + 1), stem_lengths)
        self._entries = np.zeros(1 << (4 * sum(map(len, words)) + 1).bit_length(), _ENTRY)
        self._entries["phrase"] = -1
        # A space ends each word, and a second one ends each phrase.
        text = "".join(f"{' '.join(some)}  " for some in words)
        _store(np.frombuffer(text.encode("utf-32-le"), np.uint32), is_stem, self._entries)

    def find(self, texts: pa.LargeStringArray) -> sparse.csr_array:
        """Rows by phrases, with a one where the row holds the phrase. ``texts`` has no nulls."""
        _, offsets, content = texts.buffers()
        starts = np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)
        letters = np.frombuffer(content or b"", np.uint8)
        starts.flags.writeable = letters.flags.writeable = False  # or Numba would compile for each kind
        tables = _meanings(), self._entries, self._is_stem_length
        row_starts, capacity = np.zeros(len(texts) + 1, np.int64), (starts[-1] - starts[0]) // 2
        for _ in range(2):  # the first pass counts what it had no room for
            found, last_rows = np.empty(capacity + 1, np.int64), np.full(self._n_phrases + 1, -1)
            begun = np.empty(self._most_words + 1, np.uint64)
            _find(letters, starts, *tables, begun, last_rows, row_starts, found)
            if row_starts[-1] <= capacity:
                break
            capacity = row_starts[-1]
        ones = np.ones(row_starts[-1], np.float32)
        return sparse.csr_array((ones, found[: len(ones)], row_starts), (len(texts), self._n_phrases))


@lru_cache(maxsize=16)
def finder_of(phrases: tuple[str, ...]) -> PhraseFinder:
    """Each refit of a table looks for the same phrases, so the last few finders are kept."""
    return PhraseFinder(phrases)


@cache
def _meanings() -> NDArray[np.int32]:
    """For each code point: its lower case, ``_SPACE`` if it divides words, or ``_STANDS_ALONE``."""
    meanings = np.full(1 + STANDING_ALONE[-1][1] + 1, _SPACE, np.int32)  # the last is for all later ones
    for first, last in JOINING:
        meanings[first : last + 1] = np.arange(first, last + 1)
    for first, last in STANDING_ALONE:
        meanings[first : last + 1] = _STANDS_ALONE
    meanings[list(lower_cases())] = list(lower_cases().values())
    return meanings


@njit(inline="always")
def _with_letter(word: Any, code: Any) -> Any:
    return (word ^ np.uint64(code)) * _SCATTER


@njit(inline="always")
def _with_word(key: Any, word: Any) -> Any:
    """Never zero, which marks an empty slot."""
    key = (key + (word ^ word >> _HALF)) * _SCATTER
    return key ^ key >> _HALF or _NO_WORDS


@njit(inline="always")
def _slot(key: Any, entries: NDArray) -> Any:
    """Where the hash table holds this key, or else the empty slot where it would."""
    last = np.uint64(len(entries) - 1)
    slot = key & last
    while entries[slot].key != key and entries[slot].key:
        slot = (slot + np.uint64(1)) & last
    return slot


@compiled
def _store(codes: NDArray, is_stem: NDArray, entries: NDArray) -> None:
    phrase, key, word = 0, _NO_WORDS, _START
    for at, code in enumerate(codes):
        if code != ord(" "):
            word = _with_letter(word, code)
        elif codes[at - 1] == ord(" "):
            phrase, key = phrase + 1, _NO_WORDS
        else:
            is_last = codes[at + 1] == ord(" ")
            key, word = _with_word(key, word + _STEM if is_last and is_stem[phrase] else word), _START
            entry = entries[_slot(key, entries)]
            entry.key = key
            if is_last:
                entry.phrase = phrase
            else:
                entry.goes_on = True


@njit(inline="always")
def _decoded(letters: NDArray, at: Any, end: Any) -> tuple[Any, Any]:
    """The code point that starts at this byte of UTF-8, and where the next one starts."""
    code: Any = np.int64(letters[np.uint64(at)])
    if code < 0xC0:
        return code, at + 1
    n_more = 1 + (code >= 0xE0) + (code >= 0xF0)
    code &= 0x3F >> n_more
    for byte in range(at + 1, min(at + 1 + n_more, end)):
        code = code << 6 | letters[byte] & 0x3F
    return code, at + 1 + n_more


@njit(inline="always")
def _note(phrase: Any, row: int, last_rows: NDArray, found: NDArray, count: int) -> int:
    """Add a phrase unless it is -1 or the row has it already. A branch here would often be mispredicted."""
    found[min(count, len(found) - 1)] = phrase
    is_new = (phrase >= 0) & (last_rows[phrase + 1] != row)
    last_rows[phrase + 1] = row
    return count + is_new


@compiled
def _find(
    letters: NDArray,
    starts: NDArray,
    meanings: NDArray,
    entries: NDArray,
    is_stem_length: NDArray,
    begun: NDArray,
    last_rows: NDArray,
    row_starts: NDArray,
    found: NDArray,
) -> None:
    """List each row's phrases in ``found``. ``begun`` holds the keys of the phrases that are under way."""
    count = 0
    for row in range(len(starts) - 1):
        at, end = starts[row], starts[row + 1]
        begun[0], n_begun = _NO_WORDS, 1
        while at < end:
            word, length = _START, 0
            while at < end:
                code, following = _decoded(letters, at, end)
                meaning = meanings[np.uint64(min(code, len(meanings) - 1))]
                if meaning <= _SPACE and length:
                    at = following if meaning == _SPACE else at
                    break
                at = following
                if meaning == _SPACE:
                    continue
                word, length = _with_letter(word, meaning if meaning > _SPACE else code), length + 1
                if length < len(is_stem_length) and is_stem_length[length]:
                    for position in range(n_begun):
                        entry = entries[_slot(_with_word(begun[position], word + _STEM), entries)]
                        count = _note(entry.phrase, row, last_rows, found, count)
                if meaning == _STANDS_ALONE:
                    break
            if not length:
                break
            n_kept = 0
            for position in range(n_begun):
                entry = entries[_slot(_with_word(begun[position], word), entries)]
                count = _note(entry.phrase, row, last_rows, found, count)
                begun[n_kept] = entry.key
                n_kept += entry.goes_on
            n_kept = min(n_kept, len(begun) - 1)
            begun[n_kept], n_begun = _NO_WORDS, n_kept + 1
        row_starts[row + 1] = count
