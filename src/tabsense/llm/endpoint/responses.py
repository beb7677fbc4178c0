"""Reading what OpenAI-compatible servers answer. They differ, so nothing is taken to be there."""

from typing import Any

import msgspec

from tabsense.llm.writer import Reply, reply_from

_QUOTED_CHARACTERS = 300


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
    reply = reply_from(
        text,
        is_cut_off=choice.finish_reason in ("length", "content_filter"),
        has_reasoning=bool(message.reasoning or message.reasoning_content),
    )
    if message.refusal:
        reply = Reply(failure=f"The model refused: {_one_line(message.refusal)}")
    elif reply.failure and choice.finish_reason == "content_filter":
        reply = Reply(failure="The provider's content filter withheld the reply.")
    return msgspec.structs.replace(
        reply, input_tokens=usage.prompt_tokens or 0, output_tokens=usage.completion_tokens or 0
    )


def error_message(body: str) -> str:
    error = _error(body)
    return _one_line(str(error.get("message") or error.get("detail") or body)) or "(no message)"


def refuses(body: str, field: str) -> bool:
    """Whether an error is about this field of the request. OpenAI names it; others only mention it."""
    named = _error(body).get("param")
    return named == field if named else field in body


def _error(body: str) -> dict[str, Any]:
    try:
        content = msgspec.json.decode(body)
    except msgspec.DecodeError:
        return {}
    match content:
        case [{"error": dict(error)}, *_] | {"error": dict(error)}:  # Gemini wraps its errors in a list
            return error
        case {"error": str(message)}:
            return {"message": message}
        case dict():
            return content
    return {}


def _one_line(text: str) -> str:
    return " ".join(text.split())[:_QUOTED_CHARACTERS]
