"""What acting on a classifier's scores would give on the table, as estimated from the labels."""

from dataclasses import dataclass

from tabsense.model.shares import Interval


@dataclass(frozen=True)
class Cut:
    """Acting on the rows whose probability is at least ``threshold``.

    In an ``Outlook`` that is the positive one of two classes' probability, or else the likeliest class's.
    """

    threshold: float
    flagged: float  # share of the rows
    right: Interval | None  # precision; None if no row is flagged
    found: Interval  # recall


@dataclass(frozen=True)
class Bin:
    """Rows with similar predictions, and their average outcome."""

    predicted: float
    observed: Interval


@dataclass(frozen=True)
class ClassResult:
    """For the rows of one class, and those that are predicted to be."""

    found: Interval
    right: Interval | None


@dataclass(frozen=True)
class Outlook:
    curve: list[Cut]  # at evenly spaced thresholds
    cuts: list[Cut]  # at a few thresholds that flag from few rows to most
    calibration: list[Bin]
    classes: list[ClassResult]  # only with more than two
