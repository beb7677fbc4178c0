"""What a reader should take away from a model's report."""

from tabsense.model.record.fit import Record
from tabsense.model.record.validation import CHANCE
from tabsense.report.model.checks import Group
from tabsense.report.model.effects import Effect
from tabsense.report.model.evidence import Evidence
from tabsense.report.model.words import share_text
from tabsense.words import counted, in_series, listed

_FEW_LABELS = 50
_FEWEST_TO_COMPARE = 10


def conclusions(evidence: Evidence, effects: list[Effect]) -> list[str]:
    sentences = [_performance(evidence), _against_baselines(evidence), _main_columns(effects)]
    return [sentence for sentence in [*sentences, _origins(evidence, effects)] if sentence]


def cautions(evidence: Evidence, groups: list[Group]) -> list[str]:
    model, record = evidence.model, evidence.model.record
    sentences = [
        f"“{name}” alone gives the labels away. If it is known only after the outcome, the model will fail "
        "on new rows: exclude it and fit again."
        for name in record.giveaways
    ]
    if 0 < record.n_labelled < _FEW_LABELS:
        sentences.append(
            f"With only {counted(record.n_labelled, 'label')}, every figure here is rough. Trust the "
            "order of the scores more than their size."
        )
    if unlabelled := [label for label, n in zip(model.classes, record.label_counts, strict=False) if not n]:
        sentences.append(f"No row is labelled {' or '.join(f'“{label}”' for label in unlabelled)}.")
    if record.unlike:
        columns = listed([f"“{name}”" for name in record.unlike])
        sentences.append(
            f"The labelled rows are unlike the rest in {columns}, so the model may do worse there."
        )
    return [*sentences, *_unequal_errors(groups)]


def why_untested(record: Record) -> str:
    if record.consultation.saw_labels:
        return "its rules came from an earlier fit, so these labels cannot test it"
    if record.settings.get("validate") or not record.n_labelled:
        return "there are too few labels to test it"
    return "it was fitted without cross-validation"


def _performance(evidence: Evidence) -> str:
    record = evidence.model.record
    result = record.validation
    if result is None:
        return f"How well this model predicts is not known: {why_untested(record)}."
    if result.low <= CHANCE[result.metric]:
        return "The labels do not yet show that this model beats guessing."
    if result.metric == "AUC":
        classes = evidence.model.classes
        pair = (
            "one “{}” row and one “{}”".format(*classes)
            if len(classes) == 2
            else "a row of a class and a row outside it"
        )
        return f"Shown {pair}, the model tells which is which about {share_text(result.score)} of the time."
    return f"On rows that it had not seen, the model explained {share_text(result.score)} of the variation."


def _against_baselines(evidence: Evidence) -> str | None:
    result = evidence.model.record.validation
    if result is None or not evidence.baselines:
        return None
    name, best = max(evidence.baselines.items(), key=lambda item: item[1].score)
    figures = f"({result.metric} {result.score:.2f} against {best.score:.2f})"
    if result.low <= best.score <= result.high or best.low <= result.score <= best.high:
        return f"It is within the noise of the best simple baseline, {name.lower()} {figures}."
    side = "ahead of" if result.score > best.score else "behind"
    return f"It is {side} the best simple baseline, {name.lower()} {figures}."


def _main_columns(effects: list[Effect]) -> str:
    if not effects:
        return "No column moves the score: every row gets the same one."
    columns = in_series(f"“{effect.column}”" for effect in effects[:3])
    return f"The score depends most on {columns}."


def _origins(evidence: Evidence, effects: list[Effect]) -> str | None:
    record = evidence.model.record
    if record.trust is None or record.consultation.saw_labels or not effects:
        return None
    share = sum(effect.size * effect.prior_share for effect in effects) / sum(
        effect.size for effect in effects
    )
    if not (record.n_labelled or record.corrections.pins):
        return "The whole score is a language model's opinion."
    others = "the labels and the pinned rules" if record.corrections.pins else "the labels"
    return f"About {share_text(share)} of it follows a language model's opinion; {others} gave the rest."


def _unequal_errors(groups: list[Group]) -> list[str]:
    """Name the two groups furthest apart, for each kind of error in which their intervals do not meet."""
    sentences = []
    for position, kind in enumerate(("Errors", "False alarms", "Misses")):
        rates = {group.name: group.rates[position] for group in groups if position < len(group.rates)}
        rates = {name: rate for name, rate in rates.items() if rate.total >= _FEWEST_TO_COMPARE}
        if not rates:
            continue
        worst = max(rates, key=lambda name: rates[name].interval[0])
        best = min(rates, key=lambda name: rates[name].interval[1])
        if rates[worst].interval[0] > rates[best].interval[1]:
            sentences.append(
                f"{kind} are more frequent in the group “{worst}” ({rates[worst].share:.0%}) than in "
                f"“{best}” ({rates[best].share:.0%})."
            )
    return sentences
