"""Small models by hand, and the check that SQL scores a table as Python does."""

import warnings

import numpy as np
import pyarrow as pa

from tabsense.errors import TabSenseWarning
from tabsense.model.parts import Model, Scorecard, Term
from tabsense.model.record.fit import Record
from tabsense.model.scoring.outputs import output_columns
from tabsense.model.scoring.scorer import Scorer
from tabsense.model.sql.export import to_sql
from tabsense.rules.syntax import Compare, Number, Ref


def model_of(columns, rules, classes=("no", "yes"), **fields):
    """Every rule gives different points, so that a wrong answer to any of them shows."""
    random = np.random.default_rng(0)

    def points():
        return tuple(random.uniform(-1, 1, max(len(classes), 1)).round(4).tolist())

    card = Scorecard(points(), tuple(Term(rule, points(), 0.5) for rule in rules))
    names = tuple(column.name for column in columns)
    return Model(
        "TabSenseClassifier", "y", tuple(classes), tuple(columns), names, True, (card,), Record(), **fields
    )


def assert_agrees(database, model, cells, name="sales.data"):
    rows = pa.table(cells)
    rows = rows.append_column("line", pa.array(range(len(rows))))
    scorer = Scorer(model)
    with warnings.catch_warnings(action="ignore", category=TabSenseWarning):
        expected = output_columns(scorer, scorer.encode(rows))
    database.load(rows, name)
    found = database.query(to_sql(model, name, database.dialect)).sort_values("line")

    if database.dialect == "bigquery":  # it allows fewer characters in a new column's name
        found.columns = [*found.columns[: rows.num_columns], *expected]
    assert list(found.columns) == [*rows.column_names, *expected]
    if model.classes:
        assert found["prediction"].tolist() == expected.pop("prediction").to_pylist()
    for column, values in expected.items():
        np.testing.assert_allclose(found[column].to_numpy(float), values, rtol=1e-12, atol=1e-9)


def compare(name, comparator, value):
    return Compare(Ref(name), comparator, Number(value))
