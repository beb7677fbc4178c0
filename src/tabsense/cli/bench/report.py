"""``tabsense bench report``."""

from pathlib import Path

import click

from tabsense.cli.bench.running import present
from tabsense.cli.bench.shots import present_shots


@click.command("report")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Redraw the report and CSV files of a result FOLDER, even one that is still being filled."""
    from tabsense.results.folder import ResultFolder, load_results
    from tabsense.results.shots import has_few_shot_studies

    results = load_results(folder)
    ResultFolder(folder).export()
    (present_shots if has_few_shot_studies(results.manifest) else present)(results, folder)
