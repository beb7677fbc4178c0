import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from tabsense import SettingError, TableError, TabSenseWarning
from tabsense.io.limits import MAX_COLUMNS
from tabsense.table.columns import BLANK, UNSEEN, Column, level_key
from tabsense.table.infer import infer_table
from tabsense.table.read import to_frame

RNG = np.random.default_rng(0)
FEB_1_2024 = 19754


def typed(cells, name="a"):
    table = infer_table(pd.DataFrame({name: cells}))
    return table.columns[name], table.values[name]


def test_each_kind_of_column(customers):
    table = infer_table(customers)
    kinds = [column.kind for column in table.columns.values()]
    assert kinds == ["date", "category", "category", "number", "number", "boolean"]
    assert table.left_out == {"customer": "identifier"}
    assert table.n_rows == 60


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        pa.Table.from_pandas,
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.astype(object),
        lambda frame: frame.astype(str).where(frame.notna()),
        lambda frame: frame.astype({"plan": "category"}),
        lambda frame: pl.from_pandas(frame).cast({"plan": pl.Categorical, "signup": pl.Date}),
    ],
)
def test_every_kind_of_frame_gives_the_same_table(customers, convert):
    table, expected = infer_table(convert(customers)), infer_table(customers)
    assert table.columns == expected.columns
    pd.testing.assert_frame_equal(to_frame(table), to_frame(expected))


def test_row_order_changes_nothing(customers, assert_same):
    order = RNG.permutation(60)
    assert_same(infer_table(customers.iloc[order]), infer_table(customers).take(order))


def test_arrays_and_lists_get_numbered_names():
    table = infer_table([[1, "a"], [2.5, "b"], [None, "a"]])
    assert list(table.columns.values()) == [Column("x0", "number"), Column("x1", "category", ("a", "b"))]
    assert list(infer_table(pd.DataFrame(np.eye(2))).columns) == ["0", "1"]


def test_every_blank_is_alike():
    blanks = [None, np.nan, pd.NA, pd.NaT, "", "  ", np.inf]
    assert_array_equal(typed([1, 2, *blanks])[1], [1, 2] + [np.nan] * 7)
    assert_array_equal(typed(["a", "b", *blanks])[1], [0, 1] + [BLANK] * 7)


def test_spellings_merge_into_the_commonest():
    column, codes = typed(["gold ", "Gold", "Gold", "Café", "Cafe\u0301", "Café", "CAFÉ", "None"])
    assert column.levels == ("Café", "Gold", "None")
    assert codes.tolist() == [1, 1, 1, 0, 0, 0, 0, 2]


@pytest.mark.parametrize(
    "cells",
    [
        ["01234", "90210", "01234"],
        ["yes", "no", "yes"],
        ["2", "3", "4", "5 or more"],
        ["4G", "5G", "4G"],
        ["1.2.10", "1.3.11", "1.2.10"],
        ["NA", "None", "NA"],
        pd.Categorical([10, 20, 10], categories=[30, 20, 10]),
        pd.Categorical([1, "a", 1]),
    ],
)
def test_these_stay_categories(cells):
    column, codes = typed(cells)
    assert [column.levels[code] for code in codes] == [str(cell) for cell in cells]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "-2,000"], [1234.5, -2000]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1\u00a0234,5", "0,125"], [1234.5, 0.125]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["$1,200.50", "-$3", "($4)", "$(5)", "$-6"], [1200.5, -3, -4, -5, -6]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["−5", "6-", "+7", "８", "1e3"], [-5, -6, 7, 8, 1000]),
        (["1", "n/a", "#DIV/0!", "?", "2"], [1, np.nan, np.nan, np.nan, 2]),
        ([f"{n % 15} kg" for n in range(30)], [n % 15 for n in range(30)]),
        ([Decimal("0.1"), Decimal("2.30")], [0.1, 2.3]),
        (pd.to_timedelta([60, 90], "s"), [60, 90]),
    ],
)
def test_numbers_as_people_write_them(cells, expected):
    column, values = typed(cells)
    assert column.kind == "number"
    assert_array_equal(values, expected)


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-02-01", "2024-02-13 06:00"],
        ["01/02/2024", "13/02/2024 06:00:00"],
        ["2/1/24", "2/13/24 6:00 AM"],
        ["1.2.2024", "13.02.24 06:00"],
        ["1 Feb 2024", "Tuesday, February 13th, 2024 6:00"],
        ["01-FEB-24", "2024/02/13T06:00:00.900Z"],
        ["2024-01-31T19:00:00-05:00", "2024-02-13T11:30:00+0530"],
        [dt.date(2024, 2, 1), dt.datetime(2024, 2, 13, 6)],
        pd.to_datetime(["2024-02-01 01:00", "2024-02-13 07:00"]).tz_localize("Europe/Paris"),
    ],
)
def test_dates_as_people_write_them(cells):
    column, values = typed(cells)
    assert column.kind == "date"
    assert values.tolist() == [FEB_1_2024, FEB_1_2024 + 12.25]


@pytest.mark.parametrize(
    ("cells", "option"),
    [
        (["01/02/2024", "03/04/2024"], "`date_order="),
        (["01/02/2024", "13/04/2024", "04/13/2024"], "`date_order="),
        (["1,234", "5,678"], "decimal"),
    ],
)
def test_two_readings_are_refused(cells, option):
    with pytest.raises(TableError, match=f"'a', row 1: '{cells[0]}'.*{option}"):
        typed(cells)


@pytest.mark.parametrize("n_distinct", [3, 20])
def test_a_stray_word_among_numbers_is_blank_and_reported(n_distinct):
    with pytest.warns(TabSenseWarning, match="'five' in row 201"):
        column, values = typed([str(number % n_distinct) for number in range(200)] + ["five"])
    assert column.stray_words == ("five",)
    assert np.isnan(values).tolist() == [False] * 200 + [True]


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("a", np.arange(100), "identifier"),
        ("a", 10_000 + RNG.permutation(900)[:500], "identifier"),
        ("CustomerID", [10, 500, 73, 9000], "identifier"),
        ("a", [f"user{n}@example.com" for n in range(30)], "identifier"),
        ("a", [None, None], "empty"),
        ("a", ["", " "], "empty"),
        ("a", [3] * 20, "constant"),
        ("a", ["x", "X "] * 10, "constant"),
    ],
)
def test_left_out(name, cells, reason):
    assert infer_table(pd.DataFrame({name: cells})).left_out == {name: reason}


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("weight", RNG.random(500)),
        ("salary", RNG.permutation(200_000)[:500]),
        ("shop", [f"shop {n}" for n in RNG.integers(0, 400, 1000)]),
        ("colour", ["red", "green", "blue", "pink"]),
        ("age", [1, 2, 3, 4]),
        ("paid", [10, 500, 73, 9000]),
        ("flag", ["x", None, None]),
        ("day", pd.date_range("2024-01-01", periods=100)),
    ],
)
def test_kept(name, cells):
    assert list(infer_table(pd.DataFrame({name: cells})).columns) == [name]


def test_exclude(customers):
    assert infer_table(customers, exclude=["plan"]).left_out["plan"] == "excluded"
    with pytest.raises(TableError, match="Did you mean 'plan'"):
        infer_table(customers, exclude=["plna"])


def test_include_overrules_every_guess():
    notes = [f"called about invoice {n} and was unhappy" for n in range(30)]
    data = pd.DataFrame({"id": range(30), "note": notes, "prediction": [0, 1] * 15, "void": None})
    table = infer_table(data, include=["ID", "note", "prediction", "void"])
    assert (list(table.columns), table.left_out) == (["id", "note", "prediction"], {"void": "empty"})
    with pytest.raises(SettingError, match="'id' is in both"):
        infer_table(data, include=["id"], exclude=["id"])


def test_a_level_is_found_in_any_unicode_form():
    column = Column("a", "category", ("Tea", "Cafe\u0301"))
    assert column.codes_of(["CAF\u00c9", "juice"]) == [1]
    assert level_key(column.levels[1]) in column.code_by_key


def test_tens_of_thousands_of_levels_are_kept():
    assert len(typed([f"L{n}" for n in range(40_000)] * 2)[0].levels) == 40_000


def test_rare_levels_beyond_the_limit_are_unseen(monkeypatch):
    monkeypatch.setattr("tabsense.table.infer.MAX_LEVELS", 50)
    column, codes = typed([f"L{n}" for n in range(50)] * 3 + ["rare"] * 2)
    assert len(column.levels) == 50
    assert codes[-2:].tolist() == [UNSEEN, UNSEEN]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.zeros(3), "2D array"),
        ([[1, 2], [3]], "equal length"),
        (sparse.eye(3), "Sparse"),
        (np.eye(2) * 1j, "Complex"),
        (np.zeros((1, MAX_COLUMNS + 1)), "limit"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "2 columns are named 'a'"),
    ],
)
def test_refused(data, message):
    with pytest.raises(TableError, match=message):
        infer_table(data)


def test_earlier_scores_are_left_out():
    data = pd.DataFrame({"a": [1.5, 2.5], "p_yes": [0.1, 0.9], "reason_1": ["x", "y"]})
    assert not infer_table(data).left_out
    assert len(infer_table(data.assign(prediction=[0, 1]), exclude=["prediction"]).columns) == 3
    with pytest.warns(TabSenseWarning, match="earlier scores"):
        assert list(infer_table(data.assign(previous_prediction=[0, 1])).columns) == ["a"]
