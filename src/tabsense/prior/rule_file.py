"""Weighted rules as a file that people can edit, and that ``replies:FILE`` reads back."""

from collections.abc import Iterable, Mapping, Sequence

from tabsense.prior.parts import WeightedRule
from tabsense.rules.headings import heading_text
from tabsense.rules.literals import number_text
from tabsense.rules.text import to_text
from tabsense.table.columns import Column

FITTED_MARK = (
    "# These rules were fitted to labels. Keep this line, so that a refit does not count them twice."
)
_GUIDE = (
    FITTED_MARK,
    "# Change, delete or add lines, then fit with --llm replies:THIS_FILE",
    "# A negative strength speaks against the class. A rule without a strength counts as +1.",
)


def rule_file_text(
    rules: Iterable[WeightedRule], columns: Mapping[str, Column], classes: Sequence[str]
) -> str:
    """Each class's heading, then its rules in the order given. Strengths are written unrounded."""
    sections = [["", heading_text(label)] for label in classes]
    for rule in rules:
        strength = f"{'+' if rule.strength >= 0 else ''}{number_text(rule.strength)}"
        sections[rule.class_index].append(f"- {to_text(rule.condition, columns)} (strength {strength})")
    return "\n".join([*_GUIDE, *(line for section in sections for line in section), ""])
