"""``tabsense bench suite``."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tabsense.cli.bench.planning import PlanFlags, names, plan_options
from tabsense.cli.bench.running import present, runner_options, showing_progress

if TYPE_CHECKING:
    from tabsense.bench.runner.dispatch import Runner


@click.command("suite")
@click.argument("sources", nargs=-1, required=True)
@click.option("--tables", metavar="A,B", callback=names, help="Only the tables of these names.")
@click.option("--numeric-only", is_flag=True, help="Drop categorical columns, as the numerical suites do.")
@click.option("--screen", is_flag=True, help="Also judge whether each table qualifies for the benchmark.")
@plan_options
@runner_options
def command(
    sources: tuple[str, ...],
    tables: list[str],
    numeric_only: bool,
    screen: bool,
    output: Path,
    runner: "Runner",
    plan_flags: PlanFlags,
) -> None:
    """Run Grinsztajn et al.'s benchmark of trees against networks.

    A source is a data folder, a folder of those, or a suite to fetch from OpenML: numerical-classification,
    categorical-classification, numerical-regression, categorical-regression or all. The defaults are the
    paper's eight models and 400 trials each, which is a job for a cluster.
    """
    from tabsense.bench import clean, compare
    from tabsense.bench.sources import load_tables

    plan = replace(plan_flags.plan("paper"), stratified=False, screen=screen)
    datasets = [clean(dataset, numeric_only=numeric_only) for dataset in load_tables(sources, tables)]
    with showing_progress(runner) as shown:
        results = compare(datasets, output, plan, shown)
    present(results, output)
