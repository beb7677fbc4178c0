"""The flags that say what ``compare`` and ``bench suite`` are to try."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tabsense.cli.bench.running import COUNT
from tabsense.cli.options.bundle import bundled

if TYPE_CHECKING:
    from tabsense.bench.plan import Plan
    from tabsense.results.records import Metric


def names(_context: click.Context, _option: click.Parameter, text: str | None) -> list[str]:
    """A click callback for a list divided by commas."""
    return [name.strip() for name in (text or "").split(",") if name.strip()]


def _counts(context: click.Context, option: click.Parameter, text: str | None) -> dict[str, int]:
    """Counts by model name, with the general one under the empty name."""
    whole_number: click.ParamType = click.IntRange(min=0)
    pairs = (item.rpartition("=") for item in names(context, option, text))
    return {model.strip(): whole_number(count, option, context) for model, _, count in pairs}


_FLAGS = (
    click.option(
        "--models",
        metavar="A,B",
        callback=names,
        help="Model names; the groups quick, paper and all; or module:NAME for a scikit-learn estimator.",
    ),
    click.option(
        "--trials",
        metavar="N",
        callback=_counts,
        help="Settings to try for each model, its default first. Exceptions may follow: 20,saint=2.",
    ),
    click.option(
        "--probes", metavar="A,B", callback=names, help="smoothing, removal, addition, rotation; all or none."
    ),
    click.option("--probe-trials", **COUNT, default=1, help="Settings to try at each level of a probe."),
    click.option("--metric", type=click.Choice(["accuracy", "auc", "r2"]), help="[default: by the target]"),
    click.option(
        "--train-rows",
        type=click.IntRange(min=4),
        metavar="N",
        default=10_000,
        help="The most training rows.",
    ),
    click.option("--test-rows", **COUNT, default=50_000, help="The most test rows, and validation rows."),
    click.option("--folds", **COUNT, help="Random splits.  [default: 1 to 5, by the number of test rows]"),
    click.option(
        "--seed",
        type=click.IntRange(0, 2**30),
        metavar="N",
        default=0,
        help="For splits, settings and models.",
    ),
)


def plan_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags, and pass them to the command as its argument ``plan_flags``."""
    return bundled(command, _FLAGS, PlanFlags, "plan_flags")


@dataclass(frozen=True)
class PlanFlags:
    models: list[str]
    trials: dict[str, int]
    probes: list[str]
    probe_trials: int
    metric: "Metric | None"
    train_rows: int
    test_rows: int
    folds: int | None
    seed: int

    def plan(self, default_models: str | None = None) -> "Plan":
        """With no models named here or by default, the quick ones that are installed."""
        from tabsense.bench.plan import Plan
        from tabsense.bench.presets import PAPER_TRIALS, choose_models, installed_quick_models
        from tabsense.bench.probes import PROBES

        if any(":" in name for name in self.models):
            sys.path.append(str(Path.cwd()))  # where the user's own module is likely to be
        named = self.models or ([default_models] if default_models else [])
        models, notes = (choose_models(named), []) if named else installed_quick_models()
        return Plan(
            models=models,
            notes=notes,
            trials=self.trials.get("", PAPER_TRIALS),
            trials_of={model: count for model, count in self.trials.items() if model},
            probes=list(PROBES) if self.probes == ["all"] else [] if self.probes == ["none"] else self.probes,
            probe_trials=self.probe_trials,
            metric=self.metric,
            train_rows=self.train_rows,
            test_rows=self.test_rows,
            folds=self.folds,
            seed=self.seed,
        )
