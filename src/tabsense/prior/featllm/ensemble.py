"""FeatLLM's prior (Han et al. 2024): many requests, each showing the model some labelled rows."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np
from numpy.typing import NDArray

from tabsense.errors import TableError, TabSenseWarning
from tabsense.llm.writer import Request, Writer
from tabsense.prior.collect import collect_rules
from tabsense.prior.featllm.bagging import deal_columns, draw_rows
from tabsense.prior.featllm.constraint import reply_patterns
from tabsense.prior.parts import Prior, Question
from tabsense.prior.sentences import row_sentences
from tabsense.prior.summary import MIN_ROWS, kind_text
from tabsense.prior.wording import render
from tabsense.rules.literals import quote
from tabsense.table.columns import Column, Table

_MAX_LEVELS = 20
_N_COLUMNS_NAMED = 10


@dataclass(frozen=True)
class Recipe:
    """How the members' requests are made. ``FeatLLMClassifier`` describes each setting."""

    n_members: int
    n_rules: int
    temperature: float | None
    max_tokens: int | None
    max_examples: int
    max_columns: int | None
    use_descriptions: bool
    use_reasoning: bool


def ask_ensemble(
    table: Table,
    rows: NDArray[np.intp],
    labels: NDArray[np.intp],
    question: Question,
    writer: Writer,
    recipe: Recipe,
    random: np.random.Generator,
) -> Prior:
    """One rule set for each member that got a usable reply. ``labels`` are the classes of ``rows``."""
    if not writer.is_live:
        prior = collect_rules(writer, [], table, question.classes)
        return replace(prior, rule_sets=prior.rule_sets[: recipe.n_members])

    # The paper's prompts have no rule for words, so text is offered only where it has levels.
    names = [name for name, column in table.columns.items() if column.kind != "text" or column.levels]
    if not names:
        raise TableError(
            "FeatLLM does not learn from free text, and no other column is left. Use the default method."
        )
    bags = deal_columns(names, recipe.n_members, recipe.max_columns, random)
    requests = []
    for member, bag in enumerate(bags):
        shown = draw_rows(labels, len(question.classes), recipe.max_examples, random)
        answers = [question.classes[label] for label in labels[shown]]
        examples = table.take(rows[shown])
        offered = {name: _with_shown_levels(table, examples, name) for name in bag}
        requests.append(_request(examples, answers, offered, question, recipe, member))

    notes = _report_unoffered([name for name in names if not any(name in bag for bag in bags)])
    prior = collect_rules(writer, requests, table, question.classes)
    consultation = msgspec.structs.replace(
        prior.consultation, sent_rows=True, notes=(*prior.consultation.notes, *notes)
    )
    return replace(prior, consultation=consultation)


def _request(
    examples: Table,
    answers: Sequence[str],
    columns: Mapping[str, Column],
    question: Question,
    recipe: Recipe,
    member: int,
) -> Request:
    prompt = render(
        "example_rules",
        question=question,
        recipe=recipe,
        kinds={name: _kind(column, examples.columns[name]) for name, column in columns.items()},
        examples=zip(row_sentences(examples, list(columns)), answers, strict=True),
    )
    constraint = reply_patterns(
        list(columns.values()), question.classes, recipe.n_rules, with_reasoning=recipe.use_reasoning
    )
    return Request(prompt, recipe.temperature, member, recipe.max_tokens, constraint)


def _with_shown_levels(table: Table, examples: Table, name: str) -> Column:
    """The column with the levels that one request lists: its examples' own, then the commonest others.

    A rare level that no example has is never sent.
    """
    column = table.columns[name]
    if column.kind not in ("category", "text"):
        return column
    codes = table.values[name]
    common = np.flatnonzero(np.bincount(codes[codes >= 0]) >= MIN_ROWS)
    own = np.unique(examples.values[name][examples.values[name] >= 0])
    others = np.setdiff1d(common, own)[: max(_MAX_LEVELS - len(own), 0)]
    listed = np.union1d(own, others)
    return msgspec.structs.replace(column, levels=tuple(column.levels[code] for code in listed))


def _kind(shown: Column, whole: Column) -> str:
    if shown.kind not in ("category", "text") or not shown.levels:
        return kind_text(shown)
    others = " and others" if shown.levels != whole.levels else ""
    return f"category: {', '.join(map(quote, shown.levels))}{others}"


def _report_unoffered(names: Sequence[str]) -> list[str]:
    if not names:
        return []
    more = f" and {len(names) - _N_COLUMNS_NAMED} more" if len(names) > _N_COLUMNS_NAMED else ""
    listed = ", ".join(names[:_N_COLUMNS_NAMED])
    message = f"No member was shown {listed}{more}. Raise `n_members=` or `max_columns=`."
    warnings.warn(message, TabSenseWarning, stacklevel=3)
    return [f"Columns never offered: {', '.join(names)}."]
