"""Cutting a line into tokens, given the table's column names and what the parser can accept next."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from lark import Token

from tabsense.errors import RuleError, did_you_mean
from tabsense.rules.literals import DATE, NUMBER, QUOTED, is_plain
from tabsense.table.columns import Column
from tabsense.table.levels import TRUTH_WORDS

_IS = r"(?:is )?(?:not )?"
_LARGER_OR_SMALLER = r"(?:greater|more|higher|less|lower|fewer) than(?: or equal to)?"

# A space stands for any run of spaces.
_SPELLINGS = {
    "_OR": r"or\b|\|\|?",
    "_AND": r"(?:,\s*)?and\b|&&?",
    "_NOT": r"not\b",
    "_TO": r"to\b",
    "_ABS": r"abs\b",
    "PART": r"(?:month|weekday|hour|day_?of_?year)\(",
    "_OPEN": r"\(",
    "_CLOSE": r"\)",
    "ORDER": r"(?:is\s*)?(?:[<>]=?|[≤≥])"
    rf"|(?:is )?(?:{_LARGER_OR_SMALLER}|at least|at most|above|over|below|under|after|before)\b",
    "EQUALITY": rf"==?|!=|<>|≠|(?:{_IS}equal to|does not equal|equals|is not|is)\b",
    "IN": rf"{_IS}(?:in|one of)\b|[∈∉]",
    "BETWEEN": rf"{_IS}(?:between|(?:with)?in (?:the )?range(?: of)?|within)\b",
    "CONTAINS": r"(?:(?:does not|doesn['’]t|not) )?(?:contain|mention|include)s?\b"
    r"(?: (?:any of|one of|the (?:word|phrase)s?)\b)?",
    "PHRASE": r"\w[\w'’-]*\*?",  # a single word needs no quotes
    "MISSING": r"is (?:not )?(?:missing|blank|null)\b",
    "LIST": rf'[\[({{](?>{QUOTED}|[^\])}}"])*+[\])}}]',
    "SIGN": r"[-+−]",
    "TIMES": r"[*/%×÷]|mod\b",
    "DATE": rf"{DATE}|\d+(?::\d\d){{1,2}}",  # or a time of day
    "NUMBER": NUMBER,
    "QUOTED": QUOTED,
}
_PATTERNS = {
    kind: re.compile(spelling if kind == "DATE" else spelling.replace(" ", r"\s+"), re.IGNORECASE)
    for kind, spelling in _SPELLINGS.items()
}


class Scanner:
    """Takes the longest token that the parser can accept, so ``Age group`` is never read as ``Age``."""

    def __init__(self, columns: Mapping[str, Column], *, plain_names_only: bool) -> None:
        self._columns = columns
        self._names = _any_of(tuple(name for name in columns if is_plain(name) or not plain_names_only))

    def token_at(self, text: str, start: int, expected: Collection[str], subject: Column | None) -> Token:
        """``subject`` is the column just compared, whose levels may follow without quotes."""
        patterns = {"WORD": _unquoted_levels(subject, text)} if subject and "WORD" in expected else {}
        patterns |= {**_PATTERNS, "COLUMN": self._names}
        found = [
            Token(kind, match[0])
            for kind, pattern in patterns.items()
            if kind in expected and (match := pattern.match(text, start))
        ]
        if not found:
            raise RuleError(self._complaint(text[start:], expected, subject))
        return max(found, key=len)

    def _complaint(self, rest: str, expected: Collection[str], subject: Column | None) -> str:
        word = re.match(r"\w[\w.-]*", rest)
        if word and subject and subject.has_levels:
            return f"{word[0]!r} is not a level of {subject.name!r}. Put a new level in quotes."
        if word and "COLUMN" in expected:
            return f"There is no column {word[0]!r}.{did_you_mean(word[0], self._columns)}"
        return f"Cannot read the rule from {rest[:30]!r} on."


def _unquoted_levels(column: Column, line: str) -> re.Pattern[str]:
    """Only those that the line holds: a pattern of 100,000 levels would take seconds to compile."""
    folded = line.casefold()
    levels = [level for level in column.levels if level.strip().casefold() in folded]
    return _any_of((*levels, *(word for word in TRUTH_WORDS if word.isalpha() and len(word) > 1)))


@lru_cache(maxsize=256)
def _any_of(words: Iterable[str]) -> re.Pattern[str]:
    longest_first = sorted(filter(None, (word.strip() for word in words)), key=len, reverse=True)
    choices = "|".join(map(re.escape, longest_first)) or "(?!)"
    return re.compile(rf"(?:{choices})(?!(?<=\w)\w)", re.IGNORECASE)
