import gzip
import json
import logging
import threading
import traceback

import pytest
from mock_endpoint import HANG_UP, MockEndpoint, Response, completion, error, late_error

from tabsense.errors import LanguageModelError, SettingError
from tabsense.llm.endpoint import address, connection
from tabsense.llm.endpoint import client as endpoint
from tabsense.llm.endpoint.client import Endpoint
from tabsense.llm.writer import Request

KEY = "sk-test-0123456789abcdef"
TUNED = Request("Hello", temperature=0.5, max_tokens=100)


def ask(server, request=None):
    return Endpoint("m", base_url=server.url).write([request or Request("Hello")])[0]


def samples(count):
    return [Request("Hello", sample=sample) for sample in range(count)]


def test_the_default_request_is_a_model_and_one_user_message():
    with MockEndpoint("Hi") as server:
        reply = ask(server)
    assert server.received[0].path == "/v1/chat/completions"
    assert server.received[0].body == {"model": "m", "messages": [{"role": "user", "content": "Hello"}]}
    assert (reply.text, reply.input_tokens, reply.output_tokens) == ("Hi", 2_000, 50)


def test_requests_run_together_and_replies_keep_their_order():
    all_arrived = threading.Barrier(3, timeout=5)

    def echo(request):
        all_arrived.wait()
        return request.prompt

    with MockEndpoint(echo) as server:
        replies = Endpoint("m", base_url=server.url).write([Request(text) for text in "abc"])
    assert [reply.text for reply in replies] == ["a", "b", "c"]


def test_each_sample_is_cached_for_its_model():
    with MockEndpoint(*"abcdefghij") as server:
        first = Endpoint("m", base_url=server.url).write(samples(5))
        again = Endpoint("m", base_url=server.url).write(samples(5))
        assert len(server.received) == 5
        Endpoint("other", base_url=server.url).write(samples(5))
    assert len(server.received) == 10
    assert len({reply.text for reply in first}) == 5
    assert [(reply.text, reply.is_cached) for reply in again] == [(reply.text, True) for reply in first]


def test_an_interrupted_run_resumes(monkeypatch):
    monkeypatch.setattr(endpoint, "CONCURRENT_REQUESTS", 1)
    with MockEndpoint("a", "b", error(402, "Pay up"), "c", "d") as server:
        with pytest.raises(LanguageModelError):
            Endpoint("m", base_url=server.url).write(samples(4))
        replies = Endpoint("m", base_url=server.url).write(samples(4))
    assert [reply.text for reply in replies] == ["a", "b", "c", "d"]


def test_the_token_cap_has_the_name_that_each_server_obeys(monkeypatch):
    with MockEndpoint("Hi") as server:
        ask(server, TUNED)
        monkeypatch.setattr(address.Address, "is_openai", True)
        monkeypatch.setenv("TABSENSE_API_KEY", KEY)
        ask(server, Request("Again", max_tokens=100))
    assert server.received[0].body["max_tokens"] == server.received[1].body["max_completion_tokens"] == 100
    assert "max_tokens" not in server.received[1].body


def test_refused_fields_are_changed_and_the_change_is_recorded():
    def reasoning_model(request):
        if "max_tokens" in request.body:
            return error(400, "Use 'max_completion_tokens' instead.", param="max_tokens")
        return error(400, "Unsupported value", param="temperature") if "temperature" in request.body else "Hi"

    with MockEndpoint(reasoning_model) as server:
        reply = ask(server, TUNED)
    assert server.received[-1].body.keys() == {"model", "messages", "max_completion_tokens"}
    assert reply.text == "Hi"
    assert "without it" in reply.notes[0]
    assert "resent with max_completion_tokens" in reply.notes[1]


def test_an_error_wrapped_in_a_list_is_understood():
    refusal = Response([{"error": {"message": 'Unknown name "temperature"'}}], 400)
    with MockEndpoint(refusal, "Hi") as server:
        assert ask(server, TUNED).text == "Hi"
    assert "temperature" not in server.received[1].body


def test_a_cap_used_up_by_reasoning_is_lifted():
    with MockEndpoint(completion("", finish_reason="length"), "Hi") as server:
        reply = ask(server, TUNED)
    assert "max_tokens" not in server.received[1].body
    assert (reply.text, reply.output_tokens) == ("Hi", 100)
    assert "token limit" in reply.notes[0]


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (completion(""), "empty"),
        (completion(None), "empty"),
        (completion(None, reasoning="Hmm"), "only reasoning"),
        (completion("", reasoning_content="Hmm"), "only reasoning"),
        (completion("<think>Hmm</think>\n"), "only reasoning"),
        (completion("<think>Hmm", finish_reason="length"), "token limit"),
        (completion(None, refusal="I cannot help."), "refused: I cannot help."),
        (completion(None, finish_reason="content_filter"), "content filter"),
        (Response({"choices": []}), "not a chat completion"),
        (late_error({"error": "Model is loading"}), "Model is loading"),
        (Response(b"<html>Sign in</html>"), "Sign in"),
        (error(400, "Prompt too long", type="exceed_context_size_error"), "400: Prompt too long"),
        (error(503, "Overloaded"), "503: Overloaded"),
        (error(429, "Come back tomorrow", {"retry-after": "86400"}), "429: Come back tomorrow"),
    ],
)
def test_a_failed_reply_gives_its_cause_and_is_not_cached(response, cause):
    with MockEndpoint(response) as server:
        assert cause in ask(server).failure
        server.answers = ["Hi"]
        assert ask(server).text == "Hi"


def test_content_may_come_in_parts():
    parts = [{"type": "thinking", "thinking": "Hmm"}, {"type": "text", "text": "Hi"}]
    with MockEndpoint(completion(parts)) as server:
        assert ask(server).text == "Hi"


def test_passing_faults_are_retried():
    with MockEndpoint(error(429, "Slow down"), error(500, "Oops"), error(408, "Late"), "Hi") as server:
        assert ask(server).text == "Hi"


def test_a_broken_connection_fails_only_its_reply(monkeypatch):
    monkeypatch.setattr(connection, "MAX_RETRIES", 0)
    with MockEndpoint(HANG_UP) as server:
        assert "broke" in ask(server).failure


def test_a_silent_server_times_out(monkeypatch):
    monkeypatch.setattr(connection, "MAX_RETRIES", 0)
    monkeypatch.setattr(connection, "TIMEOUT_SECONDS", 0.05)
    given_up = threading.Event()
    with MockEndpoint(lambda _: given_up.wait(5) and HANG_UP) as server:
        assert "in time" in ask(server).failure
        given_up.set()


@pytest.mark.parametrize(
    ("response", "advice"),
    [
        (error(429, "Quota exceeded", type="insufficient_quota"), "out of credit"),
        (error(401, "No key"), "TABSENSE_API_KEY"),
        (error(404, "No such model"), "model name 'm'"),
        (late_error({"error": {"code": 402, "message": "Add credits"}}), "out of credit"),
        (Response([{"error": {"code": 400, "message": "Please pass a valid API key"}}], 400), "API_KEY"),
        (error(400, "API key not valid.", code=400), "API_KEY"),
    ],
)
def test_a_fault_that_waiting_cannot_cure_stops_everything(response, advice):
    with MockEndpoint(response) as server, pytest.raises(LanguageModelError, match=advice):
        Endpoint("m", base_url=server.url).write(samples(20))
    assert len(server.received) <= endpoint.CONCURRENT_REQUESTS


def test_a_server_that_has_stopped_is_named(monkeypatch):
    monkeypatch.setattr(connection, "MAX_RETRIES", 0)
    with MockEndpoint("Hi") as server:
        assert ask(server).text == "Hi"
    with pytest.raises(LanguageModelError, match=f"Cannot reach {server.host}"):
        ask(server, TUNED)


def test_openai_credentials_stay_away_from_another_server(monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway: {KEY}\nauthorization: Bearer {KEY}")
    with MockEndpoint("Hi") as server:
        assert ask(server).text == "Hi"
    assert KEY not in str(server.received)


def test_the_key_goes_to_the_address_that_was_set_beside_it(monkeypatch):
    with MockEndpoint("Hi") as home, MockEndpoint("Hi") as other:
        monkeypatch.setenv("OPENAI_BASE_URL", home.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        Endpoint("m").write(samples(1))
        ask(other)
        monkeypatch.setenv("TABSENSE_API_KEY", "its-own-key")
        ask(other, TUNED)
    assert home.received[0].headers["authorization"] == f"Bearer {KEY}"
    assert [sent.headers["authorization"] for sent in other.received] == ["Bearer none", "Bearer its-own-key"]


def test_redirects_are_not_followed():
    with MockEndpoint("Hi") as other:
        moved = Response({}, 307, {"Location": f"{other.url}/chat/completions"})
        with MockEndpoint(moved) as server, pytest.raises(LanguageModelError, match="Redirects"):
            ask(server)
    assert not other.received


def test_the_key_reaches_no_error_log_repr_or_file(tmp_path, caplog, monkeypatch):
    monkeypatch.setenv("TABSENSE_API_KEY", KEY)
    caplog.set_level(logging.DEBUG)
    with MockEndpoint(f"Your key is {KEY}", error(401, f"Incorrect API key: {KEY}")) as server:
        writer = Endpoint("m", base_url=server.url)
        reply = writer.write(samples(1))
        with pytest.raises(LanguageModelError, match="Incorrect API key") as raised:
            writer.write([TUNED])
    cached = [file.read_text() for file in tmp_path.rglob("*.json")]
    assert cached
    assert KEY not in str(
        [reply, vars(writer), cached, caplog.text, traceback.format_exception(raised.value)]
    )


def test_a_key_with_a_line_break_is_refused_without_being_shown(monkeypatch):
    monkeypatch.setenv("TABSENSE_API_KEY", f"{KEY}\nmore")
    with pytest.raises(SettingError) as raised:
        address.resolve(None)
    assert KEY not in str(raised.value)


@pytest.mark.parametrize("url", ["localhost:11434", "ftp://host/v1", "http://host:port/v1", "http://"])
def test_an_address_must_be_a_web_address(url):
    with pytest.raises(SettingError, match="must look like"):
        address.resolve(url)


def test_a_password_in_the_address_is_not_part_of_the_recipient():
    resolved = address.resolve("https://ann:secret@llm.example:8443/v1/chat/completions")
    assert resolved.host == "llm.example:8443"
    assert resolved.url.endswith("/v1")
    assert "secret" not in repr(resolved)


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_an_azure_address_keeps_its_query_and_gets_its_own_header(monkeypatch, ending):
    monkeypatch.setenv("TABSENSE_API_KEY", KEY)
    with MockEndpoint("Hi") as server:
        for version in ("2024-10-21", "preview"):
            url = f"http://{server.host}/openai/deployments/d{ending}?api-version={version}"
            Endpoint("m", base_url=url).write(samples(1))
        ask(server)
    azure, _, other = server.received
    assert azure.path == "/openai/deployments/d/chat/completions?api-version=2024-10-21"
    assert (azure.headers["api-key"], other.headers.get("api-key")) == (KEY, None)


def test_a_compressed_answer_is_read():
    body = gzip.compress(json.dumps(completion("Hi").body).encode())
    with MockEndpoint(Response(body, headers={"Content-Encoding": "gzip"})) as server:
        assert ask(server).text == "Hi"


def test_openai_without_a_key_fails_before_sending(monkeypatch):
    monkeypatch.setattr(address.Address, "is_openai", True)
    with MockEndpoint("Hi") as server, pytest.raises(LanguageModelError, match="OPENAI_API_KEY"):
        ask(server)
    assert not server.received


@pytest.mark.parametrize("status", [200, 500])
def test_a_huge_answer_is_given_up_before_its_end(monkeypatch, status):
    monkeypatch.setattr(connection, "MAX_BODY_BYTES", 1000)
    # The promised end never comes, so reading to it would be a broken connection and a retry.
    with MockEndpoint(Response(b" " * 2000, status, {"Content-Length": str(10**12)})) as server:
        assert "is over" in ask(server).failure
    assert len(server.received) == 1
