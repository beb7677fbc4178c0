"""An estimator's task and descriptions as the question for a language model."""

import warnings
from collections.abc import Mapping
from typing import Any

from tabsense.errors import SettingError, TabSenseWarning, did_you_mean
from tabsense.learn.preparation.inputs import Inputs
from tabsense.prior.parts import LOW_AND_HIGH, Question
from tabsense.table.target.read import Target


def make_question(
    task: str | None, descriptions: Mapping[Any, str] | None, inputs: Inputs, target: Target
) -> Question:
    if not isinstance(task, str | None):
        raise SettingError(f"`task=` must be a question in words, not {task!r}.")
    if not isinstance(descriptions, Mapping | None):
        raise SettingError("`descriptions=` must map column names to text.")
    given = {str(name): str(text) for name, text in (descriptions or {}).items() if text}
    columns = inputs.table.columns
    # A data dictionary may cover more than this table, so only a likely misspelling is worth a warning.
    for name in sorted(given.keys() - {*inputs.names, target.name}):
        if hint := did_you_mean(name, columns.keys() - given.keys()):
            warnings.warn(
                f"A description names {name!r}, which is no column.{hint}", TabSenseWarning, stacklevel=4
            )
    described = {name: text for name, text in {**inputs.descriptions, **given}.items() if name in columns}
    answers = LOW_AND_HIGH if target.is_regression else tuple(map(str, target.classes))
    return Question(task or "", target.name, answers, described, target.is_regression)
