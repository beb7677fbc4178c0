"""No confirmed label is lost, and none lands on another row."""

import json
import signal
import threading
import urllib.request
from http.client import HTTPException
from pathlib import Path

import pandas as pd
import pytest
from labelling import Tab, open_session, serving, tab_on, write_leavers

from tabsense.errors import SettingError
from tabsense.label.journal import JournalError
from tabsense.label.server import SESSION_HEADER
from tabsense.label.session import Session, default_folder
from tabsense.label.sheet import Sheet
from tabsense.table.read import read_file

pytestmark = pytest.mark.filterwarnings("ignore::tabsense.TabSenseWarning")


def labels_by(tab, column):
    cells = tab.session.sheet.cells
    return {cells(row)[column]: label for row, label in tab.session.labels.given.items()}


def numbered(path, n_rows=60):
    rows = pd.DataFrame(
        {"id": [f"c{n}" for n in range(n_rows)], "fee": [f"{n % 7}.50" for n in range(n_rows)]}
    )
    rows.assign(paid=["true", "false"] * (n_rows // 2)).to_csv(path, index=False)
    return path


def test_labels_follow_their_rows_when_the_file_is_sorted_resaved_and_grown(tmp_path):
    path = numbered(tmp_path / "table.csv")
    typed = path.read_bytes()
    with tab_on(path) as tab:
        tab.add_classes("yes", "no")
        tab.post("setup", task="Will they leave?")
        for row, label in ((3, "yes"), (10, "no"), (11, None), (40, "no"), (41, "yes")):
            tab.post("label", row=row, label=label)
    assert path.read_bytes() == typed

    rows = pd.read_csv(path).drop(index=40)  # 3.50 becomes 3.5, and true becomes True
    grown = pd.concat([rows, rows.assign(id="new" + rows.id)]).assign(region=lambda rows: rows.index % 3)
    grown.sort_values(["fee", "id"]).iloc[:, ::-1].to_csv(path, index=False)
    with tab_on(path) as tab:
        state = tab.settled()
        assert labels_by(tab, "id") == {"c3": "yes", "c10": "no", "c41": "yes"}
        assert (state["task"], state["nSkipped"], state["nAbsent"]) == ("Will they leave?", 1, 1)

    path.write_bytes(typed)
    with tab_on(path) as tab:
        assert labels_by(tab, "id") == {"c3": "yes", "c10": "no", "c40": "no", "c41": "yes"}


def test_identical_rows_keep_a_label_each_and_the_files_own_labels_can_be_changed(tmp_path):
    path = tmp_path / "table.csv"
    rows = pd.DataFrame({"plan": list("aaaabbbb"), "left": ["Yes", "", "", "", "no", "?", "", "no"]})
    rows.to_csv(path, index=False)
    with tab_on(path) as tab:
        assert tab.session.labels.given == {0: "Yes", 4: "no", 7: "no"}
        tab.post("label", row=1, label="Yes")
        tab.post("label", row=2, label="no")
        tab.post("label", row=4, label="Yes", seen="no")
    rows[::-1].to_csv(path, index=False)
    with tab_on(path) as tab:
        labelled = tab.session.labels.labelled_file().rows.to_pandas().fillna("")
    found = sorted(labelled.plan + labelled.left)
    assert found == ["a", "aYes", "aYes", "ano", "b", "b?", "bYes", "bno"]


def test_another_table_under_the_same_name_gets_none_of_the_labels(tmp_path):
    path = numbered(tmp_path / "table.csv")
    with tab_on(path) as tab:
        tab.add_classes("yes")
        tab.post("label", row=0, label="yes")
    pd.DataFrame({"paid": ["true", "false"] * 9, "size": [1, 5, 3] * 6}).to_csv(path, index=False)
    with tab_on(path) as tab:
        assert (tab.settled()["nLabelled"], tab.settled()["nAbsent"]) == (0, 1)


def test_a_folder_keeps_to_its_target_and_never_overwrites_the_table(tmp_path):
    with tab_on(numbered(tmp_path / "table.csv")):
        pass
    path = numbered(tmp_path / "work" / "labelled.csv")
    with pytest.raises(SettingError, match="would overwrite"):
        Session(Sheet(read_file(path), "left"), path, path.parent)
    with pytest.raises(SettingError, match="holds labels for 'left'"):
        open_session(tmp_path / "table.csv", "fraud")


def test_two_tabs_cannot_overwrite_or_undo_each_other(tmp_path):
    with tab_on(numbered(tmp_path / "table.csv")) as one:
        other = Tab(one.session)
        one.add_classes("yes", "no")
        first = one.post("label", row=5, label="yes")["state"]["lastDecision"]
        assert "another tab" in other.post("label", 409, row=5, label="no")["error"]
        other.post("label", row=6, label="no")
        one.post("undo", 409, decision=first)
        assert one.session.labels.given == {5: "yes", 6: "no"}
        with pytest.raises(JournalError, match="open in another labelling page"):
            open_session(tmp_path / "table.csv")


def test_a_full_disk_refuses_the_label_and_keeps_the_others(tmp_path):
    resource = pytest.importorskip("resource")
    truth, confirmed = write_leavers(tmp_path / "table.csv"), {}
    with tab_on(tmp_path / "table.csv") as tab:
        tab.add_classes("yes", "no")
        tab.session.learner.wait()
        limits, handler = (
            resource.getrlimit(resource.RLIMIT_FSIZE),
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN),
        )
        resource.setrlimit(resource.RLIMIT_FSIZE, (32_768, limits[1]))
        try:
            for row, label in enumerate(truth):
                response = tab.client.post("/api/label", json={"row": row, "label": label}, **tab.own)
                if response.status_code != 200:
                    break
                confirmed[row] = label
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            signal.signal(signal.SIGXFSZ, handler)
        assert response.status_code == 507 and "not saved" in response.json["error"]
        assert tab.session.labels.given == confirmed and len(confirmed) > 10
        tab.post("label", row=row, label=label)
    with tab_on(tmp_path / "table.csv") as tab:
        assert tab.session.labels.given == confirmed | {row: label}


def test_a_kill_loses_no_confirmed_label(tmp_path):
    truth, confirmed = write_leavers(tmp_path / "table.csv"), {}
    flags = ["--target", "left", "--classes", "yes,no", "--llm", "none", "-o", tmp_path / "work"]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with (
        serving(tmp_path / "table.csv", *flags) as (process, address),
        pytest.raises((OSError, HTTPException)),
    ):
        headers = {SESSION_HEADER: json.load(opener.open(f"{address}api/state"))["state"]["session"]}
        for row, label in enumerate(truth):
            if row == 20:
                threading.Thread(target=process.kill).start()
            body = json.dumps({"row": row, "label": label}).encode()
            opener.open(urllib.request.Request(f"{address}api/label", body, headers)).close()
            confirmed[row] = label
    with tab_on(tmp_path / "table.csv") as tab:
        assert tab.session.labels.given.items() >= confirmed.items() and len(confirmed) >= 20


def test_each_table_of_a_database_has_its_own_folder():
    assert default_folder(Path("data/bank.db"), "paid", "q1.loans") == Path("data/bank-q1-loans-paid-labels")
    assert default_folder(Path("data/loans.csv.gz"), "paid") == Path("data/loans-paid-labels")
