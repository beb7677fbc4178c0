"""Choosing the device that torch runs on, and its number type."""

from functools import cache
from typing import Any


def fastest_device() -> tuple[str, Any]:
    """The device to run on, and a number type that it has instructions for."""
    import torch

    if torch.cuda.is_available():
        return "cuda", torch.bfloat16 if has_fast_bfloat16("cuda") else torch.float16
    if torch.backends.mps.is_available():
        return "mps", torch.float16
    return "cpu", torch.bfloat16 if has_fast_bfloat16("cpu") else torch.float32


@cache
def has_fast_bfloat16(device: str) -> bool:
    """Whether "cpu" or "cuda" has instructions for it. Emulated, it is several times slower than float32."""
    import torch

    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = torch.cpu.get_capabilities()
    return any(features.get(flag) for flag in ("avx512_bf16", "amx_bf16", "bf16"))
