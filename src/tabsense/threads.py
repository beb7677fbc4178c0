"""How many threads a job may use, and a safe thread for OpenMP."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import TypeVar

_Result = TypeVar("_Result")


def count_threads(n_jobs: int | None) -> int:
    """None means all cores, or OMP_NUM_THREADS, as in LightGBM; -2 means all but one, as in joblib."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if n_jobs is None:
        limit = os.environ.get("OMP_NUM_THREADS", "")
        return max(1, min(cores, int(limit))) if limit.isdigit() else cores
    return n_jobs if n_jobs > 0 else max(1, cores + 1 + n_jobs)


def in_new_thread(job: Callable[[Event], _Result]) -> _Result:
    """Run a job that uses OpenMP, and wait. The job should end when its event is set, as it is on Ctrl-C.

    GNU OpenMP keeps a pool of workers for each calling thread. A forked child inherits the pool but not the
    workers, and waits for them for ever. A new thread gets a new pool, whatever the parent had run.
    """
    is_cancelled = Event()
    with ThreadPoolExecutor(1) as pool:
        try:
            return pool.submit(job, is_cancelled).result()
        finally:
            is_cancelled.set()
