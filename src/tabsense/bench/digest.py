"""Short hashes that are the same in every run and on every machine."""

import hashlib
from typing import Any

import msgspec


def digest(*parts: Any) -> str:
    """``parts`` are plain data, bytes or dataclasses of those."""
    return hashlib.sha256(msgspec.json.encode(parts, order="deterministic")).hexdigest()[:16]
