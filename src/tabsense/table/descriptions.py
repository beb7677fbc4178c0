"""A file that says what the columns mean."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from tabsense.errors import TableError
from tabsense.files import read_text
from tabsense.io.options import ReadOptions
from tabsense.table.read import read_file

_TABLES = {".csv", ".tsv", ".xlsx", ".xls", ".ods"}


def read_description_file(path: Path, names: Sequence[str]) -> dict[str, str]:
    """A JSON object, alone or under "descriptions"; a table of two columns; or ``name: meaning`` lines."""
    if path.suffix.lower() in _TABLES:
        rows = read_file(path, ReadOptions(header_row=0)).rows
        if rows.num_columns < 2:
            raise TableError(f"{path} needs two columns: a column's name, and what it means.")
        pairs = rows.select([0, 1]).drop_null().to_pydict().values()
        return {str(name).strip(): str(text) for name, text in zip(*pairs, strict=True)}
    text = read_text(path)
    if path.suffix.lower() == ".json" or text.lstrip().startswith("{"):
        try:
            found = msgspec.json.decode(text, type=dict)
            nested = found.get("descriptions")
            return msgspec.convert(nested if isinstance(nested, dict) else found, dict[str, str])
        except msgspec.DecodeError as error:
            raise TableError(f"{path} must map column names to meanings ({error}).") from error

    descriptions = {}
    for number, line in enumerate(map(str.strip, text.splitlines()), start=1):
        # A name can hold a colon or begin with #, so the table's own names are tried first.
        name = max((name for name in names if line.startswith(f"{name}:")), key=len, default=None)
        if name is None and (not line or line.startswith("#")):
            continue
        if ":" not in line:
            raise TableError(f"{path}, line {number}: write 'column: what it means'.")
        name = name or line.partition(":")[0]
        descriptions[name.strip()] = line[len(name) + 1 :].strip()
    return descriptions
