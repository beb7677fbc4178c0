"""The model file: versioned JSON, checked before any of it is used."""

from pathlib import Path

import msgspec

from tabsense.errors import ModelFileError
from tabsense.files import PathLike, write_file
from tabsense.model.checks import check_model
from tabsense.model.parts import Model

FORMAT = "tabsense-model"
VERSION = 2  # every field that is new since version 1 has a default, so those files open as they are
MAX_BYTES = 256 * 2**20


class _Header(msgspec.Struct):
    format: str
    version: int


class _File(_Header):
    model: Model


def save_model(model: Model, path: PathLike) -> None:
    content = msgspec.json.encode(_File(FORMAT, VERSION, model))
    if not model.trees:  # at one number a line, trees would triple the file
        content = msgspec.json.format(content, indent=1)
    if len(content) >= MAX_BYTES:
        raise ModelFileError(f"The model is over {MAX_BYTES >> 20} MB. Fit with a smaller `max_leaves=`.")
    write_file(path, content + b"\n")


def load_model(path: PathLike) -> Model:
    if Path(path).stat().st_size > MAX_BYTES:
        raise ModelFileError(f"{path} is over {MAX_BYTES >> 20} MB, the limit for a model file.")
    return decode_model(Path(path).read_bytes(), str(path))


def decode_model(content: bytes, name: str) -> Model:
    try:
        header = msgspec.json.decode(content, type=_Header)
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError):
        header = None
    if header is None or header.format != FORMAT:
        raise ModelFileError(f"{name} is not a whole tabsense model file. Make one with `tabsense fit`.")
    if not 1 <= header.version <= VERSION:
        raise ModelFileError(
            f"{name} has format version {header.version}, and this tabsense reads up to version {VERSION}. "
            "Upgrade tabsense."
        )
    try:
        model = msgspec.json.decode(content, type=_File).model
        check_model(model)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise ModelFileError(f"{name} is damaged ({error}). Fit the model again.") from error
    return model
