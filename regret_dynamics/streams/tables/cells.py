"""A text file, a workbook or an array as cells, with the row numbers that an editor shows."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl
from bs4 import UnicodeDammit

from regret_dynamics.checks import look_up
from regret_dynamics.progress import progress_bar
from regret_dynamics.streams.tables.values import Cell, is_number

MOST_BYTES = 250_000_000  # of text, or of a workbook once unzipped
MOST_NUMBERS = 100_000_000  # rows × columns, of any kind of file
# In order of preference: commas and spaces come last, since they also turn up inside cells.
SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}

Rows = dict[int, list[Cell]]


@dataclass
class Cells:
    """The rows by their number from 1, each without its empty cells at the right."""

    rows: Rows
    separator: str | None = None  # None for a workbook
    notes: list[str] = field(default_factory=list)


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MOST_NUMBERS:
        raise ValueError(
            f"it has {rows:,} rows and {columns:,} columns, and the limit is {MOST_NUMBERS:,} cells. "
            "Save fewer rows or columns."
        )


def text_cells(path: Path, encoding: str | None, separator: str | None, decimal: str | None) -> Cells:
    _check_bytes(path.stat().st_size)
    text, encoding = _decode(path.read_bytes(), encoding)
    if hint := re.match(r'"?sep=(.)"?(?=[\r\n])', text):  # Excel's way to name the separator
        text, separator = text[hint.end() :], separator or hint[1]
    separator = _sniff(text, decimal) if separator is None else _separator_named(separator)
    if separator == " ":
        text = re.sub(r"(?m)^# ", "", text)  # numpy.savetxt puts this before its header
    if separator not in text:  # pandas writes a gap in a lone column as "". Above a name, it is an empty row.
        text = re.sub(r'(?m)^""(?=\r?$)(?!\s*[^\W\d])', "NaN", text)
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    rows, line = {}, 1
    try:
        for row in progress_bar(reader, "reading rows"):
            rows[line] = _trimmed([cell.strip() for cell in row])
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"row {line} cannot be split into cells ({error}). Look there for a stray quotation mark, "
            f"or set separator if it is not {separator!r}."
        ) from None
    return Cells(rows, separator, [f"Read as {encoding} text, split at {separator!r}."])


def workbook_cells(path: Path, sheet: str | int | None) -> Cells:
    try:
        with zipfile.ZipFile(path) as archive:
            unzipped = sum(member.file_size for member in archive.infolist())
    except zipfile.BadZipFile:
        raise ValueError(
            "it is not an xlsx workbook, or has a password. Save it again as xlsx or CSV."
        ) from None
    _check_bytes(unzipped, " once unzipped")
    with warnings.catch_warnings(action="ignore"), path.open("rb") as file:  # warnings about styles
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = {each.title: each for each in book.worksheets}
            name = _only_sheet_of_numbers(sheets) if sheet is None else str(sheet)
            rows = dict(progress_bar(_sheet_rows(look_up(sheets, name, "sheet")), "reading rows"))
        except (KeyError, OSError, SyntaxError, zipfile.BadZipFile) as error:  # bad XML is a SyntaxError
            raise ValueError(f"the workbook is damaged ({error}). Save it again as xlsx or CSV.") from None
    return Cells(rows, None, [f"Read the sheet {name!r}."])


def array_columns(path: Path) -> dict[str, np.ndarray]:
    """The columns of a .npy file, by name. Pickles are refused, since loading one can run code."""
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError) as error:
        raise ValueError(
            f"it is not a plain array ({error}). Write an array of numbers with numpy.save."
        ) from None
    if array.dtype.names and array.ndim == 1:
        check_size(len(array), len(array.dtype.names))
        columns = {name: array[name] for name in array.dtype.names}
    elif array.ndim in (1, 2) and array.size:
        table = array.reshape(len(array), -1)
        check_size(*table.shape)
        columns = {f"column {j}": column for j, column in enumerate(np.array(table, order="F").T, 1)}
    else:
        raise ValueError(f"its array has the shape {array.shape}. Save one of shape (rows, features).")
    for column in columns.values():
        if column.ndim != 1 or column.dtype.kind in "cV":
            raise ValueError(f"its array holds {array.dtype}. Save real numbers, one to a cell.")
    return {
        name: column.astype(float) if column.dtype.kind in "biuf" else column.astype(str).astype(object)
        for name, column in columns.items()
    }


def _check_bytes(size: int, state: str = "") -> None:
    if size > MOST_BYTES:
        raise ValueError(
            f"it takes {size / 1e6:,.0f} MB{state}, and the limit is {MOST_BYTES / 1e6:,.0f} MB. "
            "Save fewer rows or columns, or save the numbers as .npy."
        )


def _decode(raw: bytes, encoding: str | None) -> tuple[str, str]:
    if encoding is None:
        decoded = UnicodeDammit(
            raw, user_encodings=["utf-8", "windows-1252"]
        )  # a byte-order mark comes first
        text, encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    else:
        try:
            text = raw.decode(str(encoding)).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise ValueError(f"encoding={encoding!r} does not read it ({error}). Set another.") from None
    if "\0" in text:
        raise ValueError(
            "it holds NUL bytes, so it is not plain text. Save it as CSV, xlsx or .npy; or, if it is UTF-16 "
            "with no byte-order mark, set encoding='utf-16-le'."
        )
    return text, encoding


def _separator_named(name: object) -> str:
    if isinstance(name, str) and len(name) == 1 and name not in '"\r\n':
        return name
    return look_up(SEPARATORS, "tab" if name == r"\t" else name, "separator")


def _sniff(text: str, decimal: str | None) -> str:
    head = "".join(islice(io.StringIO(text[:5_000_000], newline=None), 60))
    unquoted = re.sub(r"""["']""", "", re.sub(r'"[^"]*"', "0", head))
    lines = [re.sub(" +", " ", line.strip(" ")) for line in unquoted.split("\n")]
    # Titles mislead the sniffer, so it sees only the later half of the lines that hold a digit.
    data = [line for line in lines if re.search(r"\d", line)]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS.values())
    try:
        found = sniffer.sniff("\n".join(data[len(data) // 2 :]), "".join(sniffer.preferred)).delimiter
    except csv.Error:  # one column, or rows of unequal length
        found = ","
    # One column with decimal commas looks like two columns, but has a single name above it.
    lone_name = re.search(r"(?m)^[^\W\d][^,\n]*(\n[-+]?[\d.]+(,\d+)?\n*?)+\Z", "\n".join(lines))
    commas_are_decimal = lone_name or (decimal == "," and '"' not in head)
    return ";" if found == "," and commas_are_decimal and "," in "".join(data[1:]) else found


def _only_sheet_of_numbers(sheets: dict[str, Any]) -> str:
    def holds_numbers(sheet: Any) -> bool:
        return sum(any(map(is_number, row)) for _, row in islice(_sheet_rows(sheet), 100)) >= 2

    names = [
        name for name, sheet in sheets.items() if sheet.sheet_state == "visible" and holds_numbers(sheet)
    ]
    if len(names) > 1:
        raise ValueError(f"several sheets hold numbers. Set sheet to one of: {', '.join(map(repr, names))}.")
    return next(iter(names or sheets), "")


def _sheet_rows(sheet: Any) -> Iterator[tuple[int, list[Cell]]]:
    sheet.reset_dimensions()  # some programs record a wrong size, which would cut the table short
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        yield number, _trimmed(_sheet_cells(row))


def _sheet_cells(row: Iterable[object]) -> list[Cell]:
    return [
        value if type(value) in (int, float) else "" if value is None else str(value).strip()  # type: ignore[misc]
        for value in row
    ]


def _trimmed(row: list[Any]) -> list[Cell]:
    while row and row[-1] == "":
        row.pop()
    return row
