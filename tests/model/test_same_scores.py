"""Drawn tables of every column type get one score from Python, the command, a saved model and SQL."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from tabsense import load
from tabsense.cli import main
from tabsense.rules.syntax import columns_of
from tabsense.table.read import read_table

pytestmark = pytest.mark.filterwarnings("ignore::tabsense.errors.TabSenseWarning")

N_ROWS = 150


def one_of(*levels):
    return lambda n: levels[n % len(levels)]


def moment(form):
    return lambda n: (dt.datetime(2023, 12, 20) + dt.timedelta(days=n, minutes=37 * n)).strftime(form)


# By name: how a column spells the whole number n, and the type that a person would load it as.
FORMS = {
    "count": (str, "INTEGER"),
    "rate": (lambda n: f"{n % 9 / 10}", "REAL"),
    "weight": (lambda n: repr(n / 7 - 2), "DOUBLE PRECISION"),
    "fee": (lambda n: f"{n * 1.05:.2f}", "DECIMAL(9, 2)"),
    "marked": (lambda n: {0: "NA", 1: "?", 2: "null", 3: "refused"}.get(n, f"{n / 4}"), "TEXT"),
    "price": (lambda n: f"${n * 123.4:,.2f}", "TEXT"),
    "balance": (lambda n: f"({n * 150:,.1f})" if n % 3 == 1 else f"{n * 150:,.1f}", "TEXT"),
    "revenue": (lambda n: f"${n / 10}{'KM'[n % 2]}", "TEXT"),
    "discount": (lambda n: f"{n / 2}%", "TEXT"),
    "height": (lambda n: f"{n / 4}".replace(".", ","), "TEXT"),
    "load": (lambda n: f"{n} kg", "TEXT"),
    "autopay": (one_of("yes", "no"), "BOOLEAN"),
    "paperless": (one_of("Y", "N"), "BOOLEAN"),
    "insured": (one_of("t", "f"), "BOOLEAN"),
    "active": (one_of("TRUE", "false"), "BOOLEAN"),
    "flag": (one_of("0", "1"), "BOOLEAN"),
    "plan": (one_of("Gold", " gold", "Élan", "O'Neil", "NA"), "TEXT"),
    "zip": (one_of("01234", "00501", "90210"), "INTEGER"),
    "version": (one_of("4.1", "4.12", "4.20", "4.9"), "DOUBLE PRECISION"),
    "joined": (moment("%Y-%m-%d"), "DATE"),
    "seen": (moment("%Y-%m-%d %H:%M:%S"), "TIMESTAMP"),
    "paid": (
        lambda n: moment("%Y-%m-%dT%H:%M:%S")(n // 8) + one_of("+09:00", "-11:30", "Z")(n),
        "TIMESTAMPTZ",
    ),
    "born": (moment("%d/%m/%Y"), "TEXT"),
    "called": (moment("%m/%d/%Y %I:%M %p"), "TEXT"),
    "renewed": (moment("%d %b %Y"), "TEXT"),
    "opens": (moment("%H:%M"), "TIME"),
    "wait": (lambda n: f"{n}:{n:02}:30", "INTERVAL"),
    "stay": (lambda n: f"{n // 6}h {n % 6 * 10}m", "TEXT"),
}


@pytest.fixture(scope="module", params=range(3))
def drawn(request, tmp_path_factory):
    """A file, its saved model and Python's scores. Between them, the seeds use every form twice."""
    seed, folder = request.param, tmp_path_factory.mktemp("drawn")
    random = np.random.default_rng(seed)
    names = [name for position, name in enumerate(FORMS) if position % 3 != seed]
    numbers = random.integers(0, 40, (N_ROWS, len(names)))
    cells = {name: list(map(FORMS[name][0], numbers[:, at].tolist())) for at, name in enumerate(names)}
    frame = pd.DataFrame(cells).mask(random.random(numbers.shape) < 0.05)

    y = (numbers / 20 + numbers % 2).sum(axis=1) + 9 * ((numbers[:, 0] > 20) ^ (numbers[:, 1] > 20))
    if seed:  # two classes, or three
        y = np.array(list("abc"))[np.digitize(y, np.quantile(y, np.arange(1, seed + 1) / (seed + 1)))]
    frame.assign(line=range(N_ROWS), y=y).to_csv(folder / "table.csv", index=False)
    options = "--target y --exclude line --llm none --no-validate --max-leaves 200 --jobs 1 --max-rules 9999"
    run("fit", folder / "table.csv", "-o", folder / "model.json", *options.split())
    estimator = load(folder / "model.json")
    terms = estimator.model_.scorecards[0].terms
    assert {name for term in terms for name in columns_of(term.condition)} == set(names)
    return folder, scores_of(estimator, read_table(folder / "table.csv"))


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output


def scores_of(estimator, X):
    return estimator.predict_proba(X) if hasattr(estimator, "classes_") else estimator.predict(X)[:, None]


def scores_in(frame):
    chances = frame.sort_values("line", key=pd.to_numeric).filter(regex="^p_")
    return (chances if chances.size else frame[["prediction"]]).to_numpy(float)


def test_the_command(drawn):
    folder, expected = drawn
    run("predict", folder / "model.json", folder / "table.csv", "-o", folder / "scores.csv")
    np.testing.assert_allclose(scores_in(pd.read_csv(folder / "scores.csv")), expected, atol=1e-8)


def test_a_frame_of_text_and_a_model_saved_again(drawn, tmp_path):
    folder, expected = drawn
    load(folder / "model.json").save(tmp_path / "again.json")
    cells = pd.read_csv(folder / "table.csv", dtype=str, keep_default_na=False)
    np.testing.assert_allclose(scores_of(load(tmp_path / "again.json"), cells), expected)


@pytest.mark.parametrize("database", ["duckdb", "sqlite", "postgres"], indirect=True)
@pytest.mark.parametrize("is_typed", [False, True], ids=["as the loader chooses", "typed by hand"])
def test_sql_on_the_loaded_file(drawn, database, is_typed):
    folder, expected = drawn
    database.load_csv(
        folder / "table.csv", {name: kind for name, (_, kind) in FORMS.items()} if is_typed else None
    )
    query = load(folder / "model.json").to_sql("sales.data", database.dialect)
    np.testing.assert_allclose(scores_in(database.query(query)), expected, atol=1e-9)
