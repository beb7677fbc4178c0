"""What every command that runs trials shares: the runner's flags, a progress bar and the closing summary."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tabsense.cli.options.bundle import bundled

if TYPE_CHECKING:
    from tabsense.bench.runner.dispatch import Runner, Tally
    from tabsense.results.folder import Results

_SECONDS_BETWEEN_LINES = 30
_SECONDS: dict[str, Any] = {"type": click.FloatRange(min=0, max=1e8, min_open=True), "metavar": "SECONDS"}
COUNT: dict[str, Any] = {"type": click.IntRange(min=1), "metavar": "N"}

_FLAGS = (
    click.option(
        "-o",
        "--output",
        type=click.Path(file_okay=False, path_type=Path),
        default="comparison",
        help="The result folder. Trials that it already holds are not run again.",
    ),
    click.option(
        "--time-budget", **_SECONDS, help="Stop after this long, sharing the time among the models."
    ),
    click.option(
        "--trial-limit", **_SECONDS, help="End a trial after this long, and record it as a timeout."
    ),
    click.option("--fit-limit", **_SECONDS, help="Add no more trees or epochs after this much CPU time."),
    click.option("--jobs", **COUNT, help="Trials at once.  [default: one for each core]"),
    click.option("--threads", **COUNT, default=1, help="Threads for each trial."),
    click.option(
        "--device",
        type=click.Choice(["cpu", "cuda"]),
        default="cpu",
        help="For networks, XGBoost and CatBoost.",
    ),
    click.option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler."),
    click.option("--retry-failed", is_flag=True, help="Run again the trials that failed before."),
)


@dataclass(frozen=True)
class _RunnerFlags:
    time_budget: float | None
    trial_limit: float | None
    fit_limit: float | None
    jobs: int | None
    threads: int
    device: str
    cluster: str | None
    retry_failed: bool

    def runner(self) -> "Runner":
        from tabsense.bench import Limits, Resources, Runner

        return Runner(
            n_jobs=self.jobs,
            cluster=self.cluster,
            time_budget=self.time_budget,
            resources=Resources(Limits(self.trial_limit, self.fit_limit), self.device, self.threads),
            retry_failed=self.retry_failed,
        )


def runner_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags, and pass them to the command as its arguments ``output`` and ``runner``."""

    @wraps(command)
    def with_runner(*args: Any, runner_flags: _RunnerFlags, **others: Any) -> Any:
        return command(*args, runner=runner_flags.runner(), **others)

    return bundled(with_runner, _FLAGS, _RunnerFlags, "runner_flags")


@contextmanager
def showing_progress(runner: "Runner") -> Iterator["Runner"]:
    """The runner, with a bar on a terminal and a line now and then in a log."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    console = Console(stderr=True)
    bar = Progress(
        "{task.description}",
        BarColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    task = bar.add_task("", total=1)
    budget, started = runner.time_budget, time.monotonic()
    last_line = started

    def show(tally: "Tally") -> None:
        nonlocal last_line
        n_done, now = tally.n_reused + tally.n_run, time.monotonic()
        status = f"{n_done:,} of {'at most ' if budget else ''}{tally.n_planned:,} trials done"
        share = max(n_done / max(tally.n_planned, 1), (now - started) / (budget or math.inf))
        bar.update(task, description=status, completed=share)
        if not tally.n_run:
            click.echo(f"{status}. Stopping within {budget:g} s." if budget else f"{status}.", err=True)
            bar.start()
        elif not console.is_terminal and now - last_line > _SECONDS_BETWEEN_LINES:
            click.echo(f"{status}.", err=True)
            last_line = now

    try:
        yield replace(runner, on_progress=show)
    except KeyboardInterrupt:
        console.print("Finished trials are stored. Run the same command to go on.")
        raise
    finally:
        if bar.live.is_started:
            bar.stop()


def present(results: "Results", output: Path) -> None:
    """Write the report and print its conclusions. A run in which nothing got a score is an error."""
    from tabsense.files import write_file
    from tabsense.report.comparison.page import Comparison
    from tabsense.results.folder import REPORT, TRIALS

    page = Comparison(results)
    write_file(output / REPORT, page.html())
    if page.standings:
        width = max(len(standing.model) for standing in page.standings)
        heading = f"Test {page.scale.name}"
        click.echo(f"\n{'':{width}}  {heading}  Trials")
        for standing in page.standings:
            score = f"{standing.tuned.value:.3f}"
            click.echo(f"{standing.model:{width}}  {score:>{len(heading)}}  {standing.n_draws:6}")
        click.echo()
    tables = results.manifest.tables
    notes = tables[0].notes if len(tables) == 1 else ()
    for sentence in (*page.conclusions, *page.cautions, *notes, *results.manifest.notes):
        click.echo(sentence)
    if n_troubled := (results.trials["status"] != "ok").sum():
        click.echo(
            f"{n_troubled:,} of {len(results.trials):,} trials have no score; the report gives the causes."
        )
    click.echo(f"Wrote {output / REPORT} and {output / TRIALS}.")
    if not (results.trials["status"] == "ok").any():
        raise click.ClickException("No trial finished with a score.")
