import csv
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from tabsense.bench import load_results
from tabsense.errors import ModelFileError
from tabsense.report.comparison.page import Comparison
from tabsense.results.folder import ResultFolder
from tabsense.results.records import Limits, Outcome, Series, TableRecord, TrialRecord

FORMAT_1 = Path(__file__).parent / "format_1"  # never regenerate this: it stands for users' old folders
TABLE = TableRecord("=table", "print", "y", 100, 3)
SERIES = Series("=table", "search", "@model", "other", "r2", "setup", "variant")


def record(key, series=SERIES, outcome=Outcome("ok", test_score=-0.5)):  # noqa: B008
    return TrialRecord(key, series, 0, 0, 0, {}, Limits(), outcome)


@pytest.fixture
def folder(tmp_path):
    folder = ResultFolder(tmp_path)
    folder.declare_tables([TABLE])
    folder.declare_series([SERIES])
    folder.append(record("a"))
    return folder


def test_a_folder_of_format_1_opens():
    page = Comparison(load_results(FORMAT_1))
    assert [(one.model, round(one.tuned.value, 3)) for one in page.standings] == [
        ("logreg", 0.938),
        ("lightgbm", 0.938),
    ]
    assert "Rotating the columns" in page.html()


def test_a_newer_format_names_both_versions(tmp_path):
    (tmp_path / "run.json").write_text('{"format": 7, "tables": "changed beyond recognition"}')
    with pytest.raises(ModelFileError, match=r"format 7.*format 1"):
        load_results(tmp_path)


def test_other_folders_are_refused(tmp_path):
    with pytest.raises(ModelFileError, match="not a result folder"):
        load_results(tmp_path)
    shutil.copy(FORMAT_1 / "trials.jsonl", tmp_path / "run.json")
    with pytest.raises(ModelFileError, match="damaged"):
        load_results(tmp_path)


def test_half_a_line_spoils_nothing_else(folder):
    with (folder.path / "trials.jsonl").open("ab") as log:
        log.write(b'{"key":"b","ser')
    assert list(folder.records()) == ["a"]
    folder.append(record("c"))
    assert list(folder.records()) == ["a", "c"]


def test_models_add_up_until_the_split_changes(folder):
    def shown_after(series):
        folder.declare_series([series])
        return list(folder.results().trials["key"])

    second = replace(SERIES, model="second")
    folder.append(record("b", second))
    assert shown_after(second) == ["a", "b"]
    assert shown_after(replace(second, variant="redefined")) == ["a"]
    assert shown_after(replace(second, setup="fewer rows")) == []
    assert shown_after(SERIES) == ["a"]


def test_changed_data_hides_the_old_trials(folder):
    folder.declare_tables([replace(TABLE, fingerprint="edited")])
    assert folder.results().trials.empty


def test_text_in_the_csv_is_no_formula(folder):
    folder.append(record("b", outcome=Outcome("failed", "+cmd|' /C calc'!A0")))
    folder.export()
    with (folder.path / "trials.csv").open(encoding="utf-8-sig") as file:
        scored, failed = csv.DictReader(file)
    assert (scored["table"], scored["model"], scored["test_score"]) == ("'=table", "'@model", "-0.5")
    assert failed["message"].startswith("'+")
