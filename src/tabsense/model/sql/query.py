"""Join the steps of a calculation into one SELECT that keeps a table's own columns and none of the helpers.

Each step reads only the step before it. The query must work out a step once for a row, however often the
next one mentions it, and must do so without knowing which other columns the table has.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tabsense.model.sql.engines import Engine

ROW = "_input"  # the table's alias. Unqualified, a missing column would be a string to SQLite
_MOST_ARGUMENTS = 100  # SQLite's functions take 127

# These stop a planner from copying a step's expressions into every place that uses them.
_FENCES = {"postgres": "\n  OFFSET 0", "sqlite": "\n  LIMIT -1 OFFSET 0"}


@dataclass(frozen=True)
class Step:
    name: str
    columns: Mapping[str, str]  # alias -> expression


def greatest(values: Sequence[str], engine: Engine) -> str:
    if len(values) > _MOST_ARGUMENTS:
        return greatest([greatest(some, engine) for some in _in_groups(values)], engine)
    # sqlglot would guard against NULL, which cannot occur here, by repeating every argument many times.
    function = "MAX" if engine.dialect == "sqlite" else "GREATEST"
    return f"{function}({', '.join(values)})" if len(values) > 1 else values[0]


def select(table: str, steps: Sequence[Step], outputs: Mapping[str, str], engine: Engine) -> str:
    """``outputs`` holds expressions over the last step's columns, by their quoted names."""
    source, last = f"{table} AS {ROW}", steps[-1]
    added = [f"{expression} AS {name}" for name, expression in outputs.items()]
    match engine.dialect:
        case "postgres":
            working = f"{_with(steps, None, None, engine)}\nSELECT * FROM {last.name}"
            return _joined(source, added, f"LATERAL (\n{working}\n)")
        case "sqlite":
            return _select_through_json(source, steps, outputs, engine)
        case "spark":  # EXCEPT came only with version 4, so the row travels as a struct
            carried, kept = [f"STRUCT({ROW}.*) AS _row", *["_row"] * (len(steps) - 1)], "_row.*"
        case _:
            *rest, kept = (engine.translate("* EXCLUDE ({})", ", ".join(step.columns)) for step in steps)
            carried = [f"{ROW}.*", *rest]
    return f"{_with(steps, source, carried, engine)}\n{_select([kept, *added])}\nFROM {last.name}"


def _select_through_json(
    source: str, steps: Sequence[Step], outputs: Mapping[str, str], engine: Engine
) -> str:
    """SQLite has neither EXCLUDE nor LATERAL, but a table-valued function may read the row beside it."""
    packed = ", ".join(f"JSON_ARRAY({', '.join(some)})" for some in _in_groups(list(outputs.values())))
    working = (
        f"{_with(steps, None, None, engine)}\nSELECT JSON_ARRAY(JSON_ARRAY({packed})) FROM {steps[-1].name}"
    )
    added = [
        "JSON_EXTRACT(_scored.value, '$[{}][{}]') AS {}".format(*divmod(position, _MOST_ARGUMENTS), name)
        for position, name in enumerate(outputs)
    ]
    return _joined(source, added, f"JSON_EACH((\n{working}\n))")


def _joined(source: str, added: Sequence[str], scores: str) -> str:
    return f"{_select([f'{ROW}.*', *added])}\nFROM {source}\nCROSS JOIN {scores} AS _scored"


def _with(steps: Sequence[Step], source: str | None, carried: Sequence[str] | None, engine: Engine) -> str:
    """``carried`` is how each step passes on the table's own columns, if it does."""
    parts = []
    for position, (previous, name) in enumerate(pairwise([source, *(step.name for step in steps)])):
        own = steps[position].columns.items()
        items = [alias if alias == expression else f"{expression} AS {alias}" for alias, expression in own]
        body = _select([carried[position], *items] if carried else items, "  ")
        origin = f"\n  FROM {previous}" if previous else ""
        parts.append(f"{name} AS (\n{body}{origin}{_FENCES.get(engine.dialect, '')}\n)")
    return f"WITH {', '.join(parts)}"


def _select(items: Sequence[str], indent: str = "") -> str:
    return f"{indent}SELECT\n" + ",\n".join(f"{indent}  {item}" for item in items)


def _in_groups(values: Sequence[str]) -> list[Sequence[str]]:
    return [values[start : start + _MOST_ARGUMENTS] for start in range(0, len(values), _MOST_ARGUMENTS)]
