"""A classifier's precision, recall and calibration on the table, as estimated from the labels."""

from dataclasses import dataclass

from tabsense.model.record.shares import Interval


@dataclass(frozen=True)
class OperatingPoint:
    """Acting on the rows whose probability is at least ``threshold``.

    In a ``Performance`` that is the positive one of two classes' probability, or else the likeliest class's.
    """

    threshold: float
    flagged: float  # share of the rows
    precision: Interval | None  # None if no row is flagged
    recall: Interval


@dataclass(frozen=True)
class Bin:
    """Rows with similar predictions, and their average outcome."""

    predicted: float
    observed: Interval


@dataclass(frozen=True)
class ClassResult:
    """For the rows of one class, and those that are predicted to be."""

    recall: Interval
    precision: Interval | None


@dataclass(frozen=True)
class Performance:
    curve: list[OperatingPoint]  # at evenly spaced thresholds
    cuts: list[OperatingPoint]  # at a few thresholds that flag from few rows to most
    calibration: list[Bin]
    classes: list[ClassResult]  # only with more than two
