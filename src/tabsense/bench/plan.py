"""What a comparison consists of, and the trials that follow from that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from tabsense.bench.catalogue import RESNET
from tabsense.bench.data import Dataset
from tabsense.bench.eligibility import SCREENED_MODELS
from tabsense.bench.probes import PROBES, probe_splits
from tabsense.bench.spec import ModelSpec
from tabsense.bench.splits import MEDIUM_TRAIN_ROWS, MOST_TEST_ROWS, Holdout
from tabsense.bench.trial import Trial, random_search
from tabsense.errors import SettingError, did_you_mean
from tabsense.results.records import METRIC_NAMES, SCREENING, SEARCH, Metric

_MOST_SAMPLED_FOLDS = 3
_LOPSIDED = 2 / 3  # share of the largest class above which accuracy says little


@dataclass(frozen=True, kw_only=True)
class Plan:
    models: Sequence[ModelSpec]
    trials: int = 1  # settings tried for each model, its default first; 0 runs only the probes
    trials_of: Mapping[str, int] = field(default_factory=dict)  # exceptions, by model name
    metric: Metric | None = None  # None: R-squared, accuracy, or AUC if one class has most of the rows
    train_rows: int = MEDIUM_TRAIN_ROWS
    test_rows: int = MOST_TEST_ROWS
    folds: int | None = None  # None: by the number of test rows
    stratified: bool = True
    seed: int = 0
    probes: Sequence[str] = ()
    probe_models: Sequence[ModelSpec] | None = None  # None: `models`
    probe_trials: int = 1
    probe_rows: int | None = None  # if given, the most training rows that a probe's folds have in all
    screen: bool = True  # judge the table by the benchmark's conditions
    notes: Sequence[str] = ()  # for the report

    def __post_init__(self) -> None:
        names = [model.name for model in self.models]
        if not names or len(set(names)) < len(names):
            raise SettingError("Name at least one model, and each only once.")
        for name in self.trials_of.keys() - set(names):
            raise SettingError(
                f"Trials are given for {name!r}, which is not among the models.{did_you_mean(name, names)}"
            )
        for probe in set(self.probes) - PROBES.keys():
            raise SettingError(f"There is no probe {probe!r}. Choose from {', '.join(PROBES)}.")

    def metric_for(self, dataset: Dataset) -> Metric:
        is_regression = dataset.task.is_regression
        if self.metric is None:
            if is_regression:
                return "r2"
            return "auc" if np.bincount(dataset.y).max() > _LOPSIDED * len(dataset.y) else "accuracy"
        if is_regression != (self.metric == "r2"):
            holds = "amounts" if is_regression else "classes"
            raise SettingError(
                f"{METRIC_NAMES[self.metric]} does not apply to {dataset.task.target!r}, which holds {holds}."
            )
        return self.metric

    def holdout(self, dataset: Dataset) -> Holdout:
        return Holdout(
            study=SEARCH,
            metric=self.metric_for(dataset),
            train_rows=self.train_rows,
            test_rows=self.test_rows,
            stratified=self.stratified,
            seed=self.seed,
            division=dataset.division.fingerprint if dataset.division else "",
        )

    def search_folds(self, dataset: Dataset) -> list[Holdout]:
        return self.holdout(dataset).folds(len(dataset.y), self.folds)

    def search_trials(self, dataset: Dataset) -> list[Trial]:
        folds = self.search_folds(dataset)
        counts = ((model, self.trials_of.get(model.name, self.trials)) for model in self.models)
        return [
            trial for model, n in counts if n for trial in random_search(dataset, folds, model, n, self.seed)
        ]

    def probe_trials_for(self, dataset: Dataset) -> list[Trial]:
        folds = self.search_folds(dataset)
        if self.probe_rows is not None:
            n_train = min(folds[0].sizes(len(dataset.y))[0], self.probe_rows)
            n_folds = min(self.probe_rows // n_train, _MOST_SAMPLED_FOLDS)
            folds = [replace(fold, train_rows=n_train) for fold in folds[:n_folds]]
        splits = [split for probe in self.probes for split in probe_splits(dataset, probe, folds)]
        models = self.models if self.probe_models is None else self.probe_models
        return [
            trial
            for model in models
            for trial in random_search(dataset, splits, model, self.probe_trials, self.seed)
        ]

    def screening_trials(self, cleaned: Dataset, *, has_time_budget: bool) -> list[Trial]:
        """ResNet is slow and seldom changes the verdict, so it takes part only if it is being compared."""
        folds = [replace(fold, study=SCREENING) for fold in replace(self, metric=None).search_folds(cleaned)]
        models = [*SCREENED_MODELS, *([RESNET] if RESNET in self.models and not has_time_budget else [])]
        return [trial for model in models for trial in random_search(cleaned, folds, model, seed=self.seed)]
