"""A file of text: its encoding, its start and its lines."""

import codecs
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from tabsense.errors import SettingError, TableError, TabSenseWarning
from tabsense.files import text_encoding
from tabsense.io.limits import MAX_ROW_BYTES
from tabsense.io.unpack import Content


class TextFile:
    def __init__(self, content: Content, encoding: str | None, name: str) -> None:
        self.content = content
        with content.open() as stream:
            start = _whole_characters(stream.read(MAX_ROW_BYTES))
        self.encoding = _checked(encoding) if encoding else _detected(start, name)
        self.start = start.decode(self.encoding, errors="replace").removeprefix("\ufeff")

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """Line ends are left as they are."""
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        try:
            with io.TextIOWrapper(self.content.open(), encoding, newline="") as stream:
                yield stream
        except UnicodeError as error:
            example = "cp1252" if self.encoding == "utf-8" else "utf-8"
            raise TableError(
                f'Not all of it is {self.encoding} text. Name another, such as `encoding="{example}"`.'
            ) from error


def _whole_characters(start: bytes) -> bytes:
    """The start of a longer file, cut where no encoding has half a character."""
    end = len(start)
    while len(start) == MAX_ROW_BYTES and end and start[end - 1] >= 0x80:
        end -= 4
    return start[:end]


def _checked(encoding: str) -> str:
    try:
        "".encode(encoding).decode(encoding)
    except LookupError:
        raise SettingError(f"There is no encoding {encoding!r}. Try utf-8, utf-16 or cp1252.") from None
    return codecs.lookup(encoding).name


def _detected(start: bytes, name: str) -> str:
    encoding = text_encoding(start)
    if encoding is None or (encoding in ("utf-8", "cp1252") and b"\0" in start[:16]):
        raise TableError(
            "It is in no known table format, and is not text in UTF-8, Windows-1252, or UTF-16 with a "
            "byte-order mark. Export the table as CSV; or if it is text, name its encoding with `encoding=`."
        )
    if encoding == "cp1252":
        message = (
            f"{name} is not UTF-8, and was read as Windows-1252. If letters look wrong, set `encoding=`."
        )
        warnings.warn(message, TabSenseWarning, stacklevel=2)
    return encoding
