"""An estimator's parameters: checked for a fit, and as the model file keeps them."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import msgspec
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from tabsense.errors import SettingError
from tabsense.learn.assemble import Provenance
from tabsense.learn.corrections.read import Requested, read_corrections
from tabsense.learn.options import MAX_LEAVES, FitOptions
from tabsense.learn.training_set import TrainingSet
from tabsense.threads import count_threads

# An address can hold a password, and a stranger's file must not choose where a refit sends its requests.
NEVER_SAVED = frozenset({"base_url"})


def provenance_of(estimator: BaseEstimator) -> Provenance:
    """A user's subclass is recorded as the tabsense class that it extends, which ``load`` can rebuild."""
    own = next(kind for kind in type(estimator).__mro__ if kind.__module__.startswith("tabsense."))
    settings = {
        name: _as_json(value)
        for name, value in estimator.get_params().items()
        # JSON would turn other keys into text.
        if name not in NEVER_SAVED and not (isinstance(value, Mapping) and set(map(type, value)) - {str})
    }
    return Provenance(own.__name__, settings)


def fit_options(trees: Any, max_leaves: Any, time_budget: Any, n_jobs: Any, random_state: Any) -> FitOptions:
    if not (time_budget is None or (isinstance(time_budget, Real) and float(time_budget) > 0)):
        raise SettingError(f"`time_budget=` must be a number of seconds above 0, not {time_budget!r}.")
    if not (n_jobs is None or (isinstance(n_jobs, Integral) and n_jobs != 0)):
        raise SettingError(f"`n_jobs=` must be a whole number other than 0, not {n_jobs!r}.")
    if trees not in (True, False):
        raise SettingError(f"`trees=` must be True or False, not {trees!r}.")
    max_leaves = MAX_LEAVES if max_leaves is None else max_leaves
    if not (isinstance(max_leaves, Integral) and 0 < int(max_leaves) <= MAX_LEAVES):
        raise SettingError(
            f"`max_leaves=` must be a whole number from 1 to {MAX_LEAVES:,}, not {max_leaves!r}."
        )
    seconds = None if time_budget is None else float(time_budget)
    n_threads = count_threads(None if n_jobs is None else int(n_jobs))
    return FitOptions(trees, seconds, int(max_leaves), n_threads, draw_seed(random_state))


def with_corrections(
    options: FitOptions, max_rules: Any, requested: Requested, training: TrainingSet
) -> FitOptions:
    """The options that can be checked only against the table."""
    corrections = read_corrections(requested, training.prepared, training.target.classes)
    fewest = max(len(corrections.pins), 1)
    if not (max_rules is None or (isinstance(max_rules, Integral) and int(max_rules) >= fewest)):
        why = ", as that many are pinned" if fewest > 1 else ""
        raise SettingError(
            f"`max_rules=` must be a whole number of {fewest} or more{why}, not {max_rules!r}."
        )
    return replace(options, max_rules=None if max_rules is None else int(max_rules), corrections=corrections)


def draw_seed(random_state: Any) -> int:
    return int(check_random_state(random_state).randint(2**31 - 1))


def _as_json(value: Any) -> Any:
    def plain(value: Any) -> Any:
        return value.tolist() if hasattr(value, "tolist") else None

    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=plain))
