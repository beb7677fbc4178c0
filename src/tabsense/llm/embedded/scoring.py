"""Score statements with the embedded model. It only reads, which is many times faster than writing."""

import logging
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from tabsense.errors import LanguageModelError
from tabsense.llm import cache
from tabsense.llm.embedded.packing import PACK_TOKENS, Pack, longest_sequence, packs
from tabsense.llm.embedded.weights import Loaded, identity, load
from tabsense.steps import report

log = logging.getLogger(__name__)


class Statement(NamedTuple):
    """An answer to a question. It is scored on its ``ending``."""

    answer: str
    ending: str


class Readout(msgspec.Struct, frozen=True):
    """Linear functions of the states in one layer of one model."""

    fingerprint: str  # of the weights that it was trained on
    layer: int
    directions: tuple[tuple[float, ...], ...]
    offsets: tuple[float, ...]


def score_statements(
    name: str, question: str, statements: Sequence[Statement], readout: Readout | None = None
) -> tuple[NDArray, int]:
    """Each statement's score, and how many of them were not in the cache.

    The score is the ending's log-probability, or with ``readout`` a row of its functions' values.
    """
    key = ["scores", identity(name), question, readout]
    known = cache.recall(key, dict[str, float | list[float]]) or {}
    names = [f"{statement.answer}\0{statement.ending}" for statement in statements]
    unknown = {
        text: statement for text, statement in zip(names, statements, strict=True) if text not in known
    }
    if unknown:
        batches: Iterator[NDArray]
        if readout:
            directions = np.array(readout.directions).T
            batches = (
                states @ directions + readout.offsets
                for states in last_states(name, readout.layer, question, [*unknown.values()])
            )
        else:
            batches = _log_probabilities(name, question, [*unknown.values()])
        waiting = iter(unknown)
        for scores in batches:
            if not np.isfinite(scores).all():
                raise LanguageModelError(f"{name} gave scores that are not numbers. Try another model.")
            known |= {next(waiting): score for score in scores.tolist()}
            cache.remember(key, known)  # after every pass, so that an interrupted fit resumes
    return np.array([known[text] for text in names]), len(unknown)


def last_states(name: str, layer: int, question: str, statements: Sequence[Statement]) -> Iterator[NDArray]:
    """Each statement's state at its last token after ``layer``, scaled to length one, a batch at a time."""
    loaded = load(name, layer)  # first, as it says what to install
    import torch

    for pack, _ in _passes(loaded, question, statements):
        with torch.inference_mode():
            states = loaded.network.base_model(**pack.inputs(loaded.network)).last_hidden_state[0]
        last = states[[path[-1] for path in pack.paths]].float()
        yield torch.nn.functional.normalize(last).cpu().numpy()


def _log_probabilities(name: str, question: str, statements: Sequence[Statement]) -> Iterator[NDArray]:
    loaded = load(name)
    import torch

    for pack, lengths in _passes(loaded, question, statements):
        nodes = [node for path, length in zip(pack.paths, lengths, strict=True) for node in path[-length:]]
        with torch.inference_mode():
            before, rows = torch.tensor([pack.parents[node] for node in nodes]).unique(return_inverse=True)
            # Not the output layer alone: Gemma, Granite and others rescale what it gives.
            logits = loaded.network(**pack.inputs(loaded.network), logits_to_keep=before).logits[0]
            each = (
                logits.float().cpu().log_softmax(dim=1)[rows, [pack.tokens[node] for node in nodes]].numpy()
            )
        yield np.add.reduceat(each, np.cumsum([0, *lengths[:-1]]))


def _passes(
    loaded: Loaded, question: str, statements: Sequence[Statement]
) -> Iterator[tuple[Pack, list[int]]]:
    """For each forward pass: its pack, and the number of tokens in each ending."""
    from rich.console import Console
    from rich.progress import Progress

    tokenizer, network = loaded.tokenizer, loaded.network
    if tokenizer.chat_template:
        turn = [{"role": "user", "content": question}]
        prefix = tokenizer.apply_chat_template(turn, tokenize=False, add_generation_prompt=True)
    else:
        prefix = f"{tokenizer.bos_token or ''}Question: {question}\nAnswer: "
    starts = tokenizer([prefix + one.answer for one in statements], add_special_tokens=False).input_ids
    wholes = tokenizer(
        [prefix + one.answer + one.ending for one in statements], add_special_tokens=False
    ).input_ids
    lengths = [max(len(whole) - len(start), 1) for start, whole in zip(starts, wholes, strict=True)]
    context = longest_sequence(network)
    if max(map(len, wholes)) > context:
        raise LanguageModelError(f"The task is too long for the model's {context} tokens. Shorten it.")

    is_shown = sys.stderr.isatty() and log.isEnabledFor(logging.INFO)
    n_done = 0
    with Progress(console=Console(stderr=True), transient=True, disable=not is_shown) as progress:
        bar = progress.add_task("Asking about the columns", total=len(statements))
        for pack in packs(wholes, min(PACK_TOKENS, context // 2)):
            report("Asking the embedded model about the columns", n_done / len(statements))
            yield pack, lengths[n_done : n_done + len(pack.paths)]
            n_done += len(pack.paths)
            progress.update(bar, completed=n_done)
