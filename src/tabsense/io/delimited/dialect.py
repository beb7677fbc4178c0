"""How a text file divides and quotes its cells."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product

from tabsense.errors import SettingError
from tabsense.io.limits import MAX_ROW_BYTES
from tabsense.io.rows import N_HEAD_ROWS, is_comment, usual_width

SEP_LINE = re.compile(r'"?sep=(.)"?[\r\n]')  # Excel's way to name the delimiter

_DELIMITERS = "\t;,|"  # of two that fit equally well, the comma is the likelier to be part of a cell
_SPACED_NAMES = re.compile(r'"[^"\r\n]*"( "[^"\r\n]*")+[\r\n]')  # as R's write.table gives by default
_ESCAPE = re.compile(r'\\(["\\])')


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    has_padding: bool = False  # spaces come before an opening quote
    has_backslashes: bool = False  # a quote within quotes is \" and not ""

    @property
    def is_standard(self) -> bool:
        return not (self.has_padding or self.has_backslashes)

    @cached_property
    def quoted_cell(self) -> re.Pattern[str]:
        """A whole cell in quotes."""
        other = rf"[^{re.escape(self.delimiter)}\r\n]"
        padding = " *" if self.has_padding else ""
        inside = r'(?:[^"\\]++|\\.|"")*+' if self.has_backslashes else '(?:[^"]++|"")*+'
        return re.compile(rf'(?<!{other}){padding}"({inside})"{padding}(?!{other})', re.DOTALL)

    def rows(self, lines: Iterable[str]) -> Iterator[list[str]]:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
        if self.has_backslashes:  # the module's own escapechar would also turn \N into N
            lines = map(_with_doubled_quotes, lines)
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=self.has_padding)

    def split_line(self, line: str) -> list[str]:
        """One line's cells, where a quote that the line does not close is an ordinary character."""
        line, cells, start = line.rstrip("\r\n"), [], 0
        while start <= len(line):
            if quoted := self.quoted_cell.match(line, start):
                end = quoted.end()
                cells.append(next(self.rows([quoted[0]]))[0])
            else:
                end = line.find(self.delimiter, start)
                end = len(line) if end < 0 else end
                cells.append(line[start:end].lstrip(" " if self.has_padding else ""))
            start = end + 1
        return cells


def detect_dialect(text: str, lines: Sequence[str], delimiter: str | None) -> Dialect:
    """From the start of a file. Of the ways to quote, the one that leaves the fewest quotes unexplained."""
    delimiters = _checked(delimiter) or _declared(text) or _DELIMITERS
    return max((_quoting(text, each) for each in delimiters), key=lambda dialect: _regularity(dialect, lines))


def _checked(delimiter: str | None) -> str | None:
    if delimiter in ("tab", r"\t"):
        return "\t"
    if delimiter is not None and (len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n'):
        raise SettingError(f"The delimiter must be one ASCII character or 'tab', not {delimiter!r}.")
    return delimiter


def _declared(text: str) -> str | None:
    if line := SEP_LINE.match(text):
        return line[1]
    return " " if _SPACED_NAMES.match(text) else None


def _quoting(text: str, delimiter: str) -> Dialect:
    if delimiter not in text:
        return Dialect(delimiter)
    paddings = [False, True] if f'{delimiter} "' in text or '  "' in text else [False]
    escapes = [False, True] if '\\"' in text else [False]
    dialects = [Dialect(delimiter, *way) for way in product(paddings, escapes)]
    if len(dialects) == 1:
        return dialects[0]
    return min(dialects, key=lambda dialect: dialect.quoted_cell.sub("", text).count('"'))


def _regularity(dialect: Dialect, lines: Sequence[str]) -> tuple[int, int]:
    """How many rows have the same width, and how early they start."""
    rows = list(islice((row for row in dialect.rows(lines) if not is_comment(row)), N_HEAD_ROWS))
    width = usual_width(rows)
    if width == 1:  # a long footer or title can outnumber the rows of a short table
        wider = [row for row in rows if len(row) > 1]
        is_one_block = len(wider) > 2 and len(set(map(len, wider))) == 1 and rows[: len(wider)] == wider
        width = len(wider[0]) if is_one_block else width
    regular = [number for number, row in enumerate(rows) if len(row) == width > 1]
    return (len(regular), -regular[0]) if regular else (0, dialect.delimiter == ",")


def _with_doubled_quotes(line: str) -> str:
    return _ESCAPE.sub(lambda escape: '""' if escape[1] == '"' else "\\", line)
