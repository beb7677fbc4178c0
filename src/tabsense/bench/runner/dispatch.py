"""Run trials on local cores or a Dask cluster, and store each as it ends."""

import math
import secrets
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from joblib import Parallel, cpu_count, delayed, parallel_config

from tabsense.bench.runner.cluster import on_cluster
from tabsense.bench.runner.execute import Resources
from tabsense.bench.runner.isolation import end_children, run_isolated
from tabsense.bench.runner.schedule import FairShare, shortest_overall
from tabsense.bench.trial import Trial
from tabsense.results.folder import ResultFolder
from tabsense.results.records import Limits, Outcome, TrialRecord

_Attempt = tuple[str, Outcome | None]  # a trial's key; no outcome if the budget ran out


@dataclass(frozen=True)
class Tally:
    n_planned: int
    n_reused: int  # found in the folder
    n_run: int = 0


@dataclass(frozen=True)
class Runner:
    """Where and how trials run. Each runs in a child process, so a crash or a hang costs only that trial.

    Parameters
    ----------
    n_jobs : int, optional
        Trials at once. By default it is as many as the cores allow, or one on a GPU.
    cluster : str, optional
        The address of a Dask scheduler, whose workers then run the trials.
    time_budget : float, optional
        Seconds for the whole run, shared equally among the models. Trials still running at the end are left
        for a later run.
    resources : Resources, optional
        Each trial's time limits, device and threads.
    retry_failed : bool, default False
        Run again the trials that the folder records as failed.
    on_progress : callable, optional
        Called at the start and after each trial, with the counts ``n_planned``, ``n_reused`` and ``n_run``
        as one ``Tally``.

    Examples
    --------
    >>> from tabsense.bench import Limits, Resources, Runner
    >>> runner = Runner(n_jobs=2, time_budget=600, resources=Resources(Limits(fit_seconds=30)))
    >>> runner.resources.device
    'cpu'
    """

    n_jobs: int | None = None
    cluster: str | None = None
    time_budget: float | None = None
    resources: Resources = field(default_factory=Resources)
    retry_failed: bool = False
    on_progress: Callable[[Tally], None] = lambda tally: None

    def run(self, trials: Sequence[Trial], folder: ResultFolder) -> Tally:
        """Run those of ``trials`` that ``folder`` lacks.

        Parameters
        ----------
        trials : sequence of Trial
            The trials that the folder should hold.
        folder : ResultFolder
            Where each is stored as it ends.

        Returns
        -------
        Tally
            How many trials were planned, found in the folder, and run.
        """
        deadline = None if self.time_budget is None else time.time() + self.time_budget
        folder.declare_series(trial.series for trial in trials)
        stored = folder.records()
        by_key = {trial.key: trial for trial in trials}
        wanted = [
            trial
            for key, trial in by_key.items()
            if key not in stored or self._is_worth_repeating(stored[key])
        ]
        tally = Tally(len(by_key), len(by_key) - len(wanted))
        self.on_progress(tally)
        if not wanted:
            return tally

        order = shortest_overall(wanted) if deadline is None else FairShare(wanted, deadline)
        with self._started(order, deadline) as finished:
            for key, outcome in finished:
                if outcome is None:
                    continue
                trial = by_key[key]
                folder.append(trial.record(self.resources.limits, outcome))
                if isinstance(order, FairShare):
                    order.charge(trial, outcome)
                tally = replace(tally, n_run=tally.n_run + 1)
                self.on_progress(tally)
        return tally

    @contextmanager
    def _started(self, trials: Iterable[Trial], deadline: float | None) -> Iterator[Iterator[_Attempt]]:
        """Yields the trials as they finish. Leaving the block stops the unfinished ones."""
        run_id = secrets.token_hex(8)
        tasks = (delayed(_attempt)(run_id, trial, self.resources, deadline) for trial in trials)
        with on_cluster(self.cluster, run_id) if self.cluster else self._local_backend(run_id):
            # Tasks are drawn one at a time, so that the order can follow the times seen so far.
            finished = Parallel(return_as="generator_unordered", batch_size=1, pre_dispatch="n_jobs")(tasks)
            try:
                yield finished
            finally:
                with warnings.catch_warnings(action="ignore"):  # joblib's advice on unused tasks
                    finished.close()

    def _is_worth_repeating(self, record: TrialRecord) -> bool:
        trial_then, fit_then = _seconds(record.limits)
        trial_now, fit_now = _seconds(self.resources.limits)
        match record.outcome.status:
            case "ok":
                return record.outcome.cut_short and fit_now > fit_then
            case "timeout":
                return trial_now > trial_then or fit_now < fit_then
            case "failed":
                return self.retry_failed
            case "not-run":
                return True

    @contextmanager
    def _local_backend(self, run_id: str) -> Iterator[None]:
        # One GPU is best used by one trial at a time.
        fitting = 1 if self.resources.device != "cpu" else cpu_count() // self.resources.n_threads
        try:
            # The threads only wait: each one's trial runs in a process of its own.
            with parallel_config(backend="threading", n_jobs=self.n_jobs or max(fitting, 1)):
                yield
        finally:
            end_children(run_id)


def _attempt(run_id: str, trial: Trial, resources: Resources, deadline: float | None) -> _Attempt:
    return trial.key, run_isolated(run_id, trial, resources, deadline)


def _seconds(limits: Limits) -> tuple[float, float]:
    return limits.trial_seconds or math.inf, limits.fit_seconds or math.inf
