"""Values that a user gives for each row of a table, such as labels or weights, in the table's order."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tabsense.errors import LabelError, SettingError


@dataclass(frozen=True)
class Rows:
    count: int
    index: pd.Index | None = None  # of a pandas frame

    @classmethod
    def of(cls, X: Any, count: int) -> Self:
        return cls(count, X.index if isinstance(X, pd.DataFrame) else None)

    def vector(self, values: Any, name: str) -> NDArray:
        """One value for each row. ``name`` is the argument that they were passed as."""
        if isinstance(values, pd.Series | pd.DataFrame):
            values = self._aligned(values, name)
        if isinstance(values, list | tuple):
            vector = np.array(values, dtype=object)  # NumPy would turn NaN among words into the word "nan"
        elif hasattr(values, "to_list") and not isinstance(getattr(values, "dtype", None), np.dtype):
            vector = np.array(values.to_list(), dtype=object)  # nullable integers stay integers
        else:
            vector = np.asarray(values)
        if vector.ndim == 2 and vector.shape[1] == 1 and name == "y":
            from sklearn.exceptions import DataConversionWarning

            message = "A column-vector y was passed when a 1d array was expected."
            warnings.warn(message, DataConversionWarning, stacklevel=4)
            vector = vector[:, 0]
        if vector.shape != (self.count,):
            advice = ", with None for an unlabelled one" if name == "y" else ""
            raise _error_for(name)(
                f"X has {self.count:,} rows, but {name} has the shape {vector.shape}. "
                f"Give one value for each row{advice}."
            )
        return vector

    def _aligned(self, values: Any, name: str) -> Any:
        own, theirs = self.index, values.index
        if own is None or len(own) != len(theirs) or own.equals(theirs):
            return values
        if own.nlevels != theirs.nlevels or not (theirs.isin(own).all() and own.isin(theirs).all()):
            return values  # unrelated indexes, as after reset_index: only the positions can be meant
        # An index of 0, 1, 2... may be the original one or a fresh one, so either pairing could be meant.
        is_default = any(index.equals(pd.RangeIndex(len(index))) for index in (own, theirs))
        if is_default or not own.is_unique:
            raise _error_for(name)(
                f"{name} has the index of X in another order. Pass {name}.loc[X.index] to pair the rows by "
                f"index, or {name}.to_numpy() to pair them by position."
            )
        return values.loc[own]


def read_weights(sample_weight: Any, rows: Rows, is_labelled: NDArray) -> NDArray:
    """One weight for each row, zero for an unlabelled one."""
    if sample_weight is None:
        return is_labelled.astype(float)
    given = rows.vector(sample_weight, "sample_weight")
    try:
        weights = np.where(is_labelled, np.where(pd.isna(given), np.nan, given).astype(float), 0)
    except (ValueError, TypeError) as error:
        raise SettingError(f"`sample_weight=` must hold numbers ({error}).") from error
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise SettingError("A labelled row's weight is blank, infinite or negative.")
    if is_labelled.any() and not weights.any():
        raise SettingError("Every labelled row's sample weight is zero.")
    return weights


def _error_for(name: str) -> type[Exception]:
    return LabelError if name == "y" else SettingError
