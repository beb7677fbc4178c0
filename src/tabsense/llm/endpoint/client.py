"""Any server that speaks OpenAI's chat completions: OpenAI, Ollama, vLLM, llama.cpp, Anthropic, Gemini."""

import logging
import os
import warnings
from collections.abc import Sequence
from multiprocessing.pool import ThreadPool
from typing import Any

import openai
from msgspec.structs import replace

from tabsense.errors import LanguageModelError, TabSenseWarning
from tabsense.llm import cache
from tabsense.llm.endpoint.address import Address, resolve
from tabsense.llm.endpoint.responses import error_message, read_completion, refuses
from tabsense.llm.writer import Reply, Request, cached_reply

CONCURRENT_REQUESTS = 4
MAX_RETRIES = 4  # the SDK waits between them, as long as Retry-After asks
MAX_BODY_BYTES = 20_000_000
TIMEOUT_SECONDS = 600.0  # long, because a local server queues requests and a reasoning model thinks

_OUT_OF_CREDIT = "insufficient_quota"
_TOKEN_CAPS = ("max_tokens", "max_completion_tokens")
_MOST_CHARACTERS_PER_TOKEN = 6
_SMALLEST_CONTEXT_CHARACTERS = 6_000
_PROMPT_WAS_CUT = (
    "The server read only part of a prompt. Give it a longer context (for Ollama, set OLLAMA_CONTEXT_LENGTH)."
)

log = logging.getLogger(__name__)


class _TooLargeError(openai.OpenAIError):
    """The SDK lets its own errors through without a retry."""


class Endpoint:
    is_live = True

    def __init__(self, model: str, *, base_url: str | None = None, api_key: str | None = None) -> None:
        self._model = model
        self._address = resolve(base_url, api_key)
        self._refused: set[str] = set()  # fields that this server answers 400 to
        self.name = f"openai:{model}"
        self.recipient = self._address.host

    def write(self, requests: Sequence[Request], *, refresh: bool = False) -> list[Reply]:
        known = [None if refresh else cached_reply(self._cache_key(request)) for request in requests]
        unanswered = [request for request, reply in zip(requests, known, strict=True) if reply is None]
        fresh = iter(self._ask_all(unanswered) if unanswered else [])
        replies = [reply or next(fresh) for reply in known]
        if any(_PROMPT_WAS_CUT in reply.notes for reply in replies):
            warnings.warn(_PROMPT_WAS_CUT, TabSenseWarning, stacklevel=2)
        return replies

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
            # Kept as each arrives, so that an interrupted fit resumes.
            if not reply.failure and _PROMPT_WAS_CUT not in reply.notes:
                cache.remember(self._cache_key(request), reply)
            return reply

        # Unlike an executor's, these threads do not hold the process open after Ctrl-C.
        with _open_client(self._address) as client, ThreadPool(CONCURRENT_REQUESTS) as pool:
            replies = pool.map(ask, requests, chunksize=1)
        if fatal:
            raise fatal[0]
        return replies

    def _ask(self, client: openai.OpenAI, request: Request) -> Reply:
        fields, notes = self._optional_fields(request)
        try:
            response = client.chat.completions.with_raw_response.create(
                model=self._model, messages=[{"role": "user", "content": request.prompt}], **fields
            )
        except _TooLargeError:
            return Reply(failure=f"The answer from {self.recipient} is over {MAX_BODY_BYTES // 10**6} MB.")
        except openai.APITimeoutError:
            return Reply(failure=f"{self.recipient} did not answer in time.")
        except openai.APIConnectionError as error:
            return self._connection_failure(error)
        except openai.APIStatusError as error:
            body = self._address.redact(error.response.text)
            refused = {field for field in fields if refuses(body, field)}
            if error.status_code not in (400, 422) or not refused:
                return self._status_failure(error.status_code, body)
            self._refused |= refused
            return self._ask(client, request)

        reply = read_completion(self._address.redact(response.text))
        if reply.failure and reply.is_cut_off and fields.keys() & _TOKEN_CAPS:
            again = self._ask(client, Request(request.prompt, request.temperature))
            return replace(
                again,
                input_tokens=reply.input_tokens + again.input_tokens,
                output_tokens=reply.output_tokens + again.output_tokens,
                notes=(
                    *again.notes,
                    "Reasoning used up the token limit, so the request was resent without one.",
                ),
            )
        if _was_cut(request.prompt, reply.input_tokens):
            notes.append(_PROMPT_WAS_CUT)
        return replace(reply, notes=tuple(notes))

    def _optional_fields(self, request: Request) -> tuple[dict[str, Any], list[str]]:
        """The fields to send, and a note for each that the server has refused."""
        fields: dict[str, Any] = {}
        notes = []
        if request.temperature is not None:
            if "temperature" in self._refused:
                notes.append("The server refused temperature, so requests were resent without it.")
            else:
                fields["temperature"] = request.temperature
        if request.max_tokens is not None:
            # OpenAI has retired the old name, while Ollama silently ignores the new one.
            usual, other = reversed(_TOKEN_CAPS) if self._address.is_openai else _TOKEN_CAPS
            cap = next((name for name in (usual, other) if name not in self._refused), None)
            if cap:
                fields[cap] = request.max_tokens
            if cap != usual:
                notes.append(f"The server refused {usual}, so requests were resent with {cap or 'no limit'}.")
        return fields, notes

    def _connection_failure(self, error: openai.APIConnectionError) -> Reply:
        cause = self._address.redact(str(error.__cause__ or error))
        # Matched by name, since the SDK has changed its HTTP library before.
        if type(error.__cause__).__name__ == "ConnectError":
            message = f"Cannot reach {self.recipient} ({cause}). Check the address and that the server runs."
            raise LanguageModelError(message) from None
        return Reply(failure=f"The connection to {self.recipient} broke ({cause}).")

    def _status_failure(self, status: int, body: str) -> Reply:
        """A failed reply, or an error if every other request would meet the same fate."""
        failure = f"{self.recipient} answered {status}: {error_message(body)}"
        if status in (401, 403):
            advice = "Check the API key." if self._address.key else "Give its key in TABSENSE_API_KEY."
        elif status in (404, 405):
            advice = f"Check the model name {self._model!r} and the address, which usually ends in /v1."
        elif status == 402 or _OUT_OF_CREDIT in body:
            advice = "The account is out of credit."
        elif 300 <= status < 400:
            advice = "Redirects are not followed. Give the final address."
        else:
            return Reply(failure=failure)
        raise LanguageModelError(f"{failure.rstrip('.')}. {advice}") from None

    def _cache_key(self, request: Request) -> list[Any]:
        asked = [request.prompt, request.temperature, request.max_tokens, request.sample]
        return ["endpoint", self._address.url, self._model, *asked]


def _was_cut(prompt: str, input_tokens: int) -> bool:
    """Ollama drops the start of a prompt that overflows its context. Only the token count shows it."""
    is_long = len(prompt) > _SMALLEST_CONTEXT_CHARACTERS
    return is_long and 0 < input_tokens < len(prompt) / _MOST_CHARACTERS_PER_TOKEN


def _open_client(address: Address) -> openai.OpenAI:
    key = address.key or "none"  # given no key, the SDK would send the one in OPENAI_API_KEY
    headers: dict[str, Any] = {}
    if not address.is_home:
        # The SDK fills these in from the environment, whichever server it is talking to.
        lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
        names = ["OpenAI-Organization", "OpenAI-Project", *(line.split(":")[0].strip() for line in lines)]
        headers = {
            name: f"Bearer {key}" if name.lower() == "authorization" else openai.omit for name in names
        }
    return openai.OpenAI(
        base_url=address.url,
        api_key=key,
        max_retries=MAX_RETRIES,
        timeout=openai.Timeout(TIMEOUT_SECONDS, connect=10),
        default_headers=headers,
        http_client=openai.DefaultHttpxClient(
            follow_redirects=False,  # a redirect could take the prompt and the headers to another host
            event_hooks={"response": [_read_within_limit, _do_not_wait_for_credit]},
        ),
    )


def _read_within_limit(response: Any) -> None:
    """The SDK would read a body of any size, an error's included, and has no setting for a limit."""
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise _TooLargeError
    response._content = bytes(body)  # where `response.read()` would have left it


def _do_not_wait_for_credit(response: Any) -> None:
    """The SDK retries every 429, though waiting cannot refill an account."""
    if response.status_code == 429 and _OUT_OF_CREDIT.encode() in response.read():
        response.headers["x-should-retry"] = "false"
