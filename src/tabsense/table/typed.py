"""A file's text as typed columns, for a frame whose values no later merge or slice can change."""

import re
import warnings
from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tabsense.errors import TableError, TabSenseWarning
from tabsense.io.options import Notation
from tabsense.io.values import LARGEST_EXACT_INTEGER, cell_text
from tabsense.table.blanks import BLANK_MARKERS
from tabsense.table.cells import SECONDS_A_DAY, Text
from tabsense.table.columns import Column, level_key
from tabsense.table.encode import encode
from tabsense.table.frames import FileTable
from tabsense.table.infer import infer_table
from tabsense.table.levels import BOOLEAN_LEVELS
from tabsense.table.parsing.detect import Detected, detect_dates, detect_numbers
from tabsense.table.parsing.numbers import plain_numbers
from tabsense.table.target.spelling import looks_like_regression

_DIGITS = re.compile(r"[.,]?\d(?:[\d.,]*\d)?")
_PLAIN_FROM = {".": str.maketrans("", "", ","), ",": str.maketrans(",", ".", ".")}


def typed_rows(file: FileTable) -> pa.Table:
    """A column stays text if a bare number or date would say less, as with 12% or a stray word.

    Such text is respelt with a decimal point and ISO dates, so that it needs no notation.
    """
    columns = [
        _typed_column(name, Text(column.combine_chunks(), file.notations[name]))
        if column.type in (pa.string(), pa.large_string())
        else column
        for name, column in zip(file.names, file.rows.columns, strict=True)
    ]
    return pa.table(columns, names=list(file.names))


def _typed_column(name: str, text: Text) -> pa.Array:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", TabSenseWarning)
        try:
            found = _detect(name, text)
        except TableError as error:
            if not _is_refused(name, replace(text, notation=Notation())):
                raise  # as plain text it would later be read one way, in silence
            found = None
            warnings.warn(f"{error} Until then the column stays text.", TabSenseWarning, stacklevel=2)
    if found is None:
        array = _booleans(text) or text.array
    else:
        array = _as_array(*found)
        if not _says_the_same(name, text, array, *found):
            return _respelt(text, *found)  # the fit will give the same warnings
    for warning in caught:
        warnings.warn(warning.message, stacklevel=4)
    return array


def _detect(name: str, text: Text) -> Detected | None:
    if text.array.null_count == len(text.array):
        return None
    return detect_numbers(name, text) or detect_dates(name, text)


def _is_refused(name: str, text: Text) -> bool:
    try:
        _detect(name, text)
    except TableError:
        return True
    return False


def _booleans(text: Text) -> pa.Array | None:
    """As a label, "unknown" can be a third class."""
    keys = [level_key(spelling) for spelling in text.spellings]
    if "unknown" in keys or not set() < set(keys) - BLANK_MARKERS <= set(BOOLEAN_LEVELS):
        return None
    return pa.array([None if key in BLANK_MARKERS else key == "true" for key in keys]).take(text.positions)


def _as_array(column: Column, values: NDArray[np.float64]) -> pa.Array:
    if column.kind == "date":
        seconds = pa.array(np.round(values * SECONDS_A_DAY), from_pandas=True)
        return seconds.cast(pa.int64()).cast(pa.timestamp("s"))
    are_whole = (values % 1 == 0).all() and (np.abs(values) < LARGEST_EXACT_INTEGER).all()
    return pa.array(values.astype(np.int64) if are_whole else values, from_pandas=True)


def _says_the_same(name: str, text: Text, array: pa.Array, column: Column, values: NDArray) -> bool:
    """Whether a model fitted on ``array`` would read the file's own cells as these values."""
    if plain_numbers(text.array) is not None:
        return True
    if column.stray_words or (column.unit and _could_be_classes(values)):
        return False
    file = FileTable(pa.table({name: text.array}), {name: text.notation._replace(stores_fractions=False)})
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", TabSenseWarning)
        fitted = infer_table(pa.table({name: array}), include=[name]).columns
        try:
            read = encode(file, [fitted.get(name, Column(name, column.kind))]).values[name]
        except TableError:
            return False
    return np.array_equal(read, values, equal_nan=True)


def _could_be_classes(values: NDArray[np.float64]) -> bool:
    """As labels, a few repeated amounts such as $5 and $10 are the names of classes."""
    filled = values[~np.isnan(values)]
    return len(np.unique(filled)) < len(filled) and not looks_like_regression(filled.tolist())[0]


def _respelt(text: Text, column: Column, values: NDArray[np.float64]) -> pa.Array:
    by_spelling = np.full(len(text.spellings), np.nan)
    by_spelling[text.positions] = values
    marks = _PLAIN_FROM[column.decimal or "."]

    def respell(cell: str, value: object) -> str | None:
        if value is None:
            return cell or None
        if column.kind == "date" or ("%" in cell and text.notation.percent == "fraction"):
            return cell_text(value)
        return _DIGITS.sub(lambda digits: digits[0].translate(marks), cell)

    cells = map(respell, text.spellings, _as_array(column, by_spelling).to_pylist())
    return pa.array(list(cells), pa.string()).take(text.positions)
