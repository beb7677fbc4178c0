"""A file's first rows, as lists of text."""

from collections.abc import Sequence

Row = Sequence[str]

N_HEAD_ROWS = 60  # rows that are enough to tell the layout


def n_filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def excerpt(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")
