"""Set each figure that tabsense reports against the truth.

    python benchmarks/claims FOLDER [FOLDER ...] [--only counts,scores,intervals] [--seeds N]

Each folder holds data folders. Every part also has simulations, or uses the tables that suit it.
"""

import argparse
import sys
import warnings
from importlib import import_module
from pathlib import Path

from tabsense import TabSenseWarning

PARTS = ("counts", "scores", "intervals")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--only", default=",".join(PARTS))
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", TabSenseWarning)
    sys.path.append(str(Path(__file__).parents[1]))  # for the helpers that all the benchmarks share

    for part in arguments.only.split(","):
        for title, table in import_module(part).run(arguments.folders, arguments.seeds).items():
            print(f"\n{title}\n{table.round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
