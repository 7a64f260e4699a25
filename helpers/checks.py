"""Checks on arguments. Each returns the value in its working form, or raises ValueError with the cause."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Entry = TypeVar("Entry")

# Squares of larger values, summed over a stream and divided by a variance, overflow float64.
LARGEST_VALUE = 1e100


def as_points(points: ArrayLike, name: str = "points") -> Floats:
    """A finite, C-ordered float64 array of shape (rows, features)."""
    try:
        array = np.asarray(points)
        if np.iscomplexobj(array):
            raise TypeError("they are complex")
        array = np.asarray(array, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a table of real numbers, one row a point: {error}") from None
    if array.size == 0:
        missing = "columns" if len(array) else "rows"
        raise ValueError(f"{name} is empty: it has no {missing} (shape {array.shape}).")
    if array.ndim != 2:
        remedy = " For one feature, use reshape(-1, 1)." if array.ndim == 1 else ""
        raise ValueError(f"{name} must be 2-D, of shape (rows, features), not {array.shape}.{remedy}")
    usable = np.abs(array) <= LARGEST_VALUE
    if not usable.all():
        row, column = np.argwhere(~usable)[0]
        value = array[row, column]
        cause = (
            "NaN"
            if np.isnan(value)
            else "infinity"
            if np.isinf(value)
            else f"{value:g}, too large to square,"
        )
        raise ValueError(
            f"{name} holds {cause} at row {row}, column {column} (from 0). Fix or drop that row."
        )
    return array


def whole_number(value: object, name: str, least: int = 1) -> int:
    """An integer of at least `least`. A float such as 1e3 passes, since papermill reads it as one."""
    is_whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if isinstance(value, bool) or not is_whole or (number := int(value)) < least:  # type: ignore[call-overload]
        kind = "a positive whole number" if least == 1 else f"a whole number of at least {least}"
        raise ValueError(f"{name} must be {kind}, not {value!r}.")
    return number


def positive_number(value: object, name: str) -> float:
    """A finite float above zero."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise ValueError(f"{name} must be a positive number, not {value!r}.")
    return float(value)


def look_up(table: Mapping[str, Entry], key: object, name: str) -> Entry:
    """The entry that `key` names."""
    if not isinstance(key, str) or key not in table:
        raise ValueError(f"Unknown {name} {key!r}. Choose from: {', '.join(table)}.")
    return table[key]


def names_in(text: object) -> list[str]:
    """The names in a notebook's list parameter: "iris,wine", "[iris, wine]" or a real list."""
    pieces = text if isinstance(text, list | tuple) else str(text).strip(" []()").split(",")
    return list(dict.fromkeys(name for piece in pieces if (name := str(piece).strip(" '\""))))
