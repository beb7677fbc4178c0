"""The one thing asked of every language model that writes: turn requests into replies."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import msgspec

from tabsense.llm import cache

MAX_REPLY_CHARACTERS = 5_000_000

_THINKING_TAG = r"(?:think|thinking|thought|reasoning)>"
_THINKING_STARTS = re.compile(rf"^[ \t]*<{_THINKING_TAG}", re.IGNORECASE | re.MULTILINE)
_THINKING_ENDS = re.compile(rf"</{_THINKING_TAG}", re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    """One user message. A setting left as None is the model's own choice.

    Requests that differ only in ``sample`` are separate draws, cached apart. ``constraint`` holds one regular
    expression for each line of the reply; the embedded model keeps to it, and other writers ignore it.
    """

    prompt: str
    temperature: float | None = None
    sample: int = 0
    max_tokens: int | None = None
    constraint: tuple[str, ...] = ()


class Reply(msgspec.Struct, frozen=True, omit_defaults=True):
    """The answer without any reasoning, or the reason why there is none."""

    text: str = ""
    failure: str = ""
    is_cut_off: bool = False  # it may end in the middle of a line
    is_at_limit: bool = False  # a token limit is what cut it off
    is_cached: bool = False
    input_tokens: int = 0
    output_tokens: int = 0
    notes: tuple[str, ...] = ()


class Writer(Protocol):
    name: str  # as the user would give it to ``llm=``
    recipient: str  # the host that is sent the prompts; empty when they stay in this process
    is_live: bool  # False for a file, whose replies were written beforehand

    def write(self, requests: Sequence[Request], *, refresh: bool = False) -> list[Reply]:
        """One reply for each request, in order; a file gives all that it holds, whatever is asked.

        With ``refresh``, cached replies are replaced. A fault that no later request could escape, such as a
        wrong key, raises ``LanguageModelError``.
        """
        ...


def cached_reply(key: object) -> Reply | None:
    reply = cache.recall(key, Reply)
    return reply and msgspec.structs.replace(reply, is_cached=True)


def cache_if_final(key: object, request: Request, reply: Reply) -> None:
    """A reply that was cut off is final only if the request's own limit cut it."""
    is_cut_as_asked = reply.is_at_limit and request.max_tokens is not None
    if not reply.failure and (is_cut_as_asked or not reply.is_cut_off):
        cache.remember(key, reply)


def reply_from(text: str, *, is_at_limit: bool = False, has_reasoning: bool = False) -> Reply:
    """A reply holding what follows the model's reasoning, or a failure if nothing does."""
    if len(text) > MAX_REPLY_CHARACTERS:
        return Reply(failure=f"The reply is longer than {MAX_REPLY_CHARACTERS:,} characters.")
    # Some chat templates open the block themselves, and a block that is cut off never closes.
    answer = _THINKING_STARTS.split(_THINKING_ENDS.split(text)[-1])[0].lstrip()
    if answer:
        text = answer if is_at_limit else answer.rstrip()
        return Reply(text, is_cut_off=is_at_limit, is_at_limit=is_at_limit)
    failure = "The reply holds only reasoning." if has_reasoning or text.strip() else "The reply is empty."
    if is_at_limit:
        return Reply(failure=f"{failure} It reached the token limit.", is_cut_off=True, is_at_limit=True)
    return Reply(failure=failure)
