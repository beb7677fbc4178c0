"""Which rows of a text file are data, and where their cells end."""

import pandas as pd
import pytest

from tabsense import TableError, TabSenseWarning
from tabsense.io.delimited import reader
from tabsense.table.columns import Column
from tabsense.table.encode import encode
from tabsense.table.read import read_file, read_table

pytestmark = pytest.mark.filterwarnings("error::tabsense.TabSenseWarning")


def body(frame, **settings):
    return frame.to_csv(index=False, header=False, lineterminator="\n", **settings)


def text(frame, **settings):
    return frame.to_csv(index=False, lineterminator="\n", **settings)


def assert_read(path, expected):
    assert read_table(path).to_dict("list") == expected.to_dict("list")


@pytest.mark.parametrize("block", [200, 10**6])
@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize(
    "strays",
    [{10: '"handy', 30: 'monitor 27"'}, {1: '"handy', 58: '27"'}, {40: '"handy'}, {40: '"a', 41: '"b'}],
)
def test_a_stray_quote_swallows_no_row(people, save, monkeypatch, strays, delimiter, block):
    monkeypatch.setattr(reader, "MAX_ROW_BYTES", block)
    people.loc[list(strays), "region"] = list(strays.values())
    with pytest.warns(TabSenseWarning, match=f"quote .* on line {min(strays) + 2} is not closed"):
        assert_read(save(text(people, sep=delimiter, quoting=3)), people)


@pytest.mark.parametrize(
    "cell", ["Hello, world\nbye", "a,b\nc", "one, two\nthree, four\nfive, six", "x\n\ny"]
)
@pytest.mark.parametrize("names", [["region", "y"], ["y", "region"], ["age", "region", "y"]])
def test_a_cell_of_several_lines_stays_one_cell(people, save, cell, names):
    people.loc[[7, 59], "region"] = cell
    assert_read(save(text(people[names])), people[names])


def test_a_stray_quote_after_a_space(people, save):
    people.loc[[10, 30], "region"] = ['"handy', '27"']
    with pytest.warns(TabSenseWarning, match="not closed"):
        assert_read(save(text(people, quoting=3).replace(",", ", ")), people)


def test_spaces_before_quotes(people, save):
    rows = "".join(f'{age}, "{region}, upstairs",  "{y}"\n' for age, region, y in people.to_numpy())
    assert_read(save('age, "region", y\n' + rows), people.assign(region=people.region + ", upstairs"))


def test_backslashes_escape_quotes_only_in_files_that_need_it(people, save):
    rows = "".join(f'{age},"the \\"{region}\\", C:\\\\",{y}\n' for age, region, y in people.to_numpy())
    assert_read(save("age,region,y\n" + rows), people.assign(region='the "' + people.region + '", C:\\'))
    people["region"] = "C:\\" + people.region + "\\"
    assert_read(save(text(people, quoting=1)), people)


@pytest.mark.parametrize("delimiter", "\t, ")
def test_row_names_of_r(people, save, delimiter):
    named = people.set_axis([f"p{number}" for number in range(60)])
    path = save(named.to_csv(sep=delimiter, index_label=False, quoting=2))
    with pytest.warns(TabSenseWarning, match="row names"):
        assert_read(path, named.reset_index(names="Unnamed: 0"))


@pytest.mark.parametrize(
    "start",
    [
        "# a remark\n" * 300 + "age,region,y\n",
        "# by Ann, on Monday, from billing\nage,region,y\n",
        "Exported:,Monday,by Ann\nage,region,y\n",
        "Report,Renewals,Final\nPeriod,2024,Q1\n\nage,region,y\n",
    ],
)
def test_comments_above_the_table(people, save, start):
    assert_read(save(start + body(people)), people)


def test_a_header_that_is_written_as_a_comment(people, save):
    file = read_file(save("# age,region,y\n" + body(people)))
    assert encode(file, [Column("age", "number")]).values["age"].tolist() == people.age.tolist()


@pytest.mark.parametrize(
    ("row", "descriptions"),
    [
        ("$,-,", {"age": "$"}),
        ("-,,", {}),
        ("Age,,Renewed", {"age": "Age", "y": "Renewed"}),
        ("2n,5s,3s", {"age": "2n", "region": "5s", "y": "3s"}),
        ("---,---,---", {}),
    ],
)
def test_units_and_rules_under_the_names(people, save, row, descriptions):
    with pytest.warns(TabSenseWarning, match="under the column names"):
        file = read_file(save(f"age,region,y\n{row}\n{body(people)}"))
    assert (len(file), file.descriptions) == (60, descriptions)


def test_comments_between_rows(people, save):
    with pytest.warns(TabSenseWarning, match="a note: '# second batch"):
        assert_read(save(text(people[:30]) + "# second batch, later\n" + body(people[30:])), people)


def test_rows_under_the_names_give_descriptions(people, save):
    head = 'age,region,y\nYour age?,Your region?,Renew?\n"{""id"":1}","{""id"":2}","{""id"":3}"\n'
    with pytest.warns(TabSenseWarning, match="under the column names.*'Your age.* and 1 more"):
        file = read_file(save(head + body(people)))
    assert len(file) == 60
    assert file.descriptions == {"age": "Your age?", "region": "Your region?", "y": "Renew?"}


@pytest.mark.parametrize(
    ("head", "names"),
    [
        ("age,Own?,,region,y\n,Car,Bike,Response,Response", ["age", "Own? Car", "Own? Bike", "region", "y"]),
        (",2023,,2024,\nage,a,b,a,b", ["age", "2023 a", "2023 b", "2024 a", "2024 b"]),
    ],
)
def test_a_header_of_two_rows(people, save, head, names):
    people.insert(1, "car", ["Car", ""] * 30)
    people.insert(2, "bike", ["", "Bike", "Bike"] * 20)
    file = read_file(save(f"{head}\n{body(people)}"))
    assert (list(file.names), len(file)) == (names, 60)


@pytest.mark.parametrize(
    "footer",
    [
        '"Note: a member of two clubs counts twice, so",,\nthe rows do not add up.,,\n',
        "All figures are provisional.,,\nConfidential,,\n",
        '\n\n"Renewals"\n"Copyright (c) Example Ltd"\n"Generated By: Ann"\n',
        "\nPrepared by Ann, Bob, Cy, and Di\nPage 1\n",
        ",,\nConfidential,,\n",
        "Total,2900,\nAverage,48,\nMax,79,\n",
        "Rows:,60,\n",
    ],
)
def test_a_footer_is_left_out(people, save, footer):
    people = people[["region", "age", "y"]]
    with pytest.warns(TabSenseWarning, match="below the table"):
        assert_read(save(text(people) + footer), people)


@pytest.mark.parametrize(
    "row",
    [
        "Average,48,",
        "Average,48,no",
        "Mean,30,",
        "east,,",
        "east,refused,",
        "Total,31,no",
        ",31,",
        ",,yes",
        "x,<5,",
    ],
)
def test_an_unusual_row_at_either_end_is_data(people, save, row):
    rows = body(people[["region", "age", "y"]].assign(age=people.age + 100))
    assert len(read_file(save(f"region,age,y\n{rows}{row}\n"))) == 61
    if "refused" not in row:
        assert len(read_file(save(f"region,age,y\n{row}\n{rows}"))) == 61


def test_a_last_row_of_free_text_is_data(save):
    memos = [f"Please call me back about order {'x' * n}" for n in range(20)]
    frame = pd.DataFrame(
        {"memo": [*memos, "Note: the parcel was left at the door."], "y": ["a", "b"] + [""] * 19}
    )
    assert len(read_file(save(text(frame)))) == 21


def test_a_level_that_the_model_knows_is_data(save):
    path = save("cover,spend\nPart,1\nNone,2\nTotal,3\n")
    assert len(read_file(path, columns=[Column("cover", "category", ("Part", "Total"))])) == 3
    with pytest.warns(TabSenseWarning, match="totals"):
        assert len(read_file(path)) == 2


@pytest.mark.parametrize("last", ["31,north", "31", "31,north,no,extra"])
def test_a_last_row_that_is_cut_short_is_no_footer(people, save, last):
    with pytest.raises(TableError, match="Line 62 has"):
        read_file(save(text(people) + last))


@pytest.mark.parametrize(
    "row",
    [
        "3/{day}/21,shop {n},{n}.50",
        "{n},north,yes",
        "{n},{day},name {n}",
        "north,yes",
        "ham,See you at {n} or so.",
    ],
)
def test_a_file_without_a_header_is_refused(save, row):
    rows = [row.format(n=n, day=13 + n) for n in range(15)]
    rows[5::3] = [line.replace("north", "south").replace("ham", "spam") for line in rows[5::3]]
    rows[3::2] = [line.replace("yes", "no") for line in rows[3::2]]
    with pytest.raises(TableError, match="`header_row=0`"):
        read_file(save("\n".join(rows)))


@pytest.mark.parametrize(
    "names", ["name,2020,2019", "name,0,1", "name,1/22/20,1/23/20", "name,1st,2nd", ",5,10"]
)
def test_numbers_and_dates_can_be_names(save, names):
    assert len(read_file(save(names + "\n" + "".join(f"{'k' * n},{n},{9 - n}\n" for n in range(1, 9))))) == 8


def test_repeated_names_are_numbered_and_a_copy_is_left_out(save):
    with pytest.warns(TabSenseWarning, match="repeats column names"), pytest.warns(match="Left out 'y.1'"):
        file = read_file(save("Other,y,Other,Other.1,y\na,u,b,c,u\nd,v,e,f,v\n"))
    assert file.rows.to_pylist()[0] == {"Other": "a", "y": "u", "Other.2": "b", "Other.1": "c"}
