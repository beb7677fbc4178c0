import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from tabsense import LabelError, TableError, TabSenseClassifier, TabSenseRegressor, TabSenseWarning, load
from tabsense.bench import make_dataset
from tabsense.cli import main
from tabsense.table.target import read
from tabsense.table.target.read import LabelColumn, read_target
from tabsense.table.target.rows import Rows
from tabsense.table.target.spelling import looks_like_regression


def read_labels(frame, name):
    return read.read_labels(LabelColumn.of(frame, name), Rows(len(frame))).values


def refuse_slips(labels):
    return read_target(labels, Rows(len(labels)))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Yes", "yes ", "Yes", "no", "", None], ["Yes", "Yes", "Yes", "no", None, None]),
        (["0", "1.0", "", "n/a"], [0, 1, None, None]),
        ([0.0, 1.0, np.nan], [0, 1, None]),
        (["-1", "+1"], [-1, 1]),
        (["1,5", "2"], [1.5, 2.0]),
        (["$1,200.50", "$30", "$45"], [1200.5, 30.0, 45.0]),
        (["TRUE", "false", None], [True, False, None]),
        ([True, False, None], [True, False, None]),
        (["true", "false", "unknown"], ["true", "false", "unknown"]),
        (["<=50K", ">50K"], ["<=50K", ">50K"]),
        (["01", "02"], ["01", "02"]),
        (["5%", "10%", "5%"], ["5%", "10%", "5%"]),
        (["None", "mild", "NA", "#N/A"], ["None", "mild", None, None]),
        (["EU", "NA", "APAC"], ["EU", "NA", "APAC"]),
        (pd.Categorical([1, 0, None]), [1, 0, None]),
        ([None, None], [None, None]),
        (["yes", "Y", "n", "No", "-", "TBD"], ["yes", "yes", "No", "No", None, None]),
        (["Y", "N"], ["Y", "N"]),
        (["yes", "no", "1", "0", "TRUE", "??"], ["yes", "no", "yes", "no", "yes", None]),
        (["TRUE", "F", "T", "false"], [True, False, True, False]),
        (["$5", "tbd", "TBD", "tbd", "$77.50", "$130"], [5.0, None, None, None, 77.5, 130.0]),
        (["1", "tbd", "0"], [1, None, 0]),
        (["F", "M", "T"], ["F", "M", "T"]),
        (["0", "1", "2", "no"], ["0", "1", "2", "no"]),
        (["yes", "#REF!", "no", "#DIV/0!"], ["yes", None, "no", None]),
        (["+", "-"], ["+", "-"]),
        (["1", "2", "3", "4 or more"], ["1", "2", "3", "4 or more"]),
    ],
)
def test_labels_keep_value_and_type(cells, expected):
    labels = read_labels(pd.DataFrame({"y": cells}), "y").tolist()
    assert [(label, type(label)) for label in labels] == [(label, type(label)) for label in expected]


def test_a_misspelt_target_gets_a_suggestion():
    with pytest.raises(TableError, match="Did you mean 'churn'"):
        read_labels(pd.DataFrame({"churn": [1]}), "chrun")


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["a", "b", "c", "d"], False),
        ([True, False, None], False),
        ([0, 1, 2, 3, None, np.nan], False),
        ([100, 200, 100, 200], False),
        ([10, 20, 30] * 4, False),
        ([1, 2, 3, 4, 5] * 100, False),
        ([None], False),
        ([0.5, 1.2, 3.0, 2.2], True),
        ([34, 51, 28, 34], True),
        ([120_000, 95_000, 310_000, 180_000], True),
        (list(range(30)) * 10, True),
    ],
)
def test_looks_like_regression(labels, expected):
    verdict, reason = looks_like_regression(np.array(labels, dtype=object))
    assert verdict is expected
    assert "label" in reason


def test_one_word_among_a_few_amounts_is_no_label():
    with pytest.warns(TabSenseWarning, match="'ask Sam' in row 2"):
        labels = read_labels(pd.DataFrame({"y": ["12.5", "ask Sam", "80", "31.2", None]}), "y")
    assert labels.tolist() == [12.5, None, 80, 31.2, None]


@pytest.mark.parametrize("slip", ["yse", "ye", "yess", "eys"])
def test_a_slip_is_refused_but_a_similar_class_is_not(slip):
    usual = ["yes", "typical", "Stage I", "type a"] * 3
    refuse_slips([*usual, "atypical", "Stage II", "type b"])
    with pytest.raises(LabelError, match=f"Row 14: the label '{slip}' looks like a slip for 'yes'"):
        refuse_slips([*usual, None, slip])


def everywhere(tmp_path, labels, *flags):
    """The table, an unfitted estimator, and the model that the command fits."""
    table = pd.DataFrame({"size": np.arange(len(labels)) % 7 + 0.5, "y": labels})
    table.to_csv(tmp_path / "t.csv", index=False)
    arguments = ["fit", str(tmp_path / "t.csv"), "--target", "y", "-o", str(tmp_path / "m.json"), *flags]
    assert not CliRunner().invoke(main, [*arguments, "--no-validate"]).exit_code
    command = load(tmp_path / "m.json")
    return table, type(command)(classes=command.classes) if flags else type(command)(), command


@pytest.mark.parametrize(
    ("labels", "classes", "n_labelled"),
    [
        (["yes", "no"] * 6 + ["Yes", "y", "?", "tbd"], ["no", "yes"], 14),
        (["1", "0"] * 6 + ["1.0", "n/a"], ["0", "1"], 13),
        ([1, 0] * 6 + ["?"], ["0", "1"], 12),
        ([True, False] * 6 + ["tbd"], ["False", "True"], 12),
        (["0.5", "1.5"] * 6, ["0.5", "1.5"], 12),
    ],
)
def test_python_the_command_and_compare_read_classes_alike(tmp_path, labels, classes, n_labelled):
    table, python, command = everywhere(tmp_path, labels)
    python.fit(table[["size"]], labels)
    dataset = make_dataset(table, "y")
    assert list(map(str, python.classes_)) == list(map(str, command.classes_)) == classes
    assert (dataset.task.classes, len(dataset.y)) == (tuple(classes), n_labelled)
    np.testing.assert_array_equal(python.predict_proba(table), command.predict_proba(table))


def test_python_the_command_and_compare_read_amounts_alike(tmp_path):
    amounts = 5130 + 211 * (np.arange(30) % 7) + np.arange(30)
    table, python, command = everywhere(tmp_path, [f"${amount:,}" for amount in amounts])
    expected = TabSenseRegressor().fit(table[["size"]], amounts).predict(table)
    np.testing.assert_array_equal(python.fit(table[["size"]], table["y"]).predict(table), expected)
    np.testing.assert_array_equal(command.predict(table), expected)
    np.testing.assert_array_equal(make_dataset(table, "y").y, amounts)


def test_a_slip_is_refused_everywhere_unless_it_is_named():
    table = pd.DataFrame({"size": np.arange(13) % 3, "y": ["yes", "no"] * 6 + ["yse"]})
    for read_it in (
        lambda: TabSenseClassifier().fit(table[["size"]], table["y"]),
        lambda: make_dataset(table, "y"),
    ):
        with pytest.raises(LabelError, match=r"'yse' looks like a slip.*`classes=`"):
            read_it()
    assert len(make_dataset(table, "y", classes=["no", "yes", "yse"]).task.classes) == 3


@pytest.mark.parametrize("classes", [["A", "a"], ["?", "yes"], ["y", "yes"], ["1", "other"]])
def test_declared_classes_are_neither_merged_nor_blank(tmp_path, classes):
    table, python, command = everywhere(tmp_path, classes * 6, "--classes", ",".join(classes))
    for model in (python.fit(table[["size"]], table["y"]), command):
        assert (model.classes_.tolist(), model.model_.record.label_counts) == (classes, (6, 6))


def test_labels_and_weights_follow_a_meaningful_index():
    X = pd.DataFrame({"size": np.arange(30) / 2}, index=[f"row {n}" for n in range(30)])
    y, weights = X["size"] > 7, X["size"] + 1
    model = TabSenseClassifier().fit(X, y.sample(frac=1, random_state=0), weights[::-1])
    np.testing.assert_array_equal(
        model.predict_proba(X), TabSenseClassifier().fit(X, y, weights).predict_proba(X)
    )
    assert model.score(X, y[::-1]) > 0.9


@pytest.mark.parametrize("index", [range(30), [*"abc"] * 10])
def test_a_reordered_index_that_could_mean_either_pairing_is_refused(index):
    X = pd.DataFrame({"size": np.arange(30) / 2}, index=index)
    with pytest.raises(LabelError, match=r"y.loc\[X.index\].*to_numpy"):
        TabSenseClassifier().fit(X, (X["size"] > 7)[::-1])


def test_an_unrelated_index_pairs_by_position():
    X = pd.DataFrame({"size": np.arange(30) / 2}, index=range(100, 130))
    y = (X["size"] > 7).reset_index(drop=True)
    assert TabSenseClassifier().fit(X, y).score(X, y) > 0.9


@pytest.mark.parametrize(
    ("usual", "slip"),
    [
        ("Yes", "yse"),
        ("YES", "YSE"),
        ("yes", "yws"),
        ("yes", "yes."),
        ("billing", "Biling"),
        ("not spam", "not_spam"),
    ],
)
def test_slips_in_any_case_or_punctuation_are_refused(usual, slip):
    with pytest.raises(LabelError, match="looks like a slip"):
        refuse_slips([usual, "other"] * 4 + [slip])


@pytest.mark.parametrize(
    ("usual", "rare"), [("A", "A-"), ("C", "C++"), ("Stage I", "Stage II"), ("v41", "v4.1")]
)
def test_rare_classes_that_differ_by_a_sign_are_kept(usual, rare):
    assert rare in refuse_slips([usual, "other"] * 4 + [rare]).classes


@pytest.mark.parametrize("loaded", [[True, True, False, False], [1, 1, 0, 0], ["T", "T", "F", "F"]])
def test_yes_and_no_are_scored_however_they_were_loaded(loaded):
    X = [[2], [5], [40], [60]]
    assert TabSenseClassifier().fit(X, ["yes", "yes", "no", "no"]).score(X, loaded) == 1
