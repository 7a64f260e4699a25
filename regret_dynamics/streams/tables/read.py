"""`read_table`: from a path to points, or to a message that names the cell and the remedy."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from regret_dynamics.checks import Floats, Indices, look_up
from regret_dynamics.streams.tables.cells import Cells, array_columns, text_cells, workbook_cells
from regret_dynamics.streams.tables.choice import choose_features, find_column
from regret_dynamics.streams.tables.faults import check_decimal_mark, check_footer, check_separator, good_rows
from regret_dynamics.streams.tables.layout import Body, find_body
from regret_dynamics.streams.tables.options import given, row_ranges, yes_or_no
from regret_dynamics.streams.tables.values import as_text, read_numbers

_DECIMALS = {"point": ".", "comma": ",", ".": ".", ",": ","}


@dataclass(frozen=True, eq=False)
class Table:
    """What was read.

    Attributes
    ----------
    points : (n, d) floats as in the file: unscaled, and in its order.
    labels : (n,) text, or None if no label was asked for.
    columns : the d names. A column with no name is "column 1", "column 2" and so on.
    rows : (n,) the row of the file that each point came from, counted from 1 as in an editor.
    left_out : {name: why} for each other column.
    dropped_rows : the rows that `drop_bad_rows` dropped.
    notes : how the file was understood, in sentences.
    """

    points: Floats
    labels: NDArray[np.object_] | None
    columns: list[str]
    rows: Indices
    left_out: dict[str, str]
    dropped_rows: list[int]
    notes: list[str]


def read_table(
    path: str | os.PathLike[str],
    columns: Iterable[str | int] | str | int | None = None,
    label: str | int | None = None,
    *,
    drop_bad_rows: bool = False,
    header: bool | str = "auto",
    footer: bool | str = "auto",
    skip_rows: Iterable[int] | str | int | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Table:
    """Read a CSV, TSV, xlsx or .npy file, one point a row. Where None is the default, "" means the same.

    Parameters
    ----------
    columns : the features, by name or by position from 1; a list, or comma-separated text.
        By default, every column but the label, text, dates and row indices.
    label : the column of true classes.
    drop_bad_rows : drop each row with a missing value or a word for a number, instead of stopping.
    header : whether the table's first row names the columns.
    footer : whether its last row holds totals, and is to be left out.
    skip_rows : rows to pass over, as in "1-3,10", counted from 1 as in an editor.
    sheet : the name of a workbook's sheet.
    separator : one character, or "comma", "semicolon", "tab", "pipe" or "space".
    decimal : "point" or "comma".
    encoding : such as "cp1251". By default, that of the byte-order mark, else UTF-8, else Windows-1252.
    """
    drop_bad_rows = yes_or_no(drop_bad_rows, "drop_bad_rows")
    has_header = None if header == "auto" else yes_or_no(header, "header")
    has_footer = None if footer == "auto" else yes_or_no(footer, "footer")
    mark = look_up(_DECIMALS, decimal, "decimal") if decimal else None
    skipped = row_ranges(skip_rows)
    file = Path(str(path)).expanduser()  # papermill turns a file named 2024 into a number
    try:
        suffix = _checked_suffix(file)
        if suffix == ".npy":
            cells, body = Cells({}), _array_body(file, skipped)
        else:
            if suffix in (".xlsx", ".xlsm"):
                cells = workbook_cells(file, given(sheet))
            else:
                cells = text_cells(file, encoding or None, separator or None, mark)
            cells.rows = {n: row for n, row in cells.rows.items() if not any(n in each for each in skipped)}
            body = find_body(cells, has_header)
        if has_footer:
            cells.notes.append(f"Left out the footer in row {body.rows[-1]}.")
            body = Body({name: column[:-1] for name, column in body.columns.items()}, body.rows[:-1])
        if not len(body.rows):
            raise ValueError("it has no rows of data.")

        values, doubts = read_numbers(list(body.columns.values()), mark, cells.separator)
        numbers = dict(zip(body.columns, values, strict=True))
        label = None if given(label) is None else find_column(label, list(numbers), "label")
        features, left_out = choose_features(body, numbers, given(columns), label, cells.separator)
        if cells.separator and not separator:
            check_separator(body, left_out, cells.separator)
        check_decimal_mark(body, features, doubts)
        points = np.column_stack([numbers[name] for name in features])
        if has_footer is None:
            check_footer(body, points)
        labels = (
            None if label is None else np.array([*map(as_text, body.columns[label].tolist())], dtype=object)
        )
        good = good_rows(body, points, features, label, drop_bad_rows)
    except (ValueError, OSError) as error:
        raise ValueError(f"Cannot read {file}: {error}") from None
    labels = None if labels is None else labels[good]
    return Table(
        points[good], labels, features, body.rows[good], left_out, body.rows[~good].tolist(), cells.notes
    )


def _checked_suffix(file: Path) -> str:
    if file.is_dir():
        raise ValueError("it is a folder, not a file.")
    if not file.is_file():
        raise ValueError(f"there is no such file in {file.absolute().parent}.")
    if file.stat().st_size == 0:
        raise ValueError("the file is empty.")
    suffix = file.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers", ".npz", ".parquet", ".json", ".gz", ".zip"):
        raise ValueError(f"{suffix} files are not read. Save the table as CSV, TSV, xlsx or .npy.")
    return suffix


def _array_body(file: Path, skipped: list[range]) -> Body:
    columns = array_columns(file)
    rows = np.arange(1, len(next(iter(columns.values()))) + 1)
    for each in skipped:
        rows = rows[(rows < each.start) | (rows >= each.stop)]
    return Body({name: column[rows - 1] for name, column in columns.items()}, rows)
