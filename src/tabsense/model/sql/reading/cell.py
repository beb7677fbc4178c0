"""The steps that turn one column's cell into a value, and the text functions that they are made of.

SQLite has no regular expressions, so text is taken apart with TRIM, SUBSTR and LIKE, which every engine has.
"""

import re

from tabsense.model.sql.engines import Engine
from tabsense.model.sql.query import ROW
from tabsense.table.blanks import BLANK_MARKERS
from tabsense.table.columns import Column

DIGITS = "0123456789"
LETTERS = "abcdefghijklmnopqrstuvwxyz"
NO_BREAK_SPACE = "\xa0"
_SPACES = " \t\n\r\u202f\u3000"  # SQL's TRIM takes only the first unless it is told otherwise


class Cell:
    """Named expressions, each in the first step of the query that can work it out."""

    def __init__(self, column: Column, engine: Engine, mark: str, position: int) -> None:
        self.column, self.engine = column, engine
        self.source = f"{ROW}.{engine.name(column.name)}"
        self.steps: list[dict[str, str]] = [{}]
        self._pattern = f"{mark}{{}}{position}"
        self._step_of: dict[str, int] = {}

    def read(self, name: str, expression: str) -> str:
        """Name an expression over ``source``."""
        return self._define(name, expression, 0)

    def peek(self, name: str, expression: str) -> str:
        """Like ``read``, but takes up no column in an engine whose every step can see the table's row."""
        return expression if self.engine.sees_row_throughout else self.read(name, expression)

    def let(self, name: str, expression: str) -> str:
        """Name an expression over earlier names, which the steps in between then pass on."""
        used = sorted(self._step_of.keys() & re.findall(r"\w+", expression))
        step = 1 + max(self._step_of[alias] for alias in used)
        for alias in used:
            for between in self.steps[self._step_of[alias] + 1 : step]:
                between[alias] = alias
        return self._define(name, expression, step)

    def _define(self, name: str, expression: str, step: int) -> str:
        alias = self._pattern.format(name)
        if step == len(self.steps):
            self.steps.append({})
        self.steps[step][alias], self._step_of[alias] = expression, step
        return alias

    @property
    def text(self) -> str:
        return self.engine.translate("CAST({} AS TEXT)", self.source)

    @property
    def is_typed(self) -> str:
        """Whether the engine holds the cell as a number, boolean, date or time, and not as text."""
        return self.engine.is_typed.format(self.source)

    def tidied(self, text: str) -> str:
        """As ``level_key`` does."""
        spaced = f"REPLACE({text}, {self.engine.invisible(NO_BREAK_SPACE)}, ' ')"
        return self.engine.translate("LOWER(TRIM({}, {}))", spaced, self.engine.invisible(_SPACES))

    def is_filled(self, text: str) -> str:
        """Whether tidied text is no blank among numbers or dates."""
        blanks = [*sorted(BLANK_MARKERS), *self.column.stray_words]
        return f"{text} NOT IN ({', '.join(map(self.engine.text, blanks))})"

    def failure(self, text: str, complaint: str) -> str:
        """Stops the query with an error that names the column and the cell. To the engine it is a double."""
        start, end = f"Column {self.column.name!r}: ", f" {complaint}"
        return self.engine.failure.format(f"{self.engine.text(start)} || {text} || {self.engine.text(end)}")

    def unless_typed(self, value: str, text: str, complaint: str) -> str:
        """``value``, or a failure if the engine has made its own guess at the cell."""
        is_typed = self.peek("typed", self.is_typed)
        return f"CASE WHEN {is_typed} THEN {self.failure(text, complaint)} ELSE {value} END"

    def number(self, text: str) -> str:
        """A bare number as a double, and any other text as NULL."""
        return self.engine.number_or_null.format(text)

    def replaced(self, text: str, replacements: dict[str, str]) -> str:
        for old, new in replacements.items():
            text = f"REPLACE({text}, {self.engine.text(old)}, {self.engine.text(new)})"
        return text

    def trim(self, text: str, characters: str) -> str:
        return self.engine.translate("TRIM({}, {})", text, self.engine.text(characters))

    def trim_start(self, text: str, characters: str) -> str:
        return self.engine.translate("LTRIM({}, {})", text, self.engine.text(characters))

    def trim_end(self, text: str, characters: str) -> str:
        return self.engine.translate("RTRIM({}, {})", text, self.engine.text(characters))

    def position(self, text: str, wanted: str) -> str:
        return self.engine.translate("STRPOS({}, {})", text, wanted)

    def before(self, text: str, mark: str) -> str:
        """Up to the first ``mark``, or all of it."""
        return f"SUBSTR({text}, 1, {self._first(text, mark)} - 1)"

    def after(self, text: str, mark: str) -> str:
        """Past the first ``mark``, or none of it."""
        return f"SUBSTR({text}, {self._first(text, mark)} + 1)"

    def _first(self, text: str, mark: str) -> str:
        return self.position(f"{text} || '{mark}'", f"'{mark}'")


def without_end(text: str, end: str) -> str:
    """``end`` is an expression for how ``text`` ends."""
    return f"SUBSTR({text}, 1, LENGTH({text}) - LENGTH({end}))"


def without_start(text: str, start: str) -> str:
    return f"SUBSTR({text}, LENGTH({start}) + 1)"
