"""Run the few-shot protocol on tables, into a result folder."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from tabsense.bench.fewshot.methods import Methods
from tabsense.bench.fewshot.protocol import MOST_TEST_ROWS, PAPER_SHOTS, FewShot, check_divisible
from tabsense.bench.fewshot.tasks import Source
from tabsense.bench.runner.dispatch import Runner
from tabsense.bench.spec import ModelSpec
from tabsense.bench.trial import Trial, random_search
from tabsense.errors import SettingError
from tabsense.files import PathLike
from tabsense.results.folder import ResultFolder, Results

N_SEEDS = 5


@dataclass(frozen=True)
class Schedule:
    """The numbers of labels to try, and the seeds to try each on."""

    shots: Sequence[int] = PAPER_SHOTS
    seeds: Sequence[int] = range(N_SEEDS)
    test_rows: int = MOST_TEST_ROWS

    def __post_init__(self) -> None:
        if not (self.shots and self.seeds):
            raise SettingError("Give at least one number of labels and one seed.")

    def splits(
        self, kind: type[FewShot] = FewShot, levels: Sequence[int] | None = None, **fields: Any
    ) -> list[FewShot]:
        """Seed by seed, so that a worker can keep what it pre-trained on one training part."""
        return [
            kind(level=level, fold=seed, test_rows=self.test_rows, **fields)
            for seed in self.seeds
            for level in levels or self.shots
        ]


# The trials of one table.
Study = Callable[[Source, Methods, Schedule], list[Trial]]


def crossed(source: Source, splits: Sequence[FewShot], models: Iterable[ModelSpec]) -> list[Trial]:
    return [trial for model in models for trial in random_search(source.dataset, splits, model)]


def learning_curve(source: Source, methods: Methods, schedule: Schedule) -> list[Trial]:
    """The paper's main comparison: every method at every number of labels."""
    return crossed(source, schedule.splits(), methods.models(source.folder))


def few_shot(
    sources: Sequence[Source],
    output: PathLike,
    methods: Methods,
    schedule: Schedule,
    runner: Runner | None = None,
    study: Study = learning_curve,
) -> Results:
    """Run a study on every table. Trials that ``output`` already holds are not run again.

    Parameters
    ----------
    sources : sequence of Source
        The tables, from ``tabsense.bench.fewshot.tasks.load_sources`` or as ``Source(dataset)``.
    output : str or path
        The result folder, which is made if it does not exist.
    methods : Methods
        The models to run, their settings and their language model.
    schedule : Schedule
        The numbers of labels and the seeds.
    runner : Runner, optional
        Where and how the trials run. By default they run on every local core.
    study : callable, default ``learning_curve``
        Makes one table's trials. ``tabsense.bench.fewshot.studies`` has the paper's other studies.

    Returns
    -------
    Results
        ``trials`` has a row for each trial, whose ``level`` is the number of labels and ``fold`` the seed.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from sklearn.datasets import load_wine
    >>> from tabsense.bench import make_dataset
    >>> from tabsense.bench.fewshot.methods import Methods
    >>> from tabsense.bench.fewshot.run import Schedule, few_shot
    >>> from tabsense.bench.fewshot.tasks import Source
    >>> wine = Source(make_dataset(load_wine(as_frame=True).frame, "target"))
    >>> with TemporaryDirectory() as folder:
    ...     results = few_shot([wine], folder, Methods(["logreg"]), Schedule(shots=[6], seeds=[0]))
    >>> results.trials[["n_train", "status"]].to_numpy().tolist()
    [[6, 'ok']]
    """
    for source in sources:
        check_divisible(source.dataset, min(schedule.shots))
    trials = [trial for source in sources for trial in study(source, methods, schedule)]
    folder = ResultFolder(output)
    folder.declare_tables([replace(source.dataset.record(), group=source.group) for source in sources])
    try:
        (runner or Runner()).run(trials, folder)
    finally:
        results = folder.export()
    return results
