import numpy as np
import pandas as pd
import pytest

from tabsense import TabSenseClassifier
from tabsense.errors import LanguageModelError, SettingError
from tabsense.llm.batch import BatchFolder
from tabsense.llm.writer import Request
from tabsense.model.describe.summary import describe_consultation


def answer(request, text, encoding="utf-8"):
    request.with_name(request.name.replace("request", "reply")).write_bytes(text.encode(encoding))


def test_each_request_waits_for_its_own_reply(tmp_path):
    folder = tmp_path / "new" / "batch"
    writer, requests = BatchFolder(str(folder)), [Request("café?"), Request("café?", sample=1), Request("b")]
    with pytest.raises(LanguageModelError, match="Requests are waiting"):
        writer.write(requests)
    first, second, other = sorted(folder.iterdir(), key=lambda file: (file.stat().st_size == 1, file.name))
    assert [file.read_text("utf-8") for file in (first, second, other)] == ["café?", "café?", "b"]

    answer(first, "<think>hm</think>one\r\nline", "utf-16")
    answer(second, "two")
    answer(other, "\n")  # as a shell leaves it when the command fails
    with pytest.raises(LanguageModelError, match="Requests are waiting"):
        writer.write(requests)
    answer(other, "three")
    assert [reply.text for reply in writer.write(requests)] == ["one\nline", "two", "three"]
    with pytest.raises(LanguageModelError, match="Requests are waiting"):
        writer.write([Request("b, reworded")])


def test_a_file_is_no_folder(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(SettingError, match="Cannot write requests"):
        BatchFolder(str(tmp_path / "taken")).write([Request("a")])


def test_a_fit_resumes_when_its_requests_are_answered(tmp_path):
    X, y = pd.DataFrame({"fee": np.arange(60) % 30 * 1.5}), [None] * 60
    model = TabSenseClassifier(task="Will they leave?", classes=["no", "yes"], llm=f"batch:{tmp_path}")
    with pytest.raises(LanguageModelError, match="Requests are waiting"):
        model.fit(X, y)
    for request in list(tmp_path.glob("*.request.txt")):
        assert request.read_text("utf-8").strip() == model.prompt(X, y).strip()
        answer(request, "Class yes:\n- fee > 20\nClass no:\n- fee <= 20")
    assert model.fit(X, y).predict(pd.DataFrame({"fee": [3.0, 40.0]})).tolist() == ["no", "yes"]
    assert describe_consultation(model.model_).endswith("requests hold column summaries, and no rows.")
