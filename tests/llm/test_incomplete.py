"""Replies that are not whole, and prompts that were not read whole."""

import re

import pytest
from mock_endpoint import MockEndpoint, completion, error, late_error

from tabsense.errors import LanguageModelError
from tabsense.llm import cache
from tabsense.llm.endpoint.client import Endpoint
from tabsense.llm.writer import Reply, Request

WHOLE, BROKEN = "- age > 65", "- age > 6"
CUT = completion(BROKEN, finish_reason="length")
WORDS = "The customer has paid late, twice. "
NUMBERS = "x1 is 12345.678. "


def ask(server, prompt="Hello", **settings):
    return Endpoint("m", base_url=server.url).write([Request(prompt, **settings)])[0]


def limits_sent(server):
    return [request.body.get("max_tokens") for request in server.received]


def broken_choice(**fields):
    return {"choices": [{"message": {"content": BROKEN}, **fields}]}


@pytest.mark.parametrize(
    "body",
    [
        broken_choice(finish_reason="error"),
        broken_choice(finish_reason="stop", error={"code": 502, "message": "Provider disconnected"}),
        broken_choice(finish_reason="stop") | {"error": {"code": "server_error", "message": "Oops"}},
        {"error": {"code": 429, "message": "Slow down"}},
        {"error": {"code": "503", "message": "No provider"}},
    ],
)
def test_an_error_inside_a_success_is_retried_and_never_cached(body):
    with MockEndpoint(late_error(body)) as server:
        failed = ask(server)
        assert (failed.text, bool(failed.failure), len(server.received)) == ("", True, 5)
        server.answers = [late_error(body), WHOLE]
        assert ask(server).text == WHOLE


def test_a_bad_request_inside_a_success_is_not_retried():
    with MockEndpoint(late_error({"error": {"code": 400, "message": "Too long"}})) as server:
        assert "400: Too long" in ask(server).failure
    assert len(server.received) == 1


@pytest.mark.parametrize("reason", ["content_filter", "abort", "insufficient_system_resource", "tool_calls"])
def test_a_reply_that_ended_early_fails(reason):
    with MockEndpoint(completion(BROKEN, finish_reason=reason), WHOLE) as server:
        failed = ask(server)
        assert (failed.text, bool(failed.failure)) == ("", True)
        assert ask(server).text == WHOLE


def test_a_reply_with_no_finish_reason_counts_as_cut_off():
    with MockEndpoint(completion(BROKEN, finish_reason=None), WHOLE) as server:
        assert ask(server).is_cut_off
        assert ask(server).text == WHOLE


@pytest.mark.parametrize("reason", ["stop", "STOP", "eos", "eos_token", "end_turn"])
def test_each_servers_word_for_a_whole_reply_is_known(reason):
    response = completion(WHOLE, finish_reason=reason)
    response.body["error"] = None
    with MockEndpoint(response) as server:
        assert not ask(server).is_cut_off
        assert ask(server).is_cached


@pytest.mark.parametrize(("needed", "limits"), [(3_000, [None, 4_096]), (9_000, [None, 4_096, 16_384])])
def test_a_reply_cut_by_the_servers_own_limit_is_asked_for_again(needed, limits):
    with MockEndpoint(lambda sent: WHOLE if sent.body.get("max_tokens", 1_024) >= needed else CUT) as server:
        first, second = ask(server), ask(server)
    assert limits_sent(server) == limits
    assert (first.text, first.is_cut_off, first.output_tokens) == (WHOLE, False, 50 * len(limits))
    assert (second.text, second.is_cached) == (WHOLE, True)


@pytest.mark.parametrize("to_a_limit", [CUT, error(400, "max_tokens or max_completion_tokens is too large")])
def test_a_reply_that_stays_cut_is_marked_and_not_cached(to_a_limit):
    with MockEndpoint(lambda sent: to_a_limit if len(sent.body) > 2 else CUT) as server:
        assert ask(server).is_cut_off
        server.answers = [WHOLE]
        assert ask(server).text == WHOLE


def test_the_callers_own_limit_is_obeyed_and_its_reply_cached():
    with MockEndpoint(CUT) as server:
        ask(server, max_tokens=100)
        again = ask(server, max_tokens=100)
    assert (limits_sent(server), again.is_cached, again.is_cut_off) == ([100], True, True)


def test_a_reply_cached_by_the_first_release_is_not_served():
    with MockEndpoint(WHOLE) as server:
        cache.remember(["endpoint", server.url, "m", "Hello", None, None, 0], Reply(BROKEN))
        assert ask(server).text == WHOLE


def ollama(window, kept, token=r"[A-Za-z]+|\s(?=\d)|\S"):
    """A server that reads only ``kept`` tokens of a prompt that overflows its window."""

    def answer(request):
        n_tokens = len(re.findall(token, request.prompt))
        return completion(WHOLE, prompt_tokens=n_tokens if n_tokens < window else kept)

    return answer


@pytest.mark.parametrize(
    ("prompt", "window", "kept"),
    [
        (WORDS * 600, 4_096, 2_050),
        (NUMBERS * 300, 4_096, 2_050),  # only 5,100 characters
        (NUMBERS * 300, 4_096, 4_096),  # older versions keep a whole window
        (NUMBERS * 100, 1_024, 514),
        (WORDS * 400, 3_000, 1_502),
    ],
    ids=["words", "numbers", "whole window", "small window", "odd window"],
)
def test_a_silently_cut_prompt_stops_the_fit(prompt, window, kept):
    with MockEndpoint(ollama(window, kept)) as server:
        with pytest.raises(LanguageModelError, match="OLLAMA_CONTEXT_LENGTH"):
            ask(server, prompt)
        server.answers = [ollama(32_768, 16_386)]
        assert not ask(server, prompt).is_cached


def test_a_whole_prompt_whose_count_looks_like_a_cut_is_accepted():
    with MockEndpoint(ollama(4_096, 2_050, token=r"\S+")) as server:
        assert ask(server, "customers " * 2_050).text == WHOLE
        assert limits_sent(server) == [None, 1]
        ask(server, "customers " * 2_100)
    assert len(server.received) == 3
