import bz2
import gzip
import io
import json
import lzma
import pickle
import sqlite3
import zipfile
from contextlib import closing

import duckdb
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest

from tabsense import SettingError, TableError
from tabsense.files import read_text
from tabsense.io import limits
from tabsense.table.read import read_file, read_table


def zipped(content, *others):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("export/table.csv", "__MACOSX/._table.csv", "README.txt", *others):
            archive.writestr(name, content)
    return saved.getvalue()


PACKERS = {
    "gzip": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zstd": lambda content: pa.compress(content, "zstd", asbytes=True),
    "zip": zipped,
}
WRITERS = {
    "CSV": lambda frame, path: frame.to_csv(path, index=False),
    "JSON Lines": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "JSON records": lambda frame, path: frame.to_json(path, orient="records", indent=2),
    "wrapped JSON": lambda frame, path: frame.to_json(path, orient="table", index=False),
    "Feather": lambda frame, path: frame.to_feather(path),
    "Parquet": lambda frame, path: frame.to_parquet(path),
    "Stata": lambda frame, path: frame.to_stata(path, write_index=False),
    "Stata 14": lambda frame, path: frame.to_stata(path, write_index=False, version=118),
    "SPSS": lambda frame, path: pyreadstat.write_sav(frame, path),
    "packed SPSS": lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    "SAS transport": lambda frame, path: pyreadstat.write_xport(frame, path),
}


@pytest.mark.filterwarnings("error::tabsense.TabSenseWarning")
@pytest.mark.parametrize("form", WRITERS)
def test_each_format_is_read_plain_and_packed_whatever_its_name(people, save, tmp_path, form):
    WRITERS[form](people, tmp_path / "table")
    for pack in (bytes, *PACKERS.values()):
        frame = read_table(save(pack((tmp_path / "table").read_bytes())))
        assert frame.to_dict("list") == people.to_dict("list")


@pytest.mark.parametrize("packer", PACKERS)
def test_a_packed_file_is_refused_past_the_limit_or_when_cut_short(save, monkeypatch, packer):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10**5)
    monkeypatch.setattr(limits, "MAX_PACKING", 20)
    packed = PACKERS[packer](b"a,b\n" + b"1,x\n" * 10**5)
    with pytest.raises(TableError, match="It unpacks to over"):
        read_table(save(packed))
    with pytest.raises(TableError, match="damaged or cut short"):
        read_table(save(PACKERS[packer](b"a,b\n" + b"1,x\n" * 100)[:-12]))


@pytest.mark.parametrize("form", ["Feather", "packed SPSS"])
def test_formats_that_pack_their_own_cells_have_the_same_limit(tmp_path, monkeypatch, form):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10**4)
    monkeypatch.setattr(limits, "MAX_PACKING", 20)
    WRITERS[form](pd.DataFrame({"a": [1.0] * 20_000}), tmp_path / "table")
    with pytest.raises(TableError, match="It unpacks to over"):
        read_table(tmp_path / "table")


def test_a_zip_of_several_tables_names_them(save):
    with pytest.raises(TableError, match=r"2 files, 'export/table\.csv', 'other\.csv'"):
        read_table(save(zipped("a,b\n1,2\n", "other.csv")))


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_labels_of_variables_and_of_values(tmp_path, write):
    frame = pd.DataFrame({"q1": [39, None], "q2": [1, 2]})
    labels = {
        "column_labels": ["Age in years", None],
        "variable_value_labels": {"q2": {1: "men", 2: "women"}},
    }
    write(frame, tmp_path / "survey", **labels)
    file = read_file(tmp_path / "survey")
    assert file.rows.to_pydict() == {"q1": [39, None], "q2": ["men", "women"]}
    assert file.descriptions == {"q1": "Age in years"}


def test_json_records_of_several_shapes(save):
    records = [
        {"id": 9_100_000_000_000_000_001, "home": {"city": "Oslo"}, "n": 1.5, "tags": ["a"]},
        {"id": 9_100_000_000_000_000_002, "n": float("nan"), "late": True},
    ]
    assert read_file(save("\n".join(map(json.dumps, records)))).rows.to_pydict() == {
        "id": ["9100000000000000001", "9100000000000000002"],
        "home.city": ["Oslo", None],
        "n": [1.5, None],
        "tags": ['["a"]', None],
        "late": [None, True],
    }


NAMED = {
    "PDF": b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n",
    "HTML": b'\xef\xbb\xbf\r\n<html xmlns:x="urn:schemas-microsoft-com:office:excel"><table><tr><td>1,2',
    "XML": b'<?xml version="1.0"?>\n<Workbook>',
    "dBase": b"\x03\x7c\x01\x0f\x3c\x00\x00\x00\x81\x00",
    r"R data file \(\.rds": gzip.compress(b"X\n\x00\x00\x00\x03\x00\x04\x03\x01"),
    "pickle": pickle.dumps([1]),
    "7-Zip": b"7z\xbc\xaf\x27\x1c\x00\x04",
    "Line 2 is not valid JSON": b'{"a": 1}\n{"a": \n'.rstrip(),
    "no list of records": b'{"a": {"0": 1, "1": 2}}',
}


@pytest.mark.parametrize("name", NAMED)
def test_a_format_that_cannot_be_read_is_named(save, name):
    with pytest.raises(TableError, match=name) as refusal:
        read_table(save(NAMED[name], "table.xls"))
    assert "encoding" not in str(refusal.value)


@pytest.mark.parametrize("connect", [sqlite3.connect, duckdb.connect])
def test_a_database_is_told_by_its_contents(tmp_path, connect):
    with closing(connect(str(tmp_path / "bank.bin"))) as database:
        database.execute("create table loans as select 5 as amount")
    assert read_table(tmp_path / "bank.bin").to_dict("list") == {"amount": [5]}


@pytest.mark.parametrize("header", ["PAR,b", "BZh,b", "ORCID,b", "[id],b", "{x},b", "<5,b"])
def test_text_is_not_taken_for_another_format(save, header):
    assert read_file(save(f"{header}\nx,1\ny,2\n")).names == tuple(header.split(","))


@pytest.mark.filterwarnings("ignore:.*Windows-1252")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_tables_and_other_text_are_decoded_alike(save, encoding):
    path = save("größe,prix\n“café”,5 €\n".encode(encoding))
    assert read_text(path) == "größe,prix\n“café”,5 €\n"
    assert read_file(path).rows.to_pylist() == [{"größe": "“café”", "prix": "5 €"}]


@pytest.mark.parametrize("text", ["", "é", "≥≤→✅", "- a ≥ 5 ✅🔥\n", "§§§ ¶¶ ±±±", "年齢 > 5", "Ã"])
def test_any_utf_8_is_read_as_such(save, text):
    assert read_text(save(text)) == text


def test_bytes_that_are_not_text(save):
    with pytest.raises(SettingError, match="not plain text"):
        read_text(save(b"\x81\x8d\xff"))
