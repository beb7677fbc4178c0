"""What a model must provide to be compared."""

import pkgutil
import time
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tabsense.bench.digest import digest
from tabsense.bench.fold import Rows, Training
from tabsense.bench.spaces import Space, sample
from tabsense.errors import SettingError
from tabsense.extras import require
from tabsense.llm.batch import BatchFolder
from tabsense.llm.spec import parse_spec
from tabsense.results.records import Family

Settings = dict[str, Any]


class NotRunError(Exception):
    """Raised by a fit that cannot be tried here, as when its weights are absent. A later run tries again."""


@dataclass
class Context:
    """The conditions of one fit, and what it has to report."""

    seed: int = 0
    device: str = "cpu"
    n_threads: int = 1
    fit_seconds: float | None = None
    measures: dict[str, float] = field(default_factory=dict)  # stored with the trial
    cut_short: bool = False
    _started: float = field(default_factory=time.process_time)

    def out_of_time(self) -> bool:
        """Ask before more trees or epochs; a yes is recorded with the trial."""
        if self.fit_seconds is not None and time.process_time() - self._started > self.fit_seconds:
            self.cut_short = True
        return self.cut_short


# Gives amounts, or a column of probabilities for each of the training rows' classes.
Predict = Callable[[Rows], NDArray]
Fit = Callable[[Training, Settings, Context], Predict]


@dataclass(frozen=True, eq=False)
class ModelSpec:
    """A model's settings are ``defaults``, overlaid in a random draw by ``space`` and its task's own space.

    The setting ``gaussian_target`` is applied around the fit, so every model can have it.
    """

    name: str
    family: Family
    fit: Fit | str  # "module:function" puts off a heavy import until a worker needs it
    defaults: Mapping[str, Any] = field(default_factory=dict)
    space: Space = field(default_factory=dict)
    classification_space: Space = field(default_factory=dict)
    regression_space: Space = field(default_factory=dict)
    requires: tuple[str, ...] = ()  # modules that the base install lacks
    extra: str = "bench"  # which installs them
    cost: float = 1.0  # rough CPU seconds for the default on 10,000 rows; only orders the work
    revision: str = ""  # change it when the same settings come to mean another model
    regresses: bool = True  # False for a model that only classifies

    @property
    def is_installed(self) -> bool:
        return all(find_spec(module) for module in self.requires)

    def require(self) -> None:
        require(self.extra, f"The model {self.name}", *self.requires)

    def load(self) -> Fit:
        self.require()
        return pkgutil.resolve_name(self.fit) if isinstance(self.fit, str) else self.fit

    def with_defaults(self, **settings: Any) -> Self:
        return replace(self, defaults={**self.defaults, **settings})

    def asking(self, llm: str) -> Self:
        """This model with that language model, if it uses one."""
        spec = parse_spec(llm)
        if "llm" not in self.defaults:
            return self
        model = self.with_defaults(llm=str(spec))
        # Edited replies make another model, whose trials must be run again.
        if spec.kind == "batch":
            files = BatchFolder(spec.name).replies()
            answers = [(file.name, digest(file.read_bytes())) for file in files]
            return replace(model, revision=digest(self.revision, answers))
        if spec.kind != "replies":
            return model
        file = Path(spec.name).expanduser()
        if not file.is_file():
            raise SettingError(f"There is no file {file} to take replies from.")
        return replace(model, revision=digest(self.revision, file.read_bytes()))

    def draws(self, n_draws: int, is_regression: bool, seed: int = 0) -> list[Settings]:
        """The default, then random settings. Asking for more leaves the earlier ones as they were."""
        space = {**self.space, **(self.regression_space if is_regression else self.classification_space)}
        defaults = {
            name: value for name, value in self.defaults.items() if is_regression or name != "gaussian_target"
        }
        rng = np.random.default_rng([seed, zlib.crc32(self.name.encode())])
        return [defaults, *(defaults | sample(space, rng) for _ in range(n_draws - 1 if space else 0))]
