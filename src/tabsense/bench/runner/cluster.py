"""Send joblib's tasks to a Dask cluster."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from joblib import ParallelBackendBase, parallel_config

from tabsense.bench.runner.isolation import end_children
from tabsense.errors import SettingError
from tabsense.extras import require

_CONNECT_SECONDS = 10


class _DaskBackend(ParallelBackendBase):
    """In place of joblib's own Dask backend, which does not suit long tasks on workers that may vanish.

    Joblib's never hears of a task that the scheduler gives up on, runs everything in the client when the
    cluster has one thread, and scatters large arguments, which are then lost with the worker that held them.
    """

    supports_retrieve_callback = True

    def __init__(self, client: Any) -> None:
        super().__init__(nesting_level=0)
        self._client = client

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        # One extra, since with a single job joblib would run the tasks in this process.
        return sum(self._client.nthreads().values()) + 1

    def submit(self, func: Callable[[], Any], callback: Callable[[Any], None] | None = None) -> Any:
        future = self._client.submit(func, pure=False)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, out: Any) -> Any:
        return out.result()


@contextmanager
def on_cluster(address: str, run_id: str) -> Iterator[None]:
    """Within the block, ``joblib.Parallel`` runs on the scheduler at ``address``."""
    require("dask", "Running on a cluster", "distributed")
    import dask.config
    from distributed import KilledWorker

    # Dask advises scattering a large table, but scattered data is lost with its worker.
    no_advice = {"distributed.admin.large-graph-warning-threshold": "1 TB"}
    with _connected(address) as client, dask.config.set(no_advice), parallel_config(_DaskBackend(client)):
        try:
            yield
        except (CancelledError, KilledWorker) as error:
            raise SettingError(
                f"The cluster at {address} dropped a trial ({type(error).__name__}). "
                "Finished trials are stored; run the command again to go on."
            ) from error
        finally:
            if client.status == "running":
                with suppress(OSError):  # a worker that is gone took its children with it
                    client.run(end_children, run_id, on_error="ignore")


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    from distributed import Client
    from distributed.utils import silence_logging_cmgr

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SettingError(f"No Dask scheduler answers at {address}. Check the address.") from error
    try:
        with suppress(TimeoutError):
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        if not client.nthreads():
            raise SettingError(f"The cluster at {address} has no worker. Start one: dask worker {address}")
        yield client
    finally:
        with silence_logging_cmgr(logging.CRITICAL):  # closing on a lost scheduler logs a traceback
            client.close()
