"""To and from LightGBM: a table as its matrix, and its trees as plain data."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from lightgbm import Booster
from numpy.typing import NDArray

from tabsense.model.parts import Tree
from tabsense.rules.evaluate import value_of
from tabsense.rules.precision import equal_range, shortened
from tabsense.rules.syntax import Expression
from tabsense.table.columns import BLANK, UNSEEN, Table

# Bits of `decision_type`, from LightGBM's include/LightGBM/tree.h.
_ON_LEVELS, _DEFAULT_LEFT, _KNOWS_BLANKS = 1, 2, 8
_FARTHEST_MOVE = 1e-3  # of a cut, as a share of its column's range


def as_matrix(table: Table, rows: NDArray, derived: Sequence[Expression] = ()) -> NDArray:
    """LightGBM sends negative codes right, so codes move up by one to make a blank a level of its own."""
    matrix = np.empty((len(rows), len(table.columns) + len(derived)), order="F")
    for position, (name, column) in enumerate(table.columns.items()):
        values = table.values[name][rows]
        matrix[:, position] = (
            np.where(values == UNSEEN, np.nan, values - BLANK) if column.has_levels else values
        )
    for position, expression in enumerate(derived, len(table.columns)):
        matrix[:, position] = value_of(expression, table)[rows]
    return matrix


def trees_of(booster: Booster, n_rounds: int, scale: float, decimals: int, first_output: int) -> list[Tree]:
    """The first ``n_rounds`` rounds, with their points multiplied by ``scale``."""
    # The text format holds flat arrays, and is ten times faster to read than `dump_model`.
    body = booster.model_to_string(num_iteration=n_rounds).partition("end of trees")[0]
    header, *blocks = (
        dict(line.split("=", 1) for line in block.splitlines() if "=" in line)
        for block in body.split("\nTree=")
    )
    ranges = [_range_of(info) for info in header["feature_infos"].split()]
    return [
        _tree(fields, ranges, first_output + index % booster.num_model_per_iteration(), scale, decimals)
        for index, fields in enumerate(blocks)
    ]


def _range_of(feature_info: str) -> float:
    """LightGBM describes a column of numbers as "[least:greatest]"."""
    if not feature_info.startswith("["):
        return 0.0
    least, greatest = map(float, feature_info.strip("[]").split(":"))
    return greatest - least


@lru_cache(maxsize=1 << 16)
def _clear_of_short_decimals(cut: float, column_range: float) -> float:
    """Between 0.2 and 0.4 LightGBM cuts at 0.3. A later 0.3 must go left as a float32 and as a float64."""
    low, high = equal_range(shortened(cut))
    return high if low <= cut < high and high - cut < _FARTHEST_MOVE * column_range else cut


def _tree(fields: dict[str, str], ranges: list[float], output: int, scale: float, decimals: int) -> Tree:
    def numbers(name: str, kind: type = int) -> list:
        return list(map(kind, fields.get(name, "").split()))

    columns, cuts, decisions = numbers("split_feature"), numbers("threshold", float), numbers("decision_type")
    cuts = [_clear_of_short_decimals(cut, ranges[column]) for column, cut in zip(columns, cuts, strict=True)]
    n_splits, n_leaves = len(columns), len(columns) + 1
    # LightGBM numbers leaves apart, as ~index. They follow the splits here.
    left, right = (
        [n if n >= 0 else n_splits + ~n for n in numbers(f"{side}_child")] for side in ("left", "right")
    )
    points = [0.0] * n_splits + numbers("leaf_value", float)
    counts = [0] * n_splits + [max(count, 1) for count in numbers("leaf_count")]
    for node in reversed(range(n_splits)):
        one, other = left[node], right[node]
        counts[node] = counts[one] + counts[other]
        points[node] = (points[one] * counts[one] + points[other] * counts[other]) / counts[node]

    blank_left, left_levels = [], {}
    words, bounds = numbers("cat_threshold"), numbers("cat_boundaries")
    for node, decision in enumerate(decisions):
        if decision & _ON_LEVELS:
            bitset = np.array(words[bounds[int(cuts[node])] : bounds[int(cuts[node]) + 1]], dtype="<u4")
            codes = (np.unpackbits(bitset.view(np.uint8), bitorder="little").nonzero()[0] + BLANK).tolist()
            left_levels[node], cuts[node] = tuple(code for code in codes if code != BLANK), 0.0
            blank_left.append(BLANK in codes)
        elif decision & _KNOWS_BLANKS:
            blank_left.append(bool(decision & _DEFAULT_LEFT))
        else:  # LightGBM would read a blank as zero; following most rows assumes less
            blank_left.append(counts[left[node]] >= counts[right[node]])
    return Tree(
        output=output,
        column=(*columns, *[-1] * n_leaves),
        cut=(*np.clip(cuts, -1e300, 1e300).tolist(), *[0.0] * n_leaves),
        blank_left=(*blank_left, *[False] * n_leaves),
        left=(*left, *[0] * n_leaves),
        right=(*right, *[0] * n_leaves),
        points=tuple((np.array(points) * scale).round(decimals).tolist()),
        left_levels=left_levels,
    )
