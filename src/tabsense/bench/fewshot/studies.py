"""The paper's studies of FeatLLM. Each turns a table into trials; ``run.few_shot`` runs them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tabsense.bench.data import Dataset
from tabsense.bench.fewshot.catalogue import FEATLLM
from tabsense.bench.fewshot.methods import Methods
from tabsense.bench.fewshot.models.featllm import FittedRules
from tabsense.bench.fewshot.protocol import FewShot
from tabsense.bench.fewshot.rule_measures import helpful_shares, share_using
from tabsense.bench.fewshot.run import Schedule, crossed
from tabsense.bench.fewshot.stopwatch import timed
from tabsense.bench.fewshot.tasks import Source
from tabsense.bench.fold import Fold
from tabsense.bench.spec import ModelSpec
from tabsense.bench.trial import Trial
from tabsense.errors import SettingError
from tabsense.results import shots as names

_HEAD_ABLATIONS = {"tuning": "use_tuning", "ensemble": "use_ensemble"}
_PROMPT_ABLATIONS = {"description": "use_descriptions", "reasoning": "use_reasoning"}


def ablations(source: Source, methods: Methods, schedule: Schedule) -> list[Trial]:
    """FeatLLM whole, and without each of its parts. Replies from a file cannot answer a changed prompt."""
    whole = _featllm(methods, source)
    parts = _HEAD_ABLATIONS | (_PROMPT_ABLATIONS if _is_live(whole) else {})
    reduced = (
        replace(whole, name=f"{whole.name} without {part}").with_defaults(**{setting: False})
        for part, setting in parts.items()
    )
    return crossed(source, schedule.splits(study=names.ABLATIONS), [whole, *reduced])


def timing(source: Source, methods: Methods, schedule: Schedule) -> list[Trial]:
    """CPU time to train and to predict, at one number of labels. A further one would reuse pre-training."""
    splits = schedule.splits(levels=[_only(schedule.shots)], study=names.TIMING)
    return crossed(source, splits, map(timed, methods.models(source.folder)))


def rule_quality(source: Source, methods: Methods, schedule: Schedule) -> list[Trial]:
    """How many rules point the right way on the test rows, before and after the labels weigh them."""
    return crossed(source, schedule.splits(_RulesJudged), [_featllm(methods, source)])


def members(counts: Sequence[int], source: Source, methods: Methods, schedule: Schedule) -> list[Trial]:
    """The size of the ensemble."""
    return _varied(names.MEMBERS, "n_members", counts, source, _featllm(methods, source), schedule)


def rule_count(counts: Sequence[int], source: Source, methods: Methods, schedule: Schedule) -> list[Trial]:
    """The number of rules asked for each class."""
    (model,) = _live([_featllm(methods, source)])
    return _varied(names.RULE_COUNT, "n_rules", counts, source, model, schedule)


def spurious(
    donor: Dataset, counts: Sequence[int], source: Source, methods: Methods, schedule: Schedule
) -> list[Trial]:
    """More and more of ``donor``'s columns, whose values have nothing to do with the table's rows."""
    widened = with_spurious_columns(source.dataset, donor)
    n_own, n_added = source.dataset.X.shape[1], widened.X.shape[1] - source.dataset.X.shape[1]
    if max(counts) > n_added:
        raise SettingError(f"{donor.name} has only {n_added} columns to add to {widened.name}.")
    study = f"{names.SPURIOUS} from {donor.name}"
    splits = schedule.splits(_Widened, counts, study=study, shots=_only(schedule.shots), n_own=n_own)
    return crossed(replace(source, dataset=widened), splits, _live(methods.models(source.folder)))


def with_spurious_columns(dataset: Dataset, donor: Dataset) -> Dataset:
    """The table beside randomly drawn rows of ``donor``. Columns whose names it has already are left out."""
    taken = {name.casefold() for name in (*dataset.X.columns, dataset.task.target)}
    columns = donor.X[[name for name in donor.X.columns if name.casefold() not in taken]]
    rng = np.random.default_rng(0)

    def widen(frame: pd.DataFrame) -> pd.DataFrame:
        return frame.join(columns.iloc[rng.integers(len(columns), size=len(frame))].set_axis(frame.index))

    descriptions = {name: text for name, text in donor.task.descriptions.items() if name in columns}
    task = replace(dataset.task, descriptions={**dataset.task.descriptions, **descriptions})
    return replace(dataset, task=task, X=widen(dataset.X), unlabelled=widen(dataset.unlabelled))


@dataclass(frozen=True, kw_only=True)
class _RulesJudged(FewShot):
    study: str = names.RULE_QUALITY

    def measures(self, fold: Fold, predict: Any, predicted: NDArray) -> dict[str, float]:
        shares = helpful_shares(predict.estimator.model_, fold.test, fold.task.classes)
        return super().measures(fold, predict, predicted) | shares


@dataclass(frozen=True, kw_only=True)
class _AtFixedShots(FewShot):
    """``level`` is something other than the number of labels."""

    shots: int

    @property
    def n_labels(self) -> int:
        return self.shots


@dataclass(frozen=True, kw_only=True)
class _Widened(_AtFixedShots):
    """Keeps the table's own columns, which come first, and ``level`` of the others, drawn by the seed."""

    n_own: int

    def make(self, dataset: Dataset) -> Fold:
        columns = dataset.X.columns
        added = np.random.default_rng(self.fold).permutation(columns[self.n_own :])[: int(self.level)]
        kept = [*columns[: self.n_own], *added]
        descriptions = {name: text for name, text in dataset.task.descriptions.items() if name in kept}
        task = replace(dataset.task, descriptions=descriptions)
        return super().make(
            replace(dataset, task=task, X=dataset.X[kept], unlabelled=dataset.unlabelled[kept])
        )

    def measures(self, fold: Fold, predict: Any, predicted: NDArray) -> dict[str, float]:
        measures = super().measures(fold, predict, predicted)
        if isinstance(predict, FittedRules):
            measures |= share_using(predict.estimator.model_, set(fold.test.X.columns[self.n_own :]))
        return measures


def _varied(
    study: str, setting: str, counts: Sequence[int], source: Source, model: ModelSpec, schedule: Schedule
) -> list[Trial]:
    splits = schedule.splits(_AtFixedShots, counts, study=study, shots=_only(schedule.shots))
    return [Trial(source.dataset, split, model, {**model.defaults, setting: split.level}) for split in splits]


def _featllm(methods: Methods, source: Source) -> ModelSpec:
    (model,) = replace(methods, names=[FEATLLM.name]).models(source.folder)
    if model.defaults["llm"] == "none":
        raise SettingError(
            "FeatLLM needs a language model. Set `llm=` to local, openai:MODEL, batch:FOLDER or replies."
        )
    return model


def _only(shots: Sequence[int]) -> int:
    if len(shots) > 1:
        raise SettingError("This study takes one number of labels, such as `shots=[8]`.")
    return shots[0]


def _is_live(model: ModelSpec) -> bool:
    return not model.defaults.get("llm", "").startswith("replies:")


def _live(models: list[ModelSpec]) -> list[ModelSpec]:
    if not all(map(_is_live, models)):
        raise SettingError(
            "This study changes the prompt, so `llm=` must be local, openai:MODEL or batch:FOLDER."
        )
    return models
