"""The flags that choose the language model, shared by `fit` and `label`."""

import click

llm_option = click.option(
    "--llm",
    default="local",
    metavar="SPEC",
    help="local, local:NAME, openai:MODEL, replies:FILE, batch:FOLDER or none.",
)
base_url_option = click.option(
    "--base-url", metavar="URL", help="The endpoint for openai:MODEL; by default OPENAI_BASE_URL."
)
