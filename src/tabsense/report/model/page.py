"""A model as one page for someone who did not build it, and as a card in a notebook."""

from functools import partial
from typing import Any

from markupsafe import Markup

from tabsense.model.classes import sought_class
from tabsense.model.describe import summary
from tabsense.model.describe.text_columns import text_columns, without_words
from tabsense.model.parts import Model
from tabsense.model.record.performance import Bin
from tabsense.model.record.validation import CHANCE
from tabsense.model.scoring.explain import points_text
from tabsense.report.charts import chart
from tabsense.report.model import checks, verdict
from tabsense.report.model.charts import draw_calibration, draw_gains, draw_scores, draw_thresholds
from tabsense.report.model.decision import Decision, decision_of, opening
from tabsense.report.model.effects import effects_of
from tabsense.report.model.evidence import Evidence
from tabsense.report.model.rules import claims_of, rules_of
from tabsense.report.model.sheet import sheet_of
from tabsense.report.model.words import amount_text, points_beside, share_text
from tabsense.report.render import render
from tabsense.words import counted

_N_WORDS = 10  # for each class


def model_page(evidence: Evidence) -> str:
    effects, decision = effects_of(evidence), decision_of(evidence.model)
    groups = checks.groups_of(evidence, evidence.group) if evidence.group else []
    return render(
        "model/page.html",
        **_shared(evidence.model),
        opening=opening(evidence.model, decision),
        decision=decision,
        gains_chart=decision and _gains_chart(decision, evidence.model),
        sheet=sheet_of(evidence.model),
        conclusions=verdict.conclusions(evidence, effects),
        cautions=verdict.cautions(evidence, groups),
        why_untested=verdict.why_untested(evidence.model.record),
        effects=effects,
        claims=claims_of(evidence),
        baselines=evidence.baselines,
        score_chart=_score_chart(evidence),
        tests=_tests(evidence),
        sought=sought_class(evidence.model),
        is_fair_sample=evidence.is_fair_sample,
        group_column=next(iter(evidence.group.columns)) if evidence.group else None,
        groups=groups,
    )


def model_card(model: Model) -> str:
    return render("model/card.html", **_shared(model))


def _shared(model: Model) -> dict[str, Any]:
    texts = text_columns(model, _N_WORDS)
    return {
        "model": model,
        "record": model.record,
        "rules": rules_of(without_words(model, texts)),
        "texts": texts,
        "summary": summary,
        "counted": counted,
        "points": points_text,
        "points_beside": points_beside,
        "amount": amount_text,
        "share": share_text,
    }


def _gains_chart(decision: Decision, model: Model) -> Markup:
    draw = partial(draw_gains, decision=decision, n_rows=model.record.n_rows)
    return chart(draw, "The share of the class that is found, by the number of rows acted on")


def _score_chart(evidence: Evidence) -> Markup | None:
    result = evidence.model.record.validation
    if result is None:
        return None
    scores = {"This model": result, **evidence.baselines}
    draw = partial(draw_scores, scores=scores, chance=CHANCE[result.metric])
    return chart(draw, f"Each model's {result.metric}, with its interval", height=0.8 + 0.4 * len(scores))


def _tests(evidence: Evidence) -> dict[str, Any] | None:
    model, tested, performance = evidence.model, evidence.tested, evidence.performance
    if model.response and tested:
        return {
            "calibration_chart": _calibration_chart(checks.calibration(tested), model),
            "error_sizes": checks.error_sizes(tested),
        }
    if not (performance and tested):
        return None
    draw = partial(draw_thresholds, cuts=performance.curve, has_two_classes=len(model.classes) == 2)
    return {
        "calibration_chart": _calibration_chart(performance.calibration, model),
        "threshold_chart": chart(draw, "What each threshold gives"),
        "cuts": performance.cuts,
        "classes": list(
            zip(model.classes, performance.classes, checks.confusions(tested, model.classes), strict=False)
        ),
    }


def _calibration_chart(bins: list[Bin], model: Model) -> Markup | None:
    draw = partial(draw_calibration, bins=bins, is_regression=bool(model.response))
    return chart(draw, "Predictions against outcomes") if bins else None
