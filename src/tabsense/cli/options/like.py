"""The flag that repeats a saved model's fit. Other flags that are typed beside it override what was saved."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from tabsense.cli.options.bundle import FILE

_SETTINGS_OF_FLAGS = {
    "describe": "descriptions",
    "rises": "monotonic_cst",
    "falls": "monotonic_cst",
    "pin": "pinned",
    "forbid": "forbidden",
}


def _take_defaults(context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    """What is needed to read the labels. The estimator has the other settings."""
    if path:
        from tabsense.model.store import load_model

        model = load_model(path)
        saved = model.record.settings
        context.default_map = {
            "target": model.target,
            "kind": "regression" if model.response else "classification",
            "classes": list(map(str, model.classes)) if saved.get("classes") else [],
            "exclude": saved.get("exclude") or [],
            "weight": model.record.weight_column,
        }
    return path


like_option = click.option(
    "--like",
    type=FILE,
    metavar="MODEL",
    is_eager=True,
    callback=_take_defaults,
    help="Repeat this model's settings, prior and corrections; no language model is asked.",
)


def changed_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Those that a flag on the command line has set."""
    context = click.get_current_context()
    typed = (
        name for name in context.params if context.get_parameter_source(name) is ParameterSource.COMMANDLINE
    )
    names = {_SETTINGS_OF_FLAGS.get(name, name) for name in typed} | (
        {"exclude"} if context.params["weight"] else set()
    )
    return {name: value for name, value in settings.items() if name in names}
