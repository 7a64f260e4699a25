"""Scatter plots of named groups, for data whose names and labels may be anything (notebook 08)."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.optimize import linear_sum_assignment

from helpers.display.style import PALETTE

MOST_POINTS_DRAWN = 5000
_COLOURS = np.array([*PALETTE, "lightgrey"])  # the last is for all the groups that the palette cannot hold


def scatter_groups(x: pd.Series, y: pd.Series, groupings: Mapping[str, np.ndarray]) -> Figure:
    """One panel a grouping. The legend names the first one's groups, and the others borrow its colours."""
    size = (min(10, 2 + 2.5 * len(groupings)), 3.3)
    figure, panels = plt.subplots(1, len(groupings), figsize=size, sharex=True, sharey=True, squeeze=False)
    drawn = np.random.default_rng(0).permutation(len(x))[:MOST_POINTS_DRAWN]
    first, names = _by_size(next(iter(groupings.values())))
    for axes, (title, groups) in zip(panels[0], groupings.items(), strict=True):
        colours = _COLOURS[_matched(_by_size(groups)[0], first)]
        axes.scatter(x.iloc[drawn], y.iloc[drawn], s=8, c=colours[drawn], linewidths=0)
        axes.set(title=title, xlabel=_plain(x.name), ylabel=_plain(y.name))
        axes.label_outer()
    marks = [Line2D([], [], marker="o", linestyle="", color=colour) for colour in _COLOURS[: len(names)]]
    # The leading space keeps a label such as _a, which matplotlib would hide.
    texts = [f" {_plain(name)}" for name in names]
    figure.legend(marks, texts, loc="outside lower left", ncols=min(4, len(groupings) + 1), handletextpad=0)
    return figure


def _plain(name: object, width: int = 28) -> str:
    """Text that matplotlib draws as it is: short, on one line, and with no $...$ taken for mathematics."""
    text = " ".join(str(name).split())
    return (text if len(text) <= width else text[: width - 1] + "…").replace("$", r"\$")


def _by_size(groups: np.ndarray) -> tuple[np.ndarray, list[object]]:
    """Each point's colour number, the largest group first, and the name of each colour."""
    largest = pd.Series(groups).value_counts().index[: len(PALETTE)]
    ranks = largest.get_indexer(groups)
    return np.where(ranks < 0, len(PALETTE), ranks), [*largest, *["all others"] * int(ranks.min() < 0)]


def _matched(colours: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    overlap = np.zeros((len(_COLOURS), len(_COLOURS)))
    np.add.at(overlap, (colours, wanted), 1)
    return np.append(linear_sum_assignment(overlap[:-1, :-1], maximize=True)[1], len(PALETTE))[colours]
