import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from msgspec.structs import replace
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tabsense import FeatLLMClassifier, TabSenseClassifier, TabSenseRegressor
from tabsense.cli import main
from tabsense.errors import LabelError, SettingError, TableError, TabSenseWarning
from tabsense.estimators.evidence import gather_evidence
from tabsense.metrics import mean_auc
from tabsense.model.describe.editable import editable_rules
from tabsense.prior.parts import Consultation
from tabsense.report.model import checks
from tabsense.report.model import evidence as model_evidence
from tabsense.report.model.effects import effects_of
from tabsense.report.model.rules import claims_of
from tabsense.report.model.verdict import cautions
from tabsense.report.model.words import rule_words
from tabsense.rules.syntax import And, Arithmetic, Compare, InSet, Missing, Number, Or, Ref
from tabsense.table.columns import Column

MARKUP = "<img src=missing.png onerror=console.error(1)>"


def customers(n_rows=240):
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "email": [f"person{row}@example.com" for row in range(n_rows)],
            "age": random.integers(18, 80, n_rows),
            "fee": random.normal(5000, 900, n_rows).round(3),
            "region": random.choice(["north", "south"], n_rows),
        }
    )
    return X, ((X.age - 50) / 10 + random.normal(0, 0.5, n_rows)).rename("outcome")


def replies(tmp_path, text):
    (tmp_path / "replies.txt").write_text(text)
    return f"replies:{tmp_path / 'replies.txt'}"


def text_of(page):
    words = re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", page)
    return " ".join(html.unescape(words).split())


def evidence_of(estimator, X, y, group=None):
    return gather_evidence(estimator._scorer, estimator.held_out_, estimator._calibrated(), X, y, None, group)


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    """The prior is right about age and wrong about the region, and the south's labels are partly noise."""
    X, signal = customers()
    is_noise = (X.region == "south") & (X.index % 3 > 0)
    y = (signal > 0).mask(is_noise, X.index % 5 == 0).map({True: "yes", False: "no"})
    y = y.mask((X.region == "north") & (X.index % 4 == 0), "yes")
    llm = replies(tmp_path_factory.mktemp("prior"), "Class yes:\n- age >= 50\n- region is south")
    return TabSenseClassifier(llm=llm, validate=True, trees=False).fit(X, y), X, y


def test_every_part_is_there_and_no_row_is(binary):
    estimator, X, y = binary
    page = estimator.report(X, y, group="region")
    for part in (
        "What each column does",
        "age is 50 or more",
        "Where they disagree most",
        f"AUC {estimator.model_.record.validation.score:.2f} (90% interval",
        "Logistic regression",
        "taken at face value",
        "Where to set the threshold",
        "By “region”",
        "Identifier email",
        "nothing was sent anywhere",
    ):
        assert part in text_of(page)
    assert "example.com" not in page
    assert not any(f"{fee:.3f}" in page for fee in X.fee)


def test_the_wrong_rule_is_the_one_disputed(binary):
    wrong, right = claims_of(evidence_of(*binary))
    _, X, y = binary
    assert (wrong.words, wrong.said_more, wrong.about) == ("region is south", True, "yes")
    assert wrong.inside == (y[X.region == "south"] == "yes").mean()
    assert wrong.support < -2 < 2 < right.support


def test_groups_show_each_ones_errors(binary):
    estimator, X, y = binary
    evidence = evidence_of(*binary, "region")
    groups = checks.groups_of(evidence, evidence.group)
    south = next(group for group in groups if group.name == "south")
    held = estimator.held_out_
    is_positive = ((X.region == "south") & (y == "yes")).to_numpy()[held.rows]
    assert south.rates[2] == checks.Rate((held.predictions[is_positive, 1] <= 0.5).sum(), is_positive.sum())
    assert south.mean_scores == pytest.approx(estimator.predict_proba(X[X.region == "south"]).mean(axis=0))
    assert any("Misses are more frequent in the group “south”" in line for line in cautions(evidence, groups))


def test_a_group_of_one_row_is_not_shown(binary):
    estimator, X, y = binary
    assert "loner" not in estimator.report(X, y, group=["loner", *X.region[1:]])


def test_baselines_use_the_models_own_folds():
    X, signal = customers(30)
    X, y = X[["age", "fee"]], signal + X.fee % 6 > 3
    estimator = TabSenseClassifier(validate=True).fit(X, y)
    held = estimator.held_out_
    plain = make_pipeline(StandardScaler(), LogisticRegression())
    aucs = []
    for deal in (held, *held.repeats):
        split = PredefinedSplit(deal.folds)
        chances = cross_val_predict(plain, X.iloc[deal.rows], deal.labels, cv=split, method="predict_proba")
        aucs.append(mean_auc(deal.labels, chances, deal.folds))
    assert len(set(aucs)) > 1
    assert evidence_of(estimator, X, y).baselines["Logistic regression"].score == pytest.approx(np.mean(aucs))


def test_a_regressions_calibration_by_hand():
    tested = model_evidence.Tested(np.arange(6), np.array([1.0, 2, 3, 7, 8, 9]), np.arange(6.0)[:, None])
    assert [(one.predicted, one.observed.value) for one in checks.calibration(tested)] == [(1, 2), (4, 8)]


def test_picked_examples_give_no_count_threshold_or_error_rate():
    X, signal = customers()
    y = (signal > 1.5).map({True: "yes", False: "no"})
    y = y.where(y.groupby(y).cumcount() < 15)
    page = text_of(TabSenseClassifier().fit(X, y).report(X, y, group="region"))
    assert "shares of the table are not known, as the labelled rows look picked" in page
    assert "needs labels drawn at random" in page
    assert "Where to set the threshold" not in page
    assert "Where to set the threshold" in TabSenseClassifier(base_rate=0.25).fit(X, y).report(X, y)


def test_a_regressions_effects_include_its_trees():
    X, _ = customers(150)
    y = 100.0 * (X.age >= 50) + X.index % 3
    estimator = TabSenseRegressor(validate=True).fit(X, y)
    assert estimator.model_.trees
    age = effects_of(evidence_of(estimator, X, y))[0]
    assert age.column == "age"
    assert age.bands[-1][1] - age.bands[0][1] == pytest.approx([100], abs=8)
    assert "How large are the errors?" in estimator.report(X, y, group="fee")


def test_many_classes_and_an_array():
    X, signal = customers(60)
    X, y = X[["age", "fee"]].to_numpy(), pd.qcut(signal, 5, labels=False)
    words = text_of(TabSenseClassifier(validate=True).fit(X, y).report(X, y, group=X[:, 0] > 40))
    assert "Class by class" in words and "Most often predicted" in words


@pytest.mark.parametrize("n_labels", [0, 2, 4])
def test_few_labels_promise_little(tmp_path, n_labels):
    X, _ = customers(30)
    y = ["no", "yes"] * (n_labels // 2) + [None] * (30 - n_labels)
    llm = replies(tmp_path, "Class yes:\n- age >= 50")
    estimator = TabSenseClassifier(llm=llm, classes=["no", "yes"], validate=True).fit(X, y)
    words = text_of(estimator.report(X, y, group="region"))
    assert ("every figure here is rough" if n_labels == 4 else "too few labels to test") in words
    assert not re.search(r"\bnan\b", words)


def test_rules_from_an_earlier_fit_are_not_tested_on_its_labels(binary, tmp_path):
    estimator, X, y = binary
    refitted = TabSenseClassifier(
        llm=replies(tmp_path, editable_rules(estimator.model_)), validate=True, trees=False
    )
    words = text_of(refitted.fit(X, y).report(X, y))
    assert "these labels cannot test it" in words and "disagree" not in words


def test_requests_are_shown_unless_they_hold_rows(tmp_path):
    X, signal = customers(20)
    llm = replies(tmp_path, "Class True:\n- age >= 50\nClass False:\n- age < 50\n=====\n" * 2)
    model = FeatLLMClassifier(llm=llm).fit(X, signal > 0).model_
    for sent_rows in (False, True):
        asked = Consultation("openai:m", "llm.example", ("the request",), sent_rows=sent_rows)
        estimator = FeatLLMClassifier._from_model(
            replace(model, record=replace(model.record, consultation=asked))
        )
        words = text_of(estimator.report(X, signal > 0))
        assert "sent to llm.example" in words
        assert ("the request " in words) != sent_rows


def test_a_report_needs_the_rows_of_the_fit(binary):
    estimator, X, y = binary
    with pytest.raises(TableError, match="the table of the fit"):
        estimator.report(X[:50], y[:50])
    with pytest.raises(LabelError, match="not the labels of the fit"):
        estimator.report(X, np.asarray(y)[::-1])
    with pytest.raises(SettingError, match="cannot be grouped by 'email'"):
        estimator.report(X, y, group="email")
    with pytest.warns(TabSenseWarning, match="just been fitted"):
        assert "Cross-validated AUC" in TabSenseClassifier._from_model(estimator.model_).report(X, y)


def test_rules_in_words():
    columns = {"x": Column("x", "number"), "d": Column("d", "date"), "c": Column("c", "category", ("a", "b"))}
    x = Ref("x")
    for rule, words in [
        (And((Compare(x, ">=", Number(2024)), Compare(x, "<", Number(25e3)))), "x is 2024 to under 25,000"),
        (Compare(Ref("d"), "<", Number(0)), "d is before 1970-01-01"),
        (Or((Missing("x"), InSet("c", ("a", "b"), negated=True))), "x is blank, or c is not a or b"),
        (Compare(Arithmetic(x, "%", Number(2)), "==", Number(1)), "x % 2 = 1"),
    ]:
        assert rule_words(rule, columns) == words


def test_the_notebook_view(binary):
    assert "age is 50 or more" in binary[0]._repr_html_()
    assert "Cross-validated AUC" in binary[0]._repr_mimebundle_()["text/html"]
    assert "TabSenseClassifier" in TabSenseClassifier()._repr_mimebundle_()["text/html"]


@pytest.fixture
def marked_up(tmp_path):
    """The arguments of a fit with markup in a name, a cell, a label, the task and a reply."""
    X, signal = customers(60)
    X[f"name {MARKUP}"] = np.where(X.age > 40, f"cell {MARKUP}", "</style></svg>$x^$")
    X["left"] = np.where(signal > 0, f"yes {MARKUP}", "no")
    X.to_csv(tmp_path / "table.csv", index=False)
    llm = replies(tmp_path, f"Class no:\n- age < 50\n- reply {MARKUP} > 3")
    flags = [
        "--target",
        "left",
        "--task",
        f"task </title>{MARKUP}",
        "--llm",
        llm,
        "--group",
        f"name {MARKUP}",
    ]
    return ["fit", str(tmp_path / "table.csv"), *flags, "-o", str(tmp_path / "model.json")]


def test_the_command_overwrites_nothing(marked_up, tmp_path):
    for name in ("table.csv", "model.json", "replies.txt"):
        assert "would overwrite" in CliRunner().invoke(main, [*marked_up, "--report", tmp_path / name]).stderr
    assert "Add --report" in CliRunner().invoke(main, marked_up).stderr


def test_a_browser_shows_markup_as_text_and_fetches_nothing(marked_up, tmp_path):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed.")
    page, log = tmp_path / "report.html", tmp_path / "network.json"
    assert CliRunner().invoke(main, [*marked_up, "--report", page]).exit_code == 0

    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    flags = ["--headless", "--no-first-run", *(f"--disable-{part}" for part in quiet)]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    flags += [f"--user-data-dir={tmp_path / 'profile'}", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += ["--enable-logging=stderr", f"--log-net-log={log}", "--dump-dom"]
    shown = subprocess.run(
        [browser, *flags, page.as_uri()], capture_output=True, encoding="utf-8", timeout=120
    )

    # The page's policy turns any attempt to fetch or run something into a console error.
    assert "default-src 'none'" in shown.stdout and "CONSOLE" not in shown.stderr
    events = (event.get("params", {}) for event in json.loads(log.read_text())["events"])
    assert {event["initiator"] for event in events if "initiator" in event} <= {
        "not an origin"
    }  # the browser
    assert "<img" not in shown.stdout
    for place in ("name ", "cell ", "yes ", "</title>", "reply "):
        assert place + MARKUP in text_of(shown.stdout)


def test_the_report_opens_with_counts_and_speaks_of_the_sought_class():
    X, signal = customers(2000)
    truth = np.where(signal > 1.5, "churn", "no churn")
    y = np.where(X.index < 150, truth, None)
    estimator = TabSenseClassifier(llm="none", trees=False, sampling="random", exclude=["email"]).fit(X, y)
    text = text_of(estimator.report(X, y, group="region"))
    pattern = (
        r"rows are “churn” \(.*?\)\. Acting on the top (\d+) finds about \d+ of them \(likely (\d+) to (\d+)"
    )
    top, low, high = map(int, re.search(pattern, text).groups())
    assert low <= (truth[estimator.shortlist(X, top).index] == "churn").sum() <= high
    assert "Points count towards “churn”" in text
    assert re.search(r"age is \d+ or more \+\d", text)
    assert "False alarms are among the “no churn” rows" in text
    assert "overflow-wrap: anywhere" not in estimator.report(X, y).split("</head>")[1]
