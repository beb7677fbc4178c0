"""The query's first steps, from a table's cells to doubles and level codes, with NULL for a blank."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from tabsense.errors import TabSenseWarning
from tabsense.model.parts import Model
from tabsense.model.sql.conditions import RuleWriter
from tabsense.model.sql.engines import Engine
from tabsense.model.sql.query import Step
from tabsense.model.sql.reading.calendar import read_parts
from tabsense.model.sql.reading.cell import Cell
from tabsense.model.sql.reading.dates import read_date
from tabsense.model.sql.reading.levels import read_level
from tabsense.model.sql.reading.numbers import read_number
from tabsense.model.sql.reading.words import read_words
from tabsense.model.sql.vocabulary import Vocabulary, key_of
from tabsense.rules.syntax import (
    Condition,
    Contains,
    DatePart,
    Expression,
    InSet,
    Missing,
    Ref,
    columns_of,
    walk,
)
from tabsense.table.columns import Column


def input_steps(model: Model, engine: Engine, mark: str) -> tuple[list[Step], RuleWriter]:
    """The steps, and a writer that knows what the last one calls each column's values and words."""
    codes, phrases = _columns_read(model)
    by_name = {column.name: (column, engine, mark, position) for position, column in enumerate(model.columns)}
    cells = [Cell(*by_name[name]) for name in by_name if name in codes]
    texts = [Cell(*by_name[name]) for name in by_name if name in phrases]
    aliases = {cell.column.name: _read(cell, codes[cell.column.name]) for cell in cells}
    words = {cell.column.name: read_words(cell, phrases[cell.column.name]) for cell in texts}
    named = {node for node in _nodes(model) if isinstance(node, DatePart)}
    parts = {
        node: alias
        for cell in cells
        for node, alias in read_parts(cell, aliases[cell.column.name], named).items()
    }
    keys = _keys_by_column(model)
    found = (
        (cell.column.name, Vocabulary.read(cell, words[cell.column.name], keys[cell.column.name]))
        for cell in texts
    )
    vocabularies = {name: vocabulary for name, vocabulary in found if vocabulary}

    results = {
        *aliases.values(),
        *words.values(),
        *parts.values(),
        *(some.alias for some in vocabularies.values()),
    }
    steps: list[dict[str, str]] = []
    for pieces in zip_longest(*(cell.steps for cell in cells + texts), fillvalue={}):
        carried = {alias: alias for alias in steps[-1] if alias in results} if steps else {}
        steps.append(carried | {alias: expression for some in pieces for alias, expression in some.items()})
    if engine.guesses_types:
        _warn_of_guesses(cell.column for cell in cells)
    writer = RuleWriter(
        {c.name: c for c in model.columns if c.name in aliases}, aliases, words, parts, vocabularies, engine
    )
    return [Step(f"_read{position}", step) for position, step in enumerate(steps, 1)], writer


def _read(cell: Cell, codes: list[int]) -> str:
    if cell.column.has_levels:
        return read_level(cell, codes)
    return read_date(cell) if cell.column.kind == "date" else read_number(cell)


def _rules(model: Model) -> Iterator[Condition]:
    yield from (term.condition for card in model.scorecards for term in card.terms)
    yield from (rule for text in model.text_scores for rule in text.rules)


def _nodes(model: Model) -> Iterator[Condition | Expression]:
    return (node for root in (*_rules(model), *model.derived) for node in walk(root))


def _columns_read(model: Model) -> tuple[dict[str, list[int]], dict[str, set[str]]]:
    """The codes of the levels that are named in each column read, and the phrases in each text."""
    columns = model.columns_by_name
    codes: dict[str, set[int]] = defaultdict(set)
    phrases: dict[str, set[str]] = defaultdict(set)
    for node in _nodes(model):
        if isinstance(node, Contains):
            phrases[node.column].add(node.phrase)
        if isinstance(node, Ref | InSet | Missing) or (isinstance(node, Contains) and node.negated):
            codes[node.column].update(columns[node.column].codes_of(getattr(node, "levels", ())))
    for tree in model.trees:
        for index, position in enumerate(tree.column):
            if 0 <= position < len(model.columns):
                codes[model.columns[position].name].update(tree.left_levels.get(index, ()))
    return {name: sorted(some) for name, some in codes.items()}, phrases


def _keys_by_column(model: Model) -> dict[str, set[str]]:
    keys = defaultdict(set)
    for rule in _rules(model):
        if key := key_of(rule):
            keys[columns_of(rule)[0]].add(key)
    return keys


def _warn_of_guesses(columns: Iterable[Column]) -> None:
    """Once it is stored, no query can tell a wrongly guessed value from a right one."""
    if names := [repr(c.name) for c in columns if c.date_order == "mdy" or c.decimal == ","]:
        message = (
            f"At fit, {', '.join(names)} had the month first or a decimal comma. DuckDB's CSV reader takes "
            "02/01/2024 for 2 January and 1.200 for 1.2, unless another cell rules that out. Load such a "
            "column as VARCHAR, which the query reads rightly."
        )
        warnings.warn(message, TabSenseWarning, stacklevel=6)
