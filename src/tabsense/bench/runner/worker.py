"""The process that runs trials; ``isolation`` starts it.

It reads pickled requests from standard input, and answers each twice: None once its imports are done, so that
they count against no time limit, and then the outcome.
"""

import os
import pickle
import sys
import threading
import warnings
from contextlib import suppress
from queue import SimpleQueue
from typing import Any


def serve() -> None:
    # Standard output carries the outcomes, so whatever libraries print is sent elsewhere.
    answers = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    requests: SimpleQueue[tuple[bytes | None, bytes]] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()

    from tabsense.bench.runner.execute import execute
    from tabsense.bench.trial import Trial
    from tabsense.results.records import Outcome

    def answer(value: Any) -> None:
        answers.write(pickle.dumps(value))

    warnings.simplefilter("ignore")  # a random search is bound to try settings that do not converge
    while True:
        new_dataset, request = requests.get()
        if new_dataset is not None:
            dataset = pickle.loads(new_dataset)
        try:
            fields, resources = pickle.loads(request)
        except Exception as error:  # a user's estimator may not be importable here
            answer(None)
            answer(Outcome("not-run", f"A worker could not load the model: {error}"))
            continue
        trial = Trial(dataset, **fields)
        with suppress(Exception):  # `execute` meets the same error, and records it
            trial.model.load()
        answer(None)
        answer(execute(trial, resources))


def _listen(requests: SimpleQueue) -> None:
    """Standard input closes when the parent dies. The worker then exits, even in the middle of a trial."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    os._exit(0)


if __name__ == "__main__":
    serve()
