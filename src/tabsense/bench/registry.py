"""Find a model by name, or wrap a scikit-learn estimator as one."""

import pickle
import pkgutil
from collections.abc import Mapping
from functools import partial
from typing import Any

import cloudpickle
import joblib
import pandas as pd
from sklearn.base import clone

from tabsense.bench import catalogue
from tabsense.bench.encodings import scaled
from tabsense.bench.fewshot import catalogue as few_shot
from tabsense.bench.models.scikit import fit_estimator
from tabsense.bench.spaces import Choice, Distribution
from tabsense.bench.spec import ModelSpec
from tabsense.errors import SettingError, did_you_mean
from tabsense.results.records import Family

MODELS: Mapping[str, ModelSpec] = {model.name: model for model in (*catalogue.MODELS, *few_shot.MODELS)}


def find_model(name: str) -> ModelSpec:
    """A built-in model, or the estimator that ``package.module:NAME`` is or makes."""
    if ":" in name:
        try:
            found = pkgutil.resolve_name(name)
            estimator = found() if callable(found) else found
        except (ImportError, AttributeError, TypeError, ValueError) as error:
            raise SettingError(f"Cannot make an estimator from {name}: {error}.") from error
        return (
            estimator
            if isinstance(estimator, ModelSpec)
            else from_estimator(name.rpartition(":")[2], estimator)
        )
    if name not in MODELS:
        hint = did_you_mean(name, MODELS) or f" Choose from {', '.join(MODELS)}."
        raise SettingError(f"There is no model {name!r}.{hint}")
    return MODELS[name]


def from_estimator(
    name: str,
    estimator: Any,
    space: Mapping[str, Distribution | list[Any]] | None = None,
    *,
    family: Family = "other",
    raw: bool = False,
) -> ModelSpec:
    """Wrap a scikit-learn estimator as a model for a ``Plan``.

    Parameters
    ----------
    name : str
        The model's name in the results.
    estimator : estimator
        It is cloned, and the clone must survive pickling.
    space : dict, optional
        The settings to search, by name. Each is a list of plain values, or a distribution as for
        ``RandomizedSearchCV``.
    family : {"tree", "network", "linear", "other"}, default "other"
        The kind of model that the report counts it as.
    raw : bool, default False
        True gives it the typed data frame. False gives it standardised numbers and one-hot categories, with
        no blanks.

    Returns
    -------
    ModelSpec
        For the ``models`` of a ``Plan``.

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from tabsense.bench import from_estimator
    >>> model = from_estimator("knn", KNeighborsClassifier(), {"n_neighbors": [1, 5, 25]})
    >>> model.name, model.family
    ('knn', 'other')
    """
    try:
        estimator = clone(estimator)
        cloudpickle.dumps(estimator)
    except (TypeError, RuntimeError, pickle.PicklingError) as error:
        raise SettingError(
            f"{name} is not a scikit-learn estimator that can be sent to a worker: {error}"
        ) from error
    for setting in (space or {}).keys() - estimator.get_params().keys():
        raise SettingError(
            f"{name} has no setting {setting!r}.{did_you_mean(setting, estimator.get_params())}"
        )
    distributions = {
        key: Choice(value) if isinstance(value, list | tuple) else value
        for key, value in (space or {}).items()
    }
    fit = partial(fit_estimator, estimator, _as_it_is if raw else scaled)
    return ModelSpec(name, family, fit, space=distributions, revision=f"{_identity(estimator)}-{raw}")


def _as_it_is(train: pd.DataFrame) -> Any:
    return lambda rows: rows


def _identity(estimator: Any) -> str:
    try:
        return joblib.hash(estimator)
    except (pickle.PicklingError, AttributeError):  # it holds a lambda or a local class
        return joblib.hash(cloudpickle.dumps(estimator))
