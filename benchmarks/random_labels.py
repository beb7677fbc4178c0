"""Mean test AUC with labels drawn at random or as suggested, on the few-shot protocol's splits.

python benchmarks/random_labels.py classic extra everyday --draw random --shots 32,64,256 -o OUTPUT

Every other table, in alphabetical order, was used to choose the head's constants. The halves are shown apart.
"""

import argparse

from tabsense.bench.fewshot.draws import Drawn
from tabsense.bench.fewshot.methods import Methods
from tabsense.bench.fewshot.run import Schedule, crossed, few_shot
from tabsense.bench.fewshot.tasks import load_sources

MODELS = "tabsense@none,tabsense@replies,catboost,random-forest,logreg"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--draw", choices=["random", "suggested"], default="random")
    parser.add_argument("--shots", default="32,64,256")
    parser.add_argument("--models", default=MODELS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("-o", "--output", required=True)
    given = parser.parse_args()

    def study(source, methods, schedule):
        return crossed(source, schedule.splits(Drawn, draw=given.draw), methods.models(source.folder))

    sources, names = load_sources(given.sources), given.models.split(",")
    methods = Methods(names, settings={"catboost": {"iterations": 500}} if "catboost" in names else {})
    schedule = Schedule([int(n) for n in given.shots.split(",")], range(given.seeds), test_rows=800)
    trials = few_shot(sources, given.output, methods, schedule, study=study).trials
    chosen_on = sorted(source.dataset.name for source in sources)[::2]
    trials["half"] = trials["table"].isin(chosen_on).map({True: "chosen on", False: "others"})
    print((100 * trials.pivot_table("test_score", ["half", "model"], "level")).round(1))


if __name__ == "__main__":
    main()
