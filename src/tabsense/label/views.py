"""The session as JSON for the page. No row comes with the model's guess until it has been answered."""

import re
from collections import Counter
from dataclasses import asdict
from typing import Any

import numpy as np

from tabsense.estimators import TabSenseRegressor
from tabsense.label.learner import Learned, Snapshot
from tabsense.label.session import Session
from tabsense.model.describe import summary
from tabsense.rules.text import to_text
from tabsense.table.columns import Table
from tabsense.table.uninformative import EARLIER_SCORE

Json = dict[str, Any]

_N_RULES = 40
_N_PRIOR_RULES = 200
_PAGE_ROWS = 50
_PREVIEW_CHARACTERS = 300


def in_page_words(message: str) -> str:
    """The library names a correction by its parameter, which the page's user has never seen."""
    return re.sub("`(pinned|forbidden|monotonic_cst)=`", "The correction", message)


def state(session: Session) -> Json:
    with session.lock:
        labels, learned, outcome = session.labels, session.learner.learned, session.finisher.outcome
        setup, counts = labels.setup, Counter(labels.given.values())
        return {
            "session": session.id,
            "version": session.version,
            "file": session.source.name,
            "folder": str(session.finisher.folder),
            "target": session.sheet.target,
            "task": setup.task,
            "isRegression": setup.is_regression,
            "isStarted": setup.is_started,
            "classes": [{"name": name, "count": counts[name]} for name in setup.classes],
            "outcomes": setup.outcomes,
            "directions": setup.directions,
            "pins": setup.pins,
            "forbidden": setup.forbidden,
            "nRows": len(session.sheet),
            "nLabelled": len(labels.given),
            "nSkipped": len(labels.skipped),
            "nAbsent": labels.n_absent,
            "lastDecision": labels.last and labels.last.id,
            "isLearning": learned.snapshot.revision < session.revision,
            "error": in_page_words(learned.error),
            "model": _model(learned, has_suggested_labels=labels.last is not None),
            "appraisal": _appraisal(session),
            "prior": _prior(session),
            "outcome": outcome and asdict(outcome) | {"isStale": outcome.basis != session.basis},
        }


def setup(session: Session) -> Json:
    setup, table = session.labels.setup, session.learner.learned.table.inputs.table
    columns = [
        {
            "name": name,
            "kind": _kind(table, name),
            "leftOut": table.left_out.get(name),
            "isIncluded": name in setup.include,
            "examples": [cell[:_PREVIEW_CHARACTERS] for cell in session.sheet.examples(name)],
            "meaning": setup.descriptions.get(name) or session.sheet.X.descriptions.get(name, ""),
        }
        for name in session.sheet.X.names
    ]
    return {"columns": columns, "reply": setup.reply}


def row(session: Session, position: int | None) -> Json | None:
    if position is None:
        return None
    table = session.learner.learned.table.inputs.table
    cells = [
        {"name": name, "text": text, "kind": _kind(table, name)}
        for name, text in session.sheet.cells(position).items()
        if table.left_out.get(name) != EARLIER_SCORE  # it would steer the answer, as a guess would
    ]
    return {"position": position, "label": session.labels.given.get(position), "cells": cells}


def guess(session: Session, position: int) -> Json | None:
    """What the model made of a row whose label it has not seen."""
    learned, one = session.learner.learned, session.sheet.X.take(np.array([position]))
    estimator, snapshot = learned.estimator, learned.snapshot
    if estimator is None or snapshot.target.is_labelled[position]:
        return None
    if isinstance(estimator, TabSenseRegressor):
        return {"amount": estimator.predict(one)[0]}
    (chances,) = estimator.predict_proba(one)
    return {"label": _name(snapshot, estimator.model_.classes[chances.argmax()]), "chance": chances.max()}


def past_labels(session: Session, words: str, only: str, n_pages: int) -> Json:
    """Doubted labels come first, then the latest. ``only`` is "doubted", "skipped", "=CLASS" or empty."""
    with session.lock:
        by_row, doubts = session.labels.by_row, _doubts(session)
    rows = [*doubts, *(position for position in reversed(by_row) if position not in doubts)]
    if only:
        wanted = None if only == "skipped" else only.removeprefix("=")
        rows = list(doubts) if only == "doubted" else [at for at in rows if by_row[at] == wanted]
    if words:
        found = session.sheet.matching(rows, words)
        rows = [at for at in rows if at in found or words.casefold() == (by_row[at] or "").casefold()]
    shown = [
        {
            "position": at,
            "label": by_row[at],
            "expected": doubts.get(at),
            "cells": _preview(session, at, words),
        }
        for at in rows[: n_pages * _PAGE_ROWS]
    ]
    return {"rows": shown, "nFound": len(rows)}


def _preview(session: Session, position: int, words: str) -> list[tuple[str, str]]:
    """The cells that hold the words first, and as many more as fill a line or two."""
    cells = [(name, text) for name, text in session.sheet.cells(position).items() if text]
    cells.sort(key=lambda cell: words.casefold() not in cell[1].casefold())
    starts = np.cumsum([0, *(len(name) + len(text) for name, text in cells)])
    n_shown = int(np.searchsorted(starts, _PREVIEW_CHARACTERS))
    return [(name, text[:_PREVIEW_CHARACTERS]) for name, text in cells[:n_shown]]


def _model(learned: Learned, has_suggested_labels: bool) -> Json | None:
    if learned.estimator is None or learned.rules is None:
        return None
    model, snapshot = learned.estimator.model_, learned.snapshot
    record, rules = model.record, learned.rules[learned.rules["origin"] != "base"]
    strongest = rules.head(_N_RULES * model.n_outputs)
    rules = rules.loc[strongest.groupby("rule", sort=False)["points"].idxmax()]  # under the class it favours
    lines = rules[["rule", "class", "points"]].head(_N_RULES).itertuples(index=False)
    counts = []
    # It takes some labels before a fit can tell suggested rows from a random sample.
    if record.shares and not (has_suggested_labels and record.sampling == "random"):
        counts = [
            {"name": _name(snapshot, label), "share": share.value, "low": share.low, "high": share.high}
            for label, share in zip(model.classes, record.shares.by_class, strict=False)
        ]
    return {
        "nLabelled": record.n_labelled,
        "rules": [
            {"rule": rule, "label": _name(snapshot, label), "points": points} for rule, label, points in lines
        ],
        "counts": counts,
        "countsBasis": summary.describe_shares_basis(record) if counts else None,
        "trust": summary.describe_trust(model),
        "giveaways": record.giveaways,
        "isSuggested": record.sampling == "suggested",
    }


def _appraisal(session: Session) -> Json | None:
    if (appraisal := session.learner.appraisal) is None:
        return None
    return {
        "validation": appraisal.validation,
        "curve": appraisal.progress.curve.to_dict("records"),
        "advice": appraisal.progress.advice,
        "nDoubted": len(_doubts(session)),
    }


def _doubts(session: Session) -> dict[int, str | float]:
    """What the model expected of each doubted row that still has the label that was doubted."""
    if (appraisal := session.learner.appraisal) is None:
        return {}
    doubts, snapshot = {}, appraisal.snapshot
    lines = appraisal.progress.doubted[["row", "label", "expected"]].itertuples(index=False)
    for position, label, expected in lines:
        given = session.labels.given.get(position)
        if snapshot.setup.is_regression:
            if given is not None and session.labels.setup.is_regression and float(given) == label:
                doubts[position] = expected
        elif given == _name(snapshot, label):
            doubts[position] = _name(snapshot, expected)
    return doubts


def _prior(session: Session) -> Json:
    asked = session.priors.current
    view = {"step": asked.step, "shareDone": asked.share_done, "error": asked.error}
    view |= {"isPasted": bool(session.labels.setup.reply)}
    if asked.table is None or not asked.table.prior.rules:
        return view
    prior, question, columns = asked.table.prior, asked.table.question, asked.table.table.columns
    rules = [
        {
            "rule": to_text(one.condition, columns),
            "label": question.classes[one.class_index],
            "points": one.strength,
        }
        for one in (() if prior.is_questioned else prior.rules[:_N_PRIOR_RULES])
    ]
    return view | {"nRules": len(prior.rules), "rules": rules, "dropped": prior.consultation.dropped}


def _kind(table: Table, name: str) -> str | None:
    """None for a column that the model does not use."""
    return table.columns[name].kind if name in table.columns else None


def _name(snapshot: Snapshot, label: Any) -> str:
    """A model's class as the page spells it. A regression's rules name the target."""
    return snapshot.setup.class_named(label) or str(label)
