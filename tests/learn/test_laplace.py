import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.linear_model import LogisticRegression

from tabsense.learn.scorecard.laplace import fit_posterior
from tabsense.learn.targets import Targets, softmax


@pytest.mark.parametrize("n_features", [5, 80])
def test_the_mode_is_scikit_learns(n_features):
    random = np.random.default_rng(0)
    features, labels, weights = (
        random.normal(size=(40, n_features)),
        np.arange(40) % 4,
        random.uniform(0.5, 2, 40),
    )
    fitted = fit_posterior(features, np.zeros((40, 4)), Targets(np.eye(4)[labels], weights))
    oracle = LogisticRegression(fit_intercept=False, tol=1e-10, max_iter=1000).fit(features, labels, weights)
    np.testing.assert_allclose(softmax(features @ fitted.weights), oracle.predict_proba(features), atol=5e-3)


@pytest.mark.parametrize("n_features", [5, 80])
def test_evidence_and_held_out_points_are_exact_for_numbers(n_features):
    random = np.random.default_rng(0)
    features, (values, offset) = random.normal(size=(20, n_features)), random.normal(size=(2, 20, 1))
    targets = Targets(values, np.ones(20), noise=0.5)
    fitted = fit_posterior(features, offset, targets)
    exact = multivariate_normal(offset[:, 0], features @ features.T + 0.5 * np.eye(20)).logpdf(values[:, 0])
    assert fitted.log_evidence - 10 * np.log(2 * np.pi) == pytest.approx(exact)
    without_first = fit_posterior(features[1:], offset[1:], targets.take(slice(1, None)))
    assert fitted.left_out[0] == pytest.approx(offset[0] + features[0] @ without_first.weights)


@pytest.mark.parametrize("n_features", [5, 80])
def test_a_subsets_weights_are_those_of_a_refit(n_features):
    random = np.random.default_rng(0)
    features, (values, offset) = random.normal(size=(20, n_features)), random.normal(size=(2, 20, 1))
    targets, rows = Targets(values, random.uniform(0.5, 2, 20), noise=0.5), np.arange(7, 20)
    (weights,) = fit_posterior(features, offset, targets, [rows]).subset_weights
    refitted = fit_posterior(features[rows], offset[rows], targets.take(rows))
    np.testing.assert_allclose(weights, refitted.weights, atol=1e-8)
