"""A model as one SELECT: the table's columns, the prediction and each class's probability."""

from collections.abc import Collection, Sequence

from tabsense.model.parts import Model, Response
from tabsense.model.scoring.outputs import PREDICTION, probability_names
from tabsense.model.sql.engines import Engine, find_engine
from tabsense.model.sql.limits import check_limits, output_names
from tabsense.model.sql.points import points_steps, total
from tabsense.model.sql.query import Step, greatest, select

# PostgreSQL raises an error when EXP, or a later division, leaves the range of a double.
_LEAST_POWER, _GREATEST_POWER = -600, 709


def to_sql(model: Model, table: str, dialect: str = "duckdb", prefix: str = "") -> str:
    """``prefix`` goes before the names of the new columns."""
    engine = find_engine(dialect)
    names = output_names(model, (PREDICTION, *probability_names(model)), prefix, engine)
    mark = "_"  # starts every helper's name, and no input's
    while any(name.startswith(mark) for name in model.inputs):
        mark += "_"

    steps, points = points_steps(model, engine, mark)
    if model.response:
        outputs = [_amount(points[0][0], model.response, engine)]
    else:
        further, outputs = _softmax_steps(model, points, engine, mark)
        steps += further
    query = select(engine.table(table), steps, dict(zip(names, outputs, strict=True)), engine)
    check_limits(query, steps, engine)
    return query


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
    amount = points
    if response.link == "log":
        power = greatest([points, engine.number(_LEAST_POWER)], engine)
        power = f"CASE WHEN {points} > {_GREATEST_POWER} THEN {_GREATEST_POWER} ELSE {power} END"
        amount = f"EXP({power}) - {engine.number(response.shift)}"
    limits = [
        f"WHEN {amount} {comparator} {engine.number(bound)} THEN {engine.number(bound)}"
        for comparator, bound in (("<", response.lowest), (">", response.highest))
        if bound is not None
    ]
    return f"CASE {' '.join(limits)} ELSE {amount} END" if limits else amount
