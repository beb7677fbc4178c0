"""SAINT (Somepalli et al. 2021): attention across columns, then across rows. Its authors publish no package.

In training, the rows of a batch attend to one another. Afterwards a row attends to itself and to one fixed
batch of training rows, so its prediction does not depend on the rows scored beside it.
"""

import math

import torch
from rtdl_revisiting_models import CategoricalEmbeddings
from torch import Tensor, nn
from torch.nn import functional

from tabsense.bench.fold import Training
from tabsense.bench.models.training import Network, Shape, fit_network, shape_of
from tabsense.bench.spec import Context, Predict, Settings

_COLUMN_HEAD_WIDTH, _ROW_HEAD_WIDTH = 16, 64
_EMBEDDING_HIDDEN, _OUTPUT_HIDDEN = 100, 1000
_MANY_COLUMNS = 50
_MOST_WEIGHTS = 200_000_000  # about 4 GB, counting gradients, AdamW's state and a checkpoint


class _Block(nn.Module):
    """Self-attention, then a gated feed-forward layer."""

    def __init__(self, width: int, n_heads: int, head_width: int, dropout: float) -> None:
        super().__init__()
        self.n_heads = n_heads
        self.attention_norm, self.feed_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.to_qkv = nn.Linear(width, 3 * n_heads * head_width, bias=False)
        self.from_heads = nn.Linear(n_heads * head_width, width)
        self.widen, self.narrow = nn.Linear(width, 8 * width), nn.Linear(4 * width, width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor, may_attend: Tensor | None = None) -> Tensor:
        x = self.attention_norm(x)
        query, key, value = self.to_qkv(x).unflatten(2, (3, self.n_heads, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value, may_attend)
        x = self.feed_norm(x + self.from_heads(attended.transpose(1, 2).flatten(2)))
        hidden, gate = self.widen(x).chunk(2, dim=-1)
        return x + self.narrow(self.dropout(hidden * functional.gelu(gate)))


class _NumberEmbeddings(nn.Module):
    """A small MLP for each column, all computed at once."""

    def __init__(self, n_columns: int, width: int) -> None:
        super().__init__()
        bound = 1 / math.sqrt(_EMBEDDING_HIDDEN)
        self.first = nn.Parameter(torch.empty(2, n_columns, _EMBEDDING_HIDDEN).uniform_(-1, 1))
        self.second = nn.Parameter(torch.empty(n_columns, _EMBEDDING_HIDDEN, width).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(n_columns, width).uniform_(-bound, bound))

    def forward(self, numbers: Tensor) -> Tensor:
        hidden = (numbers[:, :, None] * self.first[0] + self.first[1]).relu()
        return torch.einsum("rch,chw->rcw", hidden, self.second) + self.bias


class Saint(Network):
    def __init__(self, shape: Shape, settings: Settings) -> None:
        super().__init__()
        width, n_heads, dropout = settings["width"], settings["n_heads"], settings["dropout"]
        row_width = width * _n_tokens(shape)
        self.n_references = settings["batch_size"]
        self.summary_token = nn.Parameter(torch.randn(1, 1, width))
        self.numbers = _NumberEmbeddings(shape.n_numbers, width)
        self.levels = CategoricalEmbeddings(shape.cardinalities, width) if shape.cardinalities else None
        layers = range(settings["n_layers"])
        self.across_columns = nn.ModuleList(
            _Block(width, n_heads, _COLUMN_HEAD_WIDTH, dropout) for _ in layers
        )
        self.across_rows = nn.ModuleList(_Block(row_width, n_heads, _ROW_HEAD_WIDTH, dropout) for _ in layers)
        self.output = nn.Sequential(
            nn.Linear(width, _OUTPUT_HIDDEN), nn.ReLU(), nn.Linear(_OUTPUT_HIDDEN, shape.n_outputs)
        )

    def remember(self, numbers: Tensor, codes: Tensor) -> None:
        self.references = (numbers[: self.n_references], codes[: self.n_references])

    def forward(self, numbers: Tensor, codes: Tensor) -> Tensor:
        n_rows, may_attend = len(numbers), None
        if not self.training:
            numbers, codes = torch.cat([self.references[0], numbers]), torch.cat([self.references[1], codes])
            may_attend = torch.eye(len(numbers), dtype=torch.bool, device=numbers.device)
            may_attend[:, :-n_rows] = True
        tokens = [self.summary_token.expand(len(numbers), -1, -1), self.numbers(numbers)]
        x = torch.cat(tokens if self.levels is None else [*tokens, self.levels(codes)], dim=1)
        for across_columns, across_rows in zip(self.across_columns, self.across_rows, strict=True):
            x = across_rows(across_columns(x).flatten(1)[None], may_attend).view(x.shape)
        return self.output(x[-n_rows:, 0])


def fit(training: Training, settings: Settings, context: Context) -> Predict:
    n_tokens = _n_tokens(shape_of(training))
    if n_tokens > _MANY_COLUMNS:
        settings |= {"width": 8, "batch_size": 64}
    # The layers across rows grow with the square of the columns, and would exhaust memory.
    while (
        12 * (n_tokens * settings["width"]) ** 2 * settings["n_layers"] > _MOST_WEIGHTS
        and settings["width"] > 1
    ):
        settings["width"] //= 2
    context.measures["width"] = settings["width"]
    return fit_network(Saint, training, settings, context)


def _n_tokens(shape: Shape) -> int:
    return 1 + shape.n_numbers + len(shape.cardinalities)
