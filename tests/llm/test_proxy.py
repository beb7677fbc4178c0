"""A second mock server stands in for the proxy, so every connection stays on loopback."""

import os
import subprocess
import sys

import pytest
from mock_endpoint import MockEndpoint

from tabsense.errors import LanguageModelError
from tabsense.llm.endpoint.address import resolve
from tabsense.llm.endpoint.client import Endpoint
from tabsense.llm.writer import Request

REMOTE = "http://llm.invalid/v1"


@pytest.fixture
def proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setitem(sys.modules, "socksio", None)
    with MockEndpoint("By proxy") as server:
        yield server


def ask(url):
    return Endpoint("m", base_url=url).write([Request("Hello")])[0].text


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize(
    ("variable", "scheme"), [("HTTP_PROXY", "http"), ("all_proxy", "http"), ("ALL_PROXY", "socks5")]
)
def test_a_local_prompt_goes_to_no_proxy(proxy, monkeypatch, host, variable, scheme):
    monkeypatch.setenv(variable, f"{scheme}://{proxy.host}")
    with MockEndpoint("Direct") as server:
        assert ask(server.url.replace("127.0.0.1", host)) == "Direct"
    assert not proxy.received


def test_a_remote_prompt_goes_through_the_proxy(proxy, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://{proxy.host}")
    assert ask(REMOTE) == "By proxy"
    assert proxy.received[0].path == f"{REMOTE}/chat/completions"


def test_which_addresses_are_this_machine():
    local = [
        "LOCALHOST",
        "localhost.",
        "llm.localhost",
        "127.8.9.1",
        "[::1]",
        "[::ffff:127.0.0.1]",
        "0.0.0.0",
    ]
    remote = ["localhost.example", "127.0.0.1.example", "192.0.2.1", "[2001:db8::1]"]
    assert [host for host in local + remote if resolve(f"http://{host}:8000/v1").is_loopback] == local


@pytest.mark.parametrize(
    ("scheme", "advice"), [("socks5", "pip install socksio"), ("socks", "must look like")]
)
def test_an_unusable_proxy_is_a_clear_error(proxy, monkeypatch, scheme, advice):
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://ann:secret@{proxy.host}")
    with pytest.raises(LanguageModelError, match=advice) as raised:
        ask(REMOTE)
    assert "secret" not in str(raised.value)


def test_a_socks_proxy_is_a_clear_error_in_the_download(proxy, tmp_path):
    # In a new process, because the hub's client reads the environment once.
    code = "import sys; sys.modules['socksio'] = None; import tabsense.llm.embedded.weights as w;"
    code += "w.locate('a/b')"
    variables = {"ALL_PROXY": f"socks5://{proxy.host}", "HF_ENDPOINT": proxy.url, "HF_HUB_OFFLINE": "0"}
    variables |= {"HF_HOME": str(tmp_path)}
    result = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | variables, capture_output=True, text=True
    )
    assert "LanguageModelError: Cannot fetch the model a/b. ALL_PROXY" in result.stderr
