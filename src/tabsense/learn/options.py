"""What a user can set about the learning itself."""

from dataclasses import dataclass, field

from tabsense.learn.trees.portfolio import MAX_LEAVES
from tabsense.model.corrections import Corrections


@dataclass(frozen=True)
class FitOptions:
    uses_trees: bool = True
    time_budget: float | None = None
    max_leaves: int = MAX_LEAVES
    n_threads: int = 1
    seed: int = 0
    max_rules: int | None = None
    corrections: Corrections = field(default_factory=Corrections)
