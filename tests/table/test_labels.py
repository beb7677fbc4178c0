import numpy as np
import pandas as pd
import pytest

from tabsense import LabelError, TableError, TabSenseWarning
from tabsense.table.target import looks_like_regression, read_labels, refuse_slips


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
