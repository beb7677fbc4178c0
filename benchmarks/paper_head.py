"""Time FeatLLM's 20 heads: all at once in NumPy, against one torch loop for each member.

Run with: python benchmarks/paper_head.py
"""

import sys
from functools import partial
from pathlib import Path
from timeit import repeat

import numpy as np

from tabsense.learn.featllm.head import Member, fit_heads, held_out_rows

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from torch_head import fit_head

N_MEMBERS, N_RULES, N_CLASSES = 20, 10, 2


def fit_one_by_one(members, *problem):
    return [fit_head(member, *problem) for member in members]


def main():
    random = np.random.default_rng(0)
    rule_classes = np.repeat(np.arange(N_CLASSES), N_RULES)
    print("labels  NumPy, s  torch, s  ratio  largest difference")
    for n_labels in (4, 16, 64):
        labels = np.arange(n_labels) % N_CLASSES
        chance = np.where(labels[:, None] == rule_classes, 0.5, 0.3)
        members = [Member(random.random(chance.shape) < chance, rule_classes) for _ in range(N_MEMBERS)]
        problem = (members, labels, N_CLASSES, held_out_rows(labels, N_CLASSES, random))
        difference = np.abs(np.subtract(fit_heads(*problem), fit_one_by_one(*problem))).max()
        ours = min(repeat(partial(fit_heads, *problem), number=1, repeat=3))
        loop = min(repeat(partial(fit_one_by_one, *problem), number=1, repeat=3))
        print(f"{n_labels:6}  {ours:8.3f}  {loop:8.2f}  {loop / ours:5.0f}  {difference:.0e}")


if __name__ == "__main__":
    main()
