"""Cells as numbers, with a decimal point or a decimal comma."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from regret_dynamics.checks import Floats

Cell = str | float  # a workbook's numbers stay numbers, so no decimal mark applies to them

MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "-", "–", "—", "?", "."}
OTHER_MARK = {".": ",", ",": "."}
# Digits in groups of three, as in 1,234.5 or 1 234,5.
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{other}'’\s])\d{{3}}(\1\d{{3}})*([{mark}]\d*)?")
    for mark, other in OTHER_MARK.items()
}


def to_number(cell: Cell, mark: str) -> float:
    """The cell's value with that decimal mark, or NaN."""
    if not isinstance(cell, str):
        return cell
    text = cell.replace("−", "-")
    if grouped := _GROUPED[mark].fullmatch(text):
        text = text.replace(grouped[1], "")
    if OTHER_MARK[mark] in text or "_" in text:  # Python would read 2024_01 as 202401
        return np.nan
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return np.nan


def is_number(cell: Cell) -> bool:
    return any(not np.isnan(to_number(cell, mark)) for mark in OTHER_MARK)


def is_missing(cell: Cell) -> bool:
    return str(cell).lower() in MISSING


def as_text(cell: Cell) -> str:
    """A name or a label as the reader sees it: 3, not 3.0."""
    return cell if isinstance(cell, str) else str(cell).removesuffix(".0")


def to_numbers(column: np.ndarray, mark: str) -> Floats:
    """`to_number` of each cell."""
    if column.dtype != object:
        return column
    if mark == "." and "_" not in _all_text(column):
        with suppress(ValueError):  # a clean column needs no look at each cell
            return column.astype(float)
    codes, distinct = pd.factorize(column)
    return np.array([to_number(cell, mark) for cell in distinct], dtype=float)[codes]


def read_numbers(
    columns: list[np.ndarray], decimal: str | None, separator: str | None
) -> tuple[list[Floats], dict[int, int]]:
    """Each column's values, NaN for a cell that is no number; and {column: row} of a 1,234 left in doubt.

    A column takes the mark that reads more of its cells. Where both read as many, the other columns decide.
    """
    if decimal is not None:
        return [to_numbers(column, decimal) for column in columns], {}
    readings = [_best_readings(column) for column in columns]
    proven = {mark for each in readings if len(each) == 1 for mark in each if mark}
    values, doubts = [], {}
    for j, (column, each) in enumerate(zip(columns, readings, strict=True)):
        if len(each) == 2 and len(proven) == 1:
            each = {mark: each[mark] for mark in proven}
        elif len(each) == 2 and not _plainly_decimal_points(column, separator):
            doubts[j] = int(np.argmax(_differ(each["."], each[","])))
        values.append(next(iter(each.values())))
    return values, doubts


def _best_readings(column: np.ndarray) -> dict[str, Floats]:
    """{mark: values} for the mark that reads most cells, or both. The key is "" if the marks tell nothing."""
    point, text = to_numbers(column, "."), _all_text(column)
    if "." not in text and "," not in text:
        return {"": point}
    if "," not in text and re.search(r"(?m)\.(?!\d{3}$)|(?<!\d)0\.", text) and not np.isnan(point).any():
        return {".": point}  # the common case, settled without a second reading
    comma = to_numbers(column, ",")
    by_point, by_comma = (int((~np.isnan(each)).sum()) for each in (point, comma))
    if by_point != by_comma:
        mark, values = (".", point) if by_point > by_comma else (",", comma)
        return {mark if 2 * max(by_point, by_comma) >= len(column) else "": values}
    return {".": point, ",": comma} if _differ(point, comma).any() else {"": point}


def _plainly_decimal_points(column: np.ndarray, separator: str | None) -> bool:
    """Whether 1.234 is surely not 1234: between commas, or where every number has its three decimals."""
    text = _all_text(column)
    if "," in text or separator == ";":
        return False
    return separator == "," or not re.search(r"(?m)^[-+]?\d+$", text)


def _all_text(column: np.ndarray) -> str:
    return (
        "\n".join([cell for cell in column.tolist() if isinstance(cell, str)])
        if column.dtype == object
        else ""
    )


def _differ(one: Floats, other: Floats) -> np.ndarray:
    return (one < other) | (one > other)  # unlike !=, false for NaN
