import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from customers import RULES, keep_labels, leavers
from mock_endpoint import MockEndpoint

from tabsense import ModelFileError, TabSenseClassifier, load
from tabsense.model.scoring.outputs import output_columns
from tabsense.model.scoring.scorer import Scorer
from tabsense.model.store import MAX_BYTES

X, Y = leavers(200, seed=3)
FORMAT_1 = Path(__file__).with_name("format-1")


def test_a_saved_model_scores_alike(fitted, scores, tmp_path):
    fitted.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert (type(loaded), loaded.get_params()) == (type(fitted), fitted.get_params())
    assert loaded.predict(X).dtype == fitted.predict(X).dtype
    np.testing.assert_allclose(scores(X, loaded), scores(X), rtol=1e-12)
    pd.testing.assert_frame_equal(loaded.rules_, fitted.rules_)


@pytest.mark.parametrize("name", ["scorecard", "trees", "ensemble", "regression"])
def test_models_of_format_1_still_score_as_they_did(name):
    rows, model = pd.read_csv(FORMAT_1 / "rows.csv"), load(FORMAT_1 / f"{name}.json")
    actual = model.predict_interval(rows) if name == "regression" else model.predict_proba(rows)
    np.testing.assert_allclose(actual, json.loads((FORMAT_1 / "scores.json").read_text())[name], rtol=1e-9)


def test_scoring_imports_no_library_that_only_a_fit_or_a_page_needs():
    code = f"""
import sys
sys.modules["rich"] = None  # scikit-learn imports it if it can, so it is made impossible to import
import pandas, tabsense
model = tabsense.load({str(FORMAT_1 / "trees.json")!r})
print(len(model.predict(pandas.read_csv({str(FORMAT_1 / "rows.csv")!r}))))
unwanted = "torch transformers openai httpx httpx2 huggingface_hub lightgbm lark jinja2 matplotlib click"
print(*sys.modules.keys() & set(unwanted.split()))
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "20\n\n"


def test_the_key_is_in_nothing_that_is_kept(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("TABSENSE_API_KEY", key := "sk-very-secret-key")
    caplog.set_level("DEBUG")
    with MockEndpoint(RULES) as server:
        model = TabSenseClassifier("Leaving?", llm="openai:m", base_url=server.url).fit(X, keep_labels(Y, 4))
    model.save(tmp_path / "model.json")
    assert key in server.received[0].headers["authorization"]
    kept = [file.read_bytes() for file in tmp_path.rglob("*.json")]
    kept += [pickle.dumps(model), repr(model).encode(), caplog.text.encode()]
    assert not any(key.encode() in content for content in kept)
    assert load(tmp_path / "model.json").base_url is None


def damaged(tmp_path, path, value):
    content = place = json.loads((FORMAT_1 / "trees.json").read_text("utf-8"))
    for step in path[:-1]:
        place = place[step]
    place[path[-1]] = value
    (tmp_path / "model.json").write_text(json.dumps(content))
    return tmp_path / "model.json"


def test_a_newer_format_names_both_versions(tmp_path):
    with pytest.raises(ModelFileError, match=r"version 3.*version 2"):
        load(damaged(tmp_path, ["version"], 3))


TERM = ["scorecards", 0, "terms", 0]


@pytest.mark.parametrize(
    "path, value",
    [
        (["trees", 0, "left", 0], 0),
        (["trees", 0, "right", 0], 10**6),
        (["trees", 0, "left", -1], 2**63),
        (["trees", 0, "column", 0], 99),
        (["trees", 0, "output"], 7),
        (["trees", 0, "cut"], []),
        (["trees", 0, "left_levels"], {"0": [500]}),
        ([*TERM, "points"], [1]),
        ([*TERM, "points", 0], 1e308),
        ([*TERM, "condition"], {"is": "missing", "column": "absent"}),
        ([*TERM, "condition"], {"is": "inset", "column": "tenure", "levels": ["a"]}),
        ([*TERM, "condition"], {"is": "and", "parts": []}),
        ([*TERM, "condition"], {"is": "eval", "code": "print(1)"}),
        (["scorecards"], []),
        (["classes"], [1, 1, 1]),
        (["classes"], [1, "1", 2]),
        (["estimator"], "os.system"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, path, value):
    with pytest.raises(ModelFileError, match="damaged"):
        load(damaged(tmp_path, ["model", *path], value))


@pytest.mark.parametrize(
    "content", [b"", b"{}", b"[" * 10**5, pickle.dumps(print), b'{"format": "tabsense-model", "v']
)
def test_another_kind_of_file_is_refused(tmp_path, content):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(ModelFileError, match="not a whole tabsense model"):
        load(tmp_path / "model.json")


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "model.json").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(ModelFileError, match="256 MB"):
        load(tmp_path / "model.json")


@pytest.mark.parametrize("classes", [[0, 1, 2**64], [0, True, 2]])
def test_classes_that_fit_no_one_column_type_are_written_as_text(tmp_path, classes):
    scorer = Scorer(load(damaged(tmp_path, ["model", "classes"], classes)).model_)
    predicted = output_columns(scorer, scorer.encode(pd.read_csv(FORMAT_1 / "rows.csv")))["prediction"]
    assert predicted.dictionary.to_pylist() == list(map(str, classes))
