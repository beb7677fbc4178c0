import gzip
import re

import click
import pandas as pd
import pytest
from click.testing import CliRunner

from tabsense import SettingError, TableError, TabSenseWarning
from tabsense.cli.options.reading import table_options
from tabsense.io.limits import MAX_CELL_BYTES, MAX_COLUMNS, MAX_ROW_BYTES
from tabsense.table.columns import Column
from tabsense.table.encode import encode
from tabsense.table.infer import infer_table
from tabsense.table.read import ReadOptions, read_file, read_table


def plain(frame, **settings):
    return frame.to_csv(index=False, lineterminator="\n", **settings)


def with_line(frame, number, line):
    lines = plain(frame).splitlines()
    return "\n".join([*lines[:number], line, *lines[number:]]) + "\n"


def spelled(frame, spell, **settings):
    return plain(frame.assign(spend=frame.spend.map(spell, na_action="ignore")), **settings)


SILENT_FORMS = {
    "plain": plain,
    "tabs": lambda frame: plain(frame, sep="\t"),
    "bars": lambda frame: plain(frame, sep="|"),
    "gzip": lambda frame: gzip.compress(plain(frame).encode()),
    "German": lambda frame: plain(frame, sep=";", decimal=",", date_format="%d.%m.%Y"),
    "American": lambda frame: spelled(frame, "${:,.2f}".format, date_format="%m/%d/%Y"),
    "quoted decimal commas": lambda frame: plain(frame, decimal=",", date_format="%d/%m/%y"),
    "byte-order mark": lambda frame: plain(frame, quoting=1).encode("utf-8-sig"),
    "UTF-16": lambda frame: plain(frame, sep="\t").encode("utf-16"),
    "Windows line ends": lambda frame: plain(frame).replace("\n", "\r\n"),
    "old Mac line ends": lambda frame: plain(frame).replace("\n", "\r"),
    "sep line": lambda frame: "sep=;\n" + plain(frame, sep=";"),
    "title": lambda frame: "Customers, by signup\n\n" + plain(frame),
    "padded title": lambda frame: "Customers,,,,,,\nExported:,2024-01-01,,,,,\n,,,,,,\n" + plain(frame),
    "group names": lambda frame: with_line(frame, 0, "Who,,What,Where,Usage,,"),
    "empty rows": lambda frame: with_line(frame, 9, ",,,,,,\n\n   \n,,") + ",,,,,,\n",
    "empty columns": lambda frame: re.sub(r"(?m)^(.+)$", r",\1,,", plain(frame)),
    "delimiter after data": lambda frame: plain(frame).replace("\n", ",\n").replace(",\n", "\n", 1),
    "delimiter after header": lambda frame: plain(frame).replace("\n", ",\n", 1),
    "stray spaces": lambda frame: plain(frame, sep=";").replace(";", " ; "),
    "repeated header": lambda frame: with_line(frame, 30, ",".join(frame.columns)),
    "index": lambda frame: frame.to_csv(),
}
REPORTED_FORMS = {
    "Windows-1252": lambda frame: plain(frame).encode("cp1252"),
    "below the table: 'Total": lambda frame: plain(frame) + "Total,,,,1234.5,99,\n",
    "totals below": lambda frame: plain(frame) + f",,,,{frame.spend.sum()},{frame.visits.sum()},\n",
    "under the column names": lambda frame: with_line(frame, 1, ",,,,EUR,per month,"),
    "below the table: 'Source": lambda frame: plain(frame) + "Source: billing,,,,,,\n",
    "a note: ": lambda frame: plain(frame) + "(60 rows affected)\n",
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", SILENT_FORMS)
def test_a_resaved_file_gives_the_same_table(form, customers, save, assert_same):
    frame, expected = read_table(save(SILENT_FORMS[form](customers))), infer_table(customers)
    assert_same(infer_table(frame), expected)
    assert_same(encode(frame, list(expected.columns.values())), expected)


@pytest.mark.parametrize("form", REPORTED_FORMS)
def test_a_guess_or_a_dropped_row_is_reported(form, customers, save, assert_same):
    with pytest.warns(TabSenseWarning, match=form):
        frame = read_table(save(REPORTED_FORMS[form](customers)))
    assert_same(infer_table(frame), infer_table(customers))


def test_every_format_gives_equal_columns(customers, tmp_path, assert_same):
    customers.to_csv(tmp_path / "a.csv", index=False)
    customers.to_excel(tmp_path / "a.xlsx", index=False, startrow=2, startcol=1)
    customers.set_axis(customers.index[::-1].tolist()).to_parquet(tmp_path / "a.parquet")
    expected = infer_table(customers)
    for name in ("a.csv", "a.xlsx", "a.parquet"):
        table = infer_table(read_table(tmp_path / name))
        assert (table.columns, table.left_out) == (expected.columns, expected.left_out)
        assert_same(table, expected)


def test_cells_stay_as_typed(save):
    file = read_file(save('country,add-on,postcode,"fee, net (€)"\nNA,None,01234,1.50\n'))
    assert file.rows.to_pylist() == [
        {"country": "NA", "add-on": "None", "postcode": "01234", "fee, net (€)": "1.50"}
    ]


@pytest.mark.parametrize(
    ("text", "names", "n_rows"),
    [
        ("a\n1\n2\n", ["a"], 2),
        (",a\n0,x\n1,y\n", ["Unnamed: 0", "a"], 2),
        ("a,,c\nx,y,z\nx,y,w\n", ["a", "Unnamed: 1", "c"], 2),
        ("name,2019,2020\nx,5,3\ny,7,1\n", ["name", "2019", "2020"], 2),
        ("Title\na,b\n1,2\n", ["a", "b"], 1),
        ("size,n\nTotal,1\nPart,2\nTotal,3\n", ["size", "n"], 3),
        ('a,b\n1,"two\nlines"\n2,"and, more\nof them"\n', ["a", "b"], 2),
        ("a,b,c\nNA,NA,\n1,2,x\n3,4,y\n", ["a", "b", "c"], 3),
    ],
)
def test_data_is_not_taken_for_decoration(save, text, names, n_rows):
    frame = read_table(save(text))
    assert (list(frame.columns), len(frame)) == (names, n_rows)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("a;b\n1.234;x\n2.345;y\n", ReadOptions(decimal=","), [1234, 2345]),
        ("a;b\n1.234;x\n2.345;y\n", ReadOptions(decimal="."), [1.234, 2.345]),
        ("a;b\n1.234;1,5\n2.345;2\n", None, [1234, 2345]),
        ('a,b\n"1,234",x\n"2,345",y\n', None, [1234, 2345]),
        ("a,b\n01/02/1970,x\n01/03/1970,y\n", ReadOptions(date_order="mdy"), [1, 2]),
        ("a,b\n01/02/1970,13/01/2000\n01/03/1970,\n", None, [31, 59]),
        ("a,b\n50%,x\n25%,y\n", ReadOptions(percent="fraction"), [0.5, 0.25]),
        ("p,q\na,b\n1,x\n2,y\n", ReadOptions(header_row=2), [1, 2]),
        ("a:b\n1:x\n2:y\n", ReadOptions(delimiter=":"), [1, 2]),
    ],
)
def test_options_and_other_columns_settle_a_column(save, text, options, expected):
    frame = read_table(save(text), options=options).drop(columns="b").iloc[:2]
    assert infer_table(frame).values["a"].tolist() == expected


def test_an_ambiguous_file_is_settled_by_the_fit_or_refused(save):
    frame = read_file(save("a;b\n1.234;x\n2.345;y\n"))
    assert encode(frame, [Column("a", "number", decimal=",")]).values["a"].tolist() == [1234, 2345]
    with pytest.raises(TableError, match=r"row 1: '1\.234'.*`decimal="):
        infer_table(frame)


def test_the_fit_beats_a_guess_from_the_delimiter(save):
    frame = read_file(save('a,b\n"1,234",x\n'))
    assert encode(frame, [Column("a", "number", decimal=",")]).values["a"].tolist() == [1.234]


def test_the_notation_survives_a_trip_through_pandas_parquet(save, tmp_path):
    read_table(save("a;b\n1.234;1,5\n2.345;2\n")).to_parquet(tmp_path / "copy.parquet")
    assert infer_table(pd.read_parquet(tmp_path / "copy.parquet")).values["a"].tolist() == [1234, 2345]


def test_a_files_own_spelling_beats_the_fits(save):
    frame = read_file(save("a,b\n1.234,x\n2.5,y\n"))
    assert encode(frame, [Column("a", "number", decimal=",")]).values["a"].tolist() == [1.234, 2.5]


def test_a_file_without_names_or_in_another_encoding(save):
    frame = read_table(
        save("5,Тверь\n".encode("cp1251")), options=ReadOptions(header_row=0, encoding="cp1251")
    )
    assert frame.to_dict("records") == [{"x0": 5, "x1": "Тверь"}]


REFUSED = {
    "is empty": b"",
    "no rows": "a,b\n",
    "Line 3 has 3 cells, but the header has 2": "a,b\n1,2\n3,4,5\n6,7\n",
    "Line 4 has 2 cells": "a,b,c\n1,2,3\n4,5,6\n7,8",
    "Line 2 has 3 cells": "a,b\n1,2,3\n4,5,6\n",
    "never closed": 'a,b\n1,x\n2,"y\n3,z\n4,w\n',
    "`header_row=0`": "5,3,x\n6,1,y\n7,2,z\n",
    "damaged": gzip.compress(b"a,b\n" + b"1,2\n" * 1000)[:-20],
    "damaged or cut short": b"PAR1 and no more",
    "not a zip file": b"PK\x03\x04 and no more",
    "as a workbook": b"\xd0\xcf\x11\xe0 and no more",
    "not text": bytes(range(256)) * 3 + b"\x81",
    "the limit is 10,000": ",".join(f"c{n}" for n in range(MAX_COLUMNS + 1)),
    "A cell is over": "a,b\n1," + "x" * (MAX_CELL_BYTES + 1),
    "a row is over": "a,b\n1," + "x" * (3 * MAX_ROW_BYTES),
    "Not all of it is utf-8.*cp1252": b"a,b\n"
    + (b"1," + b"x" * 998 + b"\n") * (MAX_ROW_BYTES // 1000)
    + b"2,caf\xe9\n",
}


@pytest.mark.parametrize("message", REFUSED)
def test_refused_with_the_files_name_and_the_cause(save, message):
    with pytest.raises(TableError, match=rf"table\.csv: .*{message}"):
        read_table(save(REFUSED[message]))


def test_a_wrong_path_or_option(save, tmp_path):
    path = save("a,b\n1,2\n")
    with pytest.raises(TableError, match=r"Did you mean 'table\.csv'"):
        read_table(tmp_path / "tabel.csv")
    with pytest.raises(TableError, match="folder"):
        read_table(tmp_path)
    with pytest.raises(TableError, match="Row 9 holds no column names"):
        read_table(path, options=ReadOptions(header_row=9))
    with pytest.raises(SettingError, match="no encoding"):
        read_table(path, options=ReadOptions(encoding="klingon"))
    with pytest.raises(SettingError, match="one ASCII character"):
        read_table(path, options=ReadOptions(delimiter="::"))


def test_sheets(customers, tmp_path):
    def workbook(**sheets):
        with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
            for name, frame in sheets.items():
                frame.to_excel(book, sheet_name=name, index=False)
        return tmp_path / "book.xlsx"

    assert len(read_table(workbook(Notes=pd.DataFrame({"About": ["text"]}), Data=customers))) == 60
    path = workbook(Old=customers, New=customers.head(5))
    with pytest.raises(TableError, match=r"'Old', 'New'.*`sheet=`"):
        read_table(path)
    assert [len(read_table(path, options=ReadOptions(sheet=sheet))) for sheet in ("new", "1")] == [5, 60]
    with pytest.raises(TableError, match="Did you mean 'New'"):
        read_table(path, options=ReadOptions(sheet="Neww"))


def test_flags_arrive_as_options():
    @click.command()
    @click.argument("table")
    @table_options
    def command(table, read_options):
        return table, read_options

    arguments = ["a.csv", "--decimal", ",", "--header-row", "2"]
    result = CliRunner().invoke(command, arguments, standalone_mode=False)
    assert result.return_value == ("a.csv", ReadOptions(decimal=",", header_row=2))


@pytest.mark.parametrize("settings", [{}, {"sep": ";", "decimal": ","}])
def test_subtotals_are_left_out_if_they_add_up(save, settings):
    rows = [["East", 1.5], ["East", 2], ["East Total", 3.5], ["West", 4], ["West Total", 4]]
    frame = pd.DataFrame(rows, columns=["region", "sales"])
    with pytest.warns(TabSenseWarning, match="subtotals: 'East Total, West Total'"):
        assert read_table(save(plain(frame, **settings))).region.tolist() == ["East", "East", "West"]
    assert len(read_table(save(plain(frame.replace(3.5, 3), **settings)))) == 5


def test_formulas_without_results_are_not_taken_for_blanks(tmp_path):
    pd.DataFrame({"a": [1, 2], "label": None, "twice": ["=A2*2", "=A3*2"]}).to_excel(
        tmp_path / "book.xlsx", index=False, engine="openpyxl"
    )
    with pytest.raises(TableError, match="'twice' holds formulas without their results"):
        read_table(tmp_path / "book.xlsx")
