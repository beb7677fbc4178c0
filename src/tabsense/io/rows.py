"""A file's rows as lists of text, before it is known which of them are data."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

Row = Sequence[str]

N_HEAD_ROWS = 200  # rows that are enough to tell the layout

_COMMENT = re.compile(r"#+(\s|$)|##")


def n_filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def is_comment(row: Row) -> bool:
    """Whether a line starts as a comment does. A first cell such as #1024 or #N/A is a value."""
    return bool(row) and (_COMMENT.match(row[0]) is not None or (len(row) == 1 and row[0].startswith("#")))


def usual_width(rows: Iterable[Row]) -> int:
    """The commonest length of a row; of equally common ones, the first."""
    filled = [row for row in rows if any(map(str.strip, row))]
    widths = Counter(len(row) for row in filled if not is_comment(row)) or Counter(map(len, filled))
    return max(widths, key=widths.__getitem__, default=0)


def excerpt(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")
