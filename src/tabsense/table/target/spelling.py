"""Labels as people type them: Yes and y are one class, ? is no label, and $5,130 is an amount."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import permutations
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tabsense.table.cells import Text
from tabsense.table.columns import BLANK, Column, level_key
from tabsense.table.levels import BOOLEAN_LEVELS, count_levels, level_codes
from tabsense.table.parsing.ambiguity import BLANK_MARKERS
from tabsense.table.parsing.detect import MOST_GRADES, detect_numbers
from tabsense.table.parsing.numbers import is_symbol, read_numbers

_MOST_NUMBERED_CLASSES = 20
_N_GLANCED_AT = 20
_MOST_TYPOS = 2  # a spelling in more rows than this is meant
# Among words, these say "no label". "None" and "unknown" can be classes.
_NO_LABEL = {"nan", "null", "n/a", "#n/a", "<na>", "?", "tbd", "tbc"}
_SHORT_FOR = {"y": "yes", "n": "no"}


def looks_like_regression(labels: Iterable[Any]) -> tuple[bool, str]:
    """Whether labels are amounts and not classes, with the reason. None and NaN are passed over."""
    given = [label for label in labels if label is not None and label == label]
    if not given:
        return False, "no row has a label"
    if not all(issubclass(kind, Real) and kind is not bool for kind in set(map(type, given))):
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


def as_numbers(name: str, text: Text, is_regression: bool) -> NDArray[np.float64] | None:
    """None unless the labels are numbers. ``is_regression`` says that they are known to be amounts."""
    units = read_numbers(text.spellings[:_N_GLANCED_AT])[1]
    if any(is_symbol(unit) and unit != "%" for unit in units):  # money has no third decimal: $5,130
        text = replace(
            text, notation=text.notation._replace(doubted_marks=text.notation.doubted_marks.strip(","))
        )
    found = detect_numbers(name, text, are_amounts=is_regression or _are_amounts(text))
    if found is None:
        return None
    column, numbers = found
    # A few labels such as 5% and 10% are the names of classes.
    are_names = is_symbol(column.unit) and not (is_regression or looks_like_regression(numbers.tolist())[0])
    return None if are_names else numbers


def as_classes(text: Text, declared: Collection[str] = ()) -> NDArray[np.object_]:
    """None for no label, a bool, or the class in its commonest spelling. A ``declared`` class is kept."""
    levels = tuple(count_levels(text))
    keys = [level_key(level) for level in levels]
    kept = {level_key(label) for label in declared}
    blanks = _blank_words(levels) - kept
    classes: list[Any]
    words = set(keys) - blanks - (BLANK_MARKERS - kept - {"unknown"})
    if set() < words <= set(BOOLEAN_LEVELS):
        classes = [key == "true" if key in words else None for key in keys]
    else:
        by_key = dict(zip(keys, levels, strict=True))
        long_forms = {short: by_key[word] for short, word in _SHORT_FOR.items() if word in by_key}
        by_key |= {short: word for short, word in long_forms.items() if short not in kept}
        classes = [None if key in blanks else by_key[key] for key in keys]
    by_code = np.array([*classes, None], dtype=object)
    codes = level_codes(text, Column("", "category", levels))
    return by_code[np.where(codes == BLANK, len(classes), codes)]


def class_key(label: Any) -> Any:
    """What makes two labels the same class: 1, 1.0 and "1" share a key, as do "Y" and "yes"."""
    if not isinstance(label, str):
        return label
    key = level_key(label)
    if key in BOOLEAN_LEVELS:
        return key == "true"
    parses, units = read_numbers([key])
    number = parses.values(None)[0]
    return _SHORT_FOR.get(key, key) if np.isnan(number) or units[0] else float(number)


def find_typo(counts: Mapping[Any, int]) -> tuple[str, str] | None:
    """A rare label that is a common one with a letter dropped, added or swapped; and the common one."""
    words = Counter({label: count for label, count in counts.items() if isinstance(label, str)})
    if not 2 < len(words) <= _MOST_NUMBERED_CLASSES:
        return None
    for rare, usual in permutations(words, 2):
        if words[rare] <= _MOST_TYPOS < words[usual] and (rare in _typos(usual) or usual in _typos(rare)):
            return rare, usual
    return None


def _typos(word: str) -> set[str]:
    """Only small letters after the first are changed, as "atypical" and "Stage II" are classes."""
    places = [at for at in range(1, len(word)) if word[at].islower()]
    dropped = {word[:at] + word[at + 1 :] for at in places}
    return dropped | {word[: at - 1] + word[at] + word[at - 1] + word[at + 1 :] for at in places}


def _blank_words(levels: Collection[str]) -> set[str]:
    keys = set(map(level_key, levels))
    # R writes a blank as NA. Only among other short codes, such as EU, is it a class.
    are_codes = all(level.isupper() and 2 <= len(level) <= 5 for level in levels)
    is_na_a_class = are_codes and not {"yes", "no", *BOOLEAN_LEVELS} & keys
    return _NO_LABEL | (set() if is_na_a_class else {"na"}) | (set() if "+" in keys else {"-", "–", "—"})


def _are_amounts(text: Text) -> bool:
    """Whether the numbers, however few, are plainly no grades, so that a word among them is no class."""
    if len(text.spellings) > 2 * _MOST_NUMBERED_CLASSES:
        return False  # with so many numbers, a stray word is found without this hint
    numbers = read_numbers(text.spellings)[0].values(text.notation.decimal).repeat(text.counts)
    return looks_like_regression(numbers.tolist())[0]
