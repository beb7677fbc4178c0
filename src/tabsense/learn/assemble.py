"""The one place where a ``Model`` is put together."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from tabsense.learn.preparation.inputs import Inputs
from tabsense.model.parts import Model, Response, Scorecard, TextScores, Tree
from tabsense.model.record.fit import Record
from tabsense.prior.parts import Prior, Question
from tabsense.rules.syntax import Expression
from tabsense.table.columns import Table
from tabsense.table.target.read import Target


@dataclass(frozen=True)
class Predictor:
    """The parts of a model that give its scores."""

    scorecards: tuple[Scorecard, ...]
    trees: tuple[Tree, ...] = ()
    response: Response | None = None
    derived: tuple[Expression, ...] = ()
    text_scores: tuple[TextScores, ...] = ()


@dataclass(frozen=True)
class Provenance:
    """Which estimator asked for the fit, and with what parameters."""

    estimator: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)


def assemble(
    predictor: Predictor, table: Table, inputs: Inputs, target: Target, estimator: str, record: Record
) -> Model:
    return Model(
        estimator=estimator,
        target=target.name,
        classes=target.classes,
        columns=tuple(table.columns.values()),
        inputs=inputs.names,
        named_inputs=inputs.are_named,
        scorecards=predictor.scorecards,
        record=record,
        trees=predictor.trees,
        response=predictor.response,
        derived=predictor.derived,
        text_scores=predictor.text_scores,
    )


def record_of(
    table: Table,
    target: Target,
    question: Question,
    prior: Prior,
    provenance: Provenance,
    **findings: Any,
) -> Record:
    """``findings`` are further fields of ``Record``."""
    return Record(
        task=question.task,
        descriptions=dict(question.descriptions),
        n_rows=table.n_rows,
        n_labelled=int(target.is_labelled.sum()),
        label_counts=() if target.is_regression else tuple(target.counts().tolist()),
        left_out=dict(table.left_out),
        consultation=prior.consultation,
        settings=dict(provenance.settings),
        **findings,
    )
