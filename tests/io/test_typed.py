"""`read_table` gives typed columns, and loses nothing that the commands would have used."""

import doctest

import numpy as np
import pandas as pd
import pytest

from tabsense import SettingError, TableError, TabSenseWarning
from tabsense.table import read
from tabsense.table.encode import encode
from tabsense.table.infer import infer_table
from tabsense.table.read import read_file, read_table


def test_types(save):
    frame = read_table(
        save(
            "n;x;day;on;zip;code;word\n"
            "1.234;1,5 €;31.01.2024;TRUE;01234;9100000000000000001;NA\n"
            "2;NA;01.02.2024;;04109;9100000000000000002;None\n"
        )
    )
    assert frame.attrs == {}
    assert [dtype.kind for dtype in frame.dtypes[:4]] == ["i", "f", "M", "b"]
    assert frame.iloc[0].tolist() == [
        *(1234, 1.5, pd.Timestamp("2024-01-31"), True),
        *("01234", "9100000000000000001", "NA"),
    ]


SPELLINGS = {
    "thousands": lambda n: f"{n + 1}.234",
    "money": lambda n: f"{n}.234,50 €".removeprefix("0."),
    "percent": lambda n: f"{n},125 %",
    "unit": lambda n: f"{n + 1}.250 kg",
    "stray word": lambda n: "pending" if n == 35 else f"{n + 1}.234",
    "magnitude": lambda n: f"{n},5K",
    "duration": lambda n: f"1:{n:02}:30",
    "date": lambda n: f"{n % 28 + 1:02}/03/2024",
    "short year": lambda n: f"{n % 28 + 1:02}/03/{50 + n}",
    "stray date": lambda n: "soon" if n == 35 else f"{n % 28 + 1:02}/03/2024",
}


@pytest.mark.filterwarnings("ignore::tabsense.TabSenseWarning")
@pytest.mark.parametrize("form", SPELLINGS)
def test_a_merged_frame_gives_the_values_of_the_file_and_a_model_that_reads_it(save, form):
    path = save("v;comma\n" + "".join(f"{SPELLINGS[form](n)};1,5\n" for n in range(40)))
    expected = infer_table(read_file(path), include=["v"]).values["v"]
    frame = read_table(path).merge(pd.DataFrame({"comma": [1.5], "floor": [1]}))
    fitted = infer_table(frame, include=["v"])
    columns = [fitted.columns["v"]]
    np.testing.assert_array_equal(fitted.values["v"], expected)
    np.testing.assert_array_equal(encode(read_file(path), columns).values["v"], expected)
    np.testing.assert_array_equal(encode(frame[2:3], columns).values["v"], expected[2:3])


@pytest.mark.parametrize(
    "labels",
    [
        ["yes", "no", "?", "tbd"],
        ["5%", "10%"],
        ["$5", "$10"],
        ["4.1", "4.10", "5.2"],
        ["true", "false", "unknown"],
    ],
)
def test_labels_keep_their_spelling(save, labels):
    frame = read_table(save("a,y\n" + "".join(f"1,{label}\n" for label in labels * 10)))
    assert frame["y"].tolist() == labels * 10


def test_an_ambiguous_column_is_never_guessed(save):
    path = save("a;day\n1.234;01/02/2024\n2.345;01/03/2024\n")
    with pytest.raises(TableError, match="`decimal="):
        read_table(path)
    with pytest.warns(TabSenseWarning, match="`date_order=.*stays text"):
        assert read_table(path, decimal=",").iloc[0].tolist() == [1234, "01/02/2024"]
    assert read_table(path, decimal=".", date_order="dmy").iloc[0].tolist() == [
        1.234,
        pd.Timestamp("2024-02-01"),
    ]


@pytest.mark.parametrize("setting", [{"decimals": ","}, {"decimal": "comma"}, {"header_row": -1}])
def test_a_wrong_setting(save, setting):
    with pytest.raises(SettingError, match=next(iter(setting))):
        read_table(save("a,b\n1,2\n"), **setting)


def test_the_example_runs():
    assert doctest.testmod(read) == (0, 3)
