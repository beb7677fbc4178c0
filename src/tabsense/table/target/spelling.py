"""Labels as people type them: Yes and y are one class, ? is no label, and $5,130 is an amount."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import permutations
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tabsense.table.blanks import BLANK_MARKERS
from tabsense.table.cells import Text
from tabsense.table.columns import BLANK, MOST_GRADES, Column, level_key
from tabsense.table.levels import BOOLEAN_LEVELS, TRUTH_WORDS, count_levels, level_codes
from tabsense.table.parsing.detect import detect_numbers
from tabsense.table.parsing.numbers import is_symbol, read_numbers

_MOST_NUMBERED_CLASSES = 20
_N_GLANCED_AT = 20
_MOST_TYPOS = 2  # a spelling in more rows than this is meant
# Among words, these say "no label". "None" and "unknown" can be classes.
_NO_LABEL = {"nan", "null", "n/a", "<na>", "?", "??", "???", "tbd", "tbc"}
_NO_LABEL |= {marker for marker in BLANK_MARKERS if marker.startswith("#")}  # a spreadsheet's errors
_BEST_SPELLINGS = ("yes", "no", "true", "false", "y", "n", "t", "f", "1", "0", "1.0", "0.0")
_STRAY_MARKS = re.compile(r"(?<=[^\W\d_])[\s_-]+(?=[^\W\d_])|(?<=[^\W\d_])[.,;!?]+$")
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
    text = _without_placeholders(text)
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


def _without_placeholders(text: Text) -> Text:
    """Most of a column may still say "tbd", and its few labels are numbers all the same."""
    is_label = np.array([level_key(spelling) not in _NO_LABEL for spelling in text.spellings])
    if is_label.all():
        return text
    return replace(
        text, array=pa.array(text.spellings).take(pa.array(text.positions, mask=~is_label[text.positions]))
    )


def as_classes(text: Text, declared: Collection[str] = ()) -> NDArray[np.object_]:
    """None for no label, a bool, or the class in its commonest spelling. A ``declared`` class is kept."""
    levels = tuple(count_levels(text))
    keys = [level_key(level) for level in levels]
    kept = {level_key(label) for label in declared}
    blanks = _blank_words(levels) - kept
    classes: list[Any]
    by_key = dict(zip(keys, levels, strict=True))
    keys = _with_one_yes_and_no(keys, blanks, kept)
    words = set(keys) - blanks - (BLANK_MARKERS - kept - {"unknown"})
    if set() < words <= set(BOOLEAN_LEVELS):
        classes = [key == "true" if key in words else None for key in keys]
    else:
        long_forms = {short: by_key[word] for short, word in _SHORT_FOR.items() if word in by_key}
        by_key |= {short: word for short, word in long_forms.items() if short not in kept}
        classes = [None if key in blanks else by_key[key] for key in keys]
    by_code = np.array([*classes, None], dtype=object)
    codes = level_codes(text, Column("", "category", levels))
    return by_code[np.where(codes == BLANK, len(classes), codes)]


def _with_one_yes_and_no(keys: list[str], blanks: set[str], kept: set[str]) -> list[str]:
    """Where every label says yes or no, as TRUE, y and 0 do, each side takes its plainest spelling."""
    words = set(keys) - blanks
    if {TRUTH_WORDS.get(word) for word in words} != {True, False}:
        return keys
    best = {TRUTH_WORDS[word]: word for word in reversed(_BEST_SPELLINGS) if word in words}
    return [best[TRUTH_WORDS[key]] if key in words - kept else key for key in keys]


def truth_of(label: Any) -> bool | None:
    """Whether a label says yes or no, in any spelling or type; None if it says neither."""
    return TRUTH_WORDS.get(level_key(str(label)))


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
    """A rare label that is a slip of the keyboard for a common one; and the common one."""
    words = Counter({label: count for label, count in counts.items() if isinstance(label, str)})
    if not 2 < len(words) <= _MOST_NUMBERED_CLASSES:
        return None
    for rare, usual in permutations(words, 2):
        if words[rare] <= _MOST_TYPOS < words[usual] and _is_slip(rare, usual):
            return rare, usual
    return None


def _is_slip(rare: str, usual: str) -> bool:
    """A letter is dropped, added or swapped, or only the punctuation differs."""
    if len(usual) > 1 and truth_of(usual) is not None:  # no class is one letter away from yes or no
        rare, usual = rare.lower(), usual.lower()
        if len(rare) == len(usual) and sum(map(str.__ne__, rare, usual)) == 1:
            return True
    rare, usual = (_STRAY_MARKS.sub("", word[:1].lower() + word[1:]) for word in (rare, usual))
    return rare.lower() == usual.lower() or rare in _typos(usual) or usual in _typos(rare)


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
