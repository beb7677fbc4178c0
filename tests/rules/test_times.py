import pytest

from tabsense.rules.parse import parse_rule
from tabsense.rules.reply import read_reply
from tabsense.rules.text import to_text
from tabsense.table.columns import Column

COLUMNS = {
    "start": Column("start", "number", unit="seconds"),
    "wait": Column("wait", "number", unit="min"),
    "size": Column("size", "number"),
    "slot": Column("slot", "category", ("9:30", "late")),
}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("start >= 9:30", "start >= 34200"),
        ("start between 1:00 and 1:00:30", "3600 <= start <= 3630"),
        ('wait > "2h 30m"', "wait > 150"),
        ("wait > 5", "wait > 5"),
        ("slot is 9:30", 'slot is "9:30"'),
    ],
)
def test_a_time_is_read_in_the_columns_unit(line, expected):
    assert to_text(parse_rule(line, COLUMNS), COLUMNS) == expected


def test_minutes_are_no_strength():
    reply = read_reply('Conditions for class "a":\n- size > 9:30\n- size > 9: 2', COLUMNS, ["a", "b"])
    assert [rule.strength for rule in reply.rules] == [2]
    assert [line for line, _ in reply.dropped] == ["- size > 9:30"]
