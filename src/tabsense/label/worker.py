"""A background thread that always works on the latest job."""

import logging
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

Job = TypeVar("Job")

# The C library keeps freed memory for each thread, so a new thread for every job would double the total.
_IDLE_SECONDS = 600

log = logging.getLogger(__name__)


class Worker(Generic[Job]):
    """Jobs that arrive while it is busy replace each other, so it never falls far behind."""

    def __init__(self, work: Callable[[Job], None]) -> None:
        self._work = work
        self._waiting: list[Job] = []
        self._has_thread = self._is_busy = False
        self._changed = threading.Condition()

    def submit(self, job: Job) -> None:
        with self._changed:
            self._waiting, self._is_busy = [job], True
            self._changed.notify_all()
            if not self._has_thread:
                self._has_thread = True
                threading.Thread(target=self._run, daemon=True).start()

    def wait(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._is_busy)

    def _run(self) -> None:
        while True:
            with self._changed:
                self._is_busy = bool(self._waiting)
                self._changed.notify_all()
                if not self._changed.wait_for(lambda: self._waiting, _IDLE_SECONDS):
                    self._has_thread = False
                    return
                job = self._waiting.pop()
            try:
                self._work(job)
            except Exception:  # labelling must go on, whatever a fit runs into
                log.exception("A background step failed. Your labels are safe.")
