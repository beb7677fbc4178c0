"""What SCARF and STUNT share: an encoder that is learned without labels, once for every number of labels."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from tabsense.bench.digest import digest
from tabsense.bench.fewshot.models.inputs import Scaling, Vectoriser, training_part
from tabsense.bench.fold import Training
from tabsense.bench.models.training import mixed_precision, start_torch
from tabsense.bench.spec import Context, Settings

# From the training part, as a frame and as vectors, to the encoder.
Pretrain = Callable[[pd.DataFrame, NDArray, Settings, Context], nn.Module]

_MOST_HELD_OUT = 1_024


@dataclass(frozen=True)
class Pretrained:
    """Trials share it, so one that trains further must work on a copy of the encoder."""

    vectorise: Vectoriser
    encoder: nn.Module
    measures: dict[str, float]

    def inputs(self, rows: pd.DataFrame, device: str) -> Tensor:
        return torch.as_tensor(self.vectorise(rows), device=device)


_latest: dict[Pretrain, tuple[str, Pretrained]] = {}


def pretrained(
    pretrain: Pretrain, scaling: Scaling, training: Training, settings: Settings, context: Context
) -> Pretrained:
    """The result of ``pretrain`` on the training part. Each method's latest stays in memory."""
    frame = training_part(training)
    cells = pd.util.hash_pandas_object(frame).to_numpy().tobytes()
    key = digest(cells, list(frame.columns), settings, context.seed, context.device)
    known_key, result = _latest.get(pretrain, ("", None))
    if result is None or known_key != key:
        start_torch(context)
        started = time.process_time()
        vectorise = Vectoriser.fit(frame, scaling)
        encoder = pretrain(frame, vectorise(frame), settings, context)
        context.measures["pretraining_seconds"] = time.process_time() - started
        result = Pretrained(vectorise, encoder, dict(context.measures))
        if not context.cut_short:
            _latest[pretrain] = key, result
    context.measures |= result.measures
    start_torch(context)  # seed again, so that a reused encoder gives the same result as a new one
    return result


def held_out_rows(n_rows: int, share: float, rng: np.random.Generator) -> tuple[NDArray, NDArray]:
    """Positions of the rows to pre-train on, and of those that say when to stop."""
    held, kept = np.split(rng.permutation(n_rows), [min(max(round(share * n_rows), 1), _MOST_HELD_OUT)])
    return kept, held


def forward(network: nn.Module, inputs: Tensor) -> Tensor:
    with mixed_precision(inputs.device.type):
        return network(inputs).float()
