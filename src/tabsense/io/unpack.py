"""Any input as a file on disk that can be read more than once: pipes are copied, and archives unpacked."""

import bz2
import gzip
import lzma
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from tabsense.errors import TableError
from tabsense.files import PathLike, is_dash, open_input
from tabsense.io.formats import N_SIGNATURE_BYTES, Format, format_of
from tabsense.io.limits import check_unpacked

_PACKED = (Format.GZIP, Format.BZIP2, Format.XZ, Format.ZSTD, Format.ZIP)
_PACKED_SUFFIXES = {".gz", ".bz2", ".xz", ".zst", ".zip"}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "xl/sharedStrings.xml", "content.xml"}
_DOCUMENT_PARTS = {
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "Index/Document.iwa": "an Apple Numbers document",
}
_DOCUMENTATION = ("readme", "license", "licence")
_MOST_LAYERS = 3
_BYTES_A_BLOCK = 1 << 20


@dataclass(frozen=True)
class Content:
    path: Path
    format: Format
    file_size: int  # as the user gave it, before any unpacking
    is_gzipped: bool = False  # gzipped text is unpacked as it is read

    def open(self) -> pa.NativeFile:
        return pa.input_stream(self.path, compression="gzip" if self.is_gzipped else None)


def table_name(location: PathLike) -> str:
    """A file's name without its suffixes."""
    path = Path(location)
    if is_dash(path):
        return "table"
    return (path.with_suffix("") if path.suffix.lower() in _PACKED_SUFFIXES else path).stem


@contextmanager
def unpacked(path: PathLike) -> Iterator[Content]:
    """Any copies are temporary, and are removed when the block ends."""
    with ExitStack() as stack:

        def scratch() -> Path:
            folder = stack.enter_context(TemporaryDirectory(prefix="tabsense-", ignore_cleanup_errors=True))
            return Path(folder, "table")

        file = Path(path).expanduser()
        if is_dash(path) or not file.is_file():
            file = scratch()
            with open_input(path) as stream, file.open("wb") as copy:
                shutil.copyfileobj(stream, copy, _BYTES_A_BLOCK)
        content = _identify(file, file.stat().st_size)
        for _ in range(_MOST_LAYERS):
            if content.format in _PACKED:
                content = _identify(_unpack(content, scratch()), content.file_size)
        if content.format in _PACKED:
            raise TableError(f"It is packed more than {_MOST_LAYERS} times over. Unpack it first.")
        yield content


def _identify(file: Path, file_size: int) -> Content:
    with file.open("rb") as opened:
        content = Content(file, format_of(opened.read(N_SIGNATURE_BYTES)), file_size)
    if content.format is Format.GZIP:
        with gzip.open(file) as inner:
            if format_of(inner.read(N_SIGNATURE_BYTES)) is Format.TEXT:
                return Content(file, Format.TEXT, file_size, is_gzipped=True)
    if content.format is Format.ZIP:
        with zipfile.ZipFile(file) as archive:
            names = set(archive.namelist())
        for part in names & _DOCUMENT_PARTS.keys():
            raise TableError(f"It is {_DOCUMENT_PARTS[part]}. Export the table as CSV.")
        if names & _WORKBOOK_PARTS:
            return replace(content, format=Format.WORKBOOK)
    return content


def _unpack(content: Content, destination: Path) -> Path:
    with _open_packed(content) as stream, destination.open("wb") as file:
        while block := stream.read(_BYTES_A_BLOCK):
            file.write(block)
            check_unpacked(file.tell(), content.file_size)
    return destination


def _open_packed(content: Content) -> Any:
    match content.format:
        case Format.GZIP:
            return gzip.open(content.path)
        case Format.BZIP2:
            return bz2.open(content.path)
        case Format.XZ:
            return lzma.open(content.path)
        case Format.ZSTD:
            return pa.input_stream(content.path, compression="zstd")
    with zipfile.ZipFile(content.path) as archive:
        member = _only_member(archive)
        check_unpacked(member.file_size, content.file_size)
        try:
            return archive.open(member)
        except RuntimeError as error:
            raise TableError(
                "It needs a password, or an unusual method, to unpack. Unzip it first."
            ) from error


def _only_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    members = [member for member in archive.infolist() if not member.is_dir() and _could_be_table(member)]
    if len(members) != 1:
        listing = "".join(f", {member.filename!r}" for member in members[:5])
        raise TableError(
            f"The zip archive holds {len(members)} files{listing}. Unzip it, and name the table."
        )
    return members[0]


def _could_be_table(member: zipfile.ZipInfo) -> bool:
    """Not one of the hidden files that macOS adds, nor a note that came with the table."""
    return not PurePosixPath(member.filename).name.lower().startswith((".", *_DOCUMENTATION))
