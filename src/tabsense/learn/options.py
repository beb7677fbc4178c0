"""What a user can set about the learning itself."""

from dataclasses import dataclass, field

from tabsense.model.record.corrections import Corrections

MAX_LEAVES = 500_000  # in all the trees together, which keeps a model file under 100 MB


@dataclass(frozen=True)
class FitOptions:
    uses_trees: bool = True
    time_budget: float | None = None
    max_leaves: int = MAX_LEAVES
    n_threads: int = 1
    seed: int = 0
    max_rules: int | None = None
    corrections: Corrections = field(default_factory=Corrections)
