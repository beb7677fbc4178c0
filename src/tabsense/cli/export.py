from pathlib import Path

import click

from tabsense.cli.options.bundle import FILE, OUTPUT
from tabsense.files import output_name, refuse_overwrite, write_file


@click.command("export")
@click.argument("model_file", metavar="MODEL", type=FILE)
@click.option("--table", default="data", metavar="NAME", help="The table or view, such as sales.customers.")
@click.option(
    "--dialect",
    default="duckdb",
    metavar="NAME",
    help="duckdb, sqlite, postgres, spark, bigquery or snowflake.",
)
@click.option("--prefix", default="", metavar="TEXT", help="Put this before the new columns' names.")
@click.option("--drift", is_flag=True, help="Write the drift check, in place of the scoring query.")
@click.option("-o", "--output", type=OUTPUT, help="Write the query to a file, and do not print it.")
def command(
    model_file: Path, table: str, dialect: str, prefix: str, drift: bool, output: Path | None
) -> None:
    """Write a model as one SQL query that scores a table."""
    from tabsense.model.sql.drift import drift_sql
    from tabsense.model.sql.export import to_sql
    from tabsense.model.store import load_model

    refuse_overwrite(output, model_file)
    model = load_model(model_file)
    query = drift_sql(model, table, dialect) if drift else to_sql(model, table, dialect, prefix)
    if output:
        write_file(output, f"{query}\n")
        click.echo(f"Wrote {output_name(output)}.", err=True)
    else:
        click.echo(query.encode())  # as text, a pipe would get it in the locale's encoding, less any escapes
