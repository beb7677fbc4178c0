"""A model's score on rows that it had not seen."""

import msgspec

from tabsense.words import counted

RANDOM_ROWS = "random rows"
CHANCE = {"AUC": 0.5, "R-squared": 0.0}  # the score of guessing


class Validation(msgspec.Struct, frozen=True, omit_defaults=True):
    """A cross-validated score on the labelled rows.

    Attributes
    ----------
    metric : str
        "AUC" or "R-squared".
    score, low, high : float
        The score and its 90% interval.
    n_rows, n_folds : int
        How many labelled rows were held out, and in how many folds.
    split : str
        The held-out rows: "random rows", or such as "new values of 'patient'" or "the latest 'date'".
    others : tuple of Validation
        The scores under other splits, where the table does not tell which rows the model will meet.
    with_pins : float or None
        The score with the pinned rules, if that is higher. They may have been set in sight of these labels,
        so ``score`` is then that of a model without them.
    """

    metric: str
    score: float
    low: float
    high: float
    n_rows: int
    n_folds: int
    split: str = RANDOM_ROWS
    others: tuple["Validation", ...] = ()
    with_pins: float | None = None

    def describe(self) -> str:
        folds = f"in {self.n_folds} folds" if self.n_folds > 1 else "held out"
        others = "".join(
            f" On {one.split} it is {one.score:.2f} ({one.low:.2f} to {one.high:.2f})." for one in self.others
        )
        if self.with_pins is not None:
            others += (
                f" That leaves out the pinned rules. With them it is {self.with_pins:.2f}, which holds only "
                "if they were set without sight of these labels."
            )
        return (
            f"Cross-validated {self.metric} {self.score:.2f} (90% interval {self.low:.2f} to "
            f"{self.high:.2f}), on {counted(self.n_rows, 'labelled row')} {folds}. "
            f"It was tested on {self.split}.{others}"
        )
