import subprocess
import sys

import pytest

from tabsense.errors import LanguageModelError, SettingError
from tabsense.llm.embedded.weights import DEFAULT_MODEL
from tabsense.llm.spec import Spec, open_writer, parse_spec


def read(path):
    return open_writer(parse_spec(f"replies:{path}")).write([])


@pytest.mark.parametrize(
    ("text", "spec"),
    [
        ("none", Spec("none")),
        ("local", Spec("local", DEFAULT_MODEL)),
        ("local:./folder", Spec("local", "./folder")),
        ("openai:llama3:8b", Spec("openai", "llama3:8b")),
        (r"replies:C:\rules.txt", Spec("replies", r"C:\rules.txt")),
    ],
)
def test_specs(text, spec):
    assert parse_spec(text) == spec


@pytest.mark.parametrize("text", ["", "gpt-4", "openai", "openai:", "replies: ", "none:x", None])
def test_anything_else_is_refused_with_the_choices(text):
    with pytest.raises(SettingError, match="openai:MODEL"):
        parse_spec(text)


def test_none_cannot_write():
    with pytest.raises(SettingError, match="needs a language model"):
        open_writer(Spec("none"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_is_divided_into_replies_whatever_saved_it(tmp_path, encoding):
    path = tmp_path / "replies.txt"
    path.write_bytes("Class “café”:\r\n- a > 1\r\n=====\r\n\r\n======= \r\nsecond\r\n".encode(encoding))
    assert [reply.text for reply in read(path)] == ["Class “café”:\n- a > 1", "second"]


@pytest.mark.parametrize(
    "text", ["<think>\ndraft\n</think>\nfinal", "draft</think>final", "final\n<think>more"]
)
def test_reasoning_is_removed(tmp_path, text):
    (tmp_path / "replies.txt").write_text(text)
    assert read(tmp_path / "replies.txt")[0].text == "final"


def test_a_missing_empty_or_huge_file_is_a_clear_error(tmp_path, monkeypatch):
    path = tmp_path / "replies.txt"
    with pytest.raises(SettingError, match="No such file"):
        read(path)
    path.write_text("\n=====\n")
    with pytest.raises(LanguageModelError, match="is empty"):
        read(path)
    monkeypatch.setattr("tabsense.files.MAX_TEXT_BYTES", 3)
    with pytest.raises(SettingError, match="the limit"):
        read(path)


def test_only_an_endpoint_needs_the_vendors_client():
    code = (
        "import sys; sys.modules.update(openai=None, torch=None, lark=None);"
        "sys.modules.update(jinja2=None, httpx2=None, rich=None);"
        "import tabsense.rules.text, tabsense.prior.wording; from tabsense.llm.spec import *;"
        "print(open_writer(parse_spec('replies:x')).name, open_writer(parse_spec('local:y')).name)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "replies:x local:y\n"
