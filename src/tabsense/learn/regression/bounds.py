"""A target's natural bounds, such as zero for a price, as far as its labels show them."""

import numpy as np
from numpy.typing import NDArray

_FEWEST_FOR_ZERO = 5  # fewer labels are often all positive by chance
_FEWEST_FOR_SCALES = 10
_RATING_TOPS = (5, 10)
_ROUND_TOPS = (1, 5, 7, 10, 100)
_MANY_VALUES = 20  # with fewer distinct labels, the target is a few grades or tariffs
_MIN_EXPECTED_BEYOND = 3  # a value is a bound if this many labels were expected beyond it, and none is
_CROSSING_SHARE = 0.1  # a bound is dropped if the trends carry more of the table than this across it


def natural_bounds(labels: NDArray, continued: NDArray) -> tuple[float | None, float | None]:
    """The lowest and the highest possible value, or None for a side that has no known bound.

    ``continued`` holds, for a sample of the table's rows, the amounts to expect if the labels' trends go on
    outside the labelled range; NaN for rows inside it. It can show that only the choice of rows kept the
    labels on one side of a value, as at the top of a sorted file.
    """
    lowest, highest = _lowest(labels), _highest(labels)
    if highest == 5 and labels.min() >= 1:
        lowest = 1.0

    def confirmed(bound: float | None, side: int) -> float | None:
        if bound is None or (labels == bound).sum() > 1:
            return bound
        return None if np.mean(side * (continued - bound) > 0) > _CROSSING_SHARE else bound

    is_count = lowest == 0 and _are_whole(labels)
    return lowest if is_count else confirmed(lowest, -1), confirmed(highest, 1)


def _lowest(labels: NDArray) -> float | None:
    least = float(labels.min())
    if _is_heaped(-labels, is_round=least == 1):
        return least
    return 0.0 if least == 0 or (least > 0 and len(labels) >= _FEWEST_FOR_ZERO) else None


def _highest(labels: NDArray) -> float | None:
    most = float(labels.max())
    if _is_heaped(labels, is_round=most in _ROUND_TOPS):
        return most
    if labels.min() < 0 or len(labels) < _FEWEST_FOR_SCALES:
        return None
    if most <= 1 and not _are_whole(labels):
        return 1.0
    # Ratings lean towards the top of their scale, and counts towards the bottom.
    if most in _RATING_TOPS and labels.mean() > most / 2:
        return most
    top = next((top for top in _ROUND_TOPS if most <= top), None)
    has_tail = len(np.unique(labels)) > _MANY_VALUES
    return float(top) if top and has_tail and _is_cut_off(labels, top) else None


def _is_heaped(labels: NDArray, is_round: bool) -> bool:
    """Whether the largest label is so common that, without a bound, larger ones would have been seen."""
    counts = np.unique(labels, return_counts=True)[1]
    if len(counts) < 2 or counts[-1] < max(5, 0.01 * len(labels)):
        return False
    # Reported figures heap at many values, so one that is not round must be far commoner than the rest.
    if not is_round and (len(counts) <= _MANY_VALUES or counts[-1] < 2 * counts[1:-1].max()):
        return False
    return bool(counts[-1] ** 2 / counts[-2] / 2 >= _MIN_EXPECTED_BEYOND)


def _is_cut_off(labels: NDArray, top: float) -> bool:
    """Whether the largest labels, if they thinned out exponentially, would have run past ``top``."""
    tail = np.sort(labels)[-min(len(labels) // 4, 50) - 1 :]
    decay = np.mean(tail[1:] - tail[0])
    return bool(decay and (len(tail) - 1) * np.exp((tail[0] - top) / decay) >= _MIN_EXPECTED_BEYOND)


def _are_whole(labels: NDArray) -> bool:
    return bool((labels == labels.round()).all())
