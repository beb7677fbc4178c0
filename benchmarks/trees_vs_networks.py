"""The tables and plots of docs/trees-vs-networks.md, from the result folders that its commands write.

python benchmarks/trees_vs_networks.py SEARCH_FOLDER PROBE_FOLDER IMAGE_FOLDER
"""

import argparse
from functools import partial
from pathlib import Path

from tabsense.files import write_file
from tabsense.report.charts import svg_file
from tabsense.report.comparison.charts import draw_curves, draw_probe, model_styles
from tabsense.report.comparison.text import PROBE_TEXTS, points
from tabsense.results import curves
from tabsense.results.effects import effects, profile
from tabsense.results.folder import load_results
from tabsense.results.leaderboard import comparable, leaderboard
from tabsense.results.search import candidates, chosen

SCORE = "normalised score"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in ("search", "probes", "images"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    search = load_results(options.search)
    runs, probed = candidates(search.trials), candidates(load_results(options.probes).trials)
    styles = model_styles(search.manifest.series)

    print(
        (100 * chosen(runs).pivot(index="model", columns="table", values="test_score")).round(1).to_string()
    )
    for one in leaderboard(runs):
        print(f"{one.model}: default {points(one.default)}, tuned {points(one.tuned)}, {one.n_draws} trials")
    for kind, of_kind in comparable(runs).groupby(
        runs["metric"].map({"accuracy": "classification", "r2": "regression"})
    ):
        draw = partial(
            draw_curves,
            curves=curves.by_time(of_kind),
            styles=styles,
            budget_name=f"CPU seconds, {kind}",
            score_name=SCORE,
        )
        write_file(options.images / f"budget-{kind}.svg", svg_file(draw, height=3.7))

    for study, text in PROBE_TEXTS.items():
        changes = effects(probed[probed["study"] == study], text.before, text.after)
        print(f"{text.action}: " + ", ".join(f"{one.model} {points(one.change, '+')}" for one in changes))
    for study in ("smoothing", "rotation"):
        lines = profile(probed[probed["study"] == study])
        draw = partial(
            draw_probe, profile=lines, styles=styles, level_name=PROBE_TEXTS[study].axis, score_name=SCORE
        )
        write_file(options.images / f"probe-{study}.svg", svg_file(draw))
    print((100 * chosen(probed).pivot_table("test_score", ["study", "level"], "model")).round(1).to_string())


if __name__ == "__main__":
    main()
