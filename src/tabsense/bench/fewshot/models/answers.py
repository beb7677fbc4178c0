"""Class probabilities from a language model: read off an embedded one, or voted by one behind an endpoint."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from tabsense.errors import LanguageModelError
from tabsense.llm.embedded.packing import Pack, longest_sequence, packs
from tabsense.llm.embedded.weights import load
from tabsense.llm.writer import Request, Writer

_N_VOTES = 3
_PACK_TOKENS = 256  # small, since each token also attends to the whole prefix


def vote_shares(writer: Writer, prompts: Sequence[str], classes: Sequence[str]) -> tuple[NDArray, float]:
    """Each class's share of three sampled answers, and the share of answers that named no class."""
    replies = writer.write([Request(prompt, 1.0, vote) for prompt in prompts for vote in range(_N_VOTES)])
    votes = np.zeros((len(prompts), len(classes)))
    for number, reply in enumerate(replies):
        if (code := named_class(reply.text, classes)) is not None:
            votes[number // _N_VOTES, code] += 1
    if not votes.any():
        cause = replies[0].failure or f"The first was {replies[0].text[:80]!r}."
        raise LanguageModelError(f"No answer from {writer.name} names a class. {cause}")
    unusable = 1 - votes.sum() / len(replies)
    votes[~votes.any(axis=1)] = 1
    return votes / votes.sum(axis=1, keepdims=True), unusable


def named_class(answer: str, classes: Sequence[str]) -> int | None:
    """The first class named as whole words; "very good" is never taken for "good"."""
    longest_first = sorted(range(len(classes)), key=lambda code: -len(classes[code]))
    either = "|".join(f"({re.escape(classes[code])})" for code in longest_first)
    case_matters = len({label.casefold() for label in classes}) < len(classes)
    found = re.search(rf"(?<!\w)(?:{either})(?!\w)", answer, re.NOFLAG if case_matters else re.IGNORECASE)
    return longest_first[found.lastindex - 1] if found and found.lastindex else None


def answer_probabilities(
    name: str, preamble: str, questions: Sequence[str], classes: Sequence[str]
) -> NDArray:
    """How likely each class is as the rest of the line after ``preamble`` and each question.

    The preamble is read once. No question can attend to another, so each is scored as if it were alone.
    """
    import torch

    loaded = load(name)
    network, tokenizer = loaded.network, loaded.tokenizer
    prefix = tokenizer.encode(preamble)
    asked = tokenizer(list(questions), add_special_tokens=False).input_ids
    answers = tokenizer([f" {label}\n" for label in classes], add_special_tokens=False).input_ids
    longest = len(prefix) + max(map(len, asked)) + max(map(len, answers))
    if longest > (limit := longest_sequence(network)):
        raise LanguageModelError(f"The prompt is longer than the {limit:,} tokens that {name} reads.")

    # A question's answers must share a pack, so the questions are packed first and answers added after.
    scores = []
    with torch.inference_mode():
        read = network.base_model(torch.tensor([prefix], device=network.device), use_cache=True)
        for pack in packs(asked, _PACK_TOKENS):
            for path in list(pack.paths):
                for answer in answers:
                    pack.add([*(pack.tokens[node] for node in path), *answer])
            scores += _log_likelihoods(network, read.cache, pack, answers)
    return softmax(np.reshape(scores, (len(questions), len(classes))), axis=1)


def _log_likelihoods(network: Any, prefix: Any, pack: Pack, answers: Sequence[list[int]]) -> list[float]:
    """``pack`` holds its questions, and then each of them with each answer. ``prefix`` is left as it was."""
    import torch

    n_read, inputs = prefix.get_seq_length(), pack.inputs(network)
    n_questions = len(pack.paths) // (1 + len(answers))
    endings = [
        path[-len(answer) :]
        for path, answer in zip(pack.paths[n_questions:], list(answers) * n_questions, strict=True)
    ]
    nodes = [node for ending in endings for node in ending]
    logits = network(
        input_ids=inputs["input_ids"],
        position_ids=inputs["position_ids"] + n_read,
        attention_mask=torch.nn.functional.pad(inputs["attention_mask"], (n_read, 0)),
        cache=prefix,
        logits_to_keep=torch.tensor([pack.parents[node] for node in nodes], device=network.device),
    ).logits[0]
    prefix.crop(-len(pack.tokens))
    each = logits.float().log_softmax(dim=1)[range(len(nodes)), [pack.tokens[node] for node in nodes]]
    return [part.sum().item() for part in each.split([len(ending) for ending in endings])]
