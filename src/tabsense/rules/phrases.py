"""Finding thousands of words and phrases in a column of text, in one pass over it."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

from tabsense.compiled import compiled
from tabsense.table.text.words import JOINING, STANDING_ALONE, lower_cases, search_text

_SPACE = 32
_CODE_BITS = 21
_STANDS_ALONE = -1
_SCATTER = 0x9E3779B97F4A7C15 >> 1  # fits a signed integer


class PhraseFinder:
    """A trie of the phrases' characters, which is walked from the start of each word in a cell."""

    def __init__(self, phrases: Sequence[str]) -> None:
        # Phrases that are spelt differently, such as "e-mail" and "E mail", may end at one node.
        edges: dict[int, int] = {}
        ends = []
        for phrase in phrases:
            node = 0
            for character in search_text(phrase)[1:]:
                node = edges.setdefault(node << _CODE_BITS | ord(character), len(edges) + 1)
            ends.append(node)
        self._is_end = np.zeros(len(edges) + 1, bool)
        self._is_end[ends] = True
        shape = (len(self._is_end), len(phrases))
        self._by_node = sparse.csr_array((np.ones(len(ends), np.float32), (ends, range(len(ends)))), shape)
        self._edges = np.full((1 << (4 * len(edges) + 1).bit_length(), 2), -1, np.int64)
        _store_edges(np.array(list(edges), np.int64), self._edges)

    def find(self, texts: pa.LargeStringArray) -> sparse.csr_array:
        """Rows by phrases, with a one where the row holds the phrase. ``texts`` has no nulls."""
        _, offsets, content = texts.buffers()
        starts = np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)
        letters = np.frombuffer(content or b"", np.uint8)
        starts.flags.writeable = letters.flags.writeable = False  # or Numba would compile for each kind
        row_starts = np.zeros(len(texts) + 1, np.int64)
        capacity = (starts[-1] - starts[0]) // 3
        for _ in range(2):  # the first pass counts what it had no room for
            nodes = np.empty(capacity, np.int32)
            _find(letters, starts, _meanings(), self._edges, self._is_end, row_starts, nodes)
            if row_starts[-1] <= capacity:
                break
            capacity = row_starts[-1]
        found = np.ones(row_starts[-1], np.float32), nodes[: row_starts[-1]], row_starts
        return sparse.csr_array(found, (len(texts), len(self._is_end))) @ self._by_node


@lru_cache(maxsize=16)
def finder_of(phrases: tuple[str, ...]) -> PhraseFinder:
    """Each refit of a table looks for the same phrases, so the last few tries are kept."""
    return PhraseFinder(phrases)


@cache
def _meanings() -> NDArray[np.int32]:
    """For each code point: its lower case, a space if it divides words, or ``_STANDS_ALONE``."""
    meanings = np.full(1 + STANDING_ALONE[-1][1] + 1, _SPACE, np.int32)  # the last is for all later ones
    for first, last in JOINING:
        meanings[first : last + 1] = np.arange(first, last + 1)
    for first, last in STANDING_ALONE:
        meanings[first : last + 1] = _STANDS_ALONE
    meanings[list(lower_cases())] = list(lower_cases().values())
    return meanings


@njit(inline="always")
def _slot(edge: int, edges: NDArray) -> int:
    """Where the hash table holds this edge, or else the empty slot where it would."""
    last = len(edges) - 1
    slot = (edge * _SCATTER >> 32) & last
    while edges[slot, 0] != edge and edges[slot, 0] >= 0:
        slot = (slot + 1) & last
    return slot


@compiled
def _store_edges(keys: NDArray, edges: NDArray) -> None:
    for position, edge in enumerate(keys):
        slot = _slot(edge, edges)
        edges[slot, 0], edges[slot, 1] = edge, position + 1


@njit(inline="always")
def _spaced(letters: NDArray, start: int, end: int, meanings: NDArray, cell: NDArray) -> int:
    """Decode UTF-8 into ``cell``, as words with one space before and after each. Returns the length."""
    cell[0], size, at = _SPACE, 1, start
    while at < end:
        code: Any = np.int64(letters[at])
        at += 1
        if code >= 0xC0:
            n_more = 1 + (code >= 0xE0) + (code >= 0xF0)
            code &= 0x3F >> n_more
            for _ in range(min(n_more, end - at)):
                code = code << 6 | letters[at] & 0x3F
                at += 1
        meaning = meanings[min(code, len(meanings) - 1)]
        if meaning > _SPACE:
            cell[size] = meaning
            size += 1
            continue
        cell[size] = _SPACE
        size += cell[size - 1] != _SPACE
        if meaning == _STANDS_ALONE:
            cell[size], cell[size + 1] = code, _SPACE
            size += 2
    cell[size] = _SPACE
    return size + (cell[size - 1] != _SPACE)


@compiled
def _find(
    letters: NDArray,
    starts: NDArray,
    meanings: NDArray,
    edges: NDArray,
    is_end: NDArray,
    row_starts: NDArray,
    nodes: NDArray,
) -> None:
    """List the nodes at which each row's phrases end, each node once for a row."""
    longest = 0
    for row in range(len(starts) - 1):
        longest = max(longest, starts[row + 1] - starts[row])
    cell = np.empty(longest + 3, np.int32)  # a character that stands alone has three bytes or more
    last_row = np.full(len(is_end), -1)
    count = 0
    for row in range(len(starts) - 1):
        size = _spaced(letters, starts[row], starts[row + 1], meanings, cell)
        for first in range(1, size):
            if cell[first - 1] != _SPACE:
                continue
            node = 0
            for at in range(first, size):
                node = edges[_slot(node << _CODE_BITS | cell[at], edges), 1]
                if node < 0:
                    break
                if is_end[node] and last_row[node] != row:
                    last_row[node] = row
                    if count < len(nodes):
                        nodes[count] = node
                    count += 1
        row_starts[row + 1] = count
