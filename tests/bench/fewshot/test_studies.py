from functools import partial

import pandas as pd
import pytest
from mock_endpoint import MockEndpoint

from tabsense.bench import Resources
from tabsense.bench.fewshot import studies
from tabsense.bench.fewshot.methods import Methods
from tabsense.bench.fewshot.run import Schedule, learning_curve
from tabsense.bench.fewshot.tasks import load_sources
from tabsense.bench.runner.execute import execute
from tabsense.errors import SettingError
from tabsense.results.shots import changes_from, summarise

FROM_FILE = Methods(["featllm"], "replies")
LIVE = Methods(["featllm"], "openai:any", {"featllm": {"n_members": 2}})
ONCE = Schedule([8], [0])


@pytest.fixture(scope="module")
def sources(shop):
    return load_sources([str(shop)])


@pytest.fixture
def server(reply, monkeypatch):
    with MockEndpoint(reply) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server


@pytest.fixture
def run(sources):
    def outcomes(study, methods):
        trials = study(sources[0], methods, ONCE)
        return {(trial.model.name, trial.split.level): execute(trial, Resources()) for trial in trials}

    return outcomes


def test_each_ablation_removes_its_part(run, server):
    outcomes = run(studies.ablations, LIVE)
    assert [outcome.measures["n_members"] for outcome in outcomes.values()] == [2, 2, 1, 2, 2]
    losses = [outcomes[name, 8].measures["log_loss"] for name in ("featllm", "featllm without tuning")]
    assert losses[0] != losses[1]
    parts = [("the customer's fee" in prompt, "Step 1" in prompt) for prompt in server.prompts]
    assert parts == [(True, True)] * 3 + [(False, True)] * 2 + [(True, False)] * 2


def test_replies_from_a_file_cannot_stand_in_for_a_changed_prompt(run, sources):
    assert len(run(studies.ablations, FROM_FILE)) == 3
    for study in (partial(studies.rule_count, [1]), partial(studies.spurious, sources[1].dataset, [1])):
        with pytest.raises(SettingError, match="changes the prompt"):
            run(study, FROM_FILE)


def test_a_study_leaves_its_requests_in_a_folder_and_resumes(run, sources, reply, tmp_path):
    methods = Methods(["featllm"], f"batch:{tmp_path}", {"featllm": {"n_members": 2}})
    assert {outcome.status for outcome in run(studies.ablations, methods).values()} == {"not-run"}
    requests = list(tmp_path.glob("*.request.txt"))
    assert len(requests) == 7  # the ablation of tuning shares the whole method's requests
    replies = [request.with_name(request.name.replace("request", "reply")) for request in requests]
    for file in replies:
        file.write_text(reply)
    assert [one.measures["n_members"] for one in run(studies.ablations, methods).values()] == [2, 2, 1, 2, 2]

    key = studies.ablations(sources[0], methods, ONCE)[0].key
    replies[0].write_text(reply + "- fee < 9")
    assert studies.ablations(sources[0], methods, ONCE)[0].key != key


def test_tuning_drops_the_rule_that_points_the_wrong_way(sources):
    (trial,) = studies.rule_quality(sources[0], FROM_FILE, Schedule([64], [0]))
    measures = execute(trial, Resources()).measures
    assert (measures["helpful_before"], measures["helpful_after"]) == (0.75, 1)


def test_members_and_rules_are_varied_at_fixed_labels(run, server):
    outcomes = run(partial(studies.members, [1, 3]), FROM_FILE)
    assert {(level, one.measures["n_members"], one.n_train) for (_, level), one in outcomes.items()} == {
        (1, 1, 8),
        (3, 3, 8),
    }
    run(partial(studies.rule_count, [7]), LIVE)
    assert "write 7 different" in server.prompts[0]


def test_spurious_columns_reach_the_prompt_and_their_rules_are_counted(run, server, sources, reply):
    server.answers = [reply + "- rain > 0\n"]
    with pytest.warns(UserWarning, match="rain"):
        outcomes = run(partial(studies.spurious, sources[1].dataset, [0, 2]), LIVE)
    assert [one.measures["spurious_share"] for one in outcomes.values()] == [0, 0.2]
    assert ["the customer's wind" in prompt for prompt in server.prompts] == [False, False, True, True]
    with pytest.raises(SettingError, match="only 2 columns"):  # FEE would be mistaken for fee
        run(partial(studies.spurious, sources[1].dataset, [3]), LIVE)


def test_timing_finds_no_cached_answers(run, server):
    run(learning_curve, LIVE)
    (outcome,) = run(studies.timing, LIVE).values()
    assert len(server.received) == 4
    assert 0 < outcome.measures["training_seconds"] <= outcome.cpu_seconds


def test_each_language_model_and_each_edit_of_a_file_has_its_own_trials(sources, tmp_path):
    def key(llm):
        return learning_curve(sources[0], Methods(["featllm"], llm), ONCE)[0].key

    file, keys = tmp_path / "mine.txt", {key("replies"), key("local"), key("local:other")}
    for text in ("one", "two"):
        file.write_text(text)
        keys.add(key(f"replies:{file}"))
    assert len(keys) == 5


def test_a_mean_needs_every_table_and_a_change_is_paired():
    rows = [
        ("a", "t", 0, 0.6),
        ("a", "u", 0, 0.8),
        ("a", "t", 1, 0.1),
        ("b", "t", 0, 0.9),
        ("b", "t", 1, 0.2),
    ]
    trials = pd.DataFrame(rows, columns=["model", "table", "fold", "test_score"])
    trials = trials.assign(llm="", level=4, constant=False)
    cells = summarise(trials, "test_score")
    assert cells["count"].tolist() == [1, 0]
    assert cells["mean"].iloc[0] == pytest.approx(0.7)
    assert changes_from(trials, "a").dropna().tolist() == pytest.approx([0.3, 0.1])
