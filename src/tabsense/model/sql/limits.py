"""Refuse, at export, a query that its engine would reject or misread."""

from collections import Counter
from collections.abc import Sequence

from tabsense.errors import SettingError
from tabsense.model.parts import Model
from tabsense.model.sql.engines import Engine
from tabsense.model.sql.query import Step


def output_names(model: Model, outputs: Sequence[str], prefix: str, engine: Engine) -> list[str]:
    """The quoted names of the query's new columns."""
    names = [_allowed(prefix + name, engine) for name in outputs]
    stored = Counter(name.encode()[: engine.max_name_bytes] for name in names)
    if len(stored) < len(names):
        repeated = stored.most_common(1)[0][0].decode(errors="ignore")
        raise SettingError(
            f"In {engine.title}, two classes' columns would be named {repeated!r}. Rename one."
        )
    taken = {name.lower() for name in (*model.inputs, model.target)}
    if clash := next((name for name in names if name.lower() in taken), None):
        raise SettingError(
            f"The table already has a column {clash!r}. Give the new columns a prefix, "
            'as with `prefix="model_"`.'
        )
    return list(map(engine.name, names))


def _allowed(name: str, engine: Engine) -> str:
    name = "".join(character if engine.allows_in_names(character) else "_" for character in name)
    return name[: engine.max_name_characters]


def check_limits(query: str, steps: Sequence[Step], engine: Engine) -> None:
    width = max(len(step.columns) for step in steps)
    if width > engine.max_columns:
        raise SettingError(
            f"The query needs {width:,} columns at once, and {engine.title} allows {engine.max_columns:,}. "
            "Fit with fewer columns or classes, or score with `tabsense predict`."
        )
    if len(query) > engine.max_characters:
        raise SettingError(
            f"The query has {len(query):,} characters, and {engine.title} allows {engine.max_characters:,}. "
            "Fit with `trees=False`, a small `max_leaves=` or fewer levels, or score with `tabsense predict`."
        )
    if "\0" in query:
        raise SettingError("A name, level or class holds a NUL character, which ends a query. Remove it.")
