from pathlib import Path

import click

from tabsense.cli.options.bundle import FILE, OUTPUT
from tabsense.files import output_name, refuse_overwrite, write_file


@click.command("rules")
@click.argument("model_file", metavar="MODEL", type=FILE)
@click.option("--top", type=click.IntRange(min=1), metavar="N", help="Only the N most influential rules.")
@click.option(
    "-o", "--output", type=OUTPUT, help="Write a file to edit, and fit again with --llm replies:FILE."
)
def command(model_file: Path, top: int | None, output: Path | None) -> None:
    """Print a model's rules, or write them out for editing."""
    from tabsense.model.describe.editable import editable_rules
    from tabsense.model.describe.summary import describe_form
    from tabsense.model.store import load_model

    refuse_overwrite(output, model_file)
    model = load_model(model_file)
    if output:
        write_file(output, editable_rules(model, top))
        click.echo(
            f"Wrote {output_name(output)}.{' The trees are not in it.' if model.trees else ''}", err=True
        )
        return

    from tabsense.cli.printing import print_rules, say

    say(describe_form(model))
    print_rules(model, top)
