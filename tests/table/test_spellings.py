"""Quantities and codes as published files spell them."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from tabsense import TableError, TabSenseWarning
from tabsense.table.columns import Column
from tabsense.table.encode import encode
from tabsense.table.infer import infer_table

AMOUNTS = list(range(15, 3_000, 45))


def frame(name, cells):
    return pa.table({name: cells}) if isinstance(cells, pa.Array) else pd.DataFrame({name: cells})


def typed(cells, name="v"):
    """Also checks that the cells read at scoring, together or alone, as they did at fit."""
    table = infer_table(frame(name, cells))
    column, values = table.columns[name], table.values[name]
    assert_array_equal(scored(cells, column), values)
    assert_array_equal(scored(cells[-1:], column), values[-1:])
    return column, values.tolist()


def scored(cells, column):
    return encode(frame(column.name, cells), [column]).values[column.name].tolist()


def days(*moments):
    return [np.datetime64(moment, "s").astype(np.int64) / 86_400 for moment in moments]


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("v", ["20", "20.0K", "1.1k"], [20, 20_000, 1_100]),
        ("v", ["$537K", "$1.2M", "($3bn)", "$5m", "$2 million"], [537e3, 1.2e6, -3e9, 5e6, 2e6]),
        ("v", ["1,5 Mio. €", "800 €", "2k€"], [1.5e6, 800, 2_000]),
        ("v", ["1.5M€", "300K€", "800 €"], [1.5e6, 3e5, 800]),
        ("v", ["$330,863", "$5,130"], [330_863, 5_130]),
        ("v", [f"{n} sq ft" for n in AMOUNTS], AMOUNTS),
        ("v", ["950k", "1.2m", "3bn"], [95e4, 1.2e6, 3e9]),
        ("v", ["950000", "1.2m"], [95e4, 1.2e6]),
        ("salary", ["250K", "300K"], [25e4, 3e5]),
        ("v", [f"{n}K" for n in range(5, 90, 4)], list(range(5_000, 90_000, 4_000))),
        ("v", [f"{n}K" for n in range(280, 320)], list(range(280, 320))),
        ("temperature", [f"{n}K" for n in range(4, 40)] + ["77"], [*range(4, 40), 77]),
        ("v", [f"{n}m" for n in range(4, 40)] + ["12"], [*range(4, 40), 12]),
        ("v", [f"{n} MXN" for n in AMOUNTS], AMOUNTS),
    ],
)
def test_a_suffix_is_a_magnitude_or_a_unit(name, cells, expected):
    assert typed(cells, name)[1] == expected


def test_a_larger_magnitude_at_scoring():
    assert scored(["2M", "7"], typed(["20", "20.0K"])[0]) == [2e6, 7]


@pytest.mark.parametrize(
    "cells",
    [
        ["4.1", "4.10", "5.2"],
        ["4K", "8K", "4K"],
        ["5m", "10m", "5m"],
        ["1 week", "3 months", "1 year"],
        ["2D", "3D", "1H"],
        ["12A", "12B", "14K", "3C"],
        ["2009-10", "2010-11", "2011-12"],
        ["Mar-01", "Mar-15", "Mar-31"],
        ["May", "June", "May"],
        ["Jun 15", "Jun 16"],
        ["4711-03", "4711-04"],
        ["1", "2", "3", "4 or more"],
        ["9100000000000000001", "9100000000000000002"],
        ["4111111111111111", "4111111111111112"],
        [f"{n:05}" for n in range(500, 99_000, 900)] * 2,
        np.array([9_100_000_000_000_000_001, 9_100_000_000_000_000_002]),
        np.array([2**64 - 1, 2**64 - 2], dtype=np.uint64),
        pd.array([9_100_000_000_000_000_001, 9_100_000_000_000_000_002], dtype="Int64"),
        [10**24 + 1, 10**24 + 2],
        [Decimal(10**30 + 1), Decimal(10**30 + 2)],
        pa.array([Decimal(10**20 + 1), Decimal(10**20 + 2)], pa.decimal128(22, 0)),
    ],
)
def test_codes_keep_their_spelling(cells):
    column, codes = typed(cells)
    assert [column.levels[code] for code in codes] == [str(cell) for cell in cells]


def test_a_version_is_a_code_by_its_name():
    assert typed(["3.9", "3.10", "3.11"], "version")[0].levels == ("3.10", "3.11", "3.9")


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("v", ["4.1", "4.10", "3.99"]),
        ("v", ["4.1", "4.10", "4.05"]),
        ("v", ["4.1", "4.10", "4.50"]),
        ("price", ["4.1", "4.10", "5.2"]),
        ("amount", ["000120", "004500"]),
        ("v", [f"{n:03}" for n in AMOUNTS]),
        ("v", ["12", "3400", "20000000000000000"]),
    ],
)
def test_amounts_that_resemble_codes(name, cells):
    assert typed(cells, name)[1] == list(map(float, cells))


@pytest.mark.parametrize(
    "remarked",
    ["{} in all", "{} (est.)", "{}*", "{}[2]", "~{}", "about {}", "{}+", "{} (2019)", "{}, see note 3"],
)
def test_a_remark_leaves_the_amount(remarked):
    column, values = typed([remarked.format(n) if n % 8 == 0 else str(n) for n in AMOUNTS])
    assert values == AMOUNTS
    assert scored(["77 or so"], column) == [77]
    for cell in ("77 per month", "77 in millions", "77 lbs", "77 lbs in all"):
        with pytest.raises(TableError, match="is not a number"):
            scored([cell], column)


def test_several_amounts_in_other_units_are_blank_and_reported():
    with pytest.warns(TabSenseWarning, match="6 of its cells"):
        values = typed([*map(str, AMOUNTS), *(f"{n} lbs" for n in range(6))])[1]
    assert_array_equal(values, AMOUNTS + [np.nan] * 6)


@pytest.mark.parametrize(
    "cells",
    [
        ["1:02:03", "26:03:04"],
        ["1:02:03", "1 day, 2:03:04"],
        ["0 days 01:02:03", "1 days 02:03:04"],
        ["1h 2m 3s", "1d2h3m4s"],
        ["1 hour, 2 minutes and 3 seconds", "93784 s"],
        ["PT1H2M3S", "P1DT2H3M4S"],
        ["01:02:03", "1.02:03:04"],
        ["62:03", "26:03:04"],
        [dt.time(1, 2, 3), dt.timedelta(seconds=93_784)],
        pd.Series([dt.timedelta(seconds=3_723), dt.timedelta(seconds=93_784)], dtype=object),
        pd.to_timedelta([3_723, 93_784], "s"),
        pa.array([3_723, 93_784], pa.duration("s")),
    ],
)
def test_durations_are_seconds(cells):
    column, values = typed(cells)
    assert (values, column.unit) == ([3_723, 93_784], "seconds")
    assert scored(["PT5M", "-1 day, 23:59:59", "-0:00:01.5"], column) == [300, -1, -1.5]


@pytest.mark.parametrize(
    "cells",
    [
        ["00:30", "18:00"],
        ["12:30 AM", "6 p.m."],
        ["01:30:00+01:00", "13:00 EST"],
        ["0h30", "18h00"],
        ["00:30", "18:00:00"],
        pa.array([1_800, 64_800], pa.time32("s")),
    ],
)
def test_times_of_day_are_seconds(cells):
    assert typed(cells)[1] == [1_800, 64_800]


def test_whole_hours_of_the_morning_and_afternoon():
    assert typed(["9 AM", "12 PM", "6 PM"])[1] == [9 * 3_600, 12 * 3_600, 18 * 3_600]


def test_a_column_keeps_its_one_unit_of_time():
    column, values = typed(["1 day", *(f"{n} days" for n in range(2, 20))])
    assert values == list(range(1, 20))
    assert scored(["36 h"], column) == scored(pd.to_timedelta([36], "h"), column) == [1.5]
    with pytest.raises(TableError, match="not a number"):
        scored(["1:30"], Column("v", "number"))


def test_months_and_years_are_counted_in_days():
    column, values = typed(["2 years 6 months", "3 weeks"])
    assert (values, column.unit) == ([2.5 * 365.25, 21], "days")


def test_minutes_come_first_at_scoring_as_at_fit():
    assert scored(["3:45"], typed(["59:30", "4:10"])[0]) == [225]


@pytest.mark.parametrize(
    "cell",
    [
        "Thu Feb  1 18:00:00 2024",
        "Thu Feb 1 13:00:00 EST 2024",
        "Thu Feb 01 18:00:00 +0000 2024",
        "Thu, 01 Feb 2024 10:00:00 -0800 (PST)",
        "Thu Feb 01 2024 19:00:00 GMT+0100 (Central European Standard Time)",
        "01/Feb/2024:18:00:00 +0000",
        "01FEB2024:18:00:00",
        "1st of February 2024 at 6pm",
        "6:00 PM Feb. 1, 2024",
        "2024-02-01 19:00 CET",
        "2024-02-01 18:00:00 +0000 UTC",
        "2024-02-01 19:00:00 Europe/Paris",
        "2024-02-01T19:00+01:00[Europe/Paris]",
        "2024-02-01 23:30 UTC+5:30",
        "Feb 1, 2024 1:00 p.m. ET",
        "20240201T180000Z",
        "Donnerstag, 1. Februar 2024 um 18:00 Uhr",
        "jeudi 1er févr. 2024 18:00",
        "1 de febrero de 2024, 18:00",
        "2024年2月1日 18:00",
    ],
)
def test_other_spellings_of_a_moment(cell):
    assert typed([cell])[1] == days("2024-02-01T18:00")


@pytest.mark.parametrize(
    "cell",
    [
        "Apr-83",
        "April 1983",
        "Apr '83",
        "1983-04",
        "04/1983",
        "1983M04",
        "1983 Apr",
        "1983Q2",
        "Q2 1983",
        "2Q83",
    ],
)
def test_a_month_or_quarter_is_its_first_day(cell):
    assert typed([cell])[1] == days("1983-04-01")


def test_march_is_no_weekday():
    assert typed(["Mar 5, 2024", "March 2024", "mardi 5 mars 2024", "2024-W10-2"])[1] == days(
        "2024-03-05", "2024-03-01", "2024-03-05", "2024-03-05"
    )


@pytest.mark.parametrize("convert", [int, str])
def test_eight_digits_are_a_date_if_name_and_values_agree(convert):
    cells = [convert(20240131), convert(20231205)]
    assert typed(cells, "OrderDate")[1] == days("2024-01-31", "2023-12-05")
    assert typed(cells, "revenue")[0].kind == "number"
    assert typed([*cells, convert(20241399)], "OrderDate")[0].kind == "number"


@pytest.mark.parametrize(
    ("name", "years"),
    [
        ("date_of_birth", [1950, 1995]),
        ("DOB", [1935, 2010, 2020]),
        ("v", [1950, 1960, 1999]),
        ("v", [1970, 2024]),
        ("maturity", [2020, 2035, 2055]),
    ],
)
def test_two_digit_years(name, years):
    expected = days(*(f"{year}-06-15" for year in years))
    column, values = typed([f"6/15/{year % 100:02}" for year in years], name)
    assert values == expected
    assert scored([f"15 Jun {year % 100:02}" for year in years], column) == expected


def test_two_digit_years_after_a_fit_on_full_ones():
    assert scored(["6/15/50"], typed(["1975-01-01", "1999-01-01"], "born")[0]) == days("1950-06-15")


def test_columns_of_format_1_read_as_before():
    assert scored(["6/15/50"], Column("v", "date")) == days("2050-06-15")
    assert scored(["20.0K"], Column("v", "number", unit="K")) == [20]
    assert scored(["5 M€"], Column("v", "number", unit="M€")) == [5]
    assert np.isnan(scored(["$1.2M"], Column("v", "number", unit="$", stray_words=("$1.2m",))))


@pytest.mark.parametrize(
    ("cells", "is_spelt"),
    [
        (["1.5", " 2", "NA"], False),
        (["2024-02-01", "n/a"], False),
        (["1,234.5", "2"], True),
        (["(5)", "2"], True),
        (["20", "20K"], True),
        (["1:02:03"], True),
        (["1 Feb 2024"], True),
    ],
)
def test_is_spelt(cells, is_spelt):
    assert typed(cells)[0].is_spelt is is_spelt
