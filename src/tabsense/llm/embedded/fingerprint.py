"""A digest of a model's weights that reads a few megabytes of them, and needs no torch.

It samples every tensor, since fine-tuning may change only some. It does not depend on how the tensors are
divided among files. A safetensors file is an 8-byte length, a JSON header of that length, and the tensors.
"""

import hashlib
import mmap
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

_LENGTH_BYTES = 8
_SAMPLE_BYTES = 4_096


class _Tensor(msgspec.Struct):
    dtype: str
    shape: list[int]
    data_offsets: tuple[int, int]


def fingerprint_of(files: Iterable[Path]) -> str:
    """Raises ``ValueError`` for a file that is cut short or is not in the safetensors format."""
    samples = sorted(sample for file in files for sample in _samples(file))
    return hashlib.sha256(msgspec.msgpack.encode(samples)).hexdigest()


def _samples(path: Path) -> Iterator[tuple[str, str, list[int], list[bytes]]]:
    """Each tensor's name, type and shape, and bytes from its start, middle and end."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        data_start = _LENGTH_BYTES + int.from_bytes(content[:_LENGTH_BYTES], "little")
        if data_start > len(content):
            raise ValueError(f"{path} ends within its header.")
        header = msgspec.json.decode(content[_LENGTH_BYTES:data_start], type=dict)
        header.pop("__metadata__", None)
        for name, tensor in msgspec.convert(header, dict[str, _Tensor]).items():
            start, end = (data_start + offset for offset in tensor.data_offsets)
            if end > len(content):
                raise ValueError(f"{path} ends within {name}.")
            places = (start, (start + end) // 2, max(start, end - _SAMPLE_BYTES))
            samples = [content[place : min(place + _SAMPLE_BYTES, end)] for place in places]
            yield name, tensor.dtype, tensor.shape, samples
