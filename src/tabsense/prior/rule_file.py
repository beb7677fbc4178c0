"""Weighted rules as a file that people can edit, and that ``replies:FILE`` reads back."""

from collections.abc import Iterable, Mapping, Sequence

from tabsense.prior.parts import WeightedRule
from tabsense.rules.headings import heading_text
from tabsense.rules.literals import number_text
from tabsense.rules.syntax import Condition
from tabsense.rules.text import to_text
from tabsense.table.columns import Column

FITTED_MARK = (
    "# These rules were fitted to labels. Keep this line, so that a refit does not count them twice."
)
_GUIDE = (
    FITTED_MARK,
    "# Change, delete or add lines, then fit with --llm replies:THIS_FILE",
    "# A negative strength speaks against the class. A rule without a strength counts as +1.",
    "# The labels may change a strength, and may bring a deleted rule back. To make a change bind,",
    "# write (pinned +1.5) or (forbidden) in place of the strength.",
)


def rule_file_text(
    rules: Iterable[WeightedRule],
    columns: Mapping[str, Column],
    classes: Sequence[str],
    pinned: Iterable[WeightedRule] = (),
    forbidden: Iterable[Condition] = (),
    notes: Iterable[str] = (),
) -> str:
    """Each class's heading, then its rules in the order given. Strengths are written unrounded."""
    sections = [["", heading_text(label)] for label in classes]
    for word, some in (("pinned", pinned), ("strength", rules)):
        for rule in some:
            strength = f"{'+' if rule.strength >= 0 else ''}{number_text(rule.strength)}"
            sections[rule.class_index].append(f"- {to_text(rule.condition, columns)} ({word} {strength})")
    sections[-1] += [f"- {to_text(condition, columns)} (forbidden)" for condition in forbidden]
    comments = (f"# {' '.join(note.split())}" for note in notes)
    return "\n".join([*_GUIDE, *comments, *(line for section in sections for line in section), ""])
