import doctest
import inspect
from importlib.metadata import version

import pytest

import tabsense
from tabsense.cli.messages import with_flags

ESTIMATORS = [
    tabsense.TabSenseClassifier,
    tabsense.TabSenseRegressor,
    tabsense.FeatLLMClassifier,
    tabsense.RuleFeatures,
]
METHODS = {
    method.__qualname__: method
    for estimator in ESTIMATORS
    for name, method in inspect.getmembers(estimator, inspect.isfunction)
    if not name.startswith("_") and method.__module__.startswith("tabsense.")
}
PUBLIC = {**{one.__name__: one for one in (*ESTIMATORS, tabsense.load)}, **METHODS}


def test_dir_lists_the_public_names_and_each_exists():
    assert {"read_table", "load", "TabSenseClassifier", "__version__"} <= set(dir(tabsense))
    assert all(getattr(tabsense, name) for name in dir(tabsense))
    assert tabsense.__version__ == version("tabsense")


@pytest.mark.parametrize("name", PUBLIC)
def test_a_docstring_covers_every_parameter_and_its_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(PUBLIC[name])
    documented = {
        parameter
        for line in text.splitlines()
        if " : " in line
        for parameter in line.split(" : ")[0].split(", ")
    }
    parameters = inspect.signature(PUBLIC[name]).parameters.values()
    assert {one.name for one in parameters if one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)} - {
        "self"
    } <= documented
    assert "Attributes" in text or not inspect.isclass(PUBLIC[name])
    example = doctest.DocTestParser().get_doctest(text, {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


def test_the_command_line_shows_arguments_as_flags():
    message = 'Set `header_row=0`, `decimal=","`, `trees=False`, `sample_weight=` or `sheet="My data"`.'
    assert (
        with_flags(message) == 'Set --header-row 0, --decimal ,, --no-trees, --weight or --sheet "My data".'
    )
