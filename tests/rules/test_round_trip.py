"""Whatever a table's columns and levels are called, a printed rule reads back as itself."""

from typing import get_args

from hypothesis import given, settings
from hypothesis import strategies as st

from tabsense.prior.parts import WeightedRule
from tabsense.prior.rule_file import rule_file_text
from tabsense.rules import syntax
from tabsense.rules.parse import parse_rule
from tabsense.rules.reply import read_reply
from tabsense.rules.text import to_text
from tabsense.table.columns import Column, level_key

AWKWARD = [
    "a",
    "A",
    "b",
    " ",
    " and ",
    "or",
    "not ",
    " is ",
    "in",
    "abs",
    "missing",
    "between",
    "yes",
    "1",
    "e5",
]
AWKWARD += [*"<>=+-*/%()[],.:#`'\"\\\n“’€İß", "**", " (strength 1)", "class"]
words = st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=4).map("".join) | st.text(
    min_size=1, max_size=5
)
levels = words.filter(str.strip)
numbers = st.floats(allow_nan=False, allow_infinity=False).map(syntax.Number)
dates = st.integers(-(2**33), 2**33).map(lambda seconds: syntax.Number(seconds / 86_400))
comparators = st.sampled_from(get_args(syntax.Comparator))


@st.composite
def tables(draw):
    names = draw(st.lists(words, min_size=5, max_size=5, unique=True))
    known = tuple(draw(st.lists(levels, min_size=1, max_size=3, unique_by=level_key)))
    kinds = [
        ("number", ()),
        ("number", ()),
        ("date", ()),
        ("category", known),
        ("boolean", ("false", "true")),
    ]
    return {name: Column(name, *kind) for name, kind in zip(names, kinds, strict=True)}


@st.composite
def expressions(draw, columns, depth=2):
    """Each mentions a column."""
    match draw(st.integers(0, 3 if depth else 0)):
        case 0 | 1:
            return syntax.Ref(draw(st.sampled_from(list(columns)[:2])))
        case 2:
            return syntax.Abs(draw(expressions(columns, depth - 1)))
    sides = [draw(expressions(columns, depth - 1)), draw(numbers | expressions(columns, depth - 1))]
    left, right = draw(st.permutations(sides))
    return syntax.Arithmetic(left, draw(st.sampled_from(get_args(syntax.Operator))), right)


@st.composite
def conditions(draw, columns, depth=2):
    _, _, date, category, boolean = columns.values()
    match draw(st.integers(0, 6 if depth else 4)):
        case 0:
            subject = draw(expressions(columns))
            return syntax.Compare(subject, draw(comparators), draw(numbers | expressions(columns)))
        case 1:
            return syntax.Compare(syntax.Ref(date.name), draw(comparators), draw(dates))
        case 2:
            column = draw(st.sampled_from([category, boolean]))
            chosen = draw(st.lists(st.sampled_from(column.levels), min_size=1, unique=True))
            return syntax.InSet(column.name, tuple(chosen), draw(st.booleans()))
        case 3:
            return syntax.Missing(draw(st.sampled_from(list(columns))), draw(st.booleans()))
        case 4:
            subject = draw(expressions(columns))
            return syntax.And(tuple(syntax.Compare(subject, side, draw(numbers)) for side in (">", "<=")))
    parts = draw(st.lists(conditions(columns, depth - 1), min_size=2, max_size=3))
    return draw(st.sampled_from([syntax.And, syntax.Or]))(tuple(parts))


@settings(max_examples=200)
@given(tables(), st.data())
def test_a_rule_round_trips(columns, data):
    condition = data.draw(conditions(columns))
    assert parse_rule(to_text(condition, columns), columns) == condition


@settings(max_examples=100)
@given(tables(), st.lists(words, min_size=2, max_size=3, unique=True), st.data())
def test_a_file_of_rules_round_trips(columns, classes, data):
    strengths = st.floats(-1e6, 1e6)
    prior_rules = [
        WeightedRule(data.draw(conditions(columns)), k, data.draw(strengths)) for k in range(len(classes))
    ]
    reading = read_reply(rule_file_text(prior_rules, columns, classes), columns, classes)
    assert [WeightedRule(*rule) for rule in reading.rules] == prior_rules
    assert not reading.dropped
