"""The effects of a column with many levels as one entry, for a reader."""

from collections import defaultdict

from tabsense.model.parts import Model, Term
from tabsense.rules.syntax import InSet

_MOST_LISTED = 60  # levels; more than these would fill a page
_MOST_IN_A_LINE = 8


def level_tables(model: Model) -> dict[str, list[Term]]:
    """The columns whose rules name too many levels to list, each with those rules."""
    terms = defaultdict(list)
    levels: dict[str, set[str]] = defaultdict(set)
    for term in model.scorecards[0].terms if len(model.scorecards) == 1 else ():
        if isinstance(term.condition, InSet) and not term.is_pinned:
            terms[term.condition.column].append(term)
            levels[term.condition.column].update(term.condition.levels)
    return {name: some for name, some in terms.items() if len(levels[name]) > _MOST_LISTED}


def long_lists(model: Model) -> list[InSet]:
    """The rules that list a column's levels, for each column where some list is too long for one line."""
    conditions = (term.condition for card in model.scorecards for term in card.terms if not term.is_pinned)
    lists = [one for one in conditions if isinstance(one, InSet) and not one.negated]
    names = {one.column for one in lists if len(one.levels) > _MOST_IN_A_LINE} | level_tables(model).keys()
    return [one for one in lists if one.column in names]
