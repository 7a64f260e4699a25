"""What stops a reading. Each message names the place, the cause and the option that settles it."""

import re

import numpy as np
from numpy.typing import NDArray

from regret_dynamics.checks import LARGEST_VALUE, Floats
from regret_dynamics.streams.tables.cells import SEPARATORS
from regret_dynamics.streams.tables.choice import listed
from regret_dynamics.streams.tables.layout import Body
from regret_dynamics.streams.tables.values import as_text, is_missing, is_number

_SUMMARY_WORD = re.compile(r"(?i)(grand )?(total|sum|summe|gesamt|mean|average)s?:?")


def check_separator(body: Body, left_out: dict[str, str], used: str) -> None:
    """Split at its commas, the row 1,5;2,5 gives the plausible numbers 1 and 5 beside the text 5;2."""
    for name in [name for name, why in left_out.items() if why.startswith(("text", "date"))]:
        sample = body.columns[name][:20]
        for word, other in SEPARATORS.items():
            joined = [other in cell and all(map(is_number, cell.split(other))) for cell in map(str, sample)]
            if used == "," != other and 2 * sum(joined) > len(sample):
                row = joined.index(True)
                raise ValueError(
                    f"split at commas, row {body.rows[row]} has the cell {sample[row]!r}. "
                    f"Set separator='{word}' if that is two cells, or separator='comma' if it is one."
                )


def check_decimal_mark(body: Body, features: list[str], doubts: dict[int, int]) -> None:
    names = list(body.columns)
    for position, row in doubts.items():
        if (name := names[position]) in features:
            raise ValueError(
                f"row {body.rows[row]}, column {name!r} holds {body.columns[name][row]!r}, which could have "
                "decimals or thousands. Set decimal='point' or decimal='comma' to name the decimal mark."
            )


def check_footer(body: Body, points: Floats) -> None:
    """A row of totals would be read as one very distant point."""
    named = any(
        _SUMMARY_WORD.fullmatch(str(column[-1])) and column[-1] not in column[:-1]
        for column in body.columns.values()
    )
    above = np.where(np.abs(points[:-1]) <= LARGEST_VALUE, points[:-1], 0)
    adds_up = (
        above.any(axis=1).sum() >= 5
        and points[-1].any()
        and np.allclose(above.sum(axis=0), points[-1], atol=0)
    )
    if named or adds_up:
        raise ValueError(
            f"the last row, {body.rows[-1]}, looks like totals. Set footer=True to leave it out, "
            "or footer=False if it is data."
        )


def good_rows(
    body: Body, points: Floats, features: list[str], label: str | None, drop: bool
) -> NDArray[np.bool_]:
    """Which rows have a number for each feature, and a label. Unless `drop` is set, all must."""
    bad, names = ~(np.abs(points) <= LARGEST_VALUE), features
    if label is not None:
        unlabelled = [cell == "" or cell != cell for cell in body.columns[label]]
        bad, names = np.column_stack([bad, unlabelled]), [*features, label]
    good = np.asarray(~bad.any(axis=1))
    if good.all() or (drop and good.any()):
        return good
    row, position = np.argwhere(bad)[0]
    name, count = names[position], int((~good).sum())
    cell = as_text(body.columns[name][row])
    if is_missing(cell):
        fault = "has no value" + (f" ({cell!r})" if cell else "")
    elif not np.isnan(points[row, position]):
        fault = f"holds {cell[:40]!r}, which is too large to square"
    elif is_number(cell):
        fault = f"holds {cell!r}, whose decimal mark does not fit the column or the option decimal"
    else:
        fault = f"holds {cell[:40]!r}, which is not a number"
    affected = listed(names[j] for j in np.flatnonzero(bad.any(axis=0)))
    others = f" In all, {count:,} of {len(good):,} rows have a bad cell, in {affected}." * (count > 1)
    dropping = f", set skip_rows={body.rows[row]}" * (count == 1) + ", set drop_bad_rows=True" * bool(
        good.any()
    )
    raise ValueError(
        f"row {body.rows[row]}, column {name!r} {fault}.{others} "
        f"Fix the file{dropping}, or choose other columns."
    )
