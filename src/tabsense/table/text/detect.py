"""Telling text, whose words say something about a row, from categories, codes and people's names."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from tabsense.table.cells import Text
from tabsense.table.names import says_address, says_key, says_person, says_text
from tabsense.table.text.private import public_parts
from tabsense.table.text.words import split_words, stands_alone

FEWEST_ROWS = 3  # a word or a whole cell that fewer rows hold could point at one of them

_SAMPLE = 1000
_LONGEST_READ = 400  # characters of a cell
_FEWEST_CELLS = 6  # distinct ones
_FEW_LEVELS, _MANY_LEVELS = 12, 50
_SENTENCE_WORDS, _PHRASE_WORDS = 4.5, 1.8
_LONG_WORDS = 10  # no name or address is this long
_SHARING_CELLS = 0.3
_PIECE = re.compile(r"[^\s,;|*]+")  # tags and card payments divide their words with these marks too
_PLAIN_NAME = re.compile(r"[^\W\d_]{2,}(?:[-'’][^\W\d_]+)?(?:,? |,)(?:\w\.? )?[^\W\d_]+(?:[-'’][^\W\d_]+)?")


def is_text(name: str, text: Text, is_included: bool = False) -> bool:
    """Whether the cells are sentences, or are varied phrases that have words in common.

    If the user has included the column, cells that seldom recur are not taken for names or keys.
    """
    counts = text.counts[:-1]
    n_distinct = int(np.count_nonzero(counts))
    if n_distinct < _FEWEST_CELLS:
        return False
    cells = _sample(text)
    words = [_words(cell) for cell in cells]
    length = float(np.mean([_length(cell, some) for cell, some in zip(cells, words, strict=True)] or [0]))
    rarely_repeats = 2 * int(np.count_nonzero(counts == 1)) > n_distinct
    may_identify = length < _LONG_WORDS and not (is_included and rarely_repeats)
    is_phrase = length >= _PHRASE_WORDS or (rarely_repeats and _are_words_with_references(cells))
    if not is_phrase or (may_identify and _identifies(name, cells, words)):
        return False
    if length >= _SENTENCE_WORDS:
        return rarely_repeats or n_distinct > (
            _FEW_LEVELS if length >= 6 or says_text(name) else _MANY_LEVELS
        )
    if n_distinct <= (_FEW_LEVELS if rarely_repeats else _MANY_LEVELS):
        return False
    # A word in every cell, as in "Sales region 12", tells no two of them apart.
    n_cells = Counter(word for some in words for word in set(some))
    shared = {word for word, count in n_cells.items() if FEWEST_ROWS <= count < 0.9 * len(cells)}
    return sum(not shared.isdisjoint(some) for some in words) >= _SHARING_CELLS * len(cells)


def _sample(text: Text) -> list[str]:
    """Some distinct cells. Which ones does not depend on the order of the rows."""
    cells = [cell for cell, count in zip(text.spellings, text.counts.tolist(), strict=True) if count and cell]
    keys = np.fromiter((zlib.crc32(cell.encode()) for cell in cells), np.uint32, len(cells))
    return [cells[position][:_LONGEST_READ].strip() for position in keys.argsort()[:_SAMPLE]]


def _words(cell: str) -> list[str]:
    return [
        word for word in split_words(" ".join(public_parts(cell))) if word.isalpha() or not word.isascii()
    ]


def _length(cell: str, words: Sequence[str]) -> float:
    """In words. A code or a web address has no spaces, and a Chinese word has about two characters."""
    n_alone = sum(map(stands_alone, words))
    n_spaced = sum(len(word) > 1 for word in words)
    return min(n_spaced, len(_PIECE.findall(cell))) + n_alone / 2


def _are_words_with_references(cells: Sequence[str]) -> bool:
    """As in a bank's "TESCO 48211907", where only the word recurs."""
    pieces = map(_PIECE.findall, cells)
    n_such = sum(len(some) > 1 and any(len(one) > 2 and one.isalpha() for one in some) for some in pieces)
    return n_such >= 0.8 * len(cells)


def _identifies(name: str, cells: Sequence[str], words: Sequence[Sequence[str]]) -> bool:
    """Whether the cells are keys, street addresses or people's names."""
    if says_key(name) or says_person(name) or says_address(name):
        return True
    given = _given_names()
    if sum(not given.isdisjoint(some[:3]) for some in words) >= 0.25 * len(cells):
        # Sentences mention people too, but a name has no words in lower case.
        return (
            sum(cell.istitle() or cell.isupper() or len(cell.split()) <= 3 for cell in cells) > len(cells) / 2
        )
    if says_text(name):
        return False
    n_plain = sum(bool(_PLAIN_NAME.fullmatch(cell)) and not cell.islower() for cell in cells)
    n_numbered = sum(bool(re.match(r"\d{1,5}\w?,? [A-Z]", cell)) for cell in cells)  # 12 High Street
    return max(n_plain, n_numbered) >= 0.8 * len(cells)


@cache
def _given_names() -> frozenset[str]:
    lines = files("tabsense.table.text").joinpath("given_names.txt").read_text("utf-8").splitlines()
    return frozenset(name for line in lines if not line.startswith("#") for name in line.split())
