"""Reading what OpenAI-compatible servers answer. They differ, so nothing is taken to be there."""

import re
from typing import Any

import msgspec

from tabsense.llm.writer import Reply, reply_from

_QUOTED_CHARACTERS = 300
# OpenAI's word for a whole reply, then those of Together, TGI and gateways to other vendors.
_WHOLE = ("stop", "eos", "eos_token", "stop_sequence", "end_turn", "end")
_AT_LIMIT = ("length", "max_tokens", "model_length")
_BAD_GATEWAY = 502
_ABOUT_THE_KEY = re.compile(r"api[ _-]?key|authorization header", re.IGNORECASE)


class _Message(msgspec.Struct):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None
    reasoning: Any = None
    reasoning_content: Any = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


def read_completion(body: str) -> Reply:
    """The reply in a successful response, which may yet hold no answer."""
    try:
        completion = msgspec.json.decode(body, type=_Completion)
        choice = completion.choices[0]
    except (msgspec.DecodeError, IndexError):
        return Reply(failure=f"The answer is not a chat completion: {error_message(body)}")
    message, usage = choice.message, completion.usage or _Usage()
    text = message.content or ""
    if isinstance(text, list):
        text = "".join(str(part.get("text", "")) for part in text if part.get("type") == "text")
    finish = (choice.finish_reason or "").lower()
    reply = reply_from(
        text,
        is_at_limit=finish in _AT_LIMIT,
        has_reasoning=bool(message.reasoning or message.reasoning_content),
    )
    if message.refusal:
        reply = Reply(failure=f"The model refused: {_one_line(message.refusal)}")
    elif finish == "content_filter":
        reply = Reply(failure="The provider's content filter withheld the reply.")
    elif not finish:
        note = "The server did not say that its reply was whole, so the last line is not used."
        reply = msgspec.structs.replace(reply, is_cut_off=True, notes=(note,))
    elif finish not in (*_WHOLE, *_AT_LIMIT):
        reply = Reply(failure=f"The reply ended early, with the reason {_one_line(finish)!r}.")
    return msgspec.structs.replace(
        reply, input_tokens=usage.prompt_tokens or 0, output_tokens=usage.completion_tokens or 0
    )


def status_within(body: str) -> int | None:
    """The status of an error inside a successful response, where OpenRouter puts one that comes late."""
    error = _reported_error(_decoded(body))
    if error is None:
        return None
    code = str(error.get("code"))
    return int(code) if re.fullmatch("[45][0-9][0-9]", code) else _BAD_GATEWAY


def is_out_of_credit(body: str) -> bool:
    return "insufficient_quota" in body


def blames_the_key(body: str) -> bool:
    """Gemini answers a wrong or missing key with 400, where others answer 401."""
    return bool(_ABOUT_THE_KEY.search(error_message(body)))


def error_message(body: str) -> str:
    error = _error(body)
    return _one_line(str(error.get("message") or error.get("detail") or body)) or "(no message)"


def refuses(body: str, field: str) -> bool:
    """Whether an error is about this field of the request. OpenAI names it; others only mention it."""
    named = _error(body).get("param")
    return named == field if named else field in body


def _error(body: str) -> dict[str, Any]:
    """The error in a failed response. Some servers put its fields at the top."""
    content = _decoded(body)
    return _reported_error(content) or (content if isinstance(content, dict) else {})


def _reported_error(content: Any) -> dict[str, Any] | None:
    match content:
        case [first, *_]:  # Gemini wraps its errors in a list
            return _reported_error(first)
        case {"error": dict(error)} if any(error.values()):
            return error
        case {"error": str(message)} if message:
            return {"message": message}
        case {"choices": choices}:
            return _reported_error(choices)
        case {"finish_reason": "error"}:
            return {"message": "The model failed before it finished its reply."}
    return None


def _decoded(body: str) -> Any:
    try:
        return msgspec.json.decode(body)
    except msgspec.DecodeError:
        return None


def _one_line(text: str) -> str:
    return " ".join(text.split())[:_QUOTED_CHARACTERS]
