"""Run trials in child processes, so that one that hangs or crashes can be ended and recorded.

joblib cannot stop a single task, and a Dask worker, being a daemon, cannot use ``multiprocessing``. So each
joblib task hands its trial to a plain subprocess, which is kept for the next one.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields
from typing import IO, Literal, cast

import cloudpickle

from tabsense.bench.runner.execute import Resources
from tabsense.bench.trial import Trial
from tabsense.results.records import Outcome

_THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "NUMBA")
# glibc would hand each large tensor back to the system, and fault its pages in again at the next step.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**30), "MALLOC_TRIM_THRESHOLD_": str(2**31)}


class _Child:
    def __init__(self, n_threads: int) -> None:
        threads = {f"{library}_NUM_THREADS": str(n_threads) for library in _THREAD_VARIABLES}
        import_path = {"PYTHONPATH": os.pathsep.join(os.path.abspath(entry) for entry in sys.path)}  # noqa: PTH100
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "tabsense.bench.runner.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=_KEEP_MEMORY | dict(os.environ) | threads | import_path,
            process_group=0 if os.name == "posix" else None,  # or Ctrl-C would look like a crashed trial
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)
        self._fingerprint = ""
        self._ended_by: Literal["budget", "limit"] | None = None

    @property
    def is_alive(self) -> bool:
        return self._ended_by is None and self._process.poll() is None

    def run(self, trial: Trial, resources: Resources, deadline: float | None) -> Outcome | None:
        limit = resources.limits.trial_seconds
        try:
            with self._ended_after(None if deadline is None else deadline - time.time(), "budget"):
                self._send(trial, resources)
                pickle.load(self._answers)
                with self._ended_after(limit, "limit"):
                    return pickle.load(self._answers)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.kill()
        if self._ended_by == "budget":
            return None
        if self._ended_by == "limit" and limit is not None:
            return Outcome("timeout", f"Stopped at the limit of {limit:g} s.", cpu_seconds=limit)
        return Outcome("failed", f"The trial's process ended with code {self._process.returncode}.")

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self.kill()
        self._answers.close()
        with suppress(OSError):  # part of a request may be waiting to be flushed
            self._requests.close()

    def _send(self, trial: Trial, resources: Resources) -> None:
        is_new = trial.dataset.fingerprint != self._fingerprint
        rest = {field.name: getattr(trial, field.name) for field in fields(trial) if field.name != "dataset"}
        request = (pickle.dumps(trial.dataset) if is_new else None, cloudpickle.dumps((rest, resources)))
        pickle.dump(request, self._requests)
        self._requests.flush()
        self._fingerprint = trial.dataset.fingerprint

    @contextmanager
    def _ended_after(self, seconds: float | None, cause: Literal["budget", "limit"]) -> Iterator[None]:
        def end() -> None:
            self._ended_by = cause
            self._process.kill()

        timer = threading.Timer(threading.TIMEOUT_MAX if seconds is None else seconds, end)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()


_lock = threading.Lock()
_idle: defaultdict[tuple[str, bool], list[_Child]] = defaultdict(list)
_busy: defaultdict[str, set[_Child]] = defaultdict(set)


def run_isolated(run_id: str, trial: Trial, resources: Resources, deadline: float | None) -> Outcome | None:
    """The trial's outcome, or None if the clock reached ``deadline`` first."""
    if deadline is not None and time.time() >= deadline:
        return None
    # On macOS, torch and the boosters bring different OpenMP libraries, which can crash in one process.
    pool = (run_id, sys.platform == "darwin" and "torch" in trial.model.requires)
    with _lock:
        child = _idle[pool].pop() if _idle[pool] else _Child(resources.n_threads)
        _busy[run_id].add(child)
    try:
        return child.run(trial, resources, deadline)
    finally:
        with _lock:
            if child in _busy[run_id] and child.is_alive:
                _idle[pool].append(child)
            else:
                child.close()
            _busy[run_id].discard(child)


def end_children(run_id: str) -> None:
    """End the processes that this one started for a run."""
    with _lock:
        for child in _busy.pop(run_id, ()):
            child.kill()  # the thread that awaits it closes its pipes
        for has_torch in (False, True):
            for child in _idle.pop((run_id, has_torch), ()):
                child.close()
