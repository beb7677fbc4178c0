"""Look-ups among thousands of levels.

A CASE tries its branches in turn, and engines are slow to plan thousands of them. A join would be quick, but
may reorder the rows. So entries are packed into pages of text, and a shallow tree of CASEs picks the page.
"""

import itertools
from collections.abc import Mapping, Sequence

from tabsense.model.sql.engines import Engine

MOST_CASES = 64  # up to here, a plain CASE is easier to read and as quick
_PAGE = 64  # entries
_BRANCHES = 12
_PRIVATE_USE = 0xE000  # the first code point that no script has


class TextIndex:
    """Finds a code by its text. A page reads ``|gold=007|silver=012``."""

    def __init__(self, codes: Mapping[str, int], engine: Engine) -> None:
        self._codes, self._engine = codes, engine
        used = set("".join(codes))
        marks = itertools.chain("|=~^#;", map(chr, itertools.count(_PRIVATE_USE)))
        self._start, self._end = itertools.islice((mark for mark in marks if mark not in used), 2)
        self._width = max(len(str(code)) for code in codes.values())

    def page(self, key: str) -> str:
        keys, text = sorted(self._codes), self._engine.text
        entries = [f"{self._start}{some}{self._end}{self._codes[some]:0{self._width}}" for some in keys]
        subject = self._engine.in_code_order.format(key)
        return _choose(subject, list(map(text, keys[::_PAGE])), _pages(entries, self._engine))

    def code(self, page: str, key: str) -> str:
        """NULL where the key is absent."""
        engine = self._engine
        place = engine.translate("STRPOS({}, {})", page, f"'{self._start}' || {key} || '{self._end}'")
        return engine.integer(f"SUBSTR({page}, NULLIF({place}, 0) + LENGTH({key}) + 2, {self._width})")


def number_at(position: str, numbers: Sequence[float], engine: Engine) -> str:
    """``position`` counts from 0, and must lie within ``numbers``."""
    texts = [repr(number) for number in numbers]
    width = max(map(len, texts))
    starts = list(map(str, range(0, len(texts), _PAGE)))
    page = _choose(position, starts, _pages([text.ljust(width) for text in texts], engine))
    offset = engine.translate(f"{{}} % {_PAGE}", position)
    return engine.translate("CAST({} AS DOUBLE)", f"TRIM(SUBSTR({page}, {offset} * {width} + 1, {width}))")


def _pages(entries: Sequence[str], engine: Engine) -> list[str]:
    return [engine.text("".join(entries[at : at + _PAGE])) for at in range(0, len(entries), _PAGE)]


def _choose(subject: str, starts: Sequence[str], results: Sequence[str]) -> str:
    """The result of the last start that ``subject`` has reached, or else the first result."""
    if len(results) == 1:
        return results[0]
    size = -(-len(results) // _BRANCHES)
    places = range(0, len(results), size)
    *branches, last = (_choose(subject, starts[at : at + size], results[at : at + size]) for at in places)
    cases = (
        f"WHEN {subject} < {starts[at]} THEN {some}" for at, some in zip(places[1:], branches, strict=True)
    )
    return f"CASE {' '.join(cases)} ELSE {last} END"
