import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tabsense.learn.targets import softmax
from tabsense.learn.validation.baselines import score_baselines
from tabsense.learn.validation.cross_validation import HeldOut
from tabsense.metrics import mean_auc, r_squared
from tabsense.table.infer import infer_table


def test_auc_is_scikit_learns():
    random = np.random.default_rng(0)
    labels, chances = random.integers(3, size=200), softmax(random.normal(size=(200, 3)).round())
    assert mean_auc(labels, chances) == pytest.approx(roc_auc_score(labels, chances, multi_class="ovr"))


def test_the_interval_covers_the_true_auc_on_twelve_labels():
    random, labels = np.random.default_rng(0), np.arange(12) % 2
    true_auc, n_covered = 0.8556, 0  # of two unit normals 1.5 apart
    for _ in range(300):
        points = np.column_stack([np.zeros(12), random.normal(1.5 * labels)])
        checked = HeldOut(np.arange(12), np.zeros(12), labels, softmax(points)).validation()
        n_covered += checked.low <= true_auc <= checked.high
    assert 0.87 < n_covered / 300 < 0.99


def held_numbers(truth, predicted, folds=None, **structure):
    folds = np.zeros(len(truth), int) if folds is None else folds
    return HeldOut(np.arange(len(truth)), folds, truth, predicted[:, None], **structure).validation()


@pytest.mark.parametrize(("n_rows", "widest"), [(12, 2), (40, 0.6), (200, 0.25)])
def test_the_interval_covers_the_true_r_squared(n_rows, widest):
    signals, errors = np.random.default_rng(0).normal(size=(2, 200, n_rows))
    said = [held_numbers(signal + error, signal) for signal, error in zip(signals, errors, strict=True)]
    assert np.mean([one.low <= 0.5 <= one.high for one in said]) > 0.87
    assert np.median([one.high - one.low for one in said]) < widest


def test_the_interval_allows_for_few_entities():
    random, groups = np.random.default_rng(0), np.arange(200) // 20
    n_covered = 0
    for _ in range(200):
        signal = random.normal(size=200)
        said = held_numbers(signal + random.normal(size=10)[groups], signal, groups=groups)
        n_covered += said.low <= 0.5 <= said.high
    assert n_covered > 0.85 * 200


def test_knowing_only_the_period_scores_nothing_within_it():
    folds = np.arange(100) // 50
    truth = 10 * folds + np.random.default_rng(0).normal(size=100)
    assert held_numbers(truth, 10.0 * folds, folds).score > 0.9
    assert held_numbers(truth, 10.0 * folds, folds, times=np.arange(100)).score <= 0


def test_baselines_learn_from_the_rows_that_the_model_did():
    x = np.arange(40.0)
    table, labels = infer_table(x[:, None] / 7), np.where(x < 10, 0.0, x)
    held = HeldOut(np.arange(30, 40), np.zeros(10, int), x[30:], x[30:, None], trained=(np.arange(10),))
    tree = score_baselines(table, labels, np.ones(40), held)["Small decision tree"]
    assert tree.score == pytest.approx(r_squared(x[30:], np.zeros(10)))
