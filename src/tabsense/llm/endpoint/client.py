"""Any server that speaks OpenAI's chat completions: OpenAI, Ollama, vLLM, llama.cpp, Anthropic, Gemini."""

import dataclasses
import logging
from collections.abc import Sequence
from multiprocessing.pool import ThreadPool
from typing import Any

import httpx2
import openai
from msgspec.structs import replace

from tabsense.errors import LanguageModelError
from tabsense.llm.endpoint.address import resolve
from tabsense.llm.endpoint.connection import TooLargeError, open_client
from tabsense.llm.endpoint.responses import (
    blames_the_key,
    error_message,
    is_out_of_credit,
    read_completion,
    refuses,
)
from tabsense.llm.endpoint.truncation import was_cut
from tabsense.llm.writer import Reply, Request, cache_if_final, cached_reply

CONCURRENT_REQUESTS = 4

_TOKEN_CAPS = ("max_tokens", "max_completion_tokens")
# Tried in turn when the server's default is too low. The first holds a reply about 40 columns, and few
# servers refuse it. The second leaves room for reasoning.
_RAISED_LIMITS = (4_096, 16_384)
_CACHE_VERSION = 2  # entries without it may hold a broken reply that is marked as whole

log = logging.getLogger(__name__)


class Endpoint:
    is_live = True

    def __init__(self, model: str, *, base_url: str | None = None) -> None:
        self._model = model
        self._address = resolve(base_url)
        self._refused: set[tuple[str, float]] = set()  # the fields, with their values, that got a 400
        self.name = f"openai:{model}"
        self.recipient = self._address.host

    def write(self, requests: Sequence[Request], *, refresh: bool = False) -> list[Reply]:
        known = [None if refresh else cached_reply(self._cache_key(request)) for request in requests]
        unanswered = [request for request, reply in zip(requests, known, strict=True) if reply is None]
        fresh = iter(self._ask_all(unanswered) if unanswered else [])
        return [reply or next(fresh) for reply in known]

    def _ask_all(self, requests: Sequence[Request]) -> list[Reply]:
        if self._address.is_openai and not self._address.key:
            raise LanguageModelError(
                "OpenAI needs a key. Set OPENAI_API_KEY, or give another server's address."
            )
        log.info("Asking %s at %s (%d to send)", self._model, self.recipient, len(requests))
        fatal: list[LanguageModelError] = []

        def ask(request: Request) -> Reply:
            try:
                reply = Reply(failure="Not sent.") if fatal else self._ask(client, request)
            except LanguageModelError as error:
                fatal.append(error)
                return Reply(failure=str(error))
            cache_if_final(self._cache_key(request), request, reply)  # at once, so an interrupted fit resumes
            return reply

        # Unlike an executor's, these threads do not hold the process open after Ctrl-C.
        with open_client(self._address) as client, ThreadPool(CONCURRENT_REQUESTS) as pool:
            replies = pool.map(ask, requests, chunksize=1)
        if fatal:
            raise fatal[0]
        return replies

    def _ask(self, client: openai.OpenAI, request: Request) -> Reply:
        """The reply, asked for again if a limit that the caller did not choose cut it off."""
        reply = self._send(client, request)
        self._check_prompt_was_read(client, request.prompt, reply.input_tokens)
        if request.max_tokens is None:
            limits: list[int | None] = [limit for limit in _RAISED_LIMITS if limit > reply.output_tokens]
        elif reply.failure:  # reasoning counts against the limit, and can leave no room for an answer
            limits = [None, *(limit for limit in _RAISED_LIMITS if limit > request.max_tokens)]
        else:
            limits = []
        for limit in limits:
            if not reply.is_at_limit:
                break
            again = self._send(client, dataclasses.replace(request, max_tokens=limit))
            wider = f"a limit of {limit:,}" if limit else "no limit"
            reply = replace(
                again,
                input_tokens=reply.input_tokens + again.input_tokens,
                output_tokens=reply.output_tokens + again.output_tokens,
                notes=(
                    *reply.notes,
                    f"A reply reached the token limit, so the request was resent with {wider}.",
                    *again.notes,
                ),
            )
        return reply

    def _check_prompt_was_read(self, client: openai.OpenAI, prompt: str, n_read: int) -> None:
        if was_cut(prompt, n_read, lambda text: self._send(client, Request(text, max_tokens=1)).input_tokens):
            raise LanguageModelError(
                f"{self.recipient} read only {n_read:,} tokens of a longer prompt, so its reply is not used. "
                "Give the server a longer context (for Ollama, set OLLAMA_CONTEXT_LENGTH)."
            )

    def _send(self, client: openai.OpenAI, request: Request) -> Reply:
        fields, notes = self._optional_fields(request)
        try:
            response = client.chat.completions.with_raw_response.create(
                model=self._model, messages=[{"role": "user", "content": request.prompt}], **fields
            )
        except TooLargeError as error:
            return Reply(failure=f"The answer from {self.recipient} is {error}.")
        except openai.APITimeoutError:
            return Reply(failure=f"{self.recipient} did not answer in time.")
        except openai.APIConnectionError as error:
            return self._connection_failure(error)
        except openai.APIStatusError as error:
            body = self._address.redact(error.response.text)
            refused = {(field, value) for field, value in fields.items() if refuses(body, field)}
            if error.status_code not in (400, 422) or not refused:
                return self._status_failure(error.status_code, body)
            self._refused |= refused
            return self._send(client, request)
        reply = read_completion(self._address.redact(response.text))
        return replace(reply, notes=(*notes, *reply.notes))

    def _optional_fields(self, request: Request) -> tuple[dict[str, Any], list[str]]:
        """The fields to send, and a note for each that the server has refused."""
        fields: dict[str, Any] = {}
        notes = []
        if request.temperature is not None:
            if ("temperature", request.temperature) in self._refused:
                notes.append("The server refused temperature, so requests were resent without it.")
            else:
                fields["temperature"] = request.temperature
        if request.max_tokens is not None:
            # OpenAI has retired the old name, while Ollama silently ignores the new one.
            usual, other = reversed(_TOKEN_CAPS) if self._address.is_openai else _TOKEN_CAPS
            allowed = (name for name in (usual, other) if (name, request.max_tokens) not in self._refused)
            cap = next(allowed, None)
            if cap:
                fields[cap] = request.max_tokens
            if cap != usual:
                notes.append(f"The server refused {usual}, so requests were resent with {cap or 'no limit'}.")
        return fields, notes

    def _connection_failure(self, error: openai.APIConnectionError) -> Reply:
        cause = self._address.redact(str(error.__cause__ or error))
        if isinstance(error.__cause__, httpx2.ConnectError):
            message = f"Cannot reach {self.recipient} ({cause}). Check the address and that the server runs."
            raise LanguageModelError(message) from None
        return Reply(failure=f"The connection to {self.recipient} broke ({cause}).")

    def _status_failure(self, status: int, body: str) -> Reply:
        """A failed reply, or an error if every other request would meet the same fate."""
        failure = f"{self.recipient} answered {status}: {error_message(body)}"
        if status in (401, 403) or (status == 400 and blames_the_key(body)):
            advice = "Check the API key." if self._address.key else "Give its key in TABSENSE_API_KEY."
        elif status in (404, 405):
            advice = f"Check the model name {self._model!r} and the address, which usually ends in /v1."
        elif status == 402 or is_out_of_credit(body):
            advice = "The account is out of credit."
        elif 300 <= status < 400:
            advice = "Redirects are not followed. Give the final address."
        else:
            return Reply(failure=failure)
        raise LanguageModelError(f"{failure.rstrip('.')}. {advice}") from None

    def _cache_key(self, request: Request) -> list[Any]:
        asked = [request.prompt, request.temperature, request.max_tokens, request.sample]
        return ["endpoint", _CACHE_VERSION, self._address.url, self._address.query, self._model, *asked]
