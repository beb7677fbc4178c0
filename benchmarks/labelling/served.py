"""Invented tables, and the real command serving one."""

import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd


def mixed_table(n_rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """20 columns, of which 14 are numbers and 6 are categories; and each row's class."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(n_rows, 14)).round(3)).add_prefix("number ")
    for n_levels in (2, 3, 5, 8, 12, 30):
        X[f"one of {n_levels}"] = np.char.add("level ", random.integers(n_levels, size=n_rows).astype(str))
    odds = X.iloc[:, :4] @ [1.5, -1, 0.7, 0.5] + (X["one of 3"] == "level 0") - 1
    return X, np.where(random.logistic(size=n_rows) < odds, "yes", "no")


def text_table(n_rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Texts of 20 to 80 words from 8,000, with Zipf's frequencies; and each one's class."""
    random = np.random.default_rng(0)
    syllables = [first + second for first in "bdfgklmnprstv" for second in "aeiou"]
    words = np.array(["".join(random.choice(syllables, 3)) for _ in range(8000)])
    weights = np.exp(random.normal(0, 0.5, (2, len(words)))) / np.arange(3, len(words) + 3)
    limits, is_yes = (
        np.cumsum(weights / weights.sum(axis=1, keepdims=True), axis=1),
        random.random(n_rows) < 0.3,
    )
    texts = [
        " ".join(words[limits[int(one)].searchsorted(random.random(random.integers(20, 80)))])
        for one in is_yes
    ]
    return pd.DataFrame({"message": texts}), np.where(is_yes, "yes", "no")


@contextmanager
def serving(table: Path, folder: Path) -> Iterator[tuple[subprocess.Popen, str]]:
    flags = ["--target", "answer", "--classes", "yes,no", "--llm", "none", "--no-browser", "-o", str(folder)]
    command = [sys.executable, "-m", "tabsense", "label", str(table), *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, next(filter(None, (re.search(r"http://\S+", line) for line in process.stdout)))[0]
        finally:
            process.kill()
