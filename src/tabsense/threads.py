"""How many threads a job may use."""

import os


def count_threads(n_jobs: int | None) -> int:
    """None means all cores, or OMP_NUM_THREADS, as in LightGBM; -2 means all but one, as in joblib."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if n_jobs is None:
        limit = os.environ.get("OMP_NUM_THREADS", "")
        return max(1, min(cores, int(limit))) if limit.isdigit() else cores
    return n_jobs if n_jobs > 0 else max(1, cores + 1 + n_jobs)
