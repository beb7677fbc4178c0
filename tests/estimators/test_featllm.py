import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mock_endpoint import MockEndpoint, completion
from scipy.special import softmax
from sklearn.utils.estimator_checks import parametrize_with_checks

from tabsense import (
    FeatLLMClassifier,
    LabelError,
    LanguageModelError,
    SettingError,
    TabSenseWarning,
    load,
)

TASK = "Will this customer leave?"
REPLY = 'Conditions for class "no":\n- age > 40\n- plan is "Gold"\nConditions for class "yes":\n- age <= 40'
X = pd.DataFrame({"age": [22, 25, 31, 35, 48, 52, 57, 64], "plan": ["Basic", "Gold"] * 4})
Y = ["yes"] * 4 + ["no"] * 4


@pytest.fixture
def from_replies(tmp_path):
    def build(*replies, **settings):
        (tmp_path / "replies.txt").write_text("\n=====\n".join(replies))
        return FeatLLMClassifier(llm=f"replies:{tmp_path / 'replies.txt'}", **settings)

    return build


@pytest.fixture
def server():
    with MockEndpoint(REPLY) as running:
        yield running


def on(server, **settings):
    return FeatLLMClassifier(TASK, {"age": "in whole years"}, llm="openai:m", base_url=server.url, **settings)


@pytest.mark.filterwarnings("ignore::tabsense.TabSenseWarning")
@parametrize_with_checks(
    [FeatLLMClassifier(llm=f"replies:{Path(__file__).with_name('featllm_replies.txt')}")]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_defaults_are_the_papers_and_a_refit_asks_nothing(server):
    model = on(server).fit(X, Y)
    on(server).fit(X, Y)
    assert len(server.received) == len(model.model_.scorecards) == 20
    assert {(sent.body["temperature"], sent.body["max_tokens"]) for sent in server.received} == {(0.5, 1500)}
    for part in (TASK, "in whole years", "Step 1", "10 different", "age is 22. plan is Basic.\nAnswer: yes"):
        assert part in server.prompts[0]
    assert model.model_.record.consultation.sent_rows
    assert model.predict(X).tolist() == Y


def test_the_ablations_of_the_prompt_and_the_ensemble(server):
    on(server, use_ensemble=False, use_descriptions=False, use_reasoning=False).fit(X, Y)
    (prompt,) = server.prompts
    assert "in whole years" not in prompt
    assert "Step 1" not in prompt


def test_without_tuning_rules_are_counted_and_members_probabilities_averaged(from_replies):
    model = from_replies(REPLY, "yes:\n- age < 30", use_tuning=False).fit(X, Y)
    expected = (softmax([1, 1]) + softmax([0, 1])) / 2
    np.testing.assert_allclose(model.predict_proba(X.iloc[[1]])[0], expected)


def test_tuning_favours_the_rule_that_the_labels_bear_out(from_replies):
    points = from_replies(REPLY).fit(pd.concat([X] * 4), Y * 4).rules_.set_index("rule")["points"]
    assert points["age > 40"] > 1 > points.get('plan is "Gold"', 0)


def test_a_rule_against_a_class_counts_as_its_opposite(from_replies):
    assert from_replies("yes:\n- age > 40 (strength -2)").fit(X, Y).rules_["rule"].tolist() == ["age <= 40"]


def test_a_bad_line_does_not_cost_its_member(from_replies):
    with pytest.warns(TabSenseWarning, match="no column 'height'"):
        model = from_replies(f"{REPLY}\n- height > 2").fit(X, Y)
    assert len(model.model_.scorecards[0].terms) == 3


def test_a_level_first_seen_at_scoring_meets_the_rule_that_names_it(from_replies):
    model = from_replies('yes:\n- plan is "Trial"').fit(X, Y)
    assert model.predict_proba(pd.DataFrame({"age": [30], "plan": ["Trial"]}))[0, 1] > 0.5


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("<=50K", ">50K"), ("good", "very good"), (1, 10)])
def test_labels_come_back_unchanged_also_from_a_saved_file(from_replies, tmp_path, labels):
    reply = f'Class "{labels[1]}":\n- age <= 40\nClass "{labels[0]}":\n- age > 40'
    y = [labels[1]] * 4 + [labels[0]] * 4
    model = from_replies(reply, reply).fit(X, y)
    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert [(label, type(label)) for label in loaded.predict(X).tolist()] == [
        (label, type(label)) for label in y
    ]
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert loaded.score(X, y) == 1


@pytest.mark.parametrize(("n_no", "n_yes"), [(1, 1), (3, 3), (11, 1), (17, 3)])
def test_any_class_sizes_fit_among_unlabelled_rows(server, n_no, n_yes):
    data = pd.concat([X] * 5, ignore_index=True)
    y = (["no"] * n_no + ["yes"] * n_yes + [None] * 40)[:40]
    model = on(server, n_members=2).fit(data, y)
    assert model.model_.record.label_counts == (n_no, n_yes)
    np.testing.assert_allclose(model.predict_proba(data) @ [1, 1], 1)


@pytest.mark.parametrize(
    ("settings", "y", "error", "message"),
    [
        ({}, ["yes"] + [None] * 7, LabelError, "Only one class"),
        ({"task": None}, Y, SettingError, "needs a task"),
        ({"llm": "none"}, Y, SettingError, "needs a language model"),
        ({"n_members": 0}, Y, SettingError, "n_members"),
        ({"temperature": -1}, Y, SettingError, "temperature"),
    ],
)
def test_mistakes_are_caught_before_any_request(server, settings, y, error, message):
    with pytest.raises(error, match=message):
        on(server).set_params(**settings).fit(X, y)
    assert not server.received


def test_when_every_reply_fails_there_is_no_model(server):
    server.answers = [completion(None, reasoning="Hmm")]
    model = on(server, n_members=3)
    with pytest.raises(LanguageModelError, match="only reasoning"):
        model.fit(X, Y)
    assert not hasattr(model, "model_")


def test_an_excluded_column_is_not_sent_and_the_key_is_not_kept(server, monkeypatch, tmp_path):
    monkeypatch.setenv("TABSENSE_API_KEY", "sk-test-0123456789")
    model = on(server, n_members=1, exclude=["salary"]).fit(X.assign(salary=X["age"] * 1.5), Y)
    model.save(tmp_path / "model.json")
    assert "salary" not in server.prompts[0]
    assert "sk-test" in server.received[0].headers["authorization"]
    assert "sk-test" not in f"{model!r}{pickle.dumps(model)}{(tmp_path / 'model.json').read_text()}"


def test_the_embedded_model_writes_only_rules_that_parse():
    pytest.importorskip("torch")
    llm = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
    model = FeatLLMClassifier(TASK, llm=llm, n_members=2, n_rules=1, use_reasoning=False).fit(X, Y).model_
    assert [[term.prior_strengths for term in card.terms] for card in model.scorecards] == [
        [(1, 0), (0, 1)]
    ] * 2
    assert not model.record.consultation.dropped
