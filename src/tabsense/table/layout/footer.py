"""Notes and totals below a table."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tabsense.io.rows import Row, is_comment, n_filled
from tabsense.io.values import cell_text
from tabsense.table.blanks import is_blank_marker
from tabsense.table.cells import Numbers, Text, as_text, from_arrow
from tabsense.table.layout.profile import (
    N_COLUMNS_JUDGED,
    KnownCells,
    Profile,
    Verdict,
    are_values,
    is_sentence,
)
from tabsense.table.parsing.numbers import plain_numbers, read_numbers

MOST_FOOTER_ROWS = 40

_N_ROWS_PROFILED = 200
_FEWEST_ROWS_SUMMED = 10
_ROUNDING = 0.005
_SUM = re.compile(
    r"(grand |sub-?)?(totals?|totale|totaal|sum|summe|gesamt(summe|ergebnis)?)( ?\(.*\))?:?", re.IGNORECASE
)
_STATISTIC = re.compile(r"(average|avg|mean|median|min(imum)?|max(imum)?|count|std):?", re.IGNORECASE)
_NOTE = re.compile(
    r"```|\* |©|\(\d+ rows?\b|(sources?|notes?) ?:|(generated|exported|printed) (on|at|by|from)\b",
    re.IGNORECASE,
)


def is_note(row: Row) -> bool:
    """Whether a line that does not fit the table's width says by itself that it is a remark."""
    return is_comment(row) or (len(row) == 1 and _NOTE.match(row[0].strip()) is not None)


def row_texts(rows: pa.RecordBatch) -> list[Row]:
    columns = ([cell_text(cell) or "" for cell in column.to_pylist()] for column in rows.columns)
    return list(zip(*columns, strict=True))


def count_footer_rows(
    rows: pa.RecordBatch, known: KnownCells, *, is_whole: bool, set_apart: Collection[int], n_ragged: int
) -> int:
    """The footer starts at the highest row that cannot be data and has no plain row of data under it.

    ``is_whole`` says that no rows came before these. ``set_apart`` are rows that follow an empty one.
    The last ``n_ragged`` rows had too few or too many cells.
    """
    if rows.num_columns < 2:
        return 0
    # A column that is far to the right must be judged if the last row has nothing else.
    judged = sorted(
        range(rows.num_columns), key=lambda at: len(rows) > 0 and not rows.column(at)[-1].is_valid
    )
    rows = rows.select(sorted(judged[:N_COLUMNS_JUDGED]))
    texts = row_texts(rows[-_N_ROWS_PROFILED:] if len(rows) > _N_ROWS_PROFILED else rows)
    n_rows = 0
    for count in range(1, min(MOST_FOOTER_ROWS, len(rows) - 1) + 1):
        row, upto = texts[-count], rows[: len(rows) - count + 1]
        profile = Profile(texts[:-count], rows.schema.names, known)
        label = _label_position(row, profile, upto)
        if label is not None:
            is_certain = _is_summary(row, label, profile, upto, is_whole)
        elif (verdicts := profile.objections(row)) is not None:
            is_ragged, is_set_apart = count <= n_ragged, len(upto) - 1 in set_apart
            is_certain = _is_remark(row, verdicts, is_ragged, is_set_apart) or _is_stray(row, profile, upto)
        elif not (is_certain := _is_bare_total(upto, row)):
            break
        n_rows = count if is_certain else n_rows
    return n_rows


def _is_remark(row: Row, verdicts: Counter[Verdict], is_ragged: bool, is_set_apart: bool) -> bool:
    """For a row in which no cell agrees. A new level, or a word among numbers, is not enough by itself."""
    cells = [cell.strip() for cell in row if cell.strip()]
    is_lone, n_clashes = len(cells) == 1, verdicts[Verdict.CLASHES]
    if is_set_apart and n_clashes:
        return True
    is_marked = bool(cells) and (_NOTE.match(cells[0]) is not None or is_comment([cells[0], ""]))
    is_wordy = n_clashes > 1 or (n_clashes > 0 and (is_lone or any(map(is_sentence, cells))))
    is_partial = verdicts[Verdict.IS_MISSING] > 0 or (is_ragged and not row[-1])
    return is_partial and (is_marked or is_wordy or (is_lone and is_set_apart))


def _is_stray(row: Row, profile: Profile, rows: pa.RecordBatch) -> bool:
    """Whether the row's cells are all in columns that have no name and no other cell."""
    used = zip(row, rows.schema.names, profile.columns, strict=True)
    return not any(name or column.filled for cell, name, column in used if cell.strip())


def _label_position(row: Row, profile: Profile, rows: pa.RecordBatch) -> int | None:
    """Where a word such as "Total" or "Printed:" is, if only values follow it and it is not a level."""
    position, *others = (at for at, cell in enumerate(row) if cell.strip()) if n_filled(row) else (0,)
    word, rest = row[position].strip(), [row[at] for at in others]
    is_label = _SUM.fullmatch(word) or _STATISTIC.fullmatch(word) or word.endswith(":")
    if not (is_label and rest and (are_values(rest) | is_blank_marker(rest)).all()):
        return None
    column = rows.column(position)
    is_level = profile.columns[position].has_level(word) or (
        column.type == pa.string() and pc.equal(column, row[position]).true_count > 1
    )
    return None if is_level else position


def _is_summary(row: Row, label: int, profile: Profile, rows: pa.RecordBatch, is_whole: bool) -> bool:
    """A grade can be "Average" and a product "Total", so the rest of the row must confirm the word."""
    word, column = row[label].strip(), profile.columns[label]
    is_sum = _SUM.fullmatch(word) is not None
    lacks_words = any(
        other.judge(cell) is Verdict.IS_MISSING and other.kind != "number"
        for cell, other in zip(row, profile.columns, strict=True)
    )
    is_out_of_place = column.kind == "text" and column.judge(word) is Verdict.IS_NEW
    if column.has_values or is_out_of_place or (lacks_words and (is_sum or column.kind != "level")):
        return True
    if word.endswith(":") and not any(cell.endswith(":") for cell in column.filled):
        return True
    measured = [at for at, cell in enumerate(row) if cell.strip() and profile.columns[at].kind == "number"]
    columns = [column_numbers(rows.column(at)) for at in measured]
    if is_sum:
        return any(_ends_in_sum(values, is_whole) for values in columns)
    return is_whole and len(rows) > _FEWEST_ROWS_SUMMED and bool(columns) and all(map(_ends_in_mean, columns))


def column_numbers(column: pa.Array | pa.ChunkedArray) -> NDArray[np.float64]:
    """Each cell's value under either decimal mark."""
    text = as_text(from_arrow(column))
    return read_numbers(text.spellings)[0].pairs[text.positions]


def _ends_in_sum(values: NDArray[np.float64], is_whole: bool) -> bool:
    """If earlier batches are gone, the test is only that the last value is at least the sum of the rest."""
    last, sums = values[-1], np.nansum(values[:-1], axis=0)
    matches = np.isclose(last, sums, rtol=_ROUNDING) if is_whole else np.abs(last) >= np.abs(sums)
    return bool((matches & (np.count_nonzero(np.nan_to_num(values[:-1]), axis=0) > 1)).any())


def _ends_in_mean(values: NDArray[np.float64]) -> bool:
    means = np.nansum(values[:-1], axis=0) / np.maximum(np.isfinite(values[:-1]).sum(axis=0), 1)
    return bool(np.isclose(values[-1], means, rtol=_ROUNDING).any())


def _is_bare_total(rows: pa.RecordBatch, last_row: Row) -> bool:
    """Whether each filled cell of the last row is the sum of its column."""
    has_long_sum = False
    for column in (column for column, cell in zip(rows.columns, last_row, strict=True) if cell):
        cells = from_arrow(column)
        values = cells.values if isinstance(cells, Numbers) else None
        values = plain_numbers(cells.array) if isinstance(cells, Text) else values
        if values is None or not np.isclose(values[-1], np.nansum(values[:-1]), rtol=1e-6, atol=0):
            return False
        has_long_sum |= (
            bool(values[-1]) and int(np.count_nonzero(np.nan_to_num(values))) > _FEWEST_ROWS_SUMMED
        )
    return has_long_sum
