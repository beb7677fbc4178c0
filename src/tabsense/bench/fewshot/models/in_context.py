"""In-context learning: a language model sees the labelled rows, and then one row to classify."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tabsense.bench.fewshot.models.answers import answer_probabilities, vote_shares
from tabsense.bench.fewshot.models.sentences import describe_rows, question_of
from tabsense.bench.fold import Rows, Training
from tabsense.bench.spec import Context, NotRunError, Predict, Settings
from tabsense.errors import LanguageModelError
from tabsense.llm.spec import open_writer, parse_spec
from tabsense.prior.sentences import one_line


def fit(training: Training, settings: Settings, context: Context, hints: Sequence[str] = ()) -> Predict:
    spec, classes = parse_spec(settings["llm"]), [one_line(label) for label in training.task.classes]
    if spec.kind in ("replies", "none"):
        raise NotRunError(
            "It asks a language model about every row, so `llm=` must be local, openai:MODEL or batch:FOLDER."
        )
    preamble = _preamble(training, classes, hints, np.random.default_rng(context.seed))

    def predict(rows: Rows) -> NDArray:
        questions = [_example(row) for row in describe_rows(rows.frame)]
        try:
            if spec.kind == "local":
                return answer_probabilities(spec.name, preamble, questions, classes)
            prompts = [preamble + question for question in questions]
            shares, context.measures["unusable_share"] = vote_shares(open_writer(spec), prompts, classes)
        except LanguageModelError as error:
            raise NotRunError(str(error)) from error
        return shares

    return predict


def _preamble(
    training: Training, classes: Sequence[str], hints: Sequence[str], rng: np.random.Generator
) -> str:
    """All of the prompt that is the same for every row."""
    task, frame = training.task, training.rows.frame
    described = [name for name in frame.columns if task.descriptions.get(name)]
    rows = describe_rows(frame)
    lines = [
        question_of(task),
        f"Answer for the last case with one of these and nothing else: {', '.join(classes)}.",
        *(one_line(f"{name}: {task.descriptions[name]}") for name in described),
        *hints,
        # Shuffled, because the protocol's rows alternate between classes and a model would copy that.
        *(f"{_example(rows[row])} {classes[training.y[row]]}" for row in rng.permutation(len(rows))),
    ]
    return "".join(f"{line}\n" for line in lines)


def _example(row: str) -> str:
    return f"Case: {row}\nAnswer:"
