"""Sizes beyond which a table is refused or trimmed."""

from tabsense.errors import LabelError

MAX_CLASSES = 500
MAX_LEVELS = 200_000  # rarer levels act as unseen ones


def check_classes(n_classes: int) -> None:
    if n_classes > MAX_CLASSES:
        raise LabelError(
            f"There are {n_classes:,} classes; the limit is {MAX_CLASSES}. Check the target column, or "
            "merge the rare classes."
        )
