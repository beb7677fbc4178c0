import numpy as np
import pytest
from sql_models import assert_agrees, compare, model_of
from tickets import first_labels, tickets

from tabsense import TabSenseClassifier
from tabsense.rules.syntax import And, Contains, InSet, Missing, Or
from tabsense.table.columns import Column
from tabsense.table.text.words import JOINING, STANDING_ALONE, split_words

PHRASES = [
    "refund",
    "re*",
    "été",
    "o'neil",
    "50",
    "退款",
    "😡",
    "money back",
    "ΟΔΟΣ",
    "izmir",
    "привет*",
    "ok",
    "ß",
]
RULES = [
    *(Contains("memo", phrase) for phrase in PHRASES),
    Contains("memo", "back", negated=True),
    Or((Contains("memo", "late"), And((Contains("memo", "a"), compare("age", ">", 3))))),
    InSet("memo", ("Money back",)),
    Missing("memo"),
]
COLUMNS = [Column("memo", "text", ("Money back",), has_long_tail=True), Column("age", "number")]
MEMOS = [
    *[
        "REFUND!",
        "refunds",
        "a_refund",
        "ÉTÉ",
        "e\u0301te\u0301",
        'say "O\'NEIL"',
        "50% off",
        "%",
        "_",
        "\\1 $1",
    ],
    *[
        "我要退款。",
        "退 款",
        "退a款",
        "so😡angry",
        "😡️😡",
        "MONEY \t\n…  back",
        " money back ",
        "οδος",
        "İZMİR",
    ],
    *["ПРИВЕТСТВУЮ", "ＯＫ", "ẞ", "late!!!", "! a !", "\U000e0041refund\U0010ffff", "", "  ", None],
]


@pytest.mark.parametrize("n_more", [0, 200], ids=["tested one by one", "looked up"])
def test_words_are_found_as_in_python(database, n_more):
    rules = [*RULES, Contains("memo", "Money-Back"), *(Contains("memo", f"w{n}") for n in range(n_more))]
    assert_agrees(
        database, model_of(COLUMNS, rules, classes="abc"), {"memo": MEMOS, "age": np.arange(len(MEMOS)) % 7}
    )


def test_every_edge_of_the_alphabet_is_where_python_has_it(database):
    edges = {code + step for ends in (*JOINING, *STANDING_ALONE) for code in ends for step in (-1, 0, 1)}
    memos = [f"a{chr(code)}B" for code in sorted(edges)]
    phrases = sorted({word for memo in memos[::7] for word in split_words(memo)} | {"a", "a b"})
    model = model_of(
        [Column("memo", "text", has_long_tail=True)], [Contains("memo", text) for text in phrases]
    )
    assert_agrees(database, model, {"memo": memos})


def test_a_fitted_model_scores_alike(database):
    X, y = tickets(200)
    model = TabSenseClassifier(llm="none").fit(X, first_labels(y, 10)).model_
    assert_agrees(database, model, X[:20].to_dict("list"))
