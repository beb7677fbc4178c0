import numpy as np
import pandas as pd
import pytest

from tabsense import TabSenseClassifier, TabSenseRegressor, load
from tabsense.errors import SettingError

pytestmark = pytest.mark.filterwarnings("ignore::tabsense.TabSenseWarning")


def table(n_rows, n_columns):
    random = np.random.default_rng(0)
    return pd.DataFrame(random.normal(size=(n_rows, n_columns))).add_prefix("c"), random


def progress(X, y):
    return TabSenseClassifier(trees=False).fit(X, y).progress()


def test_a_rising_curve_ends_at_the_reported_score_and_asks_for_more():
    X, random = table(80, 20)
    model = TabSenseClassifier().fit(X, X @ random.choice([-1, 1], 20) > 0)
    found = model.progress()
    assert found.curve["labels"].tolist() == [20, 40, 80]
    assert found.curve["score"].is_monotonic_increasing
    assert found.curve["score"].iloc[-1] == model.validation_.score
    assert found.advice.startswith("More labels should help")


def test_the_advice_tells_a_learned_task_from_noise_and_from_too_few_labels():
    X, random = table(200, 2)
    assert "levelled off" in progress(X, X.c0 > 0).advice
    assert "not clearly better than guessing" in progress(X, random.random(200) < 0.5).advice
    assert "about 20 labels" in progress(X[:10], X.c0[:10] > 0).advice
    assert (
        "fewer than 5 labels of rare" in progress(X[:40], np.where(X.index[:40] < 3, "rare", "usual")).advice
    )


def test_a_mistyped_amount_is_doubted_most(tmp_path):
    X, random = table(50, 2)
    amounts = (100 + 20 * X.c0 + random.normal(0, 2, 50)).round()
    true, amounts[7] = amounts[7], amounts[7] + 60
    model = TabSenseRegressor().fit(X, amounts)
    row, label, expected = model.progress().doubted.iloc[0]
    assert (row, label) == (7, true + 60) and expected == pytest.approx(true, abs=10)
    model.save(tmp_path / "model.json")
    with pytest.raises(SettingError, match="loaded model"):
        load(tmp_path / "model.json").progress()
