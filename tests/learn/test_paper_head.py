import numpy as np
import pytest
from torch_head import fit_head

from tabsense.learn.featllm.head import Member, fit_heads, held_out_rows


def labels_of(*counts):
    return np.repeat(np.arange(len(counts)), counts)


@pytest.mark.parametrize("counts", [(1, 1, 1), (2, 2), (11, 1), (9, 8, 7)])
def test_all_members_at_once_equal_a_torch_loop(counts):
    random = np.random.default_rng(0)
    labels, n_classes = labels_of(*counts), len(counts)
    members = []
    for n_rules in (1, 7, 12):
        rule_classes = random.integers(n_classes, size=n_rules)
        chance = np.where(labels[:, None] == rule_classes, 0.7, 0.3)
        members.append(Member(random.random(chance.shape) < chance, rule_classes))
    held_out = held_out_rows(labels, n_classes, random)
    for member, weights in zip(members, fit_heads(members, labels, n_classes, held_out), strict=True):
        np.testing.assert_allclose(weights, fit_head(member, labels, n_classes, held_out), atol=1e-6)


def test_training_goes_on_after_accuracy_is_perfect_and_silences_a_wrong_rule():
    labels = labels_of(8, 8)
    member = Member(np.column_stack([labels == 0, labels == 1, labels == 0]), np.array([0, 1, 1]))
    (weights,) = fit_heads([member], labels, 2, held_out_rows(labels, 2, np.random.default_rng(0)))
    assert weights[0] > 1.5
    assert weights[2] == 0


@pytest.mark.parametrize(("counts", "n_folds"), [((2, 2), 2), ((3, 3), 4), ((17, 3), 4), ((11, 1), 4)])
def test_every_fold_validates_on_something_and_trains_on_every_class(counts, n_folds):
    labels = labels_of(*counts)
    held_out = held_out_rows(labels, 2, np.random.default_rng(0))
    assert len(held_out) == n_folds
    assert held_out.any(axis=1).all()
    assert held_out.sum(axis=0).max() == 1
    assert all(set(labels[~fold]) == {0, 1} for fold in held_out)
