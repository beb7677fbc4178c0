import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabsense.errors import TabSenseWarning
from tabsense.llm.writer import Reply
from tabsense.prior.featllm.constraint import reply_patterns
from tabsense.prior.featllm.ensemble import Recipe, ask_ensemble
from tabsense.prior.parts import Question
from tabsense.rules.reply import read_reply
from tabsense.table.columns import Column
from tabsense.table.infer import infer_table

QUESTION = Question("Will they leave?", "left", ("no", "yes"))
RECIPE = Recipe(20, 10, 0.5, 1500, 16, None, use_descriptions=True, use_reasoning=True)


class Recorder:
    name, recipient, is_live = "recorder", "", True

    def write(self, requests, *, refresh=False):
        return [Reply("yes:\n- x0 > 0") for _ in requests]


def consult(data, labels, seed=0, **settings):
    """The first rows are the labelled ones."""
    recipe, random = replace(RECIPE, **settings), np.random.default_rng(seed)
    rows = np.arange(len(labels))
    return ask_ensemble(
        infer_table(data), rows, np.array(labels), QUESTION, Recorder(), recipe, random
    ).consultation


def numbers(n_rows, n_columns):
    return np.arange(n_rows)[:, None] + np.full(n_columns, 0.5)


def offered(prompt):
    return re.findall(r"^- (x\d+) ", prompt, re.MULTILINE)


def examples(prompt):
    return tuple(re.findall(r"^x0 is (\d+)\.5.*\nAnswer: (\w+)", prompt, re.MULTILINE))


def test_eleven_members_cover_102_columns_and_each_sees_only_its_own():
    prompts = consult(numbers(4, 102), [0, 0, 1, 1], n_members=11).prompts
    assert len({name for prompt in prompts for name in offered(prompt)}) == 102
    for prompt in prompts:
        assert len(offered(prompt)) == 10
        assert set(re.findall(r"x\d+", prompt)) == set(offered(prompt))


def test_columns_that_no_member_saw_are_reported():
    with pytest.warns(TabSenseWarning, match="No member was shown .* and 2 more"):
        consultation = consult(numbers(4, 102), [0, 0, 1, 1], n_members=9)
    shown = {name for prompt in consultation.prompts for name in offered(prompt)}
    assert set(re.findall(r"x\d+", consultation.notes[0])) == {f"x{index}" for index in range(102)} - shown


def test_a_narrow_table_is_shown_whole():
    assert len(offered(consult(numbers(4, 18), [0, 0, 1, 1]).prompts[0])) == 18


def test_each_member_gets_a_fresh_draw_of_rows_with_every_class():
    labels = [0, 1] * 32
    prompts = consult(numbers(64, 2), labels).prompts
    draws = [examples(prompt) for prompt in prompts]
    assert len(set(map(frozenset, draws))) == 20
    for draw in draws:
        assert [answer for _, answer in draw] == ["no"] * 8 + ["yes"] * 8
        assert all(QUESTION.classes[labels[int(row)]] == answer for row, answer in draw)
    assert consult(numbers(64, 2), labels).prompts == prompts
    assert consult(numbers(64, 2), labels, seed=1).prompts != prompts


def test_a_few_rows_are_all_shown_in_varying_order():
    draws = [examples(prompt) for prompt in consult(numbers(12, 2), [0] * 11 + [1]).prompts]
    assert {len(draw) for draw in draws} == {12}
    assert len(set(draws)) > 1


def test_unlabelled_rows_and_their_rare_levels_are_not_sent():
    data = pd.DataFrame(
        {"x0": [1.5, None, *[777.5] * 30], "plan": ["Trial", "Basic", "Founder", *["Gold"] * 29]}
    )
    consultation = consult(data, [0, 1])
    assert consultation.sent_rows
    assert '[category: "Gold", "Basic", "Trial" and others]' in consultation.prompts[0]
    assert "x0 is missing. plan is Basic.\nAnswer: yes" in consultation.prompts[0]
    assert not re.search("Founder|777", consultation.prompts[0])


@pytest.mark.parametrize("max_examples", [4, 24])
def test_a_request_lists_the_levels_of_its_own_examples(max_examples):
    towns = [f"town {letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    # The labelled rows come first, and have the rarest levels.
    cells = towns[2:] + [town for rank, town in enumerate(towns) for _ in range(60 - 2 * rank)]
    data = pd.DataFrame({"x0": np.arange(len(cells)) % 7 + 0.5, "town": cells})
    for prompt in consult(data, [0, 1] * 12, max_examples=max_examples).prompts:
        listed = re.findall(r'"(town \w)"', prompt)
        assert set(re.findall(r"town is (town \w)", prompt)) <= set(listed)
        assert len(listed) == max(20, max_examples)


@given(st.data())
def test_whatever_the_constraint_allows_is_a_readable_reply(data):
    columns = [
        Column("fee, net (€)", "number"),
        Column("age", "number"),
        Column("joined", "date"),
        Column("member", "boolean", ("false", "true")),
        Column("plan", "category", ('5" screen', "[none]", "Gold")),
    ]
    patterns = reply_patterns(columns, QUESTION.classes, 2, with_reasoning=True)
    reply = "\n".join(data.draw(st.from_regex(pattern, fullmatch=True)) for pattern in patterns)
    reading = read_reply(reply, {column.name: column for column in columns}, QUESTION.classes)
    assert [rule.class_index for rule in reading.rules] == [0, 0, 1, 1]
