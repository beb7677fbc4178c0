import numpy as np
import pandas as pd
import pytest

from tabsense import TabSenseClassifier, TabSenseRegressor
from tabsense.rules.bands import bands_of
from tabsense.rules.evaluate import holds
from tabsense.rules.parse import parse_rule
from tabsense.rules.text import to_text
from tabsense.table.columns import Column, Table

WIDTHS = ("float32", "float64")
TENTHS = np.arange(1, 10) / 10


def table_of(values, width="float64", kind="number"):
    return Table({"x": Column("x", kind)}, {"x": np.array(values, width).astype(float)}, len(values))


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize(
    ("rule", "tenths"),
    [
        ("x >= 0.7", [7, 8, 9]),
        ("x > 0.8", [9]),
        ("x <= 0.3", [1, 2, 3]),
        ("x = 0.1", [1]),
        ("x != 0.7 and x > 0.5", [6, 8, 9]),
        ("x * 10 >= 7", [7, 8, 9]),
        ("abs(x) = 0.3", [3]),
    ],
)
def test_a_written_rule_holds_for_the_same_decimals_in_either_width(rule, tenths, width):
    table = table_of(TENTHS, width)
    assert (np.flatnonzero(holds(parse_rule(rule, table.columns), table)) + 1).tolist() == tenths


@pytest.mark.parametrize(
    ("rule", "below", "kind"),
    [
        ("x >= 16777217", 16777216, "number"),
        ("x >= 999999.9", 999999.89, "number"),
        ("x >= 2024-03-10 14:24:00", 19792.6 - 1 / 86400, "date"),
    ],
)
def test_values_too_fine_for_a_float32_stay_apart(rule, below, kind):
    table = table_of([below], kind=kind)
    assert not holds(parse_rule(rule, table.columns), table).any()


@pytest.mark.parametrize("fitted_on", WIDTHS)
@pytest.mark.parametrize("values", [TENTHS, -TENTHS, np.arange(21, 30) * 1e9, 250_000 + TENTHS])
def test_bands_hold_the_same_rows_in_either_width(values, fitted_on):
    bands = bands_of(table_of(values, fitted_on), "x", 10, 10).conditions
    for width in WIDTHS:
        rows = [holds(band, table_of(np.sort(values), width)) for band in bands]
        np.testing.assert_array_equal(rows, np.eye(9))


def test_bands_of_float32_values_are_round():
    table = table_of([0.6, 0.7, 0.8], "float32")
    texts = [to_text(band, table.columns) for band in bands_of(table, "x", 10, 10).conditions]
    assert texts == ["x < 0.7", "0.7 <= x < 0.8", "x >= 0.8"]


@pytest.mark.parametrize("fitted_on", WIDTHS)
def test_fitted_models_score_both_widths_alike(fitted_on):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.integers(0, 10, (300, 2)) * 2 / 10, columns=["a", "b"])
    y = (X.a > 0.3) ^ (X.b > 1.1)
    new = pd.DataFrame(random.integers(0, 20, (300, 2)) / 10, columns=["a", "b"])  # also on the trees' cuts
    classifier = TabSenseClassifier(llm="none", max_leaves=3000).fit(X.astype(fitted_on), y)
    regressor = TabSenseRegressor(llm="none", trees=False).fit(X.astype(fitted_on), X.a + y)
    assert classifier.model_.trees
    for score in (classifier.predict_proba, regressor.predict):
        np.testing.assert_allclose(score(new.astype("float32")), score(new), rtol=1e-9)
