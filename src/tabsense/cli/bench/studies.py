"""The FeatLLM paper's studies, each a subcommand of ``tabsense bench``. Sources are as for ``few-shot``."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tabsense.cli.bench.planning import names
from tabsense.cli.bench.running import runner_options
from tabsense.cli.bench.shots import ShotFlags, models_option, shot_options

if TYPE_CHECKING:
    from tabsense.bench.runner.dispatch import Runner

_FEATLLM = ["featllm"]


def _counts_option(default: str, least: int, meaning: str) -> Any:
    def counts(context: click.Context, option: click.Parameter, text: str) -> list[int]:
        count: click.ParamType = click.IntRange(min=least)
        return sorted({count(one, option, context) for one in names(context, option, text) or [text]})

    return click.option("--counts", metavar="N,N", callback=counts, default=default, help=meaning)


@click.command()
@shot_options()
@runner_options
def ablations(flags: ShotFlags, output: Path, runner: "Runner") -> None:
    """FeatLLM without tuning, ensemble, descriptions or reasoning.

    The last two change the prompt, so they are left out when the replies come from a file.
    """
    from tabsense.bench.fewshot import studies

    flags.run(studies.ablations, _FEATLLM, output, runner)


@click.command()
@models_option("paper")
@shot_options(shots="16", seeds=1)
@runner_options
def timing(models: list[str], flags: ShotFlags, output: Path, runner: "Runner") -> None:
    """CPU time of the few-shot methods, to train and to predict."""
    from tabsense.bench.fewshot import studies

    flags.run(studies.timing, models, output, runner)


@click.command("rule-quality")
@shot_options()
@runner_options
def rule_quality(flags: ShotFlags, output: Path, runner: "Runner") -> None:
    """The share of FeatLLM's rules that help, before and after tuning."""
    from tabsense.bench.fewshot import studies

    flags.run(studies.rule_quality, _FEATLLM, output, runner)


@click.command()
@click.option("--donor", required=True, metavar="SOURCE", help="The table that gives the columns.")
@_counts_option("0,2,4,6", 0, "Numbers of columns to add.")
@models_option("featllm,logreg-grid")
@shot_options(shots="8")
@runner_options
def spurious(
    donor: str, counts: list[int], models: list[str], flags: ShotFlags, output: Path, runner: "Runner"
) -> None:
    """Add another table's columns, and count the rules that use them."""
    from tabsense.bench.fewshot import studies
    from tabsense.bench.fewshot.tasks import load_sources

    giver, *others = load_sources([donor])
    if others:
        raise click.BadParameter(f"{donor} holds several tables; name one.", param_hint="--donor")
    flags.run(partial(studies.spurious, giver.dataset, counts), models, output, runner)


@click.command()
@_counts_option("1,2,5,10,20", 1, "Numbers of members.")
@shot_options(shots="8")
@runner_options
def members(counts: list[int], flags: ShotFlags, output: Path, runner: "Runner") -> None:
    """FeatLLM with more and more members in its ensemble."""
    from tabsense.bench.fewshot import studies

    flags.run(partial(studies.members, counts), _FEATLLM, output, runner)


@click.command("rule-count")
@_counts_option("1,2,5,10,20", 1, "Numbers of rules for each class.")
@shot_options(shots="8")
@runner_options
def rule_count(counts: list[int], flags: ShotFlags, output: Path, runner: "Runner") -> None:
    """FeatLLM asked for more and more rules."""
    from tabsense.bench.fewshot import studies

    flags.run(partial(studies.rule_count, counts), _FEATLLM, output, runner)


COMMANDS = (ablations, timing, rule_quality, spurious, members, rule_count)
