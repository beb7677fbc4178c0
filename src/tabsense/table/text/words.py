"""What a word is. The definition is a list of code points, so that every SQL engine can follow it exactly.

A word is a run of letters and digits. In a script that is written without spaces, such as Chinese or Thai,
each character counts as a word, and so does each emoji. Anything else only divides words.
"""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

Ranges = tuple[tuple[int, int], ...]  # of code points, both ends included

# The gaps are spaces, punctuation, currency signs and invisible marks.
JOINING: Ranges = (
    *((0x30, 0x39), (0x41, 0x5A), (0x61, 0x7A), (0xB5, 0xB5), (0xC0, 0xD6), (0xD8, 0xF6), (0xF8, 0x2AF)),
    *((0x300, 0x37D), (0x386, 0x386), (0x388, 0x556), (0x560, 0x588)),  # accents; Greek to Armenian
    *((0x591, 0x5BD), (0x5C1, 0x5C2), (0x5D0, 0x5F2), (0x620, 0x669), (0x66E, 0x6D3)),  # Hebrew, Arabic
    *((0x6D5, 0x963), (0x966, 0xDF3), (0xF20, 0xFBC)),  # Indic scripts, Tibetan
    *((0x10A0, 0x135F), (0x1369, 0x167F), (0x1681, 0x1773), (0x1810, 0x1FFC)),
    *((0x2C00, 0x2DFF), (0xA000, 0xD7FB), (0xFB00, 0xFDFB), (0xFE70, 0xFEFC)),  # Korean among them
    *((0xFF10, 0xFF19), (0xFF21, 0xFF3A), (0xFF41, 0xFF5A), (0x10000, 0x1EEBB)),
)
STANDING_ALONE: Ranges = (
    *(
        (0xE01, 0xEDF),
        (0x1000, 0x1049),
        (0x1050, 0x109F),
        (0x1780, 0x17D3),
        (0x17E0, 0x17E9),
    ),  # Thai to Khmer
    *((0x2300, 0x23FF), (0x2600, 0x27BF), (0x2B00, 0x2B55), (0x1F004, 0x1F3FA), (0x1F400, 0x1FAFF)),  # emoji
    *((0x3005, 0x3007), (0x3041, 0x30FA), (0x30FC, 0x31FF), (0x3400, 0x9FFF)),  # Japanese, Chinese
    *((0xF900, 0xFAD9), (0xFF66, 0xFF9F), (0x20000, 0x323AF)),
)
ANY_ENDING = "*"
_FULL_WIDTH, _TO_ASCII = range(0xFF10, 0xFF5B), 0xFEE0


def character_class(ranges: Iterable[tuple[int, int]]) -> str:
    """What goes between square brackets, in a regular expression or a GLOB. Nothing in it needs escaping."""
    return "".join(chr(first) if first == last else f"{chr(first)}-{chr(last)}" for first, last in ranges)


@cache
def lower_cases() -> dict[int, int]:
    """Each letter that stands for another: capitals, full-width forms and the final sigma."""
    found = {ord("ς"): ord("σ")}
    for first, last in JOINING:
        for code in range(first, last + 1):
            lower = ord(chr(code - _TO_ASCII * (code in _FULL_WIDTH)).lower()[0])
            if lower != code:
                found[code] = lower
    return found


@cache
def _word_pattern() -> re.Pattern[str]:
    return re.compile(f"[{character_class(JOINING)}]+|[{character_class(STANDING_ALONE)}]")


def split_words(text: str) -> list[str]:
    """The words in lower case. ``rules.phrases`` and ``model.sql.reading.words`` split in the same way."""
    return _word_pattern().findall(text.lower() if text.isascii() else text.translate(lower_cases()))


def stands_alone(word: str) -> bool:
    code = ord(word[0])
    return code >= STANDING_ALONE[0][0] and any(first <= code <= last for first, last in STANDING_ALONE)


def join_words(words: Iterable[str]) -> str:
    """As a person would write them: with no space between Chinese characters."""
    text = ""
    for word in words:
        text += word if not text or (stands_alone(text[-1]) and stands_alone(word)) else f" {word}"
    return text


@lru_cache(maxsize=1 << 16)  # every refit looks for the same thousands of words
def search_text(phrase: str) -> str:
    """What to look for in a cell whose words each have one space before and after them."""
    return f" {' '.join(split_words(phrase))}{'' if phrase.endswith(ANY_ENDING) else ' '}"
