"""What the few-shot commands share: their flags, and running and presenting their trials."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tabsense.cli.bench.planning import names
from tabsense.cli.bench.running import COUNT, showing_progress
from tabsense.cli.options.bundle import bundled

if TYPE_CHECKING:
    from tabsense.bench.fewshot.methods import Methods
    from tabsense.bench.fewshot.run import Schedule, Study
    from tabsense.bench.fewshot.tasks import Source
    from tabsense.bench.runner.dispatch import Runner
    from tabsense.results.folder import Results

Command = Callable[..., Any]


def shot_counts(context: click.Context, option: click.Parameter, text: str | None) -> list[int]:
    """A click callback for numbers of labels."""
    if text is None:
        return []
    from tabsense.results.shots import ALL_LABELS

    count: click.ParamType = click.IntRange(2, ALL_LABELS)
    given = names(context, option, text) or [text]
    return sorted({ALL_LABELS if one == "all" else count(one, option, context) for one in given})


def _settings(_context: click.Context, _option: click.Parameter, items: tuple[str, ...]) -> dict[str, dict]:
    settings: dict[str, dict[str, Any]] = {}
    for item in items:
        name, has_value, text = item.partition("=")
        model, _, setting = name.rpartition(".")
        if not (model and setting and has_value):
            raise click.BadParameter(f"{item!r} is not like stunt.n_steps=500.")
        try:
            value = json.loads(text)
        except json.JSONDecodeError:
            value = text
        settings.setdefault(model, {})[setting] = value
    return settings


@dataclass(frozen=True)
class ShotFlags:
    given: tuple[str, ...]
    tables: list[str]
    llm: str
    settings: dict[str, dict[str, Any]]
    shots: list[int]
    seeds: int
    test_rows: int

    def run(self, study: "Study", models: list[str], output: Path, runner: "Runner") -> None:
        from tabsense.bench.fewshot.methods import Methods
        from tabsense.bench.fewshot.run import Schedule
        from tabsense.bench.fewshot.tasks import load_sources

        methods = Methods(models, self.llm, self.settings)
        schedule = Schedule(self.shots, range(self.seeds), self.test_rows)
        run_and_present(load_sources(self.given, self.tables), output, methods, schedule, runner, study)


def models_option(default: str) -> Callable[[Command], Command]:
    return click.option(
        "--models",
        metavar="A,B",
        callback=names,
        default=default,
        help="Model names, or the groups quick and paper. logreg, random-forest and xgboost have fixed "
        "settings; with -grid they search the paper's. NAME@SPEC gives a model its own language model.",
    )


def shot_options(shots: str = "4,8,16,32,64", seeds: int = 5) -> Callable[[Command], Command]:
    """Add the sources and the flags, which the command receives as its argument ``flags``."""
    flags = (
        click.argument("given", metavar="SOURCES...", nargs=-1, required=True),
        click.option("--tables", metavar="A,B", callback=names, help="Only the tables of these names."),
        click.option(
            "--llm", metavar="SPEC", default="local", help="`replies` means each folder's own replies.txt."
        ),
        click.option(
            "--set",
            "settings",
            metavar="MODEL.NAME=VALUE",
            multiple=True,
            callback=_settings,
            help="Change one of a model's settings; may be repeated.",
        ),
        click.option(
            "--shots", metavar="N,N", callback=shot_counts, default=shots, help="Numbers of labels, or all."
        ),
        click.option("--seeds", **COUNT, default=seeds, help="Each gives another split, and other labels."),
        click.option("--test-rows", **COUNT, default=3_000, help="The most test rows."),
    )
    return lambda command: bundled(command, flags, ShotFlags, "flags")


def run_and_present(
    sources: Sequence["Source"],
    output: Path,
    methods: "Methods",
    schedule: "Schedule",
    runner: "Runner",
    study: "Study",
) -> None:
    from tabsense.bench.fewshot.run import few_shot

    with showing_progress(runner) as shown:
        results = few_shot(sources, output, methods, schedule, shown, study)
    present_shots(results, output)


def present_shots(results: "Results", output: Path) -> None:
    """Write the report and print its tables. A run in which nothing got a score is an error."""
    from tabsense.files import write_file
    from tabsense.report.comparison.few_shot import FewShotReport
    from tabsense.results.folder import REPORT, TRIALS

    page = FewShotReport(results)
    write_file(output / REPORT, page.html())
    for section in page.sections:
        for measure in section.measures:
            grid = section.grid(measure).rename_axis(columns=section.outline.level_name)
            click.echo(f"\n{section.title}. {measure.title}\n{grid.to_string()}")
    click.echo("\n".join(["", *page.cautions, f"Wrote {output / REPORT} and {output / TRIALS}."]))
    if not (page.trials["status"] == "ok").any():
        raise click.ClickException("No trial finished with a score.")
