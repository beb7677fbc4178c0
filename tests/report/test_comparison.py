import re

import numpy as np
import pytest

from tabsense.report.comparison.page import Comparison
from tabsense.results.folder import ResultFolder
from tabsense.results.records import Limits, Outcome, Series, TableRecord, TrialRecord

FAMILIES = {"forest": "tree", "boost": "tree", "net": "network", "line": "linear"}


@pytest.fixture
def page_of(tmp_path):
    """From (model, score or outcome, options) for each trial. Scores have a margin of about a point."""

    def make(*trials, table="shop"):
        rng, folder = np.random.default_rng(0), ResultFolder(tmp_path)
        folder.declare_tables([TableRecord(table, "print", "<script>y", 500, 4, ("a", "b"), ("<b>note",))])
        for key, (model, outcome, *options) in enumerate(trials):
            given = {"study": "search", "level": 0, "draw": 0} | dict(*options)
            series = Series(table, given["study"], model, FAMILIES.get(model, "other"), "accuracy", "", "")
            folder.declare_series([series])
            if isinstance(outcome, float):
                left_out = tuple((outcome + rng.normal(0, 0.001, 20)).tolist())
                outcome = Outcome("ok", "", outcome, outcome, left_out, cpu_seconds=2)
            if outcome is not None:
                folder.append(
                    TrialRecord(str(key), series, given["level"], 0, given["draw"], {}, Limits(), outcome)
                )
        return Comparison(folder.results())

    return make


def test_a_clear_winner_and_what_tuning_gave(page_of):
    page = page_of(("boost", 0.8), ("boost", 0.9, {"draw": 1}), ("net", 0.82), ("line", 0.7))
    winner, families, tuning = page.conclusions
    assert re.fullmatch(r"boost wins, with accuracy 0.900: 8.0 ± 1.\d points ahead of net.", winner)
    assert families.startswith("Trees beat networks here")
    assert tuning.startswith("With default settings, net does best (0.820). Tuning boost gains 8.0")


def test_a_gap_within_noise_is_no_win(page_of):
    winner, families = page_of(("net", 0.803), ("forest", 0.8), ("line", 0.801)).conclusions
    assert winner.endswith("but line and forest are within the noise of the test rows.")
    assert "cannot be told apart" in families
    assert "may be all you need" in families


@pytest.mark.parametrize(
    ("tree", "network", "expected"),
    [(0.7, 0.8, "Trees lose more"), (0.8, 0.7, "Networks lose more"), (0.75, 0.751, "do not clearly differ")],
)
def test_a_probes_conclusion_follows_its_numbers(page_of, tree, network, expected):
    off, on = ({"study": "rotation", "level": level} for level in (0, 1))
    page = page_of(("forest", 0.8, off), ("net", 0.8, off), ("forest", tree, on), ("net", network, on))
    assert expected in page.html()


def test_models_without_a_fair_score_are_accounted_for(page_of):
    constant = Outcome("ok", "", 0.5, 0.5, (0.5,) * 20, constant=True)
    page = page_of(
        ("boost", constant),
        ("tabpfn", Outcome("not-run", "Its weights are absent.")),
        ("forest", Outcome("failed", "MemoryError")),
        ("net", None),
        ("net", None, {"study": "smoothing"}),
    )
    assert page.cautions == [
        "Every test row of a fold got the same prediction from boost.",
        "tabpfn was not run: Its weights are absent.",
        "forest has no score: MemoryError",
        "net is not ranked: it has no score on some fold or table. Allow more time.",
        "1 of 1 probes have no score yet. Allow more time.",
    ]
    assert "Trials without a score" in page.html()


def test_the_page_is_escaped_and_asks_nothing_of_the_network(page_of):
    html = page_of(("<img src=x>$a$", 0.8), ("boost", 0.7), ("boost", 0.75, {"draw": 1}), table="<i>").html()
    assert not re.search(r"<script|<img|<b>note|<i>", html)
    assert "&lt;img src=x&gt;$a$</text>" in html
    assert not re.search(r"""(href|src)=["'](?!#|data:)|url\((?!#)|@import""", html)
