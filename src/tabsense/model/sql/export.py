"""A model as one SELECT: the table's columns, the prediction and each class's probability."""

import warnings
from collections import Counter
from collections.abc import Collection, Sequence

from tabsense.errors import SettingError, TabSenseWarning
from tabsense.model.parts import Model, Response
from tabsense.model.scoring.outputs import PREDICTION, probability_names
from tabsense.model.sql.engines import Engine, find_engine
from tabsense.model.sql.inputs import columns_read, read_cell, read_value
from tabsense.model.sql.points import PointsWriter, total
from tabsense.model.sql.query import ROW, Step, greatest, select

# PostgreSQL raises an error when EXP, or a later division, leaves the range of a double.
_LEAST_POWER, _GREATEST_POWER = -600, 709


def to_sql(model: Model, table: str, dialect: str = "duckdb", prefix: str = "") -> str:
    """``prefix`` goes before the names of the new columns."""
    engine = find_engine(dialect)
    names = _output_names(model, prefix, engine)
    mark = "_"  # starts every helper's name, and no input's
    while any(name.startswith(mark) for name in model.inputs):
        mark += "_"

    steps, points = _points_steps(model, engine, mark)
    if model.response:
        outputs = [_amount(points[0][0], model.response, engine)]
    else:
        further, outputs = _softmax_steps(model, points, engine, mark)
        steps += further
    query = select(engine.table(table), steps, dict(zip(names, outputs, strict=True)), engine)
    _check_limits(query, steps, engine)
    return query


def _points_steps(model: Model, engine: Engine, mark: str) -> tuple[list[Step], list[list[str]]]:
    """The steps from cells to points, and the points' names by scorecard and output."""
    codes = columns_read(model)
    _warn_of_spelt_numbers(model, codes)
    cells, values, aliases = {}, {}, {}
    for position, column in enumerate(column for column in model.columns if column.name in codes):
        cell, aliases[column.name] = f"{mark}cell{position}", f"{mark}x{position}"
        cells[cell] = read_cell(f"{ROW}.{engine.name(column.name)}", column, codes[column.name], engine)
        values[aliases[column.name]] = read_value(cell, column, codes[column.name], engine)

    writer = PointsWriter(model, aliases, engine)
    by_card = [
        {f"{mark}points{member}_{output}": terms for output, terms in enumerate(writer.terms(card))}
        for member, card in enumerate(model.scorecards)
    ]
    sums = {name: terms for card in by_card for name, terms in card.items()}
    steps = [Step("_cells", cells), Step("_values", values)] if cells else []
    if model.trees and engine.dialect == "duckdb":  # it plans many small columns faster than one huge one
        parts = {
            name: {f"{name}_{at}": term for at, term in enumerate(terms)} for name, terms in sums.items()
        }
        steps.append(Step("_terms", {alias: term for some in parts.values() for alias, term in some.items()}))
        sums = {name: list(some) for name, some in parts.items()}
    steps.append(Step("_points", {name: total(terms, "\n      + ") for name, terms in sums.items()}))
    return steps, [list(card) for card in by_card]


def _softmax_steps(
    model: Model, points: Sequence[Sequence[str]], engine: Engine, mark: str
) -> tuple[list[Step], list[str]]:
    """The steps from points to probabilities, and the expressions for the query's new columns."""
    tops: dict[str, str] = {}
    odds: dict[str, str] = {}
    totals: dict[str, str] = {}
    shares: list[list[str]] = [[] for _ in model.classes]
    for member, names in enumerate(points):
        top, whole = f"{mark}top{member}", f"{mark}total{member}"
        own = [f"{mark}odds{member}_{output}" for output in range(len(names))]
        tops |= _kept(names) | {top: greatest(names, engine)}
        for name, alias, share in zip(names, own, shares, strict=True):
            odds[alias] = f"EXP({greatest([f'{name} - {top}', engine.number(_LEAST_POWER)], engine)})"
            share.append(f"{alias} / {whole}")
        totals |= _kept(own) | {whole: total(own)}
    chances = {
        f"{mark}p{output}": f"({total(some)}) / {len(some)}" if len(some) > 1 else some[0]
        for output, some in enumerate(shares)
    }
    best = f"{mark}best"
    choices = (
        f"WHEN {p} THEN {engine.label(label)}" for p, label in zip(chances, model.classes, strict=True)
    )
    steps = [
        Step("_tops", tops),
        Step("_odds", odds),
        Step("_totals", totals),
        Step("_chances", chances),
        Step("_ranked", _kept(chances) | {best: greatest(list(chances), engine)}),
    ]
    return steps, [f"CASE {best} {' '.join(choices)} END", *chances]


def _kept(names: Collection[str]) -> dict[str, str]:
    return {name: name for name in names}


def _amount(points: str, response: Response, engine: Engine) -> str:
    if response.link == "identity":
        return points
    power = greatest([points, engine.number(_LEAST_POWER)], engine)
    power = f"CASE WHEN {points} > {_GREATEST_POWER} THEN {_GREATEST_POWER} ELSE {power} END"
    return f"EXP({power}) - {engine.number(response.shift)}"


def _output_names(model: Model, prefix: str, engine: Engine) -> list[str]:
    allowed = str.maketrans(dict.fromkeys(engine.not_in_names, "_"))
    names = [(prefix + name).translate(allowed) for name in (PREDICTION, *probability_names(model))]
    stored = Counter(name.encode()[: engine.max_name_bytes] for name in names)
    if len(stored) < len(names):
        repeated = stored.most_common(1)[0][0].decode(errors="ignore")
        raise SettingError(
            f"In {engine.title}, two classes' columns would be named {repeated!r}. Rename one."
        )
    taken = {name.lower() for name in (*model.inputs, model.target)}
    if clash := next((name for name in names if name.lower() in taken), None):
        raise SettingError(
            f"The table already has a column {clash!r}. Give the new columns a prefix, such as model_ "
            "(--prefix, or prefix= in Python)."
        )
    return list(map(engine.name, names))


def _check_limits(query: str, steps: Sequence[Step], engine: Engine) -> None:
    width = max(len(step.columns) for step in steps)
    if width > engine.max_columns:
        raise SettingError(
            f"The query needs {width:,} columns at once, and {engine.title} allows {engine.max_columns:,}. "
            "Fit with fewer columns or classes, or score with `tabsense predict`."
        )
    if len(query) > engine.max_characters:
        raise SettingError(
            f"The query has {len(query):,} characters, and {engine.title} allows {engine.max_characters:,}. "
            "Fit with --no-trees or a small --max-leaves, or score with `tabsense predict`."
        )
    if "\0" in query:
        raise SettingError("A name, level or class holds a NUL character, which ends a query. Remove it.")


def _warn_of_spelt_numbers(model: Model, read: Collection[str]) -> None:
    names = [
        repr(column.name)
        for column in model.columns
        if column.name in read and (column.unit or column.decimal == "," or column.date_order)
    ]
    if names:
        message = (
            f"At fit, {', '.join(names)} held text such as $1,200 or 31/01/2024. The query does not read "
            "that: store them as numbers or dates, with 12% as 12."
        )
        warnings.warn(message, TabSenseWarning, stacklevel=5)
