"""The SDK's client, set up so that prompts and keys go only to the address and faults are retried."""

import os
from contextlib import closing
from typing import Any

import httpx2
import openai

from tabsense.errors import LanguageModelError
from tabsense.llm.endpoint.address import Address
from tabsense.llm.endpoint.responses import is_out_of_credit, status_within
from tabsense.llm.proxy import proxy_advice

MAX_RETRIES = 4  # the SDK waits between them, as long as Retry-After asks
MAX_BODY_BYTES = 20_000_000
TIMEOUT_SECONDS = 600.0  # long, because a local server queues requests and a reasoning model thinks


class TooLargeError(openai.OpenAIError):
    """An ``OpenAIError``, because the SDK lets those through without a retry."""


def open_client(address: Address) -> openai.OpenAI:
    try:
        http_client = _HttpClient(
            follow_redirects=False,  # a redirect could take the prompt and the headers to another host
            # A client that is given a transport ignores HTTP_PROXY and its kin.
            transport=httpx2.HTTPTransport() if address.is_loopback else None,
        )
    except (ImportError, ValueError, httpx2.InvalidURL) as error:
        raise LanguageModelError(f"Cannot reach {address.host}. {proxy_advice(error)}") from None
    key = address.key or "none"  # given no key, the SDK would send the one in OPENAI_API_KEY
    return openai.OpenAI(
        base_url=address.url,
        api_key=key,
        max_retries=MAX_RETRIES,
        timeout=openai.Timeout(TIMEOUT_SECONDS, connect=10),
        default_headers=_headers(address, key),
        default_query=address.query,
        http_client=http_client,
    )


def _headers(address: Address, key: str) -> dict[str, Any]:
    # Azure takes a key in a header of its own, and only an Entra token as a bearer.
    azure = {"api-key": key} if address.is_azure and address.key else {}
    if address.is_home:
        return azure
    # The SDK fills these in from the environment, whichever server it is talking to.
    lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
    names = ["OpenAI-Organization", "OpenAI-Project", *(line.split(":")[0].strip() for line in lines)]
    own = azure | {"authorization": f"Bearer {key}"}
    return azure | {name: own.get(name.lower(), openai.omit) for name in names}


class _HttpClient(openai.DefaultHttpxClient):
    """Reads each body before the SDK does, since the SDK decides on a retry by the status alone."""

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        options["stream"] = True
        with closing(super().send(request, **options)) as response:
            content = _read_within_limit(response)
        body = content.decode(errors="replace")
        status = (response.is_success and status_within(body)) or response.status_code
        headers = response.headers.copy()
        headers.pop("content-encoding", None)  # the content is already decompressed
        if status >= 400 and is_out_of_credit(body):  # waiting cannot refill an account
            headers["x-should-retry"] = "false"
        return httpx2.Response(status, headers=headers, content=content, request=request)


def _read_within_limit(response: httpx2.Response) -> bytes:
    """The SDK would read a body of any size, an error's included, and has no setting for a limit."""
    content = bytearray()
    for chunk in response.iter_bytes():
        content += chunk
        if len(content) > MAX_BODY_BYTES:
            raise TooLargeError(f"over {MAX_BODY_BYTES // 10**6} MB")
    return bytes(content)
