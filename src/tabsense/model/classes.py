"""Which of a model's classes a person means."""

import re
from collections.abc import Sequence

from tabsense.errors import SettingError, did_you_mean
from tabsense.model.parts import Model
from tabsense.table.columns import Label, level_key
from tabsense.table.levels import TRUTH_WORDS

_AFFIRMATION = re.compile(r"yes|true|positive")
_DENIAL = re.compile(r"(?:no|not|non)(?:[ _-].*)?|false|negative")


def positive_class(classes: Sequence[Label], label_counts: Sequence[int] = ()) -> int:
    """The position of the one of two classes that an analyst looks for.

    The names decide where they can: yes, true or 1, and "churn" beside "no churn". Otherwise it is the rarer
    among the labels, and failing that the second.
    """
    if (named := named_positive(classes)) is not None:
        return named
    return int(not label_counts or label_counts[1] <= label_counts[0])


def named_positive(classes: Sequence[Label]) -> int | None:
    """The position of the class whose name makes it the positive one, among at most two."""
    keys = [level_key(str(label)) for label in classes]
    if len(keys) != 2:
        return 0 if len(keys) == 1 and TRUTH_WORDS.get(keys[0]) else None
    # A letter or digit says nothing alone: F may stand beside M, and 1 beside 2.
    truths = [False if key in ("-1", "-1.0") else TRUTH_WORDS.get(key) for key in keys]
    if set(truths) == {False, True}:
        return truths.index(True)
    first, second = (bool(_AFFIRMATION.fullmatch(key)) - bool(_DENIAL.fullmatch(key)) for key in keys)
    return None if first == second else int(second > first)


def sought_class(model: Model) -> int:
    """The position of the positive one of two classes, or of the rarest of more; 0 for an amount."""
    record = model.record
    if len(model.classes) == 2:
        return positive_class(model.classes, record.label_counts)
    sizes = [share.value for share in record.shares.by_class] if record.shares else []
    return min(enumerate(sizes or record.label_counts or [0]), key=lambda pair: pair[1])[0]


def find_class(classes: Sequence[Label], name: Label) -> int:
    """The position of a class that is given as itself, or as text in any letter case."""
    if name in classes:
        return classes.index(name)
    names = [str(label) for label in classes]
    found = [position for position, text in enumerate(names) if level_key(text) == level_key(str(name))]
    if len(found) == 1:
        return found[0]
    if not classes:
        raise SettingError(f"This model is a regression, so it has no class {name!r}.")
    raise SettingError(f"The model has no class {name!r}.{did_you_mean(str(name), names)}")
