"""The effects of a column with many levels as one entry, for a reader."""

from collections import defaultdict

from tabsense.model.parts import Model, Term
from tabsense.rules.syntax import InSet

_MOST_LISTED = 60  # levels; more than these would fill a page


def level_tables(model: Model) -> dict[str, list[Term]]:
    """The columns whose rules name too many levels to list, each with those rules."""
    terms = defaultdict(list)
    levels: dict[str, set[str]] = defaultdict(set)
    for term in model.scorecards[0].terms if len(model.scorecards) == 1 else ():
        if isinstance(term.condition, InSet) and not term.is_pinned:
            terms[term.condition.column].append(term)
            levels[term.condition.column].update(term.condition.levels)
    return {name: some for name, some in terms.items() if len(levels[name]) > _MOST_LISTED}
