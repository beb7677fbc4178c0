import warnings

import numpy as np
import pandas as pd
import pytest

from tabsense.table.columns import UNSEEN
from tabsense.table.encode import encode
from tabsense.table.infer import infer_table

RNG = np.random.default_rng(0)


def inferred(name, cells):
    return infer_table(pd.DataFrame({name: cells}))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("year", np.arange(1960, 2025)),
        ("vuosi", np.arange(1960, 2025)),
        ("age", np.arange(0, 100)),
        ("ikä", np.arange(18, 91)),
        ("DayOfYear", np.arange(1, 366)),
        ("v", np.arange(0, 1_000, 5)),
        ("v", np.arange(-40, 60)),
        ("Reynolds number", np.arange(80) ** 3),
        ("order number of children", np.arange(12)),
        ("order_number", np.tile(np.arange(1, 9), 5)),
        ("body mass index", np.arange(15, 45)),
        ("x0", np.arange(30)),
        ("v", [f"{n} kg" for n in range(100)]),
        ("timestamp", 1_700_000_000_000_000_000 + np.arange(50) * 10**9),
        ("yearID", [1999, 2000, 2001] * 5),
        ("has_id", [0, 1] * 15),
    ],
)
def test_measures_are_numbers(name, cells):
    assert inferred(name, cells).columns[name].kind == "number"


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("n", np.arange(1, 13)),
        ("X", np.arange(1, 31)),
        ("x0", np.arange(100)),
        ("#", [1, 2, 3]),
        ("Unnamed: 0", [0, 4, 9, 30]),
        ("v", np.arange(1_001, 1_031)),
        ("v", np.arange(37, 537)),
        ("Invoice No.", np.arange(30) * 10),
        ("respondent", 7_000_000 + 31 * np.arange(30)),
        ("day_id", np.arange(30)),
        ("v", 9_100_000_000_000_000_001 + np.arange(30)),
        ("v", [f"K{n}" for n in range(12)]),
        ("v", [f"person {n}" for n in RNG.integers(0, 10_000, 1_000)]),
        ("Full name", [f"person {n}" for n in RNG.integers(0, 2_500, 1_000)]),
        ("v", [f"u{n}@example.com" for n in RNG.integers(0, 2_500, 1_000)]),
    ],
)
def test_keys_are_left_out(name, cells):
    assert inferred(name, cells).left_out == {name: "identifier"}


@pytest.mark.parametrize("name", ["store_id", "zip", "PatientID", "Product Code", "customer no"])
@pytest.mark.parametrize("convert", [int, float, str])
def test_repeated_codes_are_levels(name, convert):
    column = inferred(name, [convert(n) for n in [10, 7, 300] * 4]).columns[name]
    assert column.levels == ("10", "300", "7")
    assert encode(pd.DataFrame({name: [7.0, 300.0]}), [column]).values[name].tolist() == [2, 1]


def test_a_key_with_two_rows_each_stays():
    assert len(inferred("patient_id", [f"P{n}" for n in range(500)] * 2).columns["patient_id"].levels) == 500
    assert inferred("v", np.repeat(np.arange(500), 2)).columns["v"].kind == "number"


@pytest.mark.parametrize("n_common", [30, 450])
def test_common_levels_stay_and_their_long_tail_is_one_group(n_common):
    cells = ["Lyon", "Oslo"] * n_common + [f"town{n}" for n in range(1_100)]
    table = inferred("city", cells)
    assert table.columns["city"].levels == ("Lyon", "Oslo")
    assert (table.values["city"][2 * n_common :] == UNSEEN).all()
    with warnings.catch_warnings(action="error"):
        assert encode(pd.DataFrame({"city": ["Bern"]}), [table.columns["city"]]).values["city"] == [UNSEEN]


def test_singletons_stay_if_they_are_likely_to_return_and_not_personal():
    codes = RNG.integers(0, 3_000, 4_000)
    distinct, counts = np.unique(codes, return_counts=True)
    assert len(inferred("v", [f"P{n}" for n in codes]).columns["v"].levels) == len(distinct)
    assert len(inferred("v", [f"{n}@example.com" for n in codes]).columns["v"].levels) == sum(counts > 1)
