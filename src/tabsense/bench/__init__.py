"""Compare models on a table, and rerun the two papers.

A ``Plan`` turns datasets into trials; a ``Runner`` executes those that the result folder lacks.
"""

from tabsense.bench.cleaning import clean
from tabsense.bench.comparison import compare
from tabsense.bench.data import make_dataset
from tabsense.bench.plan import Plan
from tabsense.bench.registry import MODELS, from_estimator
from tabsense.bench.runner.dispatch import Runner
from tabsense.bench.runner.execute import Resources
from tabsense.results.folder import load_results
from tabsense.results.records import Limits

__all__ = [
    "MODELS",
    "Limits",
    "Plan",
    "Resources",
    "Runner",
    "clean",
    "compare",
    "from_estimator",
    "load_results",
    "make_dataset",
]
