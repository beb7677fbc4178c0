"""``tabsense compare``."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from tabsense.cli.bench.few_shot import compare_shots
from tabsense.cli.bench.planning import PlanFlags, plan_options
from tabsense.cli.bench.running import present, runner_options, showing_progress
from tabsense.cli.bench.shots import shot_counts
from tabsense.cli.options.bundle import FILE, TABLE
from tabsense.cli.options.reading import table_options
from tabsense.cli.options.structure import structure_options
from tabsense.io.options import ReadOptions

if TYPE_CHECKING:
    from tabsense.bench.data import Dataset
    from tabsense.bench.runner.dispatch import Runner
    from tabsense.results.folder import Results
    from tabsense.table.target.read import Kind


@click.command("compare")
@click.argument("table", type=TABLE)
@click.option("--target", required=True, metavar="COL", help="The column to predict.")
@click.option("--kind", type=click.Choice(["classification", "regression"]), help="[default: by the labels]")
@click.option("--exclude", metavar="COL,COL", multiple=True, help="Columns to leave out.")
@click.option("--include", metavar="COL,COL", multiple=True, help="Use even if it looks like an identifier.")
@click.option("--classes", metavar="A,B", multiple=True, help="Every class, if some are spelt alike.")
@structure_options
@click.option("--clean", is_flag=True, help="Drop rows, classes and columns as the benchmark does.")
@click.option("--log-target", is_flag=True, help="Predict the logarithm of a heavy-tailed amount.")
@click.option(
    "--task", default="", metavar="TEXT", help="The question, for models that ask a language model."
)
@click.option("--describe", type=FILE, help="What the columns mean, for the same models.")
@click.option("--llm", metavar="SPEC", help="Their language model.  [default: local with --task, else none]")
@click.option(
    "--shots",
    metavar="N,N",
    callback=shot_counts,
    help="Compare at these numbers of labels instead, or all; --folds is then the number of seeds.",
)
@plan_options
@runner_options
@table_options
def command(
    table: Path,
    target: str,
    kind: "Kind | None",
    exclude: tuple[str, ...],
    include: tuple[str, ...],
    classes: tuple[str, ...],
    entity: str | Literal[False] | None,
    time: str | Literal[False] | None,
    clean: bool,
    log_target: bool,
    task: str,
    describe: Path | None,
    llm: str | None,
    shots: list[int],
    output: Path,
    runner: "Runner",
    read_options: ReadOptions,
    plan_flags: PlanFlags,
) -> None:
    """Find which model wins on TABLE, at what tuning budget, and why.

    Without --trials or --time-budget, it takes about two minutes.
    """
    from tabsense.bench import cleaning, make_dataset
    from tabsense.cli.job import split_list
    from tabsense.files import refuse_overwrite
    from tabsense.io.unpack import table_name
    from tabsense.results.folder import FILES
    from tabsense.table.cells import as_text
    from tabsense.table.descriptions import read_description_file
    from tabsense.table.read import read_file
    from tabsense.table.target.read import LabelColumn

    if shots and (entity or time):
        raise click.UsageError("--shots draws its rows at random, so it takes neither --entity nor --time.")
    for file in FILES:
        refuse_overwrite(output / file, table, describe)
    llm = llm or ("local" if task else "none")
    contents = read_file(table, read_options)
    dataset = make_dataset(
        contents,
        target,
        name=table_name(table),
        kind=kind,
        question=task,
        descriptions=read_description_file(describe, contents.names) if describe else None,
        classes=split_list(classes, as_text(LabelColumn.of(contents, target).cells).spellings) or None,
        exclude=split_list(exclude, contents.names),
        include=split_list(include, contents.names),
        entity=False if shots else entity,
        time=False if shots else time,
    )
    if clean:
        dataset = cleaning.clean(dataset)
    if log_target:
        dataset = cleaning.with_log_target(dataset)
    if shots:
        compare_shots(dataset.at_random(), shots, plan_flags, llm, output, runner)
    else:
        present(_search(dataset, plan_flags, llm, output, runner), output)


def _search(dataset: "Dataset", flags: PlanFlags, llm: str, output: Path, runner: "Runner") -> "Results":
    from tabsense.bench import compare, presets

    plan = flags.plan()
    plan = replace(plan, models=[model.asking(llm) for model in plan.models])
    if not (flags.models or flags.trials or flags.probes):
        plan = presets.with_quick_probes(plan)
    if "" not in flags.trials and runner.time_budget is None:
        plan, runner = presets.as_quick_look(plan, runner)
    with showing_progress(presets.with_fair_limits(runner, plan, dataset)) as shown:
        return compare([dataset], output, plan, shown)
