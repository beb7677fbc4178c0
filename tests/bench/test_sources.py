import hashlib
import io
import json
import re
from urllib.error import URLError

import pytest

from tabsense.bench.data import categorical_columns
from tabsense.bench.sources import load_tables
from tabsense.bench.suites import SUITES
from tabsense.errors import SettingError, TableError

ARFF = (
    "@RELATION mock\n@ATTRIBUTE lineNo NUMERIC\n@ATTRIBUTE day {0,1,2}\n@ATTRIBUTE class {0,1}\n@DATA\n"
    + "".join(f"{row},{row % 3},{row % 2}\n" for row in range(90))
).encode()
FEATURES = [
    {"index": str(index), "name": name, "data_type": kind, "is_target": str(name == "class").lower()}
    | {"is_ignore": "false", "is_row_identifier": "false", "number_of_missing_values": "0"}
    for index, (name, kind) in enumerate([("lineNo", "numeric"), ("day", "nominal"), ("class", "nominal")])
]
DESCRIPTION = {
    "status": "active",
    "format": "ARFF",
    "description": "",
    "url": "https://mock.invalid/data/mock.arff",
}
REPLIES = {
    r"/json/data/\d+$": {
        "data_set_description": DESCRIPTION | {"md5_checksum": hashlib.md5(ARFF).hexdigest()}
    },
    r"/json/data/features/\d+$": {"data_features": {"feature": FEATURES}},
    r"/json/data/qualities/\d+$": {
        "data_qualities": {"quality": [{"name": "NumberOfInstances", "value": "90"}]}
    },
}


class Reply(io.BytesIO):
    def info(self):
        return {}


@pytest.fixture(autouse=True)
def openml(monkeypatch, tmp_path):
    """Stands in for the function through which scikit-learn reaches OpenML, and lists what was asked."""
    asked = []

    def answer(request):
        asked.append(request.full_url)
        found = [reply for pattern, reply in REPLIES.items() if re.search(pattern, request.full_url)]
        return Reply(json.dumps(found[0]).encode() if found else ARFF)

    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path / "downloads"))
    monkeypatch.setattr("sklearn.datasets._openml.urlopen", answer)
    return asked


def test_the_suites_hold_45_tables():
    assert len({name for suite in SUITES.values() for name in suite}) == 45
    ids = [data_id for suite in SUITES.values() for data_id in suite.values()]
    assert len(ids) == len(set(ids))


def test_a_suite_is_fetched_by_id_and_only_once(openml):
    numerical, categorical = load_tables(["all"], only=["electricity"])
    assert (numerical.name, categorical.name) == ("electricity-44120", "electricity-44156")
    assert openml[0].endswith("/data/44120")
    assert (sorted(numerical.X), categorical_columns(numerical.X)) == (["day", "lineNo"], ["day"])
    assert numerical.task.classes == ("0", "1")

    openml.clear()
    load_tables(["numerical-classification"], only=["electricity"])
    assert not openml


@pytest.mark.filterwarnings("ignore:A network error", "ignore:Invalid cache")
def test_no_network_is_one_line(monkeypatch):
    def refuse(request):
        raise URLError("no route")

    monkeypatch.setattr("sklearn.datasets._openml.urlopen", refuse)
    monkeypatch.setattr("sklearn.datasets._openml.time.sleep", lambda seconds: None)
    with pytest.raises(TableError, match=r"Cannot fetch abalone \(id 45033\).*no route"):
        load_tables(["all"], only=["abalone"])


def test_data_folders(tmp_path, table_of):
    folder = tmp_path / "tables" / "shop"
    folder.mkdir(parents=True)
    table_of("amount").to_csv(folder / "data.csv.gz", index=False)
    (folder / "task.json").write_text(
        json.dumps({"target": "amount", "task": "How much?", "license": "none"})
    )
    for source in (folder, folder.parent):
        [dataset] = load_tables([str(source)])
        assert (dataset.name, dataset.task.question, dataset.task.is_regression) == (
            "shop",
            "How much?",
            True,
        )

    with pytest.raises(SettingError, match="Did you mean 'shop'"):
        load_tables([str(folder.parent)], only=["shops"])
    with pytest.raises(SettingError, match="neither a folder nor"):
        load_tables(["nowhere"])
    (folder / "task.json").write_text("{}")
    with pytest.raises(TableError, match="missing required field `target`"):
        load_tables([str(folder)])
