"""The training loop that all the networks share."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from tabsense.bench import encodings
from tabsense.bench.fold import Encoding, Rows, Training
from tabsense.bench.models.dropout import pool_dropout
from tabsense.bench.spec import Context, NotRunError, Predict, Settings
from tabsense.llm.embedded.device import has_fast_bfloat16

Inputs = tuple[Tensor, Tensor]  # numbers, level codes

_PREDICTION_BATCH = 512

# Making the first optimiser takes a second of imports, so it is done before any trial is timed.
torch.optim.AdamW([torch.zeros(1)])


@dataclass(frozen=True)
class Shape:
    n_numbers: int
    cardinalities: list[int]
    n_outputs: int


class Network(nn.Module):
    """Maps numbers and level codes to (rows, outputs), or to (rows, members, outputs) for an ensemble."""

    def remember(self, numbers: Tensor, codes: Tensor) -> None:
        """Called once with the rows to be fitted on, for a network that compares other rows with them."""


Build = Callable[[Shape, Settings], Network]


def shape_of(training: Training) -> Shape:
    cardinalities = training.rows.encoded(encodings.levels).max(axis=0) + 1
    n_numbers = training.rows.encoded(_number_encoding(training)).shape[1]
    return Shape(n_numbers, cardinalities.tolist(), training.n_classes or 1)


def start_torch(context: Context) -> None:
    if context.device == "cuda" and not torch.cuda.is_available():
        raise NotRunError("torch finds no CUDA device.")
    torch.manual_seed(context.seed)
    torch.set_num_threads(context.n_threads)
    torch.set_flush_denormal(True)  # tiny gradients otherwise take the CPU's slow path


def mixed_precision(device: str) -> torch.autocast:
    return torch.autocast(device, torch.bfloat16, enabled=has_fast_bfloat16(device))


def copied_weights(network: nn.Module) -> dict[str, Tensor]:
    return {name: value.clone() for name, value in network.state_dict().items()}


def fit_network(build: Build, training: Training, settings: Settings, context: Context) -> Predict:
    """AdamW, with early stopping on a fifth of the training rows; the best epoch's weights are kept."""
    start_torch(context)
    device = context.device

    is_regression = training.task.is_regression
    centre, spread = (training.y.mean(), training.y.std() or 1.0) if is_regression else (0, 1)
    y = torch.as_tensor((training.y - centre) / spread).to(
        device, torch.float32 if is_regression else torch.int64
    )
    numbers, codes = _tensors(training.rows, training, device)
    fit, stop = ((numbers[rows], codes[rows], y[rows]) for rows in training.stopping_split)

    network = build(shape_of(training), settings).to(device)
    network.remember(*fit[:2])
    if device == "cpu":
        pool_dropout(network)
    _train(network, fit, stop, settings, context)

    def predict(rows: Rows) -> NDArray:
        outputs = _evaluate(network, _tensors(rows, training, device))
        if is_regression:
            return outputs.mean(dim=1)[:, 0].cpu().double().numpy() * spread + centre
        return outputs.softmax(dim=2).mean(dim=1).cpu().numpy()

    return predict


def _train(
    network: Network, fit: tuple[Tensor, ...], stop: tuple[Tensor, ...], settings: Settings, context: Context
) -> None:
    optimiser = torch.optim.AdamW(
        network.parameters(), settings["learning_rate"], weight_decay=settings["weight_decay"], fused=True
    )
    scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser, factor=0.2, patience=30, min_lr=2e-5)
    best_loss, best_epoch, best_weights = math.inf, 0, None
    for epoch in range(1, settings["max_epochs"] + 1):
        _train_epoch(network, optimiser, fit, settings["batch_size"], context)
        loss = _loss(_evaluate(network, (stop[0], stop[1])), stop[2]).item()
        if loss < best_loss:
            best_loss, best_epoch = loss, epoch
            best_weights = copied_weights(network)
        if settings["scheduler"]:
            scheduler.step(loss)
        if epoch - best_epoch >= settings["patience"] or context.cut_short:
            break
    if best_weights is None:
        raise FloatingPointError("training diverged")
    network.load_state_dict(best_weights)
    context.measures |= {"n_epochs": epoch, "best_epoch": best_epoch}


def _train_epoch(
    network: Network,
    optimiser: torch.optim.Optimizer,
    fit: tuple[Tensor, ...],
    batch_size: int,
    context: Context,
) -> None:
    network.train()
    numbers, codes, y = fit
    # Batches of equal size: batch normalisation cannot take a last one with a single row.
    for rows in torch.randperm(len(y), device=y.device).tensor_split(math.ceil(len(y) / batch_size)):
        optimiser.zero_grad()
        _loss(_forward(network, numbers[rows], codes[rows]), y[rows]).backward()
        optimiser.step()
        if context.out_of_time():
            return


def _evaluate(network: Network, inputs: Inputs) -> Tensor:
    network.eval()
    with torch.no_grad():
        batches = (tensor.split(_PREDICTION_BATCH) for tensor in inputs)
        return torch.cat(list(map(partial(_forward, network), *batches)))


def _forward(network: Network, numbers: Tensor, codes: Tensor) -> Tensor:
    """(rows, members, outputs) in float32; a plain network is an ensemble of one."""
    with mixed_precision(numbers.device.type):
        outputs = network(numbers, codes)
    return outputs.float().view(len(numbers), -1, outputs.shape[-1])


def _loss(outputs: Tensor, y: Tensor) -> Tensor:
    """The mean of the members' own losses."""
    y = y[:, None].expand(-1, outputs.shape[1])
    if y.is_floating_point():
        return functional.mse_loss(outputs[:, :, 0], y)
    return functional.cross_entropy(outputs.flatten(0, 1), y.flatten())


def _number_encoding(training: Training) -> Encoding[NDArray]:
    return encodings.numbers if training.is_gaussian else encodings.gaussian


def _tensors(rows: Rows, training: Training, device: str) -> Inputs:
    def make() -> Inputs:
        numbers = torch.tensor(rows.encoded(_number_encoding(training)), dtype=torch.float32, device=device)
        return numbers, torch.tensor(rows.encoded(encodings.levels), device=device)

    return rows.shared(("tensors", device), make)
