import numpy as np
import pytest
from customers import AMOUNT_RULES, RULES, keep_labels, leavers, make_customers, replies
from sql_databases import open_database

from tabsense import FeatLLMClassifier, TabSenseClassifier, TabSenseRegressor

_AWKWARD = '- calls / tenure > 0.2\n- tenure = 7 or paperless is true\n- plan is not "Plus" and tenure != 9\n'


@pytest.fixture(scope="session", params=["scorecard", "trees", "three classes", "ensemble", "regression"])
def fitted(request, tmp_path_factory):
    """One estimator of each form."""
    folder = tmp_path_factory.mktemp("rules")
    (X, y), odds = leavers(300), make_customers(300)[1]
    match request.param:
        case "scorecard":
            return TabSenseClassifier(llm=replies(folder, RULES + _AWKWARD)).fit(X, keep_labels(y, 6))
        case "trees":
            return TabSenseClassifier(max_leaves=900).fit(X, (odds > 0) ^ X["paperless"])
        case "three classes":
            return TabSenseClassifier(max_leaves=900).fit(X, np.digitize(odds, [-1, 1]))
        case "ensemble":
            llm = replies(folder, f"{RULES}=====\n{RULES}{_AWKWARD}")
            return FeatLLMClassifier(llm=llm).fit(X, keep_labels(y, 6))
    return TabSenseRegressor(llm=replies(folder, AMOUNT_RULES), max_leaves=900).fit(X, np.exp(odds))


@pytest.fixture(scope="session", params=["duckdb", "sqlite", "postgres", "spark", "bigquery"])
def database(request):
    with open_database(request.param) as opened:
        yield opened


@pytest.fixture
def scores(fitted):
    def scores(X, estimator=fitted):
        return estimator.predict_proba(X) if hasattr(estimator, "classes_") else estimator.predict(X)[:, None]

    return scores
