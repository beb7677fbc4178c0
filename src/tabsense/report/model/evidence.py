"""What a model's report is drawn from. The page gets only counts and averages of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from numpy.typing import NDArray

from tabsense.model.parts import Model
from tabsense.model.record.performance import Performance
from tabsense.model.record.validation import Validation
from tabsense.model.scoring.scorer import Scorer
from tabsense.table.columns import Table

FEWEST_ROWS = 3  # an average of fewer rows would disclose them


@dataclass(frozen=True)
class Tested:
    """Labelled rows, each predicted by a model that had not seen its label."""

    rows: NDArray
    labels: NDArray
    predictions: NDArray


@dataclass(frozen=True)
class Evidence:
    scorer: Scorer
    table: Table  # the rows of the fit
    labelled: NDArray  # positions among them
    labels: NDArray  # those rows' class positions, or amounts
    tested: Tested | None = None
    baselines: Mapping[str, Validation] = field(default_factory=dict)
    group: Table | None = None  # one column, with a value for every row
    performance: Performance | None = None

    @property
    def model(self) -> Model:
        return self.scorer.model

    @property
    def is_fair_sample(self) -> bool:
        """Whether plain error rates on the labelled rows hold for the table."""
        record = self.model.record
        return record.sampling in ("all", "random", "later") and not record.settings.get("base_rate")

    @cached_property
    def scores(self) -> NDArray:
        """Every row's probabilities, or its amount in one column."""
        return (self.scorer.amounts if self.model.response else self.scorer.probabilities)(self.table)
