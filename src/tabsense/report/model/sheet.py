"""The scorecard laid out as one page, from which a score can be worked out by hand."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tabsense.model.describe.text_columns import text_columns
from tabsense.model.level_tables import level_tables
from tabsense.model.parts import Model, Term
from tabsense.model.scoring.explain import origin_of
from tabsense.report.model.rules import average_terms, shown_outputs, shown_points
from tabsense.report.model.words import rule_words, value_words
from tabsense.rules.syntax import Compare, Condition, Number, columns_of, walk
from tabsense.table.columns import Label
from tabsense.words import counted

_MOST_RULES = 1000
_MOST_CLASSES = 5  # side by side
_CHANCES = (0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9)
_LINE_LENGTH = 40
_JOINT = "Several columns"


@dataclass(frozen=True)
class Line:
    words: str
    points: list[str]  # one for each of the sheet's outputs; none if the line stands for many rules
    coverage: float | None = None
    origin: str = ""
    subject: str = ""  # the start of the rule; hidden on screen, where the column's heading says it


@dataclass(frozen=True)
class Sheet:
    outputs: list[Label]  # empty if the classes are too many, and each line names the one that it favours
    base: list[str]
    groups: dict[str, list[Line]]  # by column: those of words or many levels, then the most influential
    n_omitted: int
    totals: list[tuple[str, float]]  # some totals with their probabilities, if the sheet alone decides

    @property
    def height(self) -> int:
        """About how many lines of type it takes."""
        rules = sum(1 + len(line.words) // _LINE_LENGTH for lines in self.groups.values() for line in lines)
        return rules + len(self.groups) * (3 if len(self.outputs) > 1 else 2)


def sheet_of(model: Model) -> Sheet:
    columns = model.columns_by_name
    tables = {text.name: (text.terms, counted(len(text.terms), "word")) for text in text_columns(model)}
    for name, terms in level_tables(model).items():
        listed, words = tables.get(name, ([], ""))
        tables[name] = (
            [*listed, *terms],
            f"{words}{' and ' * bool(words)}{counted(len(terms), 'group')} of levels",
        )
    in_tables = {term.condition for terms, _ in tables.values() for term in terms}
    terms = [term for term in average_terms(model) if term.condition not in in_tables]
    base = np.mean([card.base for card in model.scorecards], axis=0)
    decimals = _decimals(np.array([term.points for term in terms]))

    def figures(points: NDArray) -> list[str]:
        if len(model.classes) > _MOST_CLASSES:
            return [f"{points.max() - points.mean():+z,.{decimals}f} {model.classes[points.argmax()]}"]
        shown = shown_points(points, model) if len(points) == 2 else points
        return [f"{value:+z,.{decimals}f}" for value in shown]

    by_column: dict[str, list[Term]] = defaultdict(list)
    for term in terms[:_MOST_RULES]:
        names = columns_of(term.condition)
        by_column[names[0] if len(names) == 1 else _JOINT].append(term)
    groups = {
        name: [
            Line(
                value_words(term.condition, columns) or rule_words(term.condition, columns),
                figures(np.array(term.points)),
                term.coverage,
                origin_of(term),
                f"{name} is " if value_words(term.condition, columns) else "",
            )
            for term in sorted(some, key=lambda term: _place(term.condition) if name != _JOINT else (0, 0))
        ]
        for name, some in by_column.items()
    }
    first = {
        name: [Line(f"{words}, each with its own points", []), *groups.pop(name, [])]
        for name, (_, words) in tables.items()
    }
    is_whole = len(model.classes) == 2 and len(model.scorecards) == 1 and not model.trees
    totals = [(f"{math.log(chance / (1 - chance)):+z.1f}", chance) for chance in _CHANCES if is_whole]
    outputs = list(shown_outputs(model)) if len(model.classes) <= _MOST_CLASSES else []
    return Sheet(outputs, figures(base) if outputs else [], first | groups, len(terms[_MOST_RULES:]), totals)


def _decimals(points: NDArray) -> int:
    """Enough for round points to be exact, and for any others to show three digits of the largest."""
    most = max(0, 2 - math.floor(math.log10(np.abs(points).max(initial=0) or 1)))
    return next((n for n in range(most) if points.any() and np.allclose(points, points.round(n))), most)


def _place(condition: Condition) -> tuple[float, float]:
    """A number's rules go in rising order, and any others after them."""
    for test in walk(condition):
        if isinstance(test, Compare) and isinstance(test.right, Number):
            return test.right.value, test.comparator[0] != "<"
    return math.inf, 0
