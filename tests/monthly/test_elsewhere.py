"""Scoring in an app, and on a cluster."""

import sys

import numpy as np
import pytest
from customers import leavers
from sql_databases import spark_session

from tabsense import TableError, TabSenseClassifier


def test_dicts_score_as_a_frame_does(model):
    X = leavers(60, seed=1)[0]
    records, expected = X.to_dict("records"), model.predict_proba(X)
    for given, rows in ((records, slice(None)), (records[7], [7]), (X.to_dict("list"), slice(None))):
        np.testing.assert_allclose(model.predict_proba(given), expected[rows], atol=1e-12)
    with pytest.raises(TableError, match="no column 'tenure'"):
        model.predict_proba({name: cell for name, cell in records[0].items() if name != "tenure"})


@pytest.fixture(scope="module")
def job(with_notes):
    """A model with trees and words, new rows, and their scores."""
    X, y = with_notes(1200, 0)
    y = np.where((X["tenure"] > 30) ^ (X["calls"] > 2) ^ X["paperless"], y, "no")  # only trees can learn this
    model = TabSenseClassifier(max_leaves=2000, n_jobs=1).fit(X.rename(columns={"calls": "calls.n"}), y)
    assert model.model_.trees and model.rules_["rule"].str.contains("contains").any()
    rows = with_notes(200, 1)[0].rename(columns={"calls": "calls.n"}).assign(id=range(200))
    return model, rows, model.predict_proba(rows)[:, 1]


def test_dask_gives_the_scores_of_python(job):
    distributed, frames = pytest.importorskip("distributed"), pytest.importorskip("dask.dataframe")
    model, rows, expected = job
    with distributed.Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        scored = model.predict_partitions(frames.from_pandas(rows, npartitions=4), reasons=1).compute()
    assert list(scored.columns) == [*rows.columns, "prediction", "p_no", "p_yes", "reason_1"]
    np.testing.assert_allclose(scored["p_yes"], expected, atol=1e-12)


def test_spark_gives_the_scores_of_python(job, monkeypatch, tmp_path):
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    model, rows, expected = job
    rows.astype({"joined": "datetime64[us]"}).to_parquet(tmp_path / "rows.parquet")
    with spark_session() as session:
        frame = session.read.parquet(str(tmp_path / "rows.parquet")).repartition(3)
        scored = model.predict_partitions(frame).orderBy("id").collect()
    np.testing.assert_allclose([row["p_yes"] for row in scored], expected, atol=1e-12)
