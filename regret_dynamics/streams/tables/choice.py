"""Which columns are features: those that the reader names, or else those that hold measurements."""

import csv
import re
import unicodedata
import warnings
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from regret_dynamics.checks import Floats
from regret_dynamics.streams.tables.layout import Body
from regret_dynamics.streams.tables.values import as_text, is_missing

_INDEX_NAME = re.compile(r"(?i)(.*[ _.])?id|idx|index|row|row[ _]?(id|no|number)|n[or]\.?|#|unnamed: \d+")
_DATE_NAME = re.compile(r"(?i)(.*[ _.])?(date|datetime|timestamp)")
_WITH_UNIT = re.compile(r"[-+]?([$€£¥] ?[\d.,]+|[\d.,]+ ?[^\d_.,]{1,6})")
FEWEST_ROWS_OF_A_COUNTER = 6  # fewer could count up by chance


def choose_features(
    body: Body, numbers: dict[str, Floats], columns: object, label: str | None, separator: str | None
) -> tuple[list[str], dict[str, str]]:
    """The features' names, and why each other column is left out."""
    names = list(numbers)
    unnamed_first = names[0] if names[0] == "column 1" and names[-1] != f"column {len(names)}" else None
    why = {
        name: _why_left_out(name, body.columns[name], numbers[name], name == unnamed_first) for name in names
    }
    if label is not None:
        why[label] = "label"
    if columns is not None:
        features = _find_columns(columns, names)
        if label in features:
            raise ValueError(f"{label!r} is the label, so take it out of columns.")
        if wordy := [name for name in features if np.isnan(numbers[name]).all()]:
            raise ValueError(f"column {wordy[0]!r} holds no numbers. Take it out of columns, or set decimal.")
    else:
        features = [name for name in names if why[name] is None]
        if not features and list(why.values()).count("row index") == 1:
            features = [name for name in names if why[name] == "row index"]  # then it must be the data
    if not features:
        found = "; ".join(f"{name[:60]!r} is {why[name]}" for name in names[:10])
        split = f" It was split at {separator!r}: if that is wrong, set separator." * bool(separator)
        raise ValueError(f"it has no column of measurements ({found}). Name the numbers in columns.{split}")
    chosen = set(features)
    return features, {name: why[name] or "not in columns" for name in names if name not in chosen}


def _why_left_out(name: str, cells: np.ndarray, values: Floats, is_unnamed_first: bool) -> str | None:
    """Why the column is no feature, or None if it is one. Half its filled cells must be numbers."""
    numbers = values[~np.isnan(values)]
    words = [cell for cell in cells[np.isnan(values)] if not is_missing(cell)]
    if not len(numbers) and not words:
        return "empty"
    if len(words) > len(numbers):
        if _are_dates(words[:20]):
            return "date"
        if all(_WITH_UNIT.fullmatch(word) for word in words[:20]):
            return f"text, such as {words[0]!r}: take any units out of the cells to use it"
        return f"text, with {len(numbers):,} of {len(cells):,} cells numbers" if len(numbers) else "text"
    if _DATE_NAME.fullmatch(name):
        return "date"
    if np.isfinite(numbers).all() and (numbers % 1 == 0).all():
        counted = np.flatnonzero(~np.isnan(values))
        counts_up = len(numbers) >= FEWEST_ROWS_OF_A_COUNTER and np.ptp(numbers - counted) == 0
        if counts_up or is_unnamed_first or _INDEX_NAME.fullmatch(name):
            return "row index"
    return None


def _find_columns(wanted: object, names: list[str]) -> list[str]:
    """The names that `wanted` means: a list, one name or position, or comma-separated text."""
    if isinstance(wanted, str) and wanted.strip() not in names:
        wanted = [
            part for part in next(csv.reader([" ".join(wanted.split())], skipinitialspace=True)) if part
        ]
    elif isinstance(wanted, str) or not isinstance(wanted, Iterable):
        wanted = [wanted]
    found = [find_column(each, names, "columns") for each in wanted]  # type: ignore[attr-defined]
    if not found or len(set(found)) < len(found):
        raise ValueError(f"columns must name one or more columns, each once, not {found}.")
    return found


def find_column(wanted: object, names: list[str], option: str) -> str:
    """The column of that name (in any letter case, if only one fits), or else at that position from 1."""
    text = unicodedata.normalize("NFC", " ".join(as_text(wanted).split()))  # type: ignore[arg-type]
    if text in names:
        return text
    alike = [name for name in names if name.casefold() == text.casefold() or _same_number(name, wanted)]
    if len(alike) == 1:
        return alike[0]
    if text.isdecimal() and 1 <= int(text) <= len(names):
        return names[int(text) - 1]
    form = ", separated by commas and without brackets," if option == "columns" else ""
    raise ValueError(
        f"it has no column {text!r}. Set {option} by name{form} or by position from 1 to {len(names)}. "
        f"The names are {listed(names)}."
    )


def listed(names: Iterable[str], most: int = 20) -> str:
    shown = [repr(name[:60]) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def _same_number(name: str, wanted: object) -> bool:
    with suppress(ValueError):  # papermill hands over the name 007 as 7, and 1.50 as 1.5
        return float(name) == wanted
    return False


def _are_dates(words: list[str]) -> bool:
    if not all(re.search(r"\d.*[-/.: ].*\d", word) for word in words):
        return False
    with warnings.catch_warnings(action="ignore"):
        return bool(pd.to_datetime(words, format="mixed", errors="coerce", utc=True).notna().all())
