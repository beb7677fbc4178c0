import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabsense.errors import RuleError
from tabsense.rules.evaluate import RuleIndex, holds, truth_matrix
from tabsense.rules.parse import parse_rule
from tabsense.rules.phrases import PhraseFinder
from tabsense.rules.reply import read_reply
from tabsense.rules.text import to_text
from tabsense.table.columns import Column
from tabsense.table.encode import encode
from tabsense.table.text.words import search_text, split_words

COLUMNS = {"memo": Column("memo", "text", has_long_tail=True), "age": Column("age", "number")}
MEMOS = [
    "Please REFUND me",
    "refunded twice",
    "no re-fund!",
    "Left at\nthe door",
    "我要退款",
    "",
    None,
    "😡😡 ÉTÉ",
]
TABLE = encode(pd.DataFrame({"memo": MEMOS, "age": range(8)}), list(COLUMNS.values()))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don't re-send 50% of_it!", ["don", "t", "re", "send", "50", "of", "it"]),
        ("ÉTÉ, İzmir; ΟΔΟΣ οδός", ["été", "izmir", "οδοσ", "οδόσ"]),
        ("要退款，ＯＫ😡❤️", ["要", "退", "款", "ok", "😡", "❤"]),
        ("नमस्ते दुनिया। 환불 요청", ["नमस्ते", "दुनिया", "환불", "요청"]),
    ],
)
def test_words_in_any_script(text, words):
    assert split_words(text) == words


@given(st.lists(st.text() | st.text("aAbé 退-İ😡"), max_size=6), st.integers(0, 2))
def test_the_compiled_search_splits_as_python_does(cells, start):
    words = [word for cell in cells for word in split_words(cell)]
    runs = [" ".join(words[at : at + size]) for at in range(len(words)) for size in (1, 2, 3)]
    wanted = ["a", *runs, *(f"{run}*" for run in runs), *(f"{run[:-1] or run}*" for run in runs)]
    phrases = list({search_text(phrase): phrase for phrase in wanted}.values())
    found = PhraseFinder(phrases).find(pa.array(cells, pa.large_string())[start:]).toarray()
    spaced = [f" {' '.join(split_words(cell))} " for cell in cells[start:]]
    assert found.tolist() == [[search_text(phrase) in cell for phrase in phrases] for cell in spaced]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ('memo contains "refund"', [0]),
        ("memo contains Refund*", [0, 1]),
        ('memo contains "at the DOOR"', [3]),
        ('memo contains "re fund" or memo contains "été"', [2, 7]),
        ('memo contains ["RE-FUND", "re fund", "left at t*"]', [2, 3]),
        ('memo contains any of ["退款", "😡"]', [4, 7]),
        ('memo does not contain "refund*"', [2, 3, 4, 7]),
        ('not memo contains "refund*"', [2, 3, 4, 7]),
        ('memo contains "refund*" and age > 0', [1]),
        ("memo is missing", [5, 6]),
    ],
)
def test_a_rule_holds_for_its_rows_and_reads_back(text, rows):
    rule = parse_rule(text, COLUMNS)
    assert holds(rule, TABLE).nonzero()[0].tolist() == rows
    assert truth_matrix([parse_rule("age > 1", COLUMNS), rule], TABLE)[:, 1].nonzero()[0].tolist() == rows
    assert sorted(RuleIndex([rule], COLUMNS).matches(TABLE)[0]) == rows
    assert parse_rule(to_text(rule, COLUMNS), COLUMNS) == rule


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('age contains "4"', "Only a column of text"),
        ('memo contains "%"', "holds no word"),
        ('memo contains "*fund"', "can only end"),
        ('memo contains "4111 1111 1111 1111"', "long number"),
    ],
)
def test_a_rule_that_cannot_work_says_why(text, reason):
    with pytest.raises(RuleError, match=reason):
        parse_rule(text, COLUMNS)


def test_a_dropped_rule_keeps_no_address():
    reply = read_reply('Conditions for class "a":\n- memo contains "jo@example.com"', COLUMNS, ["a", "b"])
    assert not reply.rules and reply.dropped[0][0] == '- memo contains "…"'
