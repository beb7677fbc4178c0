"""A prior written by a strong model, or by a person: rules with strengths, from summaries of the columns."""

import math

import numpy as np

from tabsense.llm.writer import Request, Writer
from tabsense.prior.collect import collect_rules
from tabsense.prior.parts import Prior, Question
from tabsense.prior.summary import summarise
from tabsense.prior.wording import render
from tabsense.table.columns import Table

COLUMNS_PER_REQUEST = 40  # with more, models pass over most of them
N_SAMPLES = 3
_MOST_WORDS = 150  # for all classes together


def request_texts(table: Table, question: Question) -> list[str]:
    """What an endpoint is sent: one text, or for a wide table one for each group of columns.

    Neither labels nor row order play a part, so a refit with more labels finds its replies in the cache.
    """
    names = np.array(list(table.columns), dtype=object)
    groups = np.array_split(names, math.ceil(len(names) / COLUMNS_PER_REQUEST) or 1)
    return [
        render(
            "graded_rules",
            question=question,
            summaries={name: summarise(table, name) for name in group},
            is_partial=len(groups) > 1,
            n_rules=_rules_per_class(len(group), len(question.classes)),
            texts=[name for name in group if name in table.texts],
            dates=[name for name in group if table.columns[name].kind == "date"],
            n_words=max(8, min(40, _MOST_WORDS // len(question.classes))),
        )
        for group in groups
    ]


def ask_for_rules(table: Table, question: Question, writer: Writer) -> Prior:
    texts = request_texts(table, question) if writer.is_live else []
    n_samples = N_SAMPLES if len(texts) == 1 else 1
    requests = [Request(text, sample=sample) for text in texts for sample in range(n_samples)]
    return collect_rules(writer, requests, table, question.classes)


def _rules_per_class(n_columns: int, n_classes: int) -> int:
    """Enough to cover the columns, while the whole reply stays within what a chat will write."""
    return max(3, min(max(10, n_columns), 120 // n_classes))
