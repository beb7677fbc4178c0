"""Find the rows that ``suggest`` drew, though the fit may use other columns than it did."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tabsense.learn.preparation.random_order import Draw, RandomOrder
from tabsense.learn.structure.keys import Key
from tabsense.learn.training_set import TrainingSet
from tabsense.table.columns import Column, Table, level_key
from tabsense.table.infer import EXCLUDED

_MOST_TRIED_ALONE = 4
_MOST_LABELS = 5000  # more than anyone labels from suggestions


def find_draw(training: TrainingSet) -> Draw | None:
    """The rows may have been drawn before a column was excluded, or found to be the entity's key."""
    is_labelled, whole = training.target.is_labelled, training.prepared.whole
    for prepared in filter(None, (whole, training.prepared)):
        if draw := prepared.pool.random_order.recognise(is_labelled):
            return draw
    table, keys = (whole or training.prepared).table, training.prepared.structure.keys.columns
    excluded = [key for name, key in keys.items() if table.left_out.get(name) == EXCLUDED]
    if not excluded or is_labelled.sum() > _MOST_LABELS:
        return None
    # `suggest` left any identifier out by itself.
    repeating = [key for key in excluded if not key.is_whole or len(key.tally()[0]) < 0.9 * table.n_rows]
    choices = dict.fromkeys([tuple(repeating), *((key,) for key in excluded[:_MOST_TRIED_ALONE])])
    orders = (RandomOrder.of(_with_keys(table, some)) for some in choices if some)
    return next(filter(None, (one.recognise(is_labelled, len(choices)) for one in orders)), None)


def _with_keys(table: Table, keys: Sequence[Key]) -> Table:
    columns, values = dict(table.columns), dict(table.values)
    for key in keys:
        if key.kind == "text":  # a key numbers its levels in this order
            levels = tuple(sorted(set(map(level_key, key.levels)) - {""}))
            columns[key.name], values[key.name] = (
                Column(key.name, "category", levels),
                key.cells.astype(np.int32),
            )
        else:
            columns[key.name], values[key.name] = Column(key.name, key.kind), key.cells
    return replace(table, columns=columns, values=values)
