import doctest
import importlib

import pytest

MODULES = [
    "bench.cleaning",
    "bench.comparison",
    "bench.registry",
    "bench.runner.dispatch",
    "bench.runner.execute",
    "bench.fewshot.protocol",
    "bench.fewshot.run",
    "results.records",
]


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_run(name):
    failed, attempted = doctest.testmod(importlib.import_module(f"tabsense.{name}"))
    assert attempted
    assert not failed
