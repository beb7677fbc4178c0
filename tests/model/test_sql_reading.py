"""The query reads a cell as Python does, or it stops."""

import datetime as dt

import numpy as np
import pyarrow as pa
import pytest
from sql_models import assert_agrees, compare, model_of

from tabsense.errors import TabSenseWarning
from tabsense.model.scoring.scorer import Scorer
from tabsense.model.sql.export import to_sql
from tabsense.rules.syntax import InSet, Missing
from tabsense.table.columns import Column

pytestmark = pytest.mark.filterwarnings("ignore:.*month first")


def number(**fields):
    return Column("x", "number", **fields)


def date(**fields):
    return Column("x", "date", **fields)


def category(*levels):
    return Column("x", "category", levels)


def telling_model(column, cells):
    """Each value that Python reads gets its own points."""
    if column.has_levels:
        return model_of([column], [Missing("x"), *(InSet("x", (level,)) for level in column.levels)])
    values = Scorer(model_of([column], [])).encode(pa.table({"x": cells})).values["x"]
    rules = [compare("x", "==", value) for value in np.unique(values[~np.isnan(values)]).tolist()]
    return model_of([column], [Missing("x"), *rules])


def query_on(database, model, cells):
    database.load(pa.table({"x": cells, "line": range(len(cells))}))
    return database.query(to_sql(model, "sales.data", database.dialect)).sort_values("line")


READABLE = {
    "markers": (number(stray_words=("ask",)), ["1.5", " 2 ", "1E2", "NA", "null", "?", "", "Ask", "true"]),
    "money": (
        number(unit="$", decimal="."),
        ["$1,200", "-$5.50", "$-5", "($1,234,567.8)", "7-", "$ 3", "$1.1K"],
    ),
    "percent": (number(unit="%"), ["12%", "-0.5 %", "7", "n/a"]),
    "commas": (number(unit="€", decimal=","), ["1,5", "1.234,5 €", "1.234", "−2\xa0000,25", "1'000"]),
    "unit": (number(unit="kg"), ["12 kg", "0.5KG", "3"]),
    "magnitudes": (number(has_magnitudes=True, is_formatted=True), ["20.1K", "3 m", "950", "-1bn"]),
    "clock": (
        number(unit="seconds"),
        ["1:02:03", "9:30", "12:05 AM", "6:30 pm", "100:00:00.1", "-0:05:00", "0"],
    ),
    "laps": (number(unit="seconds", has_minutes_first=True), ["3:45", "1:02:03", "59:01.5"]),
    "words": (
        number(unit="seconds"),
        ["2h 30m", "1 day, 2:03:04", "-1 days +23:00:00", "1d 2h 3m 4.5s", "90 min"],
    ),
    "days": (number(unit="days"), ["1 day", "2 days", "36 hours", "4"]),
    "zones": (date(), ["2024-03-10T02:30:00+02:00", "2024-03-10 02:30:00.9-0330", "2024-03-10T02:30Z", "NA"]),
    "day first": (
        date(date_order="dmy"),
        ["31/01/2024", "1/2/2024 9:05", "1.2.2024", "01-02-69", "2024-02-03"],
    ),
    "month first": (date(date_order="mdy"), ["1/31/2024 1:05:09 PM", "02/01/2024", "1.2.2024", "-"]),
    "names": (
        date(is_formatted=True, first_short_year=1930),
        ["1 Feb 2024", "Sat, 3rd August 2024", "Oct 5, 2024", "05-Mar-31", "Jun-83", "2024 Q2", "20240131"],
    ),
}


@pytest.mark.parametrize(("column", "cells"), READABLE.values(), ids=READABLE)
def test_text_is_read_as_in_python(database, column, cells):
    assert_agrees(database, telling_model(column, cells), {"x": [*cells, None]})


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        (number(), "twelve"),
        (number(), "1,200"),
        (number(unit="$"), "$1,5"),
        (number(unit="$"), "€5"),
        (number(unit="m"), "5 mm"),
        (number(decimal=","), "1.5"),
        (number(unit="seconds"), "-2h 30m"),
        (number(unit="seconds"), "1 month"),
        (date(), "01/02/2024"),
        (date(is_formatted=True), "01/02/2024"),
        (date(date_order="dmy"), "31/02/2024"),
        (date(is_formatted=True), "2024-01-31 10:00 EST"),
        (date(is_formatted=True), "Mon Jan 15 10:00:00 2024"),
    ],
)
def test_other_text_stops_the_query(database, column, cell):
    with pytest.raises(Exception, match=r"(?i)Column '+x|out of range"):
        query_on(database, model_of([column], [Missing("x")]), [cell])


@pytest.mark.parametrize(
    ("column", "written", "stored"),
    [
        (category("No", "Yes"), ["Yes", "No", None], [True, False, None]),
        (category("y", "n", "?"), ["y", "n"], [True, False]),
        (category("01234", "20000"), ["01234", "20000", "7"], [1234, 20000, 7]),
        (category("4.10", "4.9", "5"), ["4.10", "4.9", "5", None], [4.1, 4.9, 5.0, np.nan]),
        (category("9:30", "night"), ["9:30", "new"], [dt.time(9, 30), dt.time(1)]),
        (category("2024-01-31", "never"), ["2024-01-31"], [dt.datetime(2024, 1, 31)]),
        (number(decimal=","), ["1,234", "1.234"], [1.234, 1234.0]),
        (number(), ["1", "0"], [True, False]),
        (number(unit="seconds"), ["9:30:01"], [dt.time(9, 30, 1)]),
        (number(unit="seconds"), ["26:00:00"], [dt.timedelta(hours=26)]),
        (date(date_order="dmy"), ["01/02/2024"], [dt.date(2024, 2, 1)]),
        (date(), ["2024-03-10 06:30"], [dt.datetime(2024, 3, 10, 6, 30, tzinfo=dt.UTC)]),
    ],
)
def test_a_typed_cell_scores_as_the_text_that_it_came_from(database, column, written, stored):
    kind = pa.array(stored).type
    is_zoned = getattr(kind, "tz", None)
    if database.dialect == "spark" and (is_zoned or pa.types.is_time(kind) or pa.types.is_duration(kind)):
        pytest.skip("Spark reads these in the session's zone, or has no such type.")
    if database.dialect == "sqlite" and column.has_levels and pa.types.is_temporal(kind):
        pytest.skip("SQLite keeps these as the text that it was given.")
    if database.dialect == "bigquery" and pa.types.is_duration(kind):
        pytest.skip("BigQuery's intervals count months too, and are refused.")
    model = telling_model(column, written)
    assert_agrees(database, model, {"x": written})
    assert (
        query_on(database, model, stored).p_yes.tolist() == query_on(database, model, written).p_yes.tolist()
    )


def test_a_code_without_its_zero_is_another_level_as_text(database):
    assert_agrees(database, telling_model(category("01234", "20000"), []), {"x": ["1234", "20000.0"]})


@pytest.mark.parametrize(
    ("column", "stored"), [(category("01", "1"), 1), (category("yes", "true", "no"), True)]
)
def test_levels_that_a_type_has_merged_stop_the_query(database, column, stored):
    with pytest.raises(Exception, match="could be several levels"):
        query_on(database, telling_model(column, []), [stored])


@pytest.mark.parametrize("database", ["duckdb"], indirect=True)
@pytest.mark.parametrize(
    ("column", "cells"),
    [
        (date(date_order="dmy", first_short_year=1969), "31/01/24\n01/02/24"),
        (number(unit="seconds", has_minutes_first=True), "3:45\n4:10"),
        (category("1.2.10", "1.3.11"), "1.2.10\n1.3.11"),
    ],
)
def test_a_wrong_guess_by_duckdbs_reader_stops_the_query(database, tmp_path, column, cells):
    (tmp_path / "t.csv").write_text(f"x\n{cells}\n")
    database.load_csv(tmp_path / "t.csv")
    with pytest.raises(Exception, match="Give it as text"):
        database.query(to_sql(model_of([column], [Missing("x")]), "sales.data"))


def test_dates_with_the_month_first_are_pointed_out_for_duckdb():
    with pytest.warns(TabSenseWarning, match="'x' had the month first"):
        to_sql(model_of([date(date_order="mdy")], [Missing("x")]), "t")
