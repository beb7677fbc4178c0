import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from customers import leavers, make_customers
from sql_databases import open_database

from tabsense import ModelFileError, TableError, TabSenseClassifier, TabSenseRegressor, TabSenseWarning, load

X = leavers(400, seed=2)[0]
FAULTS = {
    "unit": (X.assign(tenure=X["tenure"] * 60), {"tenure"}),
    "blanks": (X.assign(calls=np.nan), {"calls"}),
    "levels": (X.assign(plan=X["plan"] + " 2027"), {"plan"}),
    "range": (X[X["tenure"] < 15], {"tenure"}),
    "swapped": (X.assign(tenure=X["calls"], calls=X["tenure"]), {"tenure", "calls"}),
}


@pytest.mark.parametrize("kind", FAULTS)
def test_a_change_is_named(model, kind):
    rows, columns = FAULTS[kind]
    changes = model.drift(rows).query("column != ''")
    assert set(changes["column"]) == columns and set(changes["change"]) == {kind}


def test_details_give_the_factor_and_the_other_column(model):
    assert "60 times" in model.drift(FAULTS["unit"][0])["detail"][0]
    details = model.drift(X.assign(tenure=X["plan"], plan=X["tenure"])).set_index("column")["detail"]
    assert "swapped with 'plan'" in details["tenure"]


def test_ordinary_samples_and_changes_that_move_no_score_are_quiet(model):
    for seed, n_rows in enumerate([1, 2, 5, 20, 100, 1000, 30_000], 10):
        assert model.drift(leavers(n_rows, seed)[0]).empty
    assert model.drift(X[:0]).empty
    assert model.drift(X.assign(paperless=None, joined=X["joined"] + pd.Timedelta(days=2000))).empty


def test_text_and_regressions_are_checked(with_notes):
    rows, y = with_notes(500, 0)
    model, new = TabSenseClassifier(trees=False).fit(rows, y), with_notes(200, 1)[0]
    assert model.drift(new).empty
    assert model.drift(new.assign(note=new["note"].str[::-1])).iloc[0, :2].tolist() == ["note", "words"]
    amounts = TabSenseRegressor(trees=False).fit(*make_customers(300))
    assert amounts.drift(X).empty and list(amounts.drift(FAULTS["unit"][0])["change"]) == ["unit", "scores"]


def test_the_profile_holds_no_rare_value():
    rows = pd.DataFrame({"pay": [*np.linspace(1000.37, 9000.37, 99), 987_654.0]})
    profile = TabSenseClassifier(trees=False).fit(rows, rows["pay"] > 5000).model_.profile
    pay = profile.histograms[0]
    assert min(pay.counts[1:]) >= 5 and max(pay.edges) < 9000 and set(pay.edges).isdisjoint(rows["pay"])


def test_predict_warns_and_strict_keeps_earlier_output(run):
    X.to_csv("good.csv", index=False)
    FAULTS["unit"][0].to_csv("bad.csv", index=False)
    assert "Drift" not in run("predict model.json good.csv --strict")
    earlier = Path("scores.csv").read_bytes()
    for flags in ("", "--top 5"):
        assert "'tenure'" in run(f"predict model.json bad.csv --strict {flags}", fails=True)
    assert Path("scores.csv").read_bytes() == earlier
    assert "Drift. 'tenure'" in run("predict model.json bad.csv")


def test_a_model_without_a_profile_scores_and_says_so(run):
    old = Path(__file__).parents[1] / "model" / "format-1"
    assert "no profile" in run(f"predict {old}/scorecard.json {old}/rows.csv")
    assert "no profile" in run(f"predict {old}/scorecard.json {old}/rows.csv --strict", fails=True)


@pytest.mark.parametrize(
    "damage", [{"counts": [1]}, {"column": "none"}, {"codes": [99]}, {"quantity": "words"}]
)
def test_a_damaged_profile_is_refused(run, damage):
    saved = json.loads(Path("model.json").read_bytes())
    saved["model"]["profile"]["histograms"][0] |= damage
    Path("model.json").write_text(json.dumps(saved))
    with pytest.raises(ModelFileError, match="histogram"):
        load("model.json")


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite", "postgres", "spark"])
def test_the_sql_check_agrees_with_python(dialect, with_notes):
    model = TabSenseClassifier(trees=False).fit(*with_notes(500, 0))
    good = with_notes(200, 1)[0].astype({"joined": "datetime64[us]"})
    bad = good.assign(tenure=good["tenure"] * 60, calls=np.nan, plan="New", note=good["note"].str[::-1])
    with open_database(dialect) as database:
        for rows, n_changes in ((good, 0), (bad, 4)):
            database.load(pa.Table.from_pandas(rows))
            found = database.query(model.drift_sql("sales.data", dialect)).set_index("column_name")["effect"]
            expected = model.drift(rows).query("column != ''").set_index("column")["effect"]
            assert len(found) == n_changes
            assert found.astype(float).to_dict() == pytest.approx(expected.to_dict(), abs=1e-3)


def test_a_few_unreadable_cells_are_blank_and_many_are_an_error(run, model):
    rows = X.astype({"calls": object})
    rows.loc[[4, 17], "calls"] = "pending"
    with pytest.warns(TabSenseWarning, match=r"row 5 \('pending'\), row 18"):
        scores = model.predict_proba(rows.assign(tenure=rows["calls"]))
    blank = X["calls"].where(~X.index.isin([4, 17]))
    np.testing.assert_allclose(scores, model.predict_proba(X.assign(calls=blank, tenure=blank)), atol=1e-12)
    X.assign(tenure=rows["calls"]).to_csv("few.csv", index=False)
    assert "row 18 ('pending')" in run("predict model.json few.csv")
    rows.loc[:39, "calls"] = "pending"
    X.assign(tenure=rows["calls"]).to_csv("many.csv", index=False)
    assert "40 of 400" in run("predict model.json many.csv -o many-scores.csv", fails=True)
    assert not Path("many-scores.csv").exists()
    with pytest.raises(TableError, match="40 of 400"):
        model.predict_proba(X.assign(tenure=rows["calls"]))
