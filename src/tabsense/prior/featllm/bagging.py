"""What each member of FeatLLM's ensemble is shown: its own draw of rows and of columns."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# The paper shows a table whole unless it has this many columns, and then ten of them at a time.
_WIDE_TABLE = 19
_COLUMNS_PER_BAG = 10


def draw_rows(
    labels: NDArray[np.intp], n_classes: int, max_examples: int, random: np.random.Generator
) -> NDArray[np.intp]:
    """Rows grouped by class and shuffled within it: all of them, or an equal number a class if too many."""
    per_class = max(1, max_examples // n_classes) if len(labels) > max_examples else len(labels)
    return np.concatenate(
        [random.permutation(np.flatnonzero(labels == index))[:per_class] for index in range(n_classes)]
    )


def deal_columns(
    names: Sequence[str], n_bags: int, size: int | None, random: np.random.Generator
) -> list[list[str]]:
    """Bags of columns, each in the table's order. No column is reused until all have been used."""
    size = size or (_COLUMNS_PER_BAG if len(names) >= _WIDE_TABLE else len(names))
    times_dealt = np.zeros(len(names))
    bags = []
    for _ in range(n_bags):
        positions = np.sort(np.argsort(times_dealt + random.random(len(names)))[:size])
        times_dealt[positions] += 1
        bags.append([names[position] for position in positions])
    return bags
