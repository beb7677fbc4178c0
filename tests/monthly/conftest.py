import shlex

import numpy as np
import pytest
from click.testing import CliRunner
from customers import leavers

from tabsense import TabSenseClassifier
from tabsense.cli import main


@pytest.fixture(scope="session")
def with_notes():
    """Customers with a column of text that tells of the label."""

    def make(n_rows, seed):
        X, y = leavers(n_rows, seed)
        random = np.random.default_rng(seed)
        words = np.array(
            ["bill", "late", "router", "moved", "thanks", "called", "again", "slow", "price", "week"]
        )
        is_cross = random.random(n_rows) < np.where(y == "yes", 0.7, 0.1)
        notes = [
            f"{' '.join(random.choice(words, 7))} {'cancel' if cross else 'happy'}" for cross in is_cross
        ]
        return X.assign(note=notes), y

    return make


@pytest.fixture(scope="session")
def model():
    return TabSenseClassifier(trees=False).fit(*leavers(600))


@pytest.fixture
def run(tmp_path, monkeypatch, model):
    """Run a command in a folder that holds model.json."""
    monkeypatch.chdir(tmp_path)
    model.save("model.json")

    def run(command, fails=False):
        result = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result.output

    return run
