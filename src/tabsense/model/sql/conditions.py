"""Rules as SQL that every supported engine reads alike.

Numbers and dates must already be doubles, and levels their codes, with NULL for a blank. A test on NULL is
then unknown, which ``CASE WHEN`` takes as false, as ``evaluate.holds`` does.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from tabsense.errors import SettingError
from tabsense.model.sql.engines import Engine
from tabsense.model.sql.vocabulary import Vocabulary
from tabsense.rules.precision import exact_tests
from tabsense.rules.syntax import (
    Abs,
    And,
    Arithmetic,
    Compare,
    Condition,
    Contains,
    DatePart,
    Expression,
    InSet,
    Missing,
    Number,
    Or,
    Ref,
)
from tabsense.table.columns import Column
from tabsense.table.text.words import search_text

_COMPARATORS = {"==": "=", "!=": "<>"}
_LONGEST_REMAINDER = 100_000  # each `%` repeats its operands, so nesting them doubles the text


def among_codes(value: str, codes: Collection[int], negated: bool = False) -> str:
    """Never true of NULL, even when ``negated``."""
    if not codes:
        return f"{value} IS NOT NULL" if negated else "1 = 0"
    return f"{value} {'NOT IN' if negated else 'IN'} ({', '.join(map(str, codes))})"


@dataclass(frozen=True)
class RuleWriter:
    columns: Mapping[str, Column]
    aliases: Mapping[str, str]  # what the query calls each column's values
    words: Mapping[str, str]  # and what it calls each text column's words
    parts: Mapping[DatePart, str]  # and the parts of its dates
    vocabularies: Mapping[str, Vocabulary]  # of the text columns that have many rules
    engine: Engine

    def condition(self, condition: Condition) -> str:
        match condition:
            case Compare(Ref(name) as left, comparator, Number(constant)):
                ends = exact_tests(comparator, constant, self.columns[name])
                tests = [self._comparison(left, sign, Number(end)) for sign, end in ends]
                return f"({' OR '.join(tests)})" if comparator == "!=" else " AND ".join(tests)
            case Compare(left, comparator, right):
                return self._comparison(left, comparator, right)
            case InSet(name, levels, negated):
                return among_codes(self.aliases[name], self.columns[name].codes_of(levels), negated)
            case Contains(name, phrase, negated):
                wanted = self.engine.text(search_text(phrase))
                place = self.engine.translate("STRPOS({}, {})", self.words[name], wanted)
                return f"{place} = 0 AND {self.aliases[name]} IS NOT NULL" if negated else f"{place} > 0"
            case Missing(name, negated):
                return f"{self.aliases[name]} {'IS NOT NULL' if negated else 'IS NULL'}"
            case And(parts):
                return " AND ".join(map(self.condition, parts))
            case Or(parts):
                return f"({' OR '.join(map(self.condition, parts))})"

    def _comparison(self, left: Expression, comparator: str, right: Expression) -> str:
        return f"{self.value(left)} {_COMPARATORS.get(comparator, comparator)} {self.value(right)}"

    def value(self, expression: Expression) -> str:
        match expression:
            case Ref(name):
                return self.aliases[name]
            case Number(value):
                return self.engine.double(value)
            case Abs(operand):
                return f"ABS({self.value(operand)})"
            case DatePart():
                return self.parts[expression]
            case Arithmetic(left, operator, right):
                return f"({_arithmetic(self.value(left), operator, self.value(right))})"


def _arithmetic(left: str, operator: str, right: str) -> str:
    if operator == "/":
        return f"{left} / NULLIF({right}, 0)"
    if operator != "%":
        return f"{left} {operator} {right}"
    # SQL's own remainder takes the dividend's sign, and in some engines only whole numbers.
    if len(left) + len(right) > _LONGEST_REMAINDER:
        raise SettingError("A rule nests % too deeply to be written as SQL. Simplify it and fit again.")
    return f"{left} - {right} * FLOOR({_arithmetic(left, '/', right)})"
