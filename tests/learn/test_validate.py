import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tabsense.learn.targets import softmax
from tabsense.learn.validation.cross_validation import HeldOut
from tabsense.metrics import mean_auc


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
