"""An estimator's task and descriptions as the question for a language model."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from tabsense.errors import SettingError, TabSenseWarning, did_you_mean
from tabsense.prior.parts import LOW_AND_HIGH, Question
from tabsense.table.columns import Table


def make_question(
    task: str | None,
    descriptions: Mapping[Any, str] | None,
    table: Table,
    y: Any,
    classes: Sequence[Any] | None,
) -> Question:
    """``y`` gives only its name. Without ``classes``, the target is an amount."""
    names = [getattr(y, "name", None), *getattr(y, "columns", ())]
    target = next((name for name in names if isinstance(name, str) and name), "target")
    answers = LOW_AND_HIGH if classes is None else tuple(map(str, classes))
    return Question(task or "", target, answers, _of_columns(descriptions, table, target), classes is None)


def _of_columns(descriptions: Mapping[Any, str] | None, table: Table, target: str) -> dict[str, str]:
    if not isinstance(descriptions, Mapping | None):
        raise SettingError("descriptions must map column names to text.")
    given = {str(name): str(text) for name, text in (descriptions or {}).items() if text}
    # A data dictionary may cover more than this table, so only a likely misspelling is worth a warning.
    for name in sorted(given.keys() - {*table.columns, *table.left_out, target}):
        if hint := did_you_mean(name, table.columns.keys() - given.keys()):
            warnings.warn(
                f"A description names {name!r}, which is no column.{hint}", TabSenseWarning, stacklevel=4
            )
    return {name: text for name, text in given.items() if name in table.columns}
