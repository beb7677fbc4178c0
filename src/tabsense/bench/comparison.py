"""Run a plan on tables, into a result folder."""

from collections.abc import Sequence

import msgspec

from tabsense.bench.cleaning import clean
from tabsense.bench.data import Dataset
from tabsense.bench.eligibility import verdict
from tabsense.bench.plan import Plan
from tabsense.bench.probes import probe_splits
from tabsense.bench.runner.dispatch import Runner
from tabsense.errors import LabelError, TableError
from tabsense.files import PathLike
from tabsense.results.folder import ResultFolder, Results

_FEWEST_ROWS = 14  # the least that leaves one to validate on and a few to test


def compare(
    datasets: Sequence[Dataset], output: PathLike, plan: Plan, runner: Runner | None = None
) -> Results:
    """Run a plan on tables, and store each trial as it ends.

    Trials that ``output`` already holds are not run again, so the same call resumes or extends a run.

    Parameters
    ----------
    datasets : sequence of Dataset
        Tables from ``make_dataset``, each with at least 14 labelled rows.
    output : str or path
        The result folder, which is made if it does not exist.
    plan : Plan
        The models, the number of trials, the splits and the probes.
    runner : Runner, optional
        Where and how the trials run. By default they run on every local core.

    Returns
    -------
    Results
        ``trials`` is a data frame with a row for each trial, and ``manifest`` describes the tables.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from sklearn.datasets import load_wine
    >>> from tabsense.bench import MODELS, Plan, compare, make_dataset
    >>> wine = make_dataset(load_wine(as_frame=True).frame, "target")
    >>> with TemporaryDirectory() as folder:
    ...     results = compare([wine], folder, Plan(models=[MODELS["logreg"]], folds=1, screen=False))
    >>> results.trials[["model", "status"]].to_numpy().tolist()
    [['logreg', 'ok']]
    """
    runner = runner or Runner()
    if runner.cluster is None:
        for model in (*plan.models, *(plan.probe_models or ())):
            model.require()
    tables = [_prepare(dataset, plan) for dataset in datasets]
    trials = [trial for table in tables for trial in plan.search_trials(table) + plan.probe_trials_for(table)]
    cleaned = {dataset.name: _cleaned(dataset) for dataset in datasets if plan.screen}
    for table in cleaned.values():
        if table is not None and len(table.y) >= _FEWEST_ROWS:
            trials += plan.screening_trials(
                plan.holdout(table).thin(table), has_time_budget=runner.time_budget is not None
            )

    folder = ResultFolder(output)
    records = [table.record() for table in tables]
    folder.declare_tables(records, keep_others=False)
    folder.declare_notes(plan.notes)
    try:
        runner.run(trials, folder)
    finally:
        results = folder.export()
    if plan.screen:
        checks = (
            verdict(cleaned[record.name], results.trials[results.trials["table"] == record.name])
            for record in records
        )
        folder.declare_tables(
            [
                msgspec.structs.replace(record, checks=found)
                for record, found in zip(records, checks, strict=True)
            ]
        )
    return Results(folder.manifest(), results.trials)


def _prepare(dataset: Dataset, plan: Plan) -> Dataset:
    n_rows = len(dataset.y)
    if n_rows < _FEWEST_ROWS:
        raise LabelError(
            f"{dataset.name} has {n_rows} labelled rows, and comparing models needs at least {_FEWEST_ROWS}. "
            "Label more, or use `tabsense fit`."
        )
    if len(dataset.task.classes) > n_rows / 2:
        raise LabelError(
            f"{dataset.task.target!r} has {len(dataset.task.classes):,} classes in {n_rows:,} rows, "
            "so most cannot be learned. Check the target column."
        )
    dataset = plan.holdout(dataset).thin(dataset)
    if len(dataset.y) < n_rows:
        dataset = dataset.noting(
            f"The splits are drawn from a random {len(dataset.y):,} of {n_rows:,} labelled rows."
        )
    if plan.metric is None and plan.metric_for(dataset) == "auc":
        dataset = dataset.noting(
            "One class has most of the rows, so models are scored by AUC and not accuracy."
        )
    for probe in plan.probes:
        if not probe_splits(dataset, probe, plan.search_folds(dataset)):
            dataset = dataset.noting(f"The {probe} probe is not run: the table has too few numeric columns.")
    return dataset


def _cleaned(dataset: Dataset) -> Dataset | None:
    try:
        return clean(dataset)
    except TableError:
        return None
