from pathlib import Path
from typing import Any

import click

from tabsense.cli.options.bundle import OUTPUT, TABLE
from tabsense.cli.options.corrections import CorrectionFlags, correction_options
from tabsense.cli.options.like import changed_settings, like_option
from tabsense.cli.options.llm import base_url_option, llm_option
from tabsense.cli.options.reading import table_options
from tabsense.cli.options.structure import structure_options
from tabsense.cli.options.task import TaskFlags, task_options
from tabsense.errors import SettingError
from tabsense.files import input_name, output_name, refuse_overwrite
from tabsense.io.options import ReadOptions

_N_RULES_SHOWN = 10


@click.command("fit")
@click.argument("table", type=TABLE)
@like_option
@task_options
@structure_options
@llm_option
@base_url_option
@click.option(
    "--base-rate", multiple=True, metavar="CLASS=SHARE", help="A class's true share, such as yes=0.05."
)
@click.option(
    "--sampling",
    type=click.Choice(["random", "picked"]),
    help="Whether the labelled rows were drawn regardless of class.  [default: judged from the table]",
)
@click.option("--weight", metavar="COL", help="The column of row weights.")
@correction_options
@click.option("--trees/--no-trees", default=True, help="Without trees the model stays a pure scorecard.")
@click.option("--max-leaves", type=int, metavar="N", help="Bound the trees' size, for a warehouse's limits.")
@click.option("--time-budget", type=float, metavar="SECONDS", help="Stop the trees early to meet it.")
@click.option("--validate/--no-validate", default=True, help="Cross-validate, which takes further fits.")
@click.option("--jobs", "n_jobs", type=int, metavar="N", help="Threads; all cores by default.")
@click.option("--seed", "random_state", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N")
@click.option("-o", "--output", type=OUTPUT, default="model.json", help="Where the model goes.")
@click.option("--report", type=OUTPUT, help="Also write one HTML page about the model.")
@click.option("--group", metavar="COL", help="In the report, compare scores and errors by this column.")
@table_options
def command(
    table: Path,
    like: Path | None,
    task_flags: TaskFlags,
    corrections: CorrectionFlags,
    base_rate: tuple[str, ...],
    sampling: str | None,
    weight: str | None,
    output: Path,
    report: Path | None,
    group: str | None,
    read_options: ReadOptions,
    **settings: Any,
) -> None:
    """Learn a model from a partly labelled table."""
    from msgspec.structs import replace

    from tabsense.cli.job import read_job
    from tabsense.cli.printing import print_fit
    from tabsense.llm.spec import parse_spec
    from tabsense.model.store import save_model
    from tabsense.table.columns import Column
    from tabsense.table.encode import encode

    spec = parse_spec(settings["llm"])
    inputs = (table, task_flags.describe, spec.name if spec.kind == "replies" else None)
    refuse_overwrite(output, *inputs)
    refuse_overwrite(report, output, *inputs)
    if group and not report:
        raise SettingError("--group is for the report. Add --report report.html.")
    job = read_job(table, task_flags, read_options)
    if group:
        from tabsense.estimators.evidence import read_group

        read_group(job.X, group)  # a misspelt name should fail before the fit, not after it
    weights = None
    if weight:
        weights = encode(job.X, [Column(weight, "number")]).values[weight]
        settings["exclude"] = list(dict.fromkeys([*job.settings["exclude"], weight]))
    if not job.y.is_regression:
        settings |= {"base_rate": _shares(base_rate) if base_rate else None, "sampling": sampling}
    elif base_rate or sampling:
        raise SettingError(
            f"--{'base-rate' if base_rate else 'sampling'} is for classes, but this is a regression."
        )
    estimator = job.estimator(**settings, **corrections.settings(job.X.names, job.y))
    if like:
        estimator = _earlier(like).refit(job.X, job.y, weights, **changed_settings(estimator.get_params()))
    else:
        estimator.fit(job.X, job.y, weights)
    model = estimator.model_
    save_model(replace(model, record=replace(model.record, weight_column=weight)), output)
    print_fit(estimator.model_, input_name(table), job.y.kind_reason, _N_RULES_SHOWN)
    click.echo(f"Saved {output_name(output)}.")
    if report:
        estimator.report(job.X, job.y, report, group=group, sample_weight=weights)
        click.echo(f"Wrote {output_name(report)}.")


def _earlier(path: Path) -> Any:
    from tabsense.estimators.loading import load

    if not hasattr(estimator := load(path), "refit"):
        raise SettingError(f"{path} is a {type(estimator).__name__}, which `tabsense fit` does not make.")
    return estimator


def _shares(flags: tuple[str, ...]) -> dict[str, float] | float:
    shares = {}
    for flag in flags:
        name, _, number = flag.rpartition("=")
        try:
            share = float(number.removesuffix("%")) / (100 if number.endswith("%") else 1)
        except ValueError:
            raise SettingError(f"--base-rate takes CLASS=SHARE, such as yes=0.05, not {flag!r}.") from None
        if not name:
            return share
        shares[name] = share
    return shares
