"""Long jobs announce their steps here, so that a caller can show them, or hold the job back between them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float | None], None]  # the step, and the share of it that is done if that is known

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def reporting_to(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(step: str, share_done: float | None = None) -> None:
    if listener := _listener.get():
        listener(step, share_done)
