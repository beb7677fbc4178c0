"""Get a prior from whichever language model the user chose."""

from collections.abc import Mapping

from tabsense.errors import SettingError
from tabsense.llm.spec import Spec, open_writer, parse_spec
from tabsense.prior.parts import Prior, Question
from tabsense.prior.questioned import question_model
from tabsense.prior.written import ask_for_rules
from tabsense.rules.bands import Bands
from tabsense.table.columns import Table


def source_of(llm: str, task: str | None) -> Spec:
    """Without a task there is nothing to ask, though a file's rules still count."""
    spec = parse_spec(llm)
    if not isinstance(task, str | None):
        raise SettingError(f"task must be a question in words, not {task!r}.")
    return spec if spec.kind == "replies" or (task and task.strip()) else Spec("none")


def consult(
    table: Table, bands: Mapping[str, Bands], question: Question, llm: str, base_url: str | None
) -> Prior:
    spec = source_of(llm, question.task)
    if spec.kind == "none" or not table.columns:
        return Prior()
    if spec.kind == "local":
        return question_model(table, bands, question, spec)
    return ask_for_rules(table, question, open_writer(spec, base_url=base_url))
