"""The errors and the warning that tabsense raises. Each message is one line that says what to do.

A message names an option as Python does, in backticks: `header_row=0`, `decimal=","` or `classes=`. The
command line shows it as the matching flag.
"""

from collections.abc import Iterable
from difflib import get_close_matches


class TabSenseError(Exception):
    """Base of every error that a user can put right."""


class TableError(TabSenseError, ValueError):
    """A table cannot be read, or lacks what the job needs."""


class LabelError(TabSenseError, ValueError):
    """The labels cannot support a fit."""


class SettingError(TabSenseError, ValueError):
    """An option has a value that cannot be used."""


class RuleError(TabSenseError, ValueError):
    """A line is not a rule about this table."""


class ModelFileError(TabSenseError, ValueError):
    """A saved model or result folder cannot be opened."""


class LanguageModelError(TabSenseError, RuntimeError):
    """The language model gave nothing usable."""


class MissingExtraError(TabSenseError, ImportError):
    """An optional dependency is not installed."""


class TabSenseWarning(UserWarning):
    """The job went on, but the user should know something."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append to a message about an unknown name; empty when nothing is close."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    close = get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[close[0]]!r}?" if close else ""
