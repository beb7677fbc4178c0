"""Reading JSON Lines, and JSON that holds a list of records."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from tabsense.errors import TableError
from tabsense.io.limits import MAX_JSON_BYTES, check_unpacked, check_width
from tabsense.io.text import TextFile
from tabsense.io.values import column_array

_START = re.compile(r'\s*(\{\s*("(?:[^"\\\n]|\\.)*"\s*:|\})|\[\s*(\{\s*["}]|\[|\]\s*$))')
_VALUE = re.compile(r"\S")
_CHARACTERS_A_BLOCK = 1 << 20


def is_json(file: TextFile) -> bool:
    return _START.match(file.start) is not None


def read_records(file: TextFile) -> pa.RecordBatch:
    """A key that a record lacks is a blank. Nested objects give columns such as ``address.city``."""
    try:
        records = [dict(_flattened(record)) for record in _records(list(_documents(_whole_text(file))))]
    except json.JSONDecodeError as error:
        raise TableError(f"Line {error.lineno} is not valid JSON ({error.msg}).") from error
    except RecursionError as error:
        raise TableError("The JSON is nested too deeply for a table.") from error
    names = list(dict.fromkeys(name for record in records for name in record))
    if not names:
        raise TableError("The file is empty.")
    check_width(len(names))
    check_unpacked(8 * len(names) * len(records), file.content.file_size)
    return pa.record_batch([column_array(record.get(name) for record in records) for name in names], names)


def _whole_text(file: TextFile) -> str:
    blocks, size = [], 0
    with file.open() as stream:
        while block := stream.read(_CHARACTERS_A_BLOCK):
            blocks.append(block)
            size += len(block)
            check_unpacked(size, file.content.file_size)
            if size > MAX_JSON_BYTES:
                raise TableError(
                    f"It is over {MAX_JSON_BYTES // 10**6} MB, the limit for JSON. Save it as CSV."
                )
    return "".join(blocks)


def _documents(text: str) -> Iterator[Any]:
    decoder, end = json.JSONDecoder(), 0
    while start := _VALUE.search(text, end):
        document, end = decoder.raw_decode(text, start.start())
        yield document


def _records(documents: list[Any]) -> list[dict[str, Any]]:
    found = _unwrapped(documents[0]) if len(documents) == 1 else documents
    if not _are_records(found):
        raise TableError('The JSON holds no list of records, such as [{"age": 39}, ...]. Save it as that.')
    return found


def _unwrapped(document: Any) -> Any:
    """A web service puts its records under some key. An object without lists is one line of JSON Lines."""
    if not isinstance(document, dict):
        return document
    lists = [value for value in document.values() if value and _are_records(value)]
    if lists:
        return lists[0] if len(lists) == 1 else None
    return None if all(isinstance(value, dict | list) for value in document.values()) else [document]


def _are_records(values: Any) -> bool:
    return isinstance(values, list) and all(isinstance(value, dict) for value in values)


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value
