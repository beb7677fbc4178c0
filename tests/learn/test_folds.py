import numpy as np
import pytest

from tabsense.learn.splits import Splits

ROWS = np.arange(120)
NO_CLASSES = np.zeros(120, int)


def test_a_group_is_held_out_whole_and_a_rare_class_reaches_every_fold():
    groups, labels = ROWS // 4, (ROWS % 24 == 1).astype(int)
    folds = Splits(labels, groups).folds(5, seed=0)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(ROWS)
    for train, test in folds:
        assert not set(groups[train]) & set(groups[test])
        assert labels[test].sum() == 1


def test_the_latest_rows_come_first_and_are_tested_by_earlier_ones():
    times = ROWS // 6
    folds = Splits(NO_CLASSES, times=times).folds(5, seed=0)
    spans = [(times[train].max(), times[test].min(), times[test].max()) for train, test in folds]
    assert spans == [(15, 16, 19), (11, 12, 15), (7, 8, 11)]


def test_new_groups_at_later_times():
    groups, times = ROWS % 12, ROWS // 12
    folds = Splits(NO_CLASSES, groups, times).folds(5, seed=0)
    assert len(folds) == 3
    for train, test in folds:
        assert times[train].max() < times[test].min()
        assert not set(groups[train]) & set(groups[test])


@pytest.mark.parametrize("n_groups", [1, 2, 3])
@pytest.mark.parametrize("n_times", [None, 1, 2])
def test_no_side_is_empty_and_no_row_is_tested_twice(n_groups, n_times):
    folds = Splits(NO_CLASSES, ROWS % n_groups, n_times and ROWS % n_times).folds(5, seed=0)
    tested = np.concatenate([fold.test for fold in folds])
    assert len(set(tested)) == len(tested)
    assert all(len(train) and len(test) for train, test in folds)
