"""A fit in plain sentences, for the terminal, the notebook and the report."""

from collections import Counter
from pathlib import PurePath

from tabsense.model.classes import sought_class
from tabsense.model.describe.text_columns import text_columns
from tabsense.model.level_tables import level_tables
from tabsense.model.parts import Model
from tabsense.model.record.fit import Record
from tabsense.rules.text import to_text
from tabsense.words import counted, listed


def describe_data(model: Model) -> str:
    record = model.record
    labels = ", ".join(f"{n:,} {label}" for label, n in zip(model.classes, record.label_counts, strict=False))
    plurals = {"category": "categories", "text": "texts"}
    kinds = Counter(column.kind for column in model.columns)
    used = ", ".join(counted(n, kind, plurals.get(kind, "")) for kind, n in kinds.most_common())
    return (
        f"{counted(record.n_rows, 'row')}, {record.n_labelled:,} labelled{f' ({labels})' if labels else ''}; "
        f"{counted(len(model.columns), 'column')} in use{f' ({used})' if used else ''}."
    )


def describe_form(model: Model) -> str:
    tables = [(f"the words of {text.name!r}", text.terms) for text in text_columns(model)]
    tables += [(f"the levels of {name!r}", terms) for name, terms in level_tables(model).items()]
    n_terms = sum(len(card.terms) for card in model.scorecards)
    rules = counted(n_terms - sum(len(terms) - 1 for _, terms in tables), "rule")
    if tables:
        rules += f", counting {listed([words for words, _ in tables])} as one{' each' * (len(tables) > 1)}"
    if len(model.scorecards) > 1:
        return f"The average of {len(model.scorecards)} scorecards, with {rules} in all."
    if not model.trees:
        return f"A scorecard of {rules}."
    share = model.record.tree_share
    trees = counted(len(model.trees), "tree")
    return f"A scorecard of {rules}, and {trees} that have {share:.0%} of the say."


def describe_directions(model: Model) -> str:
    sought = sought_class(model)
    subject = f"The chance of {model.classes[sought]!r}" if model.classes else "The prediction"
    sign = -1 if model.classes and not sought else 1
    directions = model.record.corrections.directions
    clauses = [
        f"only {verb} with {', '.join(names)}"
        for verb, wanted in (("rises", sign), ("falls", -sign))
        if (names := [repr(name) for name in directions if directions[name] == wanted])
    ]
    return f"{subject} {', and '.join(clauses)}."


def describe_corrections(model: Model) -> str | None:
    corrections, columns = model.record.corrections, model.columns_by_name
    sentences = [describe_directions(model)] if corrections.directions else []
    pinned = [pin.condition for pin in corrections.pins]
    for title, rules in (("Pinned", pinned), ("Forbidden", corrections.forbidden)):
        if rules:
            sentences.append(f"{title}: {listed([to_text(rule, columns) for rule in rules], 40, '; ')}.")
    return " ".join(sentences) or None


def describe_consultation(model: Model) -> str:
    encoder = model.record.consultation.encoder
    if not encoder:
        return _describe_language_model(model)
    read = f"The sentence encoder {encoder} read the text on this machine."
    return read if model.record.consultation.llm == "none" else f"{_describe_language_model(model)} {read}"


def _describe_language_model(model: Model) -> str:
    asked = model.record.consultation
    name = asked.llm.partition(":")[2]
    if asked.llm == "none":
        return "No language model was asked" + ("." if model.record.task else ", as there is no task.")
    if asked.llm.startswith("replies:"):
        return f"The rules in {PurePath(name).name} were read; nothing was sent anywhere."
    if asked.llm.startswith("batch:"):
        held = "the labelled rows" if asked.sent_rows else "column summaries, and no rows"
        return f"The replies in the folder {PurePath(name).name} were read; their requests hold {held}."
    cached = f", {asked.n_cached:,} answered from the cache" if asked.n_cached else ""
    if not asked.recipient:
        n_questions = counted(asked.n_requests + asked.n_cached, "question")
        return f"{name} ran on this machine ({n_questions}{cached}); nothing was sent anywhere."
    sent = "column summaries and the labelled rows" if asked.sent_rows else "column summaries, and no rows"
    return (
        f"{name} at {asked.recipient} was sent {sent}: "
        f"{counted(asked.n_requests, 'new request')}{cached}; "
        f"{asked.input_tokens:,} tokens in, {asked.output_tokens:,} out."
    )


def describe_trust(model: Model) -> str | None:
    """How well the labels bear the prior out; None without a prior."""
    record = model.record
    if record.trust is None:
        return None
    if record.consultation.saw_labels:
        return (
            "These rules came from an earlier fit, so its labels can neither check them nor give a fair "
            "cross-validated score. Judge them on newly labelled rows."
        )
    if record.prior_score is None:
        return "No labels have checked the prior, so its rules are taken on trust."
    if record.trust >= 0.85:
        verdict = "The labels bear the prior out"
    elif record.trust <= 0.3:
        verdict = "The labels do not bear the prior out, so it counts for little"
    else:
        verdict = "The labels cannot yet confirm or refute the prior"
    metric, chance = ("rank correlation", 0) if model.response else ("AUC", 0.5)
    return (
        f"{verdict}: alone, its {metric} on them is {record.prior_score:.2f} (chance is {chance}), "
        f"and it is {min(max(record.trust, 0.01), 0.99):.0%} likely to be of use."
    )


def describe_validation(model: Model) -> str | None:
    return model.record.validation.describe() if model.record.validation else None


_WHY_UNKNOWN = {
    "none": "no row is labelled",
    "one class": "only one class is labelled",
    "picked": "the labelled rows look picked by class, not drawn at random",
    "unlike": "the labelled rows are unlike the rest",
}
_DRAWN = {
    "random": "that look like a random sample",
    "suggested": "on suggested rows",
    "later": "on earlier rows",
}


_HOW_TO_GET_COUNTS = "For counts, give `base_rate=`, or label rows that are drawn at random or by `suggest`."
_IF_MISJUDGED = ' If the labelled rows were drawn at random, set `sampling="random"`.'


def describe_shares_basis(record: Record) -> str | None:
    """Where the shares come from, or why there are none."""
    match record.shares.basis if record.shares else None:
        case "counted":
            return "Every row is labelled, so the classes' shares are exact."
        case "stated":
            return "The classes' shares are the base rate that was given."
        case "labels":
            labels = counted(record.n_labelled, "label")
            return f"The classes' shares are estimated from {labels} {_DRAWN.get(str(record.sampling), '')}."
        case "prior":
            why = _WHY_UNKNOWN[str(record.sampling)]
            return f"The classes' shares are only the language model's guess, as {why}."
        case "unknown":
            return (
                f"The classes' shares of the table are not known, as {_WHY_UNKNOWN[str(record.sampling)]}. "
                "The scores rank the rows, but do not add up to counts."
            )
    return None


def doubt_about_shares(record: Record) -> str | None:
    """Why the labels give no shares, and what to do about it; None if they do."""
    if not (record.shares and record.shares.basis in ("unknown", "prior")):
        return None
    was_judged = record.n_labelled and not record.settings.get("sampling")
    return f"{describe_shares_basis(record)} {_HOW_TO_GET_COUNTS}{_IF_MISJUDGED if was_judged else ''}"
