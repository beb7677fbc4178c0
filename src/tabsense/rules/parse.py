"""From one line of text to a rule. The line is matched against a grammar and never executed."""

import re
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import cast

from lark import Lark, Token, Transformer, Tree, UnexpectedInput, v_args
from lark.exceptions import VisitError

from tabsense.errors import RuleError
from tabsense.rules.bind import Binder, Constant, Operand, joined
from tabsense.rules.literals import QUOTED, read_number, unquote
from tabsense.rules.syntax import (
    Abs,
    And,
    Arithmetic,
    Comparator,
    Condition,
    Number,
    Operator,
    Or,
    Part,
    negate,
)
from tabsense.rules.tokens import Scanner
from tabsense.table.columns import Column

MAX_RULE_CHARACTERS = 20_000
MAX_TOKENS = 400
MAX_DEPTH = 40

Predicate = Callable[[Operand], Condition]

_OPERATORS = {"−": "-", "×": "*", "÷": "/", "mod": "%"}
_LIST_ITEM = re.compile(rf"\s*+(?:(?P<quoted>{QUOTED})\s*(?=,|$)|(?P<bare>[^,]+))")
_UNBOUNDED = re.compile(r"[-+−]?(?:inf|infinity|∞)", re.IGNORECASE)


def parse_rule(text: str, columns: Mapping[str, Column]) -> Condition:
    """The rule that ``text`` states about these columns, or a ``RuleError`` that says why there is none."""
    return RuleParser(columns).parse(text)


class RuleParser:
    """Parses many rules about one table."""

    def __init__(self, columns: Mapping[str, Column]) -> None:
        self._binder = Binder(columns)
        self._strict = Scanner(columns, plain_names_only=True)
        self._lenient = Scanner(columns, plain_names_only=False)

    def parse(self, text: str) -> Condition:
        if len(text) > MAX_RULE_CHARACTERS:
            raise RuleError(f"It is longer than {MAX_RULE_CHARACTERS:,} characters.")
        # Models leave the quotes off awkward names. That reading comes second, so that a column called
        # "a > 5" cannot change the meaning of a rule about the column "a".
        try:
            return self._build(self._tree(text, self._strict))
        except RuleError:
            return self._build(self._tree(text, self._lenient))

    def _tree(self, text: str, scanner: Scanner) -> Tree:
        parser = _grammar().parse_interactive()
        position, column, subject = 0, None, None
        try:
            for _ in range(MAX_TOKENS):
                position = len(text) - len(text[position:].lstrip())
                if position == len(text):
                    return parser.feed_eof()
                token = scanner.token_at(text, position, parser.choices(), subject)
                parser.feed_token(token)
                position += len(token)
                subject = column if token.type == "EQUALITY" else None
                if token.type in ("COLUMN", "QUOTED"):
                    column = self._binder.find(token if token.type == "COLUMN" else unquote(token))
        except UnexpectedInput:
            raise RuleError("It is not a complete condition.") from None
        raise RuleError(f"It has more than {MAX_TOKENS} parts.")

    def _build(self, tree: Tree) -> Condition:
        layer = [tree]
        for _ in range(MAX_DEPTH):
            layer = [child for node in layer for child in node.children if isinstance(child, Tree)]
        if layer:
            raise RuleError(f"It is nested more than {MAX_DEPTH} deep.")
        try:
            return _Builder(self._binder).transform(tree)
        except VisitError as error:
            raise error.orig_exc from None


@cache
def _grammar() -> Lark:
    return Lark.open_from_package("tabsense.rules", "grammar.lark", parser="lalr", lexer="basic")


@v_args(inline=True)
class _Builder(Transformer[Token, Condition]):
    """One method for each rule of the grammar."""

    def __init__(self, binder: Binder) -> None:
        super().__init__(visit_tokens=False)
        self._binder = binder

    def any_of(self, *parts: Condition) -> Condition:
        return Or(parts)

    def all_of(self, *parts: Condition) -> Condition:
        return And(parts)

    def negation(self, condition: Condition) -> Condition:
        return negate(condition)

    def test(self, subject: Operand, predicate: Predicate) -> Condition:
        return predicate(subject)

    def chain(self, low: Operand, first: str, subject: Operand, second: str, high: Operand) -> Condition:
        compare = self._binder.compare
        return And((compare(low, _order(first), subject), compare(subject, _order(second), high)))

    def comparison(self, verb: Token, value: Operand) -> Predicate:
        if verb.type == "ORDER":
            return partial(self._binder.compare, comparator=_order(verb), right=value)
        return _as_worded(verb, partial(self._binder.compare, comparator="==", right=value))

    def membership(self, verb: str, items: str) -> Predicate:
        return _as_worded(verb, partial(self._binder.member, values=_constants(items)))

    def interval(self, verb: str, items: str) -> Predicate:
        bounds = _constants(items)
        if len(bounds) != 2:
            raise RuleError("A range needs a start and an end.")
        # Only mixed brackets mean a half-open range: models write (1, 5) and [1, 5] alike.
        brackets = items[0] + items[-1]
        above: Comparator = ">" if brackets == "(]" else ">="
        below: Comparator = "<" if brackets == "[)" else "<="
        limits = [(above, bounds[0]), (below, bounds[1])]
        return self._within(verb, *(limit for limit in limits if not _UNBOUNDED.fullmatch(limit[1].text)))

    def between(self, verb: str, low: Operand, high: Operand) -> Predicate:
        return self._within(verb, (">=", low), ("<=", high))

    def containment(self, verb: str, wanted: Token) -> Predicate:
        if wanted.type == "LIST":
            phrases = [constant.text for constant in _constants(wanted)]
        else:
            phrases = [unquote(wanted) if wanted.type == "QUOTED" else str(wanted)]
        return _as_worded(verb, partial(self._binder.contains, phrases=phrases))

    def missing(self, verb: str) -> Predicate:
        return _as_worded(verb, self._binder.missing)

    def arithmetic(self, left: Operand, symbol: str, right: Operand) -> Operand:
        operator = cast(Operator, _OPERATORS.get(symbol.lower(), str(symbol)))
        return Arithmetic(self._binder.numeric(left), operator, self._binder.numeric(right))

    def signed(self, sign: str, operand: Operand) -> Operand:
        if sign == "+":
            return operand
        if isinstance(operand, Constant) and read_number(f"-{operand.text}") is not None:
            return Constant(f"-{operand.text}")
        return Arithmetic(Number(-1.0), "*", self._binder.numeric(operand))

    def absolute(self, operand: Operand) -> Operand:
        return Abs(self._binder.numeric(operand))

    def date_part(self, opening: str, operand: Operand) -> Operand:
        return self._binder.date_part(cast(Part, re.sub("[_(]", "", opening.lower())), operand)

    def column(self, name: str) -> Operand:
        return self._binder.reference(str(name))

    def bare(self, text: str) -> Operand:
        return Constant(str(text))

    def quoted(self, text: str) -> Operand:
        content = unquote(text)
        if text.startswith("`") and self._binder.find(content):
            return self._binder.reference(content)
        return Constant(content, is_quoted=True)

    def _within(self, verb: str, *limits: tuple[Comparator, Operand]) -> Predicate:
        if not limits:
            raise RuleError("A range needs a start or an end.")
        compare = self._binder.compare
        return _as_worded(verb, lambda subject: joined(And, [compare(subject, *limit) for limit in limits]))


def _as_worded(verb: str, predicate: Predicate) -> Predicate:
    is_negative = re.search("not|n['’]t|!=|<>|≠|∉", verb, re.IGNORECASE)
    return (lambda subject: negate(predicate(subject))) if is_negative else predicate


def _order(verb: str) -> Comparator:
    is_larger = re.search(">|≥|greater|more|higher|least|above|over|after", verb, re.IGNORECASE)
    is_inclusive = re.search("[=≤≥]|equal|least|most", verb, re.IGNORECASE)
    if is_larger:
        return ">=" if is_inclusive else ">"
    return "<=" if is_inclusive else "<"


def _constants(items: str) -> list[Constant]:
    return [
        Constant(unquote(item["quoted"]), is_quoted=True)
        if item["quoted"]
        else Constant(item["bare"].strip())
        for item in _LIST_ITEM.finditer(items[1:-1].strip())
    ]
