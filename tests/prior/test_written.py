import re

import numpy as np
import pandas as pd
import pytest
from mock_endpoint import MockEndpoint, completion

from tabsense.errors import LanguageModelError, TabSenseWarning
from tabsense.llm.spec import open_writer, parse_spec
from tabsense.prior.parts import LOW_AND_HIGH, Question, WeightedRule
from tabsense.prior.summary import summarise
from tabsense.prior.written import ask_for_rules, request_texts
from tabsense.rules.syntax import Compare, Number, Ref
from tabsense.table.infer import infer_table

QUESTION = Question("Will they leave?", "left", ("no", "yes"), {"age": "in years", "salary": "a secret"})
REPLY = 'Conditions for class "yes":\n- age > 65 (strength 1.5)'
RULES = (WeightedRule(Compare(Ref("age"), ">", Number(65)), 1, 1.5),)


@pytest.fixture
def customers():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "customer_id": [f"C{7000 + row}" for row in range(300)],
            "comment": [f"Called us about the bill for the {row}th time" for row in range(300)],
            "age": [*random.integers(20, 70, 298), 17, 104],
            "plan": ["Basic"] * 200 + ["Gold"] * 97 + ["Founder"] * 3,
            "joined": pd.Timestamp("2019-01-07") + pd.to_timedelta(random.integers(0, 1500, 300), "D"),
            "salary": random.normal(50_000, 9_000, 300),
        }
    )


def ask(server, frame):
    return ask_for_rules(
        infer_table(frame), QUESTION, open_writer(parse_spec("openai:m"), base_url=server.url)
    )


def test_the_request_holds_summaries_and_nothing_about_any_row(customers):
    (text,) = request_texts(infer_table(customers, exclude=["salary"]), QUESTION)
    assert "- age: in years [number; percentiles: 10th " in text
    assert '- plan [category; "Basic" (67%), "Gold" (32%) and rarer values]' in text
    assert re.search(r"joined \[date; percentiles: 10th 2019-\d\d-01,", text)
    assert not re.search(r"customer_id|C7\d\d\d|Called|Founder|\b104\b|\b17\b|salary|secret", text)


def test_the_request_does_not_depend_on_row_order(customers):
    shuffled = customers.sample(frac=1, random_state=0)
    assert request_texts(infer_table(shuffled), QUESTION) == request_texts(infer_table(customers), QUESTION)


def test_a_tiny_table_gives_away_only_the_kinds_of_its_columns(customers):
    table = infer_table(customers.iloc[195:204])
    assert [summarise(table, name) for name in ("age", "plan", "joined")] == ["number", "category", "date"]


@pytest.mark.parametrize(
    ("values", "summary"),
    [
        ([0] * 70 + [1] * 28 + [7] * 2, "number; 0 (70%), 1 (28%) and rarer values"),
        (
            [1990.5 + row / 4 for row in range(40)],
            "number; percentiles: 25th 1992.9, 50th 1995.4, 75th 1997.8",
        ),
        (
            [1234.5 + 100 * row for row in range(20)] + [None] * 20,
            "number; percentiles: 50th 2200; missing in 50%",
        ),
    ],
)
def test_numbers_are_summarised_as_far_as_their_count_allows(values, summary):
    assert summarise(infer_table(pd.DataFrame({"x": values})), "x") == summary


def test_a_regression_asks_for_rules_about_high_and_low(customers):
    question = Question("How much will they spend?", "spend", LOW_AND_HIGH, is_regression=True)
    (text,) = request_texts(infer_table(customers), question)
    assert 'Conditions for class "high":' in text
    assert "standard deviations" in text


def test_a_wide_table_is_covered_column_by_column():
    table = infer_table(np.random.default_rng(0).normal(size=(30, 102)))
    texts = request_texts(table, QUESTION)
    assert len(texts) == 3
    assert re.findall(r"^- (x\d+) ", "\n".join(texts), re.MULTILINE) == list(table.columns)


def test_an_endpoint_is_sent_the_printed_text_three_times_and_then_never_again(customers):
    with MockEndpoint(REPLY) as server:
        first, second = ask(server, customers), ask(server, customers)
    assert server.prompts == request_texts(infer_table(customers), QUESTION) * 3
    assert first.rule_sets == second.rule_sets == (RULES,) * 3
    asked, recalled = first.consultation, second.consultation
    assert (asked.recipient, asked.prompts, asked.sent_rows) == (server.host, (server.prompts[0],), False)
    assert (asked.n_requests, asked.n_cached, asked.output_tokens) == (3, 0, 150)
    assert (recalled.n_requests, recalled.n_cached, recalled.output_tokens) == (0, 3, 0)


def test_a_rule_that_was_cut_off_is_dropped(customers):
    cut = completion(f"no:\n- age < 30\n{REPLY}\n- age > 6", finish_reason="length")
    with MockEndpoint(cut) as server, pytest.warns(TabSenseWarning, match="token limit"):
        prior = ask(server, customers)
    assert prior.rule_sets[0][1:] == RULES
    assert prior.consultation.dropped[0][0] == "- age > 6"


def test_a_cut_that_costs_a_class_all_its_rules_fails_the_reply(customers):
    cut = completion(f"{REPLY}\n- age > 6", finish_reason="length")
    with MockEndpoint(cut) as server, pytest.raises(LanguageModelError, match="'no' has no rule"):
        ask(server, customers)


def test_some_failed_replies_are_a_warning(customers):
    with MockEndpoint("", REPLY) as server, pytest.warns(TabSenseWarning, match="1 of 3 replies.*empty"):
        prior = ask(server, customers)
    assert len(prior.rule_sets) == 2
    assert "empty" in prior.consultation.notes[0]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (completion(None), "The reply is empty"),
        ("I would rather not.", "no rules under a heading"),
        ("yes:\n- height > 2", "no column 'height'"),
        ("yes:\n- customer_id > 2", r"'customer_id' is left out of the model \(identifier\)"),
    ],
)
def test_no_usable_reply_is_an_error_that_the_cache_does_not_repeat(customers, answer, cause):
    with MockEndpoint(answer) as server:
        with pytest.raises(LanguageModelError, match=cause):
            ask(server, customers)
        server.answers = [REPLY]
        assert ask(server, customers).rule_sets[0] == RULES


def test_a_file_gives_a_rule_set_for_each_reply_and_counts_no_request(customers, tmp_path):
    path = tmp_path / "replies.txt"
    path.write_text(f"{REPLY}\n=====\n{REPLY}")
    prior = ask_for_rules(infer_table(customers), QUESTION, open_writer(parse_spec(f"replies:{path}")))
    assert prior.rule_sets == (RULES, RULES)
    assert (prior.consultation.n_requests, prior.consultation.prompts) == (0, ())
