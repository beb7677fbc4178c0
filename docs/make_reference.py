"""Write docs/reference/ from the docstrings and the commands' own help: python docs/make_reference.py"""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from textwrap import dedent

import click

import tabsense
from tabsense import bench
from tabsense.bench.fewshot.protocol import divide
from tabsense.bench.fewshot.run import few_shot
from tabsense.cli import main

FOLDER = Path(__file__).with_name("reference")
NOTICE = "<!-- Made by docs/make_reference.py. Edit the source, and run that. -->\n"
_SECTION = re.compile(r"^(\w[\w ]+)\n-{3,}\n", re.MULTILINE)
_ENTRY = re.compile(r"^(\S.*)\n?((?:    .*\n?)*)", re.MULTILINE)


def markdown(docstring: str) -> str:
    """A numpydoc docstring."""
    summary, *sections = _SECTION.split(docstring)
    parts = [summary.strip().replace("``", "`")]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            parts.append(f"```pycon\n{dedent(body).strip()}\n```")
        elif title in ("Parameters", "Attributes", "Returns", "Raises"):
            parts.append(f"**{title}**\n\n" + "\n".join(map(_entry, _ENTRY.findall(body))))
        else:
            parts.append(f"**{title}**\n\n{body.strip().replace('``', '`')}")
    return "\n\n".join(parts)


def _entry(entry: tuple[str, str]) -> str:
    name, _, kind = entry[0].partition(" : ")
    meaning = " ".join(entry[1].split()).replace("``", "`").replace("<", "\\<")
    return f"- `{name}`{f' ({kind})' if kind else ''}{f': {meaning}' if meaning else ''}"


def call(name: str, function: object) -> str:
    """Its parameters without their types, which the docstring gives in words."""
    parameters = inspect.signature(function).parameters.values()
    plain = [one.replace(annotation=one.empty) for one in parameters if one.name != "self"]
    signature = re.sub(r"<function .*? at 0x\w+>|<factory>", "...", str(inspect.Signature(plain)))
    return f"`{name}{signature}`"


def described(things: dict[str, object]) -> Iterator[str]:
    """A method that several classes share is described under the first."""
    seen: dict[object, str] = {}
    for name, thing in things.items():
        yield f"## {name}\n\n{call(name, thing)}\n\n{markdown(inspect.getdoc(thing))}"
        shared = []
        for method_name, method in inspect.getmembers(thing, inspect.isfunction):
            if method_name.startswith("_") or not method.__module__.startswith("tabsense.estimators"):
                continue
            method, title = inspect.unwrap(method), f"{name}.{method_name}"
            if seen.setdefault(method, title) == title:
                yield f"### {title}\n\n{call(method_name, method)}\n\n{markdown(inspect.getdoc(method))}"
            else:
                shared.append(f"[`{method_name}`](#{seen[method].replace('.', '').lower()})")
        if shared:
            yield f"`{name}` also has {', '.join(shared)}."


def commands(command: click.Command, context: click.Context) -> Iterator[str]:
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```"
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            child = command.get_command(context, name)
            yield from commands(child, click.Context(child, context, name))


def pages() -> dict[str, str]:
    public = {name: getattr(tabsense, name) for name in tabsense.__all__ if not name.startswith("_")}
    errors = [name for name in public if name.endswith(("Error", "Warning"))]
    first = ["TabSenseClassifier", "TabSenseRegressor"]
    main_names = [*first, *(name for name in public if name not in (*first, *errors))]
    for_benchmarks = {name: getattr(bench, name) for name in bench.__all__ if callable(getattr(bench, name))}
    for_benchmarks |= {"fewshot.protocol.divide": divide, "fewshot.run.few_shot": few_shot}
    context = click.Context(main, info_name="tabsense", terminal_width=100, **main.context_settings)
    contents = {
        "python.md": [
            "# Python reference",
            "Everything here is imported from `tabsense`. A *table* is a pandas or polars frame, an Arrow\n"
            "table or a 2-D array. [Limits, errors and safety](../limits.md) lists the errors.",
            *described({name: public[name] for name in main_names}),
        ],
        "bench.md": [
            "# Benchmark reference\n\nEverything here is imported from `tabsense.bench`.",
            *described(for_benchmarks),
        ],
        "commands.md": ["# Command reference", *commands(main, context)],
    }
    return {name: NOTICE + "\n\n".join(parts) + "\n" for name, parts in contents.items()}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, page in pages().items():
        (FOLDER / name).write_text(page, "utf-8")
