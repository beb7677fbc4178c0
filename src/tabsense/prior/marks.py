"""The marks by which a person pins or forbids a line in a file of rules."""

import re
from collections.abc import Sequence
from itertools import count

from tabsense.errors import SettingError
from tabsense.prior.parts import WeightedRule
from tabsense.rules.literals import read_number
from tabsense.rules.reply import MAX_STRENGTH, read_reply
from tabsense.rules.syntax import Condition
from tabsense.table.columns import Table

# A mark replaces the line's strength, or follows it.
_MARKED = re.compile(
    r"^(?![ \t]*#)(?P<rule>.*?)(?:\(strength(?P<strength>[^()\n]*)\) ?)?"
    r"\((?P<word>pinned|forbidden)\b(?P<points>[^()\n]*)\)(?=[ \t]*(?:#|$))",
    re.IGNORECASE | re.MULTILINE,
)


def without_marks(text: str) -> str:
    """The text for the prior: a pinned rule's points become its strength, and a forbidden rule's is 0."""
    return _MARKED.sub(lambda line: f"{line['rule']}(strength {_points(line) or 0})", text)


def read_marks(text: str, table: Table, classes: Sequence[str]) -> tuple[list[WeightedRule], list[Condition]]:
    """The pinned and the forbidden rules. A marked line that cannot be read is an error, never dropped."""
    lines = list(_MARKED.finditer(text))
    if not lines:
        return [], []
    # Each marked line is given a strength of its own, by which its rule is found again.
    tags = count(int(MAX_STRENGTH), -1)
    tagged = _MARKED.sub(lambda line: f"{line['rule']}(strength {next(tags)})", text)
    parsed = read_reply(tagged, table.columns, classes, table.left_out)
    by_tag = {rule.strength: rule for rule in parsed.rules}
    pinned, forbidden = [], []
    for tag, line in zip(count(int(MAX_STRENGTH), -1), lines):
        rule, points = by_tag.get(tag), _points(line)
        if rule is None or points is None:
            reasons = (reason for dropped, reason in parsed.dropped if str(tag) in dropped)
            reason = next(reasons, "Write a rule, then (pinned +1.5) or (forbidden).")
            raise SettingError(f"Cannot read {line[0].strip()!r}. {reason}")
        if line["word"].lower() == "pinned":
            pinned.append(WeightedRule(rule.condition, rule.class_index, points))
        else:
            forbidden.append(rule.condition)
    return pinned, forbidden


def _points(line: re.Match[str]) -> float | None:
    if line["word"].lower() == "forbidden":
        return 0.0
    return read_number(line["points"].strip() or (line["strength"] or "").strip())
