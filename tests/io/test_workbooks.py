import zipfile

import openpyxl
import pytest
import xlwt

from tabsense import TabSenseWarning
from tabsense.io.workbook.package import prepared_workbook
from tabsense.table.columns import Column
from tabsense.table.encode import encode
from tabsense.table.infer import infer_table
from tabsense.table.read import ReadOptions, read_file, read_table


@pytest.fixture
def sheet():
    return openpyxl.Workbook().active


def saved(sheet, folder):
    sheet.parent.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def test_a_merged_cell_fills_its_rows_but_a_title_stays_a_title(sheet, tmp_path):
    for row in [
        ["Branches"],
        ["branch", "a", "b"],
        ["A", 1, 2],
        [None, 3, None],
        ["B", None, 5],
        [None, 6, 7],
    ]:
        sheet.append(row)
    for cells in ("A1:C1", "A3:A4", "A5:A6", "B4:C4"):
        sheet.merge_cells(cells)
    assert read_file(saved(sheet, tmp_path)).rows.to_pydict() == {
        "branch": ["A", "A", "B", "B"],
        "a": [1, 3, None, 6],
        "b": [2, 3, 5, 7],
    }


@pytest.mark.parametrize("cell", ["BZ1048576", "XFD900000", "A1048576"])
def test_a_far_off_cell_costs_nothing_and_is_no_row(sheet, people, tmp_path, cell):
    for row in [list(people.columns), *people.to_numpy().tolist()]:
        sheet.append(row)
    sheet[cell] = "x"
    path = saved(sheet, tmp_path)
    closed = openpyxl.load_workbook(prepared_workbook(path, path.stat().st_size)).active
    assert closed.max_row * closed.max_column < 2_000
    with pytest.warns(TabSenseWarning, match="below the table: 'x'"):
        assert read_table(path).to_dict("list") == people.to_dict("list")


def test_percent_cells_suit_a_model_of_either_scale(sheet, tmp_path, save):
    sheet.append(["off", "literal"])
    for share in (0.07, 0.125, 1.5):
        sheet.append([share, share])
        sheet.cell(sheet.max_row, 1).number_format = "0.0%"
        sheet.cell(sheet.max_row, 2).number_format = '0"%"'
    path = saved(sheet, tmp_path)
    book, text = read_file(path), read_file(save("off\n7%\n12.5%\n150%\n"))
    for fitted, scored in ((book, text), (text, book)):
        assert encode(scored, [infer_table(fitted).columns["off"]]).values["off"].tolist() == [7, 12.5, 150]
    assert encode(book, [Column("off", "number")]).values["off"].tolist() == [0.07, 0.125, 1.5]
    assert infer_table(read_file(path, ReadOptions(percent="fraction"))).values["off"].tolist()[0] == 0.07
    assert book.rows["literal"].to_pylist() == [0.07, 0.125, 1.5]


def test_percentages_and_merges_in_the_older_format(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("S")
    sheet.write(1, 1, "shop")
    sheet.write(1, 2, "off")
    sheet.write_merge(2, 3, 1, 1, "A")
    for row, share in ((2, 0.07), (3, 0.5)):
        sheet.write(row, 2, share, xlwt.easyxf(num_format_str="0%"))
    book.save(tmp_path / "book.xls")
    assert read_file(tmp_path / "book.xls").rows.to_pydict() == {"shop": ["A", "A"], "off": ["7%", "50%"]}


def test_opendocument_percentages_merges_and_gaps(tmp_path):
    def word(text, more=""):
        return (
            f'<table:table-cell office:value-type="string"{more}><text:p>{text}</text:p></table:table-cell>'
        )

    def share(value):
        return f'<table:table-cell office:value-type="percentage" office:value="{value}"/>'

    rows = [
        word("shop") + word("off"),
        word("A", ' table:number-rows-spanned="2"') + share(0.07),
        "<table:covered-table-cell/>" + share(0.5),
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(tmp_path / "book.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="S">'
            '<table:table-row table:number-rows-repeated="900000"><table:table-cell/></table:table-row>'
            + "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
            + "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    assert read_file(tmp_path / "book.ods").rows.to_pydict() == {"shop": ["A", "A"], "off": ["7%", "50%"]}
