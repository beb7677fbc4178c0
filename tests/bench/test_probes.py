import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.covariance import MinCovDet

from tabsense.bench import MODELS, Resources, make_dataset
from tabsense.bench.probes import PROBES, Probe, probe_splits
from tabsense.bench.runner.execute import execute
from tabsense.bench.splits import Holdout
from tabsense.bench.trial import random_search


@pytest.fixture(scope="module")
def stripes():
    """The class changes quickly along one column of six."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(50, 10, (400, 6)), columns=list("abcdef"))
    return make_dataset(frame.assign(y=np.sin(frame["c"] / 3) > 0), "y")


def probed(dataset, study, level):
    return Probe(study=study, level=level, metric="accuracy").make(dataset)


def test_smoothing_follows_the_formula_and_spares_test_labels(stripes):
    plain, smoothed = probed(stripes, "smoothing", 0), probed(stripes, "smoothing", 0.25)
    X = plain.train.X.to_numpy()
    precision = np.linalg.inv(0.25 * MinCovDet(random_state=0).fit(X).covariance_)
    weights = np.exp(-0.5 * cdist(X, X, "mahalanobis", VI=precision) ** 2)
    assert X.shape[1] == 5
    np.testing.assert_array_equal(smoothed.train.y, weights @ plain.train.y / weights.sum(axis=1) > 0.5)
    assert (smoothed.train.y != plain.train.y).any()
    np.testing.assert_array_equal(smoothed.test.y, plain.test.y)


@pytest.mark.filterwarnings("ignore:The covariance matrix")
def test_smoothing_keeps_its_scale_when_the_covariance_is_singular():
    rng = np.random.default_rng(0)
    x = rng.normal(size=200)
    dataset = make_dataset(pd.DataFrame({"x": x, "copy": x, "y": rng.normal(size=200)}), "y")
    light, heavy = (probed(dataset, "smoothing", level).train.y.std() for level in (0.05, 0.25))
    assert heavy < light


def test_removal_divides_the_columns_by_importance(stripes):
    kept, removed = (list(probed(stripes, study, 0.8).test.X) for study in ("removal", "removed-only"))
    assert "c" in kept
    assert (len(kept), sorted(kept + removed)) == (2, list("abcdef"))


def test_added_columns_are_noise_of_a_real_size(stripes):
    fold = probed(stripes, "addition", 1.5)
    added = fold.train.X.iloc[:, 6:]
    assert added.shape[1] == 3
    assert list(fold.test.X) == list(fold.train.X)
    np.testing.assert_allclose([added.mean(), added.std()], [[50] * 3, [10] * 3], atol=2.5)


def test_one_rotation_turns_all_the_parts(stripes):
    off, on = (
        pd.concat([fold.train.X, fold.test.X])
        for fold in (probed(stripes, "rotation", level) for level in (0, 1))
    )
    np.testing.assert_allclose(pdist(on), pdist(off), atol=1e-9)
    assert not np.allclose(on, off)
    assert probed(stripes, "rotation", 1).training.is_gaussian
    assert probed(stripes, "rotation-half", 1).train.X.shape[1] == 3


@pytest.mark.parametrize("target", ["three", "amount"])
def test_every_level_runs_on_a_mixed_table(dataset_of, target):
    dataset = dataset_of(target)
    folds = [Holdout(study="search", metric="r2" if target == "amount" else "accuracy")]
    splits = [split for probe in PROBES for split in probe_splits(dataset, probe, folds)]
    outcomes = [execute(trial, Resources()) for trial in random_search(dataset, splits, MODELS["logreg"])]
    assert [outcome.message for outcome in outcomes] == [""] * 19


def test_a_table_of_categories_has_only_the_removal_probe():
    dataset = make_dataset(
        pd.DataFrame({"a": list("xy") * 20, "b": list("ppqq") * 10, "y": [0, 1] * 20}), "y"
    )
    folds = [Holdout(study="search", metric="accuracy")]
    assert [probe for probe in PROBES if probe_splits(dataset, probe, folds)] == ["removal"]
