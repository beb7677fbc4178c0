"""Dropout that is fast on a CPU, where drawing a mask takes longer than the matrix product beside it."""

import torch
from torch import Tensor, nn

_LEAST_POOL = 2**20


class _Masks:
    """Random bits drawn once; each mask is a slice of them at a random offset."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._pools: dict[torch.dtype, Tensor] = {}

    def like(self, x: Tensor) -> Tensor:
        pool = self._pools.get(x.dtype)
        if pool is None or len(pool) < 2 * x.numel():
            is_kept = torch.rand(max(2 * x.numel(), _LEAST_POOL)) >= self._rate
            pool = self._pools[x.dtype] = (is_kept / (1 - self._rate)).to(x.dtype)
        start = int(torch.randint(len(pool) - x.numel(), ()))
        return pool[start : start + x.numel()].view(x.shape)


class _PooledDropout(nn.Module):
    def __init__(self, masks: _Masks) -> None:
        super().__init__()
        self._masks = masks

    def forward(self, x: Tensor) -> Tensor:
        return x * self._masks.like(x) if self.training else x


def pool_dropout(network: nn.Module) -> None:
    """Replace every ``nn.Dropout`` in a network on the CPU."""
    masks: dict[float, _Masks] = {}
    for parent in list(network.modules()):
        for name, child in list(parent.named_children()):
            if isinstance(child, nn.Dropout) and child.p:
                setattr(parent, name, _PooledDropout(masks.setdefault(child.p, _Masks(child.p))))
