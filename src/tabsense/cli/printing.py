"""Models and tables on the terminal."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from msgspec.structs import astuple
from rich import box
from rich.console import Console
from rich.table import Table

from tabsense.cli.messages import with_flags
from tabsense.model.describe import summary
from tabsense.model.describe.text_columns import text_columns, without_words
from tabsense.model.parts import Model
from tabsense.model.scoring.explain import points_text, rules_frame
from tabsense.model.scoring.scorer import Scorer
from tabsense.table.columns import Table as Rows
from tabsense.words import counted, listed

_N_CLASSES_SHOWN = 20
_PIPE_WIDTH = 10_000  # a file or a pipe gets whole lines
_N_LEVELS_SHOWN = 5
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_LONG_LIST = re.compile(rf"in \[((?:{_QUOTED}, ){{{_N_LEVELS_SHOWN}}})((?:{_QUOTED}, ){{3,}}{_QUOTED})\]")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def say(text: str = "") -> None:
    _console().print(_plain(text), soft_wrap=True)


def print_frame(frame: pd.DataFrame) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in frame.columns:
        table.add_column(
            name,
            justify="right" if name in ("row", "rows", "points", "coverage", "share") else "left",
            overflow="fold",
        )
    for line in frame.itertuples(index=False):
        table.add_row(*(_plain(str(cell)) for cell in line))
    _console().print(table)


def print_rules(model: Model, n_rules: int | None = None) -> None:
    """All the rules with their exact points, or the strongest few in round figures."""
    texts = text_columns(model) if n_rules else []
    rules = rules_frame(without_words(model, texts))
    if n_rules:
        rules = rules[rules["origin"] != "base"]
        favoured = rules.groupby("rule", sort=False)["points"].idxmax()  # one line each, whatever the classes
        rules = rules.loc[favoured[:n_rules]]
        rules["rule"] = rules["rule"].map(_abridged)
    points = rules["points"].map(points_text if n_rules else "{:+}".format)
    if len(rules) or not texts:
        print_frame(rules.assign(points=points, coverage=rules["coverage"].map("{:.0%}".format)))
    for name, terms, strongest in texts:
        say()
        say(f"{name} has points for {counted(len(terms), 'word')} and phrases. The strongest:")
        for label, words in strongest.items():
            say(f"  {label}: {', '.join(f'{word.phrase} {points_text(word.points)}' for word in words)}")


def print_fit(model: Model, source: str, kind_reason: str, n_rules: int) -> None:
    record = model.record
    say(f"Read {source}: {summary.describe_data(model)}")
    kind = "Regression" if model.response else "Classification"
    say(f"{kind} of {model.target}{f', as {kind_reason}' if kind_reason else ''}.")
    _list("Left out", [f"{name} ({reason})" for name, reason in record.left_out.items()])
    say(summary.describe_consultation(model))
    _list("Dropped lines", [f"{line} ({reason})" for line, reason in record.consultation.dropped])
    _list("Notes", list(record.consultation.notes))
    say()
    say(f"{summary.describe_form(model)} The strongest rules:")
    print_rules(model, n_rules)
    say()
    if corrections := summary.describe_corrections(model):
        say(corrections)
    if trust := summary.describe_trust(model):
        say(trust)
    if record.settings.get("validate") and not record.consultation.saw_labels:
        say(summary.describe_validation(model) or "There are too few labels for a cross-validated score.")
    _print_shares(model)


def _print_shares(model: Model) -> None:
    record = model.record
    if record.shares is None:
        return
    say()
    say(with_flags(summary.doubt_about_shares(record) or summary.describe_shares_basis(record)))
    if record.shares.by_class:
        values, lows, highs = np.array([astuple(share) for share in record.shares.by_class]).T
        lines: dict[str, Sequence] = {"class": model.classes, "share": [f"{share:.1%}" for share in values]}
        lines["rows"] = [f"{share * record.n_rows:,.0f}" for share in values]
        if (highs > lows).any():
            lines["90% interval"] = [
                f"{low:.1%} to {high:.1%}" for low, high in zip(lows, highs, strict=True)
            ]
        print_frame(pd.DataFrame(lines).iloc[np.sort(np.argsort(-values)[:_N_CLASSES_SHOWN])])


def print_explanations(scorer: Scorer, rows: Rows, terms: pd.DataFrame) -> None:
    """``terms`` is the explanation of ``rows``."""
    model = scorer.model
    scores = scorer.amounts(rows) if model.response else scorer.probabilities(rows)
    for score, (number, lines) in zip(scores, terms.groupby("row", sort=False), strict=True):
        chances = ", ".join(
            f"{label} {chance:.1%}" for label, chance in zip(model.classes, score, strict=False)
        )
        say(f"Row {number}: {chances or f'{model.target} {score[0]:,.6g}'}")
        keys = [name for name in ("member", "class") if name in lines]
        totals = lines.groupby(keys, as_index=False)["points"].sum().assign(term="(total)")
        shown = pd.concat([lines.sort_values("points", key=abs, ascending=False), totals])
        shown = shown.sort_values(keys, kind="stable").drop(columns="row")
        print_frame(
            shown.assign(term=shown["term"].map(_abridged), points=shown["points"].map("{:+.8g}".format))
        )
        say()


def _abridged(rule: str) -> str:
    """With only the start of a long list of levels."""
    return _LONG_LIST.sub(lambda found: f"in [{found[1]}and {len(re.findall(_QUOTED, found[2]))} more]", rule)


def _list(title: str, items: list[str]) -> None:
    if items:
        say(f"{title}: {listed(items, divider='; ')}")


def _plain(text: str) -> str:
    """A cell or a reply must not be able to steer the terminal."""
    return _CONTROLS.sub(" ", text)


def _console() -> Console:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    return console
