"""SCARF (Bahri et al. 2022): learn to match each row with a corrupted copy of it, then fine-tune."""

import copy
import math
from collections.abc import Callable

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from tabsense.bench.fewshot.models.inputs import column_of_each_input, z_scores
from tabsense.bench.fewshot.models.pretraining import forward, held_out_rows, pretrained
from tabsense.bench.fold import Rows, Training
from tabsense.bench.models.training import copied_weights
from tabsense.bench.spec import Context, Predict, Settings

_ENCODER_LAYERS = 4
_HELD_OUT_SHARE = 0.1
_HELD_OUT_COPIES = 1_024  # a small held-out set is corrupted several times over, to steady its loss

Loss = Callable[[Tensor], Tensor]  # of the rows at these positions


def fit(training: Training, settings: Settings, context: Context) -> Predict:
    start = pretrained(_pretrain, z_scores, training, settings, context)
    head = _head(settings["width"], training.n_classes).to(context.device)
    network = nn.Sequential(copy.deepcopy(start.encoder), head)
    X = start.inputs(training.rows.frame, context.device)
    y = torch.as_tensor(training.y, device=context.device)

    def loss(rows: Tensor) -> Tensor:
        return functional.cross_entropy(forward(network, X[rows]), y[rows])

    fitted, held = map(torch.as_tensor, training.stopping_split)
    context.measures["n_epochs"] = _train(
        network, loss, fitted, lambda: loss(held), settings["tuning_epochs"], settings, context
    )

    @torch.no_grad()
    def predict(rows: Rows) -> NDArray:
        return network(start.inputs(rows.frame, context.device)).double().softmax(dim=1).cpu().numpy()

    return predict


def corrupt(clean: Tensor, donors: Tensor, column_of: Tensor, rate: float) -> Tensor:
    """Each row with ``rate`` of its columns taken from random ``donors``; a category's inputs go together."""
    shape, device = (len(clean), int(column_of.max()) + 1), clean.device
    is_corrupted = torch.rand(shape, device=device).argsort(dim=1) < int(rate * shape[1])
    drawn = donors.gather(0, torch.randint(len(donors), shape, device=device)[:, column_of])
    return torch.where(is_corrupted[:, column_of], drawn, clean)


def _pretrain(frame: pd.DataFrame, vectors: NDArray, settings: Settings, context: Context) -> nn.Module:
    width, device = settings["width"], context.device
    sizes = [vectors.shape[1], *[width] * (_ENCODER_LAYERS - 1)]
    encoder = nn.Sequential(*(part for size in sizes for part in (nn.Linear(size, width), nn.ReLU())))
    network = nn.Sequential(encoder, _head(width, width)).to(device)
    X = torch.as_tensor(vectors, device=device)
    column_of = torch.as_tensor(column_of_each_input(frame), device=device)

    def pair(rows: Tensor) -> Tensor:
        return torch.cat([X[rows], corrupt(X[rows], X, column_of, settings["corruption"])])

    def loss(both: Tensor) -> Tensor:
        clean, corrupted = functional.normalize(forward(network, both)).chunk(2)
        return functional.cross_entropy(clean @ corrupted.T, torch.arange(len(clean), device=device))

    rng = np.random.default_rng(context.seed)
    fitted, held = map(torch.as_tensor, held_out_rows(len(X), _HELD_OUT_SHARE, rng))
    batches = held.split(settings["batch_size"]) * min(math.ceil(_HELD_OUT_COPIES / len(held)), 10)
    fixed_pairs = [pair(rows) for rows in batches]
    context.measures["n_pretraining_epochs"] = _train(
        network,
        lambda rows: loss(pair(rows)),
        fitted,
        lambda: torch.stack([loss(both) for both in fixed_pairs]).mean(),
        settings["pretraining_epochs"],
        settings,
        context,
    )
    return encoder


def _train(
    network: nn.Module,
    loss: Loss,
    rows: Tensor,
    held_out_loss: Callable[[], Tensor],
    max_epochs: int,
    settings: Settings,
    context: Context,
) -> int:
    """Keep the weights of the epoch with the lowest held-out loss, and return that epoch."""
    optimiser = torch.optim.Adam(network.parameters(), settings["learning_rate"], fused=True)
    best_loss, best_epoch, best_weights = math.inf, 0, copied_weights(network)
    for epoch in range(1, max_epochs + 1):
        for batch in rows[torch.randperm(len(rows))].split(settings["batch_size"]):
            optimiser.zero_grad()
            loss(batch).backward()
            optimiser.step()
        with torch.no_grad():
            if (latest := held_out_loss().item()) < best_loss:
                best_loss, best_epoch, best_weights = latest, epoch, copied_weights(network)
        if epoch - best_epoch >= settings["patience"] or context.out_of_time():
            break
    network.load_state_dict(best_weights)
    return best_epoch


def _head(width: int, n_outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, n_outputs))
