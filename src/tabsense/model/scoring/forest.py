"""A model's trees, flattened for the compiled loops."""

from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tabsense.model.parts import Model
from tabsense.table.columns import BLANK

_NODE = np.dtype(
    [
        ("cut", "f8"),
        ("points", "f8"),
        ("left", "i4"),
        ("right", "i4"),
        ("levels", "i4"),
        ("column", "u2"),
        ("blank_right", "?"),
    ],
    align=True,
)


class Forest(NamedTuple):
    """A leaf is its own child. A split on levels reads ``goes_right[node.levels + 2 + code]``."""

    roots: NDArray
    outputs: NDArray
    nodes: NDArray
    goes_right: NDArray


def flatten(model: Model) -> Forest:
    sizes = np.array([len(tree.column) for tree in model.trees], dtype=np.int64)
    roots = np.cumsum(sizes) - sizes
    nodes = np.zeros(sizes.sum(), _NODE)

    def joined(field: str, dtype: type) -> NDArray:
        values = chain.from_iterable(getattr(tree, field) for tree in model.trees)
        return np.fromiter(values, dtype, len(nodes))

    columns = joined("column", int)
    nodes["column"], nodes["levels"] = columns.clip(0), -1
    nodes["cut"], nodes["points"] = joined("cut", float), joined("points", float)
    nodes["blank_right"] = ~joined("blank_left", bool)
    for side in ("left", "right"):
        nodes[side] = np.where(columns < 0, np.arange(len(nodes)), joined(side, int) + roots.repeat(sizes))

    goes_right = bytearray()
    starts: dict[tuple[int, bool, tuple[int, ...]], int] = {}
    for root, tree in zip(roots.tolist(), model.trees, strict=True):
        for node, codes in tree.left_levels.items():
            split = (tree.column[node], tree.blank_left[node], codes)
            if split not in starts:
                starts[split] = len(goes_right)
                goes_right += b"\1" * (len(model.columns[tree.column[node]].levels) + 2)
                for code in (*codes, BLANK) if tree.blank_left[node] else codes:
                    goes_right[starts[split] + 2 + code] = 0
            nodes["levels"][root + node] = starts[split]
    outputs = np.array([tree.output for tree in model.trees], dtype=np.int64)
    return Forest(roots, outputs, nodes, np.array(goes_right, dtype=bool))
