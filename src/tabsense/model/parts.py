"""What a fitted model is made of. These structs are the model file's format.

A model has one output for each class, or a single output for a regression. Every ``points`` tuple has one
value for each output.
"""

from typing import Literal

import msgspec

from tabsense.model.record.fit import Record
from tabsense.model.record.profile import Profile
from tabsense.rules.syntax import Condition, Contains, Expression, columns_of
from tabsense.table.columns import Column, Label


class _Part(msgspec.Struct, frozen=True, omit_defaults=True):
    pass


class Term(_Part, frozen=True):
    """A rule, and the points that a row gets when it holds."""

    condition: Condition
    points: tuple[float, ...]
    coverage: float  # share of the training rows, labelled or not
    prior_points: tuple[float, ...] = ()  # the part of `points` that came from the prior
    # What the prior said before the labels weighed it. Its key in the file dates from format 1.
    prior_strengths: tuple[float, ...] = msgspec.field(default=(), name="opinion")
    is_pinned: bool = False  # the user set its points


class Scorecard(_Part, frozen=True):
    base: tuple[float, ...]
    terms: tuple[Term, ...]


class Tree(_Part, frozen=True):
    """Nodes in parallel lists, the root first and every child after its parent.

    A leaf has ``column`` -1. At a split a row goes left if its number is at most ``cut``, or if its level's
    code is in ``left_levels[node]``. Blanks go left if ``blank_left``; unseen levels go right. Every node has
    ``points``, so a row's total can be shared among the columns on its path.
    """

    output: int
    column: tuple[int, ...]  # position in `Model.columns`, followed by `derived` and by each text score
    cut: tuple[float, ...]
    blank_left: tuple[bool, ...]
    left: tuple[int, ...]
    right: tuple[int, ...]
    points: tuple[float, ...]
    left_levels: dict[int, tuple[int, ...]] = {}


class TextScores(_Part, frozen=True):
    """Numbers for the trees to split on. Each adds up the points of the phrases that a cell holds.

    The points are whole, so a sum is the same in any order, and every engine takes the same side of a cut.
    """

    column: str
    phrases: tuple[str, ...]
    points: tuple[tuple[int, ...], ...]  # scores by phrases

    @property
    def rules(self) -> list[Contains]:
        return [Contains(self.column, phrase) for phrase in self.phrases]


class Width(_Part, frozen=True):
    """A factor on an interval's width, interpolated in logarithms between the knots and level beyond them.

    It reads a column's numbers or its levels' codes, or else the row's points. A blank has the factor 1.
    """

    knots: tuple[float, ...]
    factors: tuple[float, ...]
    column: str | None = None


class LocalErrors(_Part, frozen=True):
    """Evenly spaced quantiles of the error, for rows with about this many points."""

    points: float
    errors: tuple[float, ...]


class Trend(_Part, frozen=True):
    """Outside its labelled range, each unit of a number may move the true points by ``slope``."""

    column: str
    low: float
    high: float
    slope: float
    std: float  # the slope's standard deviation
    is_log: bool = False  # whether the units are those of the number's logarithm


class NewLevels(_Part, frozen=True):
    """A level that no labelled row had adds an error whose standard deviation is ``std`` points."""

    column: str
    labelled: tuple[int, ...]  # the other levels' codes
    std: float


class Response(_Part, frozen=True):
    """How a regression's points become the target's units.

    The prediction is the points themselves, or ``exp(points) - shift`` when ``link`` is "log", kept between
    ``lowest`` and ``highest``. ``errors`` are evenly spaced quantiles of the error in points on unseen rows.
    A row's interval is read from them, or from ``local_errors`` if there are any. It is multiplied by the
    row's ``widths``, and widened by ``trends`` and ``new_levels`` if the row is unlike the labelled ones.
    """

    link: Literal["identity", "log"]
    errors: tuple[float, ...]
    shift: float = 0.0
    lowest: float | None = None
    highest: float | None = None
    local_errors: tuple[LocalErrors, ...] = ()
    widths: tuple[Width, ...] = ()
    trends: tuple[Trend, ...] = ()
    new_levels: tuple[NewLevels, ...] = ()


class Model(_Part, frozen=True):
    """A row's points are a scorecard's base, plus its terms that hold, plus the trees' leaves.

    Class probabilities are the softmax of the points. With several scorecards, as in FeatLLM's ensemble,
    their probabilities are averaged.
    """

    estimator: str
    target: str
    classes: tuple[Label, ...]  # empty for a regression
    columns: tuple[Column, ...]
    inputs: tuple[str, ...]  # every column given at fit, in order, for input without names
    named_inputs: bool  # false when the fit was given an array
    scorecards: tuple[Scorecard, ...]
    record: Record
    trees: tuple[Tree, ...] = ()
    response: Response | None = None
    profile: Profile | None = None  # format 1 has none
    derived: tuple[Expression, ...] = ()  # further numbers for the trees, such as a date's weekday
    text_scores: tuple[TextScores, ...] = ()

    @property
    def n_outputs(self) -> int:
        return max(len(self.classes), 1)

    @property
    def sources_of_derived(self) -> list[list[int]]:
        """For each of ``derived``, and then each text score, the positions of the columns that it reads."""
        position = {column.name: index for index, column in enumerate(self.columns)}
        sources = [[position[name] for name in columns_of(expression)] for expression in self.derived]
        return sources + [[position[text.column]] for text in self.text_scores for _ in text.points]

    @property
    def columns_by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @property
    def shown_outputs(self) -> tuple[Label, ...]:
        """The outputs whose points are displayed: the second of two classes, every class, or the target."""
        return self.classes[1:] if len(self.classes) == 2 else self.classes or (self.target,)
