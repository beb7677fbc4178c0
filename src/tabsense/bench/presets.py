"""A comparison's defaults: its models, probes and time limits."""

from collections.abc import Sequence
from dataclasses import replace

from tabsense.bench import catalogue
from tabsense.bench.data import Dataset
from tabsense.bench.plan import Plan
from tabsense.bench.probes import PROBES
from tabsense.bench.registry import find_model
from tabsense.bench.runner.dispatch import Runner
from tabsense.bench.spec import ModelSpec
from tabsense.results.records import Limits

GROUPS: dict[str, tuple[ModelSpec, ...]] = {
    "quick": (
        catalogue.LINEAR,
        catalogue.RANDOM_FOREST,
        catalogue.HIST_GRADIENT_BOOSTING,
        catalogue.XGBOOST,
        catalogue.LIGHTGBM,
        catalogue.CATBOOST,
        catalogue.MLP,
        catalogue.RESNET,
        catalogue.TABSENSE,
    ),
    "paper": catalogue.PAPER_MODELS,
    "all": catalogue.MODELS,
}

PAPER_TRIALS = 400
_QUICK_SECONDS, _QUICK_TRIALS, _QUICK_PROBE_ROWS = 105, 30, 2_000


def choose_models(names: Sequence[str]) -> list[ModelSpec]:
    """The models, groups of models and importable estimators of these names."""
    models = (model for name in names for model in GROUPS.get(name) or [find_model(name)])
    return list({model.name: model for model in models}.values())


def installed_quick_models() -> tuple[list[ModelSpec], list[str]]:
    """The quick models that can run here, and a note on any that cannot."""
    missing = ", ".join(model.name for model in GROUPS["quick"] if not model.is_installed)
    note = f'Not installed, so not compared: {missing}. In the tabsense folder, run: pip install ".[bench]"'
    return [model for model in GROUPS["quick"] if model.is_installed], [note] if missing else []


def with_quick_probes(plan: Plan) -> Plan:
    """Every probe, on a sample of the rows, with one fast tree model and one fast network."""
    models = [model for model in (catalogue.HIST_GRADIENT_BOOSTING, catalogue.MLP) if model.is_installed]
    return replace(plan, probes=tuple(PROBES), probe_models=models, probe_rows=_QUICK_PROBE_ROWS)


def as_quick_look(plan: Plan, runner: Runner) -> tuple[Plan, Runner]:
    """A search that is over in about two minutes."""
    return replace(plan, trials=_QUICK_TRIALS), replace(runner, time_budget=_QUICK_SECONDS)


def with_fair_limits(runner: Runner, plan: Plan, dataset: Dataset) -> Runner:
    """Under a time budget, limits that keep one slow model from using it up; those already set stay."""
    if runner.time_budget is None:
        return runner
    given = runner.resources.limits
    limits = Limits(
        trial_seconds=given.trial_seconds or runner.time_budget / 2,
        fit_seconds=given.fit_seconds or runner.time_budget / (5 * len(plan.search_folds(dataset))),
    )
    return replace(runner, resources=replace(runner.resources, limits=limits))
