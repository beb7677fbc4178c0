"""A file's target column as labels, and whether they are classes or amounts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import permutations
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tabsense.errors import LabelError
from tabsense.table.cells import Cells, Numbers, Text, as_text
from tabsense.table.columns import BLANK, Column, level_key
from tabsense.table.frames import open_frame, positions_of
from tabsense.table.levels import BOOLEAN_LEVELS, count_levels, level_codes
from tabsense.table.parsing.ambiguity import BLANK_MARKERS
from tabsense.table.parsing.detect import MOST_GRADES, detect_numbers
from tabsense.table.parsing.numbers import is_symbol, read_numbers

_MOST_NUMBERED_CLASSES = 20
_MOST_SLIPS = 2  # a spelling in more rows than this is meant
# Among words, these say "no label". "None" and "unknown" can be classes.
_NO_LABEL = {"nan", "null", "n/a", "#n/a", "<na>", "?", "tbd", "tbc"}
_SHORT_FOR = {"y": "yes", "n": "no"}


def read_labels(frame: Any, target: str) -> NDArray[np.object_]:
    """Each row's label: None for a blank, else a bool, an int, a float or text in its commonest spelling."""
    opened = open_frame(frame)
    cells = opened.cells(positions_of([target], opened.names)[0])
    numbers = _as_numbers(target, cells)
    if numbers is None:
        return _as_classes(target, as_text(cells))
    filled = ~np.isnan(numbers)
    are_whole = (numbers[filled] % 1 == 0).all() and (np.abs(numbers[filled]) < 2**63).all()
    labels = np.full(len(numbers), None, dtype=object)
    labels[filled] = numbers[filled].astype(np.int64 if are_whole else np.float64)
    return labels


def looks_like_regression(labels: Iterable[Any]) -> tuple[bool, str]:
    """Whether labels are amounts and not classes, with the reason. None and NaN are passed over."""
    given = [label for label in labels if label is not None and label == label]
    if not given:
        return False, "no row has a label"
    if not all(isinstance(label, Real) and not isinstance(label, bool) for label in given):
        return False, "the labels are not numbers"
    distinct = np.unique(np.array(given, dtype=np.float64))
    n_distinct = len(distinct)
    if n_distinct <= 2:
        return False, f"the labels take only {'two values' if n_distinct == 2 else 'one value'}"
    if (distinct % 1 != 0).any():
        return True, "the labels are numbers with decimals"
    if n_distinct > _MOST_NUMBERED_CLASSES:
        return True, f"the labels are {n_distinct:,} different numbers"
    # Class numbers are small and close together, or else they repeat a lot.
    are_small = distinct[0] >= -1 and distinct[-1] <= MOST_GRADES
    if not are_small and len(given) < 3 * n_distinct:
        return True, "the labels are numbers that seldom repeat"
    return False, f"the labels are only {n_distinct} different whole numbers"


def refuse_slips(labels: Sequence[Any]) -> None:
    """A slip of the keyboard, such as "yse", would otherwise become a class of its own."""
    counts = Counter(label for label in labels if isinstance(label, str))
    if not 2 < len(counts) <= _MOST_NUMBERED_CLASSES:
        return
    for rare, usual in permutations(counts, 2):
        if counts[rare] <= _MOST_SLIPS < counts[usual] and (rare in _slips(usual) or usual in _slips(rare)):
            raise LabelError(
                f"Row {list(labels).index(rare) + 1}: the label {rare!r} looks like a slip for {usual!r}. "
                "Correct it, or name every class with --classes."
            )


def _slips(word: str) -> set[str]:
    """A word with a small letter dropped, or swapped with the one before. Not the first: (a)typical."""
    places = [at for at in range(1, len(word)) if word[at].islower()]
    dropped = {word[:at] + word[at + 1 :] for at in places}
    return dropped | {word[: at - 1] + word[at] + word[at - 1] + word[at + 1 :] for at in places}


def _as_numbers(target: str, cells: Cells) -> NDArray[np.float64] | None:
    if not isinstance(cells, Text):
        return cells.values if isinstance(cells, Numbers) else None
    found = detect_numbers(target, cells, are_amounts=_are_amounts(cells))
    if found is None:
        return None
    column, numbers = found
    # A few labels such as 5% and 10% are the names of classes.
    are_names = is_symbol(column.unit) and not looks_like_regression(numbers.tolist())[0]
    return None if are_names else numbers


def _are_amounts(text: Text) -> bool:
    """Whether the numbers, however few, are plainly no grades, so that a word among them is no class."""
    if len(text.spellings) > 2 * _MOST_NUMBERED_CLASSES:
        return False  # so many numbers speak for themselves
    numbers = read_numbers(text.spellings)[0].values(text.notation.decimal).repeat(text.counts)
    return looks_like_regression(numbers.tolist())[0]


def _as_classes(target: str, text: Text) -> NDArray[np.object_]:
    levels = tuple(count_levels(text))
    keys = [level_key(level) for level in levels]
    classes: list[Any]
    if set() < set(keys) - BLANK_MARKERS <= set(BOOLEAN_LEVELS) and "unknown" not in keys:
        classes = [None if key in BLANK_MARKERS else key == "true" for key in keys]
    else:
        # R writes a blank as NA. Only among other short codes, such as EU, is it a class.
        are_codes = all(level.isupper() and 2 <= len(level) <= 5 for level in levels)
        blanks = _NO_LABEL if are_codes and not {"yes", "no"} & set(keys) else _NO_LABEL | {"na"}
        if "+" not in keys:
            blanks = blanks | {"-", "–", "—"}
        by_key = dict(zip(keys, levels, strict=True))
        classes = [
            None if key in blanks else by_key.get(_SHORT_FOR.get(key, key), by_key[key]) for key in keys
        ]
    by_code = np.array([*classes, None], dtype=object)
    codes = level_codes(text, Column(target, "category", levels))
    return by_code[np.where(codes == BLANK, len(classes), codes)]
