"""Reading the rules out of a reply, as models really write one, or out of a file that a person edited."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tabsense.errors import RuleError
from tabsense.rules.headings import announces_a_class, class_of
from tabsense.rules.literals import NUMBER, QUOTED, read_number
from tabsense.rules.parse import MAX_RULE_CHARACTERS, RuleParser
from tabsense.rules.syntax import Condition
from tabsense.table.columns import Column
from tabsense.table.text.private import public_parts

MAX_LINES = 50_000
MAX_STRENGTH = 1e9
_QUOTED_CHARACTERS = 200  # of a dropped line

_BULLET = re.compile(
    r"(?:(?:[-*+•–—]|\(?\d{1,4}[.)]|(?:\*\*)?(?:rule|condition) \d{1,4}[:.*]+)\s+){1,2}", re.IGNORECASE
)
_DECORATION = re.compile(r"(?:```|~~~)\w*|[-*_=\s]*")
# A colon can lead to a strength, but not the one in 9:30.
_STRENGTH = re.compile(
    rf"(?:(?:[(\[,;|:—–]|\s-)?\s?(?:strength|weight)\s?[:=]?|=>|->|→|[|(]|(?<!\d):|:(?!\d\d))\s?"
    rf"(?P<value>[-+−]?{NUMBER})(?:[,;:]\s[^<>=≤≥()]{{0,300}}+(?=\)))?\s?[)\]]?$",
    re.IGNORECASE,
)
_COMMENT = re.compile(rf'(?>{QUOTED}|\S#|[^#"])*+(?=#)')
# Words that explain a rule. With a comparison or a proviso among them, they would be part of it.
_REMARK = re.compile(
    r"(?:\s\(|\s[—–]\s|\s--\s|:\s)(?!(?:if|only|unless|except|when|and|or|but|for|strength|weight)\b)"
    r"[^\W\d][^<>=≤≥()]{0,300}+\)?$",
    re.IGNORECASE,
)
_TITLE = re.compile(r"##.*|\*\*[^<>=≤≥]*\*\*:?|[A-Z].*:")
_ON_WORDS = re.compile(r"\b(?:contain|mention|include)", re.IGNORECASE)
_PROSE = re.compile(r"#.*|[^<>=≤≥\[]*[.!?][*_]*")


class StatedRule(NamedTuple):
    condition: Condition
    class_index: int
    strength: float


@dataclass
class ParsedReply:
    rules: list[StatedRule] = field(default_factory=list)
    dropped: list[tuple[str, str]] = field(default_factory=list)  # (line, reason)

    def drop(self, line: str, reason: str) -> None:
        line = line[:_QUOTED_CHARACTERS]
        # Dropped lines are saved with the model.
        self.dropped.append(("…".join(public_parts(line)) if _ON_WORDS.search(line) else line, reason))


def read_reply(
    text: str,
    columns: Mapping[str, Column],
    classes: Sequence[str],
    left_out: Mapping[str, str] | None = None,
) -> ParsedReply:
    """The rules under each class's heading. A bad line is dropped, and prose is ignored.

    ``left_out`` gives the reason for each of the table's columns that is not among ``columns``.
    """
    parser, parsed = RuleParser(columns), ParsedReply()
    lines = [line.strip() for line in text.split("\n", MAX_LINES)]
    if len(lines) > MAX_LINES and (rest := lines.pop()):
        parsed.drop(rest, f"Only the first {MAX_LINES:,} lines are read.")
    current: int | None = None
    has_rules = False
    for line in lines:
        if _DECORATION.fullmatch(line):
            continue
        bullet = _BULLET.match(line)
        body = line[bullet.end() :] if bullet else line
        try:
            condition, strength = _read_line(body, parser)
        except RuleError as error:
            is_title = bool(_TITLE.fullmatch(body))
            is_list_item = bool(bullet) and not is_title and not body.endswith(":")
            if not is_list_item and (named := class_of(body, classes)) is not None:
                current, has_rules = named, False
            elif (is_title and has_rules) or announces_a_class(body):
                current = None  # what follows may be for another class, and a guess could reverse its meaning
            elif current is not None and (is_list_item or not (is_title or _PROSE.fullmatch(body))):
                parsed.drop(line, _left_out_reason(body, left_out or {}) or str(error))
        else:
            if current is None:
                parsed.drop(line, f"It is not under the heading of a class ({', '.join(classes)}).")
            else:
                parsed.rules.append(StatedRule(condition, current, strength))
                has_rules = True
    return parsed


def _left_out_reason(line: str, left_out: Mapping[str, str]) -> str:
    for name, reason in left_out.items():
        if name in line and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", line):
            return f"The column {name!r} is left out of the model ({reason})."
    return ""


def _read_line(line: str, parser: RuleParser) -> tuple[Condition, float]:
    if len(line) > MAX_RULE_CHARACTERS:
        return parser.parse(line), 1.0  # refused at once, before any pattern runs over it
    errors = []
    for text, strength in dict.fromkeys(_candidates(line)):
        try:
            condition = parser.parse(text)
        except RuleError as error:
            errors.append(error)
            continue
        if strength is None or abs(strength) > MAX_STRENGTH:
            raise RuleError(f"Its strength is beyond {MAX_STRENGTH:g}.")
        return condition, strength
    raise errors[0]


def _candidates(line: str) -> Iterator[tuple[str, float | None]]:
    """The line as a rule and a strength, as written and then with more and more decoration removed."""
    uncommented = found[0].strip() if (found := _COMMENT.match(line)) else line
    unmarked = uncommented.replace("**", "").rstrip(".,; ")
    for text in (line, uncommented, unmarked, unmarked.replace("`", "").replace("\\_", "_")):
        for variant in (text, _REMARK.sub("", text).strip()):
            if suffix := _STRENGTH.search(variant):
                rule, strength = variant[: suffix.start()].strip(), read_number(suffix["value"])
                yield rule, strength
                yield _REMARK.sub("", rule), strength
            yield variant, 1.0
