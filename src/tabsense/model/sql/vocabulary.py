"""Points for thousands of words, at a cost that follows the words of a cell and not those of the model.

A cell's words and pairs of words become a list of codes, once. Each output then adds up the codes' points.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from tabsense.model.sql.engines import Engine
from tabsense.model.sql.reading.cell import Cell
from tabsense.model.sql.search import MOST_CASES, TextIndex, number_at
from tabsense.rules.syntax import Condition, Contains
from tabsense.table.text.words import ANY_ENDING, split_words


class _Lists(NamedTuple):
    """How an engine works through a list. ``code`` reads ``_key``, and ``points`` reads ``item``."""

    split: str
    codes: str  # the distinct codes of a list's words, and of their pairs
    total: str
    item: str = "_item"


_LISTS = {
    "duckdb": _Lists(
        "STRING_SPLIT(TRIM({text}, ' '), ' ')",
        "LIST_DISTINCT([{code} FOR _key IN LIST_CONCAT({words}, "
        "[{words}[_at] || ' ' || {words}[_at + 1] FOR _at IN RANGE(1, LEN({words}))])])",
        "COALESCE(LIST_SUM([{points} FOR _item IN {codes}]), 0)",
    ),
    "postgres": _Lists(
        "STRING_TO_ARRAY(TRIM({text}), ' ')",
        "ARRAY(SELECT DISTINCT {code} FROM (SELECT UNNEST({words}) AS _key UNION "
        "SELECT _one || ' ' || _next FROM UNNEST({words}, {words}[2:]) AS _pairs(_one, _next)) AS _keys)",
        "(SELECT COALESCE(SUM({points}), 0) FROM UNNEST({codes}) AS _item)",
    ),
    "sqlite": _Lists(  # a word holds no quote or backslash, so it is JSON as it stands
        """'["' || REPLACE(TRIM({text}), ' ', '","') || '"]'""",
        "(SELECT JSON_GROUP_ARRAY(DISTINCT {code}) FROM (SELECT value AS _key FROM JSON_EACH({words}) UNION "
        "SELECT value || ' ' || JSON_EXTRACT({words}, '$[' || (key + 1) || ']') FROM JSON_EACH({words})))",
        "(SELECT TOTAL({points}) FROM JSON_EACH({codes}) AS _items)",
        item="_items.value",
    ),
    "bigquery": _Lists(
        "SPLIT(TRIM({text}, ' '), ' ')",
        "ARRAY(SELECT DISTINCT {code} FROM UNNEST({words}) AS _one WITH OFFSET AS _at, "
        "UNNEST([_one, _one || ' ' || {words}[SAFE_OFFSET(_at + 1)]]) AS _key)",
        "(SELECT COALESCE(SUM({points}), 0) FROM UNNEST({codes}) AS _item)",
    ),
}


def key_of(rule: Condition) -> str | None:
    """What a rule is looked up by, if it asks for nothing but one word or one pair."""
    if not isinstance(rule, Contains) or rule.negated or rule.phrase.endswith(ANY_ENDING):
        return None
    words = split_words(rule.phrase)
    return " ".join(words) if len(words) <= 2 else None


@dataclass(frozen=True)
class Vocabulary:
    keys: list[str]  # by code, from 1; any other word has the code 0
    alias: str  # what the query calls a row's list of codes
    engine: Engine

    @classmethod
    def read(cls, cell: Cell, spaced: str, keys: Collection[str]) -> Self | None:
        """None if a test for each word is as good, or is all that the engine is known to take."""
        lists, ordered = _LISTS.get(cell.engine.dialect), sorted(keys)
        if lists is None or len(keys) <= MOST_CASES:
            return None
        index = TextIndex({key: code for code, key in enumerate(ordered, 1)}, cell.engine)
        code = f"COALESCE({index.code(index.page('_key'), '_key')}, 0)"
        words = cell.let("list", lists.split.format(text=spaced))
        return cls(ordered, cell.let("codes", lists.codes.format(words=words, code=code)), cell.engine)

    def total(self, points: Mapping[str, float]) -> str:
        lists = _LISTS[self.engine.dialect]
        by_code = [0.0, *(points.get(key, 0.0) for key in self.keys)]
        return lists.total.format(points=number_at(lists.item, by_code, self.engine), codes=self.alias)
