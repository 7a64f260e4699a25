"""Which rows are titles, which is the header, and which are data."""

import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import islice, takewhile
from statistics import median_high, mode

import numpy as np

from regret_dynamics.checks import Indices
from regret_dynamics.streams.tables.cells import Cells, Rows, check_size
from regret_dynamics.streams.tables.values import Cell, as_text, is_missing, is_number, to_number

ROWS_STUDIED = 60


@dataclass
class Body:
    """The data: each column's cells by the column's name, and each row's number in the file."""

    columns: dict[str, np.ndarray]
    rows: Indices


def find_body(cells: Cells, header: bool | None) -> Body:
    """Split the cells into names and data; `header=None` decides from the cells. Adds to `cells.notes`."""
    filled = {number: row for number, row in cells.rows.items() if row}
    head = dict(islice(filled.items(), ROWS_STUDIED))
    if not head:
        raise ValueError("it has no rows of data.")
    start, header_row = _find_start(head, header)
    names = [] if header_row is None else [as_text(cell) for cell in head[header_row]]
    rows = {number: row for number, row in filled.items() if number >= start and number != header_row}
    if not rows:
        raise ValueError("it has no rows of data, only a header.")
    if titles := [number for number in head if number < start]:
        cells.notes.append(
            f"Passed over the title in row{'s' * (len(titles) > 1)} {', '.join(map(str, titles))}."
        )
    cells.notes.append(f"Row {header_row} names the columns." if names else "No row names the columns.")
    among_data = range(min(rows), max(rows))
    if empty := [number for number, row in cells.rows.items() if not row and number in among_data]:
        cells.notes.append(
            f"Empty rows among the data: {len(empty):,}, from row {empty[0]}. They are no points."
        )

    if cells.separator not in (None, ",") and _has_row_names(names, rows):
        names = ["", *names]
    width = max(len(names), *map(len, rows.values()))
    if cells.separator is not None:
        _check_lengths(rows, len(names) or mode(map(len, rows.values())), cells.separator, header_row)
    check_size(len(rows), width)
    grid = np.full((len(rows), width), "", dtype=object, order="F")
    for position, row in enumerate(rows.values()):
        grid[position, : len(row)] = row
    return Body(dict(zip(_distinct_names(names, width), grid.T, strict=True)), np.array(list(rows)))


def _find_start(head: Rows, header: bool | None) -> tuple[int, int | None]:
    """The row at which the table starts, and its header row if it has one."""
    numbers = {n: {j for j, cell in enumerate(row) if is_number(cell)} for n, row in head.items()}
    filled = {n: {j for j, cell in enumerate(row) if not is_missing(cell)} for n, row in head.items()}
    with_numbers = [n for n in head if numbers[n]]
    if not with_numbers:
        return min(head), min(head)
    votes = Counter(j for each in numbers.values() for j in each)
    numeric = {j for j, count in votes.items() if 2 * count >= len(with_numbers)} or set(votes)
    words = {n: (filled[n] - numbers[n]) & numeric for n in head}  # words where the data have numbers
    width = median_high(len(filled[n]) for n in with_numbers)

    # Above the first row that is mostly numbers, the header is the fullest row of words.
    top = takewhile(lambda n: 2 * len(numbers[n] & numeric) <= len(numeric), head)
    fullness = {n: min(len(filled[n]), width) for n in top if words[n] and not numbers[n]}
    if header is not False and 2 * (fullest := max(fullness.values(), default=0)) >= width:
        equals = [n for n in fullness if fullness[n] == fullest]
        equals = [n for n in equals if not str(head[n][0]).startswith("# ")] or equals
        row = max(n for n in equals if n == equals[0] or n - 1 not in head)  # a gap ends a title
        if fullest > 1 or width == 1 or row + 1 in head:
            return row, row

    def is_title(n: int) -> bool:
        is_words = words[n] or len(head[n]) <= min(numeric)
        return bool(is_words) and not numbers[n] & numeric and 2 * len(filled[n]) <= width

    start = next(n for n in head if not is_title(n))
    others = [row for n, row in head.items() if n > start]
    runs_like_names = _numbered(head[start]) and 4 * sum(map(_numbered, others)) < len(others)
    if header is None and (words[start] or runs_like_names):
        shown = ", ".join(map(as_text, head[start][:6]))
        raise ValueError(
            f"row {start} ({shown!r}) could be names or data. Set header=True if it names the columns, "
            f"header=False if it is data, or skip_rows={start} if it is neither."
        )
    return start, start if header else None


def _numbered(row: list[Cell]) -> bool:
    """Whether the row's numbers run like names: 0, 1, 2, or years, or wavelengths."""
    values = np.array([to_number(cell, ".") for cell in row])
    values = values[np.isfinite(values)]
    steps = np.diff(values)
    if len(values) < 2 or (steps <= 0).any():
        return False
    evenly = (steps == steps[0]).all() and (len(values) > 2 or steps[0] == 1)
    years = values[0] >= 1900 and values[-1] <= 2100
    return len(values) >= 8 or bool((values % 1 == 0).all() and (evenly or years))


def _has_row_names(names: list[str], rows: Rows) -> bool:
    """R's write.table starts each row with its name or number, and puts nothing above that column."""
    return bool(names) and all(
        len(row) == len(names) + 1 and (row[0] == str(count) or not is_number(row[0]))
        for count, row in enumerate(rows.values(), 1)
    )


def _check_lengths(rows: Rows, width: int, separator: str, header_row: int | None) -> None:
    """A cell too many moves the rest of its row into other columns. Between spaces, so does one too few."""
    for number, row in rows.items():
        if len(row) > width or (len(row) < width and separator == " "):
            expected = "most rows have" if header_row is None else f"the header in row {header_row} has"
            raise ValueError(
                f"row {number} has {len(row)} cells when split at {separator!r}, but {expected} "
                f"{width}. Fix that row (a cell that holds the separator needs quotation marks), "
                f"set skip_rows={number}, or set separator."
            )


def _distinct_names(names: list[str], width: int) -> list[str]:
    distinct: dict[str, None] = {}
    for position, name in enumerate(names + [""] * (width - len(names)), 1):
        name = unicodedata.normalize("NFC", " ".join(name.split())) or f"column {position}"
        while name in distinct:
            name = f"{name} (column {position})"
        distinct[name] = None
    return list(distinct)
