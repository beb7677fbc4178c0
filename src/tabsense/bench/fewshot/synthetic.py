"""The paper's two generated tasks. Its generators are unpublished; these follow its description of them."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from tabsense.bench.data import Dataset, make_dataset

_N_TERMS = 5
_N_SOLUTIONS, _N_MIXTURES = 4, 300

NextTerm = Callable[[list[int], int], int]  # from the terms so far, and the sequence's own constant

# For each kind: its number of rows, the range of its constant, and its rule.
_SEQUENCES: dict[str, tuple[int, range, NextTerm]] = {
    "arithmetic": (100, range(1, 21), lambda terms, step: terms[-1] + step),
    "geometric": (100, range(2, 6), lambda terms, ratio: terms[-1] * ratio),
    "fibonacci": (25, range(1, 51), lambda terms, second: sum(terms[-2:]) if len(terms) > 1 else second),
    "collatz": (25, range(1), lambda terms, _: 3 * terms[-1] + 1 if terms[-1] % 2 else terms[-1] // 2),
}
_FIRST_TERMS = range(1, 51)


def sequence_type(seed: int = 0) -> Dataset:
    """Five terms of a sequence, and its kind. All differ, so no test row is also a training row."""
    rng, rows = np.random.default_rng(seed), []
    for kind, (n_rows, constants, next_term) in _SEQUENCES.items():
        starts = [(first, constant) for first in _FIRST_TERMS for constant in constants]
        for first, constant in rng.permutation(starts)[:n_rows]:
            terms = [first]
            while len(terms) < _N_TERMS:
                terms.append(next_term(terms, constant))
            rows.append([*terms, kind])
    descriptions = {f"term{place}": f"term {place} of the sequence" for place in range(1, _N_TERMS + 1)}
    return make_dataset(
        pd.DataFrame(rows, columns=[*descriptions, "kind"]),
        "kind",
        name="sequence-type",
        question="Is this an arithmetic, geometric, Fibonacci or Collatz sequence?",
        descriptions=descriptions,
    )


def solution_mix(seed: int = 0) -> Dataset:
    """Four solutions, and whether their mixture's concentration is above a half."""
    volumes, concentrations = (
        np.random.default_rng(seed).integers(1, 101, (2, _N_SOLUTIONS, _N_MIXTURES)) / 100
    )
    columns, descriptions = {}, {}
    for quantity, values in (("volume", volumes), ("concentration", concentrations)):
        for number, column in enumerate(values, start=1):
            columns[f"{quantity}{number}"] = column
            descriptions[f"{quantity}{number}"] = f"{quantity} of solution {number}, from 0 to 1"
    mixed = np.average(concentrations, axis=0, weights=volumes)
    return make_dataset(
        pd.DataFrame(columns).assign(is_strong=np.where(mixed > 0.5, "yes", "no")),
        "is_strong",
        name="solution-mix",
        question="When the four solutions are mixed, is the concentration above 0.5?",
        descriptions=descriptions,
    )


GENERATORS: dict[str, Callable[[], Dataset]] = {"sequence-type": sequence_type, "solution-mix": solution_mix}
