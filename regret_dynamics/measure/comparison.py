"""What `compare` returns: its table, and its files."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from regret_dynamics.arrays import Floats, Indices
from regret_dynamics.checks import look_up
from regret_dynamics.files import replacing
from regret_dynamics.measure.growth import ROUNDING, mean_interval
from regret_dynamics.measure.npz import load_arrays, save_arrays

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT_VERSION = 1
_LATEX = str.maketrans(
    {mark: rf"\{mark}" for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " "}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
)


@dataclass(frozen=True, eq=False)
class Comparison:
    """Every learner's regret on every stream.

    Attributes
    ----------
    table : pandas.DataFrame
        One row for each stream and learner. A margin is the half-width of a 95% interval over the orders.
    rounds : dict
        {stream: the rounds that its curves hold}.
    curves : dict
        {(stream, learner): regret of shape (orders, rounds)}, for the pairings that ran.
    settings : dict
        What it was made with, as plain values.
    """

    table: pd.DataFrame
    rounds: dict[str, Indices]
    curves: dict[tuple[str, str], Floats]
    settings: dict[str, Any]

    def summary(self) -> pd.DataFrame:
        """The table as short text, to be read.

        Returns
        -------
        pandas.DataFrame
        """
        rows = [_as_text(row, self.settings["baseline"]) for row in self.table.itertuples()]
        text = pd.DataFrame(rows).set_index(["stream", "learner"])
        return text.loc[:, (text != "").any()]

    def to_latex(self, path: str | os.PathLike[str] | None = None) -> str:
        """The summary as a `tabular`, which needs no package.

        Parameters
        ----------
        path : str or path, optional
            A .tex file to write it to.

        Returns
        -------
        str
        """
        text = self.summary().reset_index()
        rows = [[cell.translate(_LATEX) for cell in row] for row in [text.columns, *text.to_numpy()]]
        head, *body = (
            " & ".join(row).replace("±", r"$\pm$").replace("α", r"$\alpha$").replace("µ", r"$\mu$") + r" \\"
            for row in rows
        )
        lines = [rf"\begin{{tabular}}{{ll{'r' * (text.shape[1] - 2)}}}", r"\hline", head, r"\hline", *body]
        latex = "\n".join([*lines, r"\hline", r"\end{tabular}", ""])
        if path is not None:
            with replacing(Path(path).expanduser()) as partial:
                partial.write_text(latex, encoding="utf-8")
        return latex

    def plot(
        self,
        path: str | os.PathLike[str] | None = None,
        streams: Iterable[str] | None = None,
        learners: Iterable[str] | None = None,
    ) -> "Figure":
        """The mean curves and their 95% intervals. A .pdf or .svg `path` gets a vector figure.

        Parameters
        ----------
        path : str or path, optional
            Where to save the figure.
        streams, learners : list of str, optional
            The names of those to draw; by default all.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from regret_dynamics.plots.comparison import regret_figure

        streams, learners = self._chosen("stream", streams), self._chosen("learner", learners)
        bands = {}
        for row in self.table.itertuples():
            if (curves := self.curves.get((row.stream, row.learner))) is not None:
                mean, half_width = mean_interval(curves)
                bands[row.stream, row.learner] = mean, half_width if row.regret_margin < np.inf else 0 * mean
        figure = regret_figure({stream: self.rounds[stream] for stream in streams}, learners, bands)
        if path is not None:
            with replacing(target := Path(path).expanduser()) as partial:
                figure.savefig(partial, format=target.suffix[1:] or "pdf")
        return figure

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write plain arrays and JSON, with no pickle. `load_comparison` reads them.

        Parameters
        ----------
        path : str or path
            The .npz file to write.
        """
        about = {"format_version": FORMAT_VERSION, "settings": self.settings, "pairings": list(self.curves)}
        about |= {"streams": list(self.rounds), "table": json.dumps(self.table.to_dict("list"))}
        arrays: dict[str, Any] = {f"rounds_{i}": each for i, each in enumerate(self.rounds.values())}
        arrays |= {f"curves_{i}": each for i, each in enumerate(self.curves.values())}
        save_arrays(path, about, arrays)

    def _chosen(self, column: str, names: Iterable[str] | None) -> list[str]:
        known = {name: name for name in self.table[column]}
        wanted = [names] if isinstance(names, str) else names or known
        return [look_up(known, name, column) for name in wanted]

    def __repr__(self) -> str:
        failed = self.table[self.table["regret"].isna()]
        reasons = [f"{row.learner} on {row.stream} {row.note}" for row in failed.itertuples()]
        return "\n".join([self.summary().to_string(), *reasons])


def load_comparison(path: str | os.PathLike[str]) -> Comparison:
    """The comparison that `Comparison.save` wrote.

    Parameters
    ----------
    path : str or path
        Its .npz file.

    Returns
    -------
    Comparison
    """

    def assembled(about: dict[str, Any], arrays: dict[str, Any]) -> Comparison:
        rounds = {stream: arrays[f"rounds_{i}"] for i, stream in enumerate(about["streams"])}
        curves = {(stream, name): arrays[f"curves_{i}"] for i, (stream, name) in enumerate(about["pairings"])}
        return Comparison(pd.DataFrame(json.loads(about["table"])), rounds, curves, about["settings"])

    return load_arrays(path, assembled, FORMAT_VERSION, "Comparison.save")


def _as_text(row: Any, baseline: str) -> dict[str, str]:
    def with_margin(mean: float, margin: float) -> str:
        mean = 0.0 if abs(mean) < ROUNDING * abs(row.regret) else mean  # two learners that play alike
        size = max(abs(mean), margin if margin < np.inf else 0)
        is_plain = ROUNDING * abs(row.regret) < size < np.inf
        digits = max(2 - int(np.floor(np.log10(size))), 0) if is_plain else 0
        plus_or_minus = f" ± {margin:.{digits}f}" if margin < np.inf else ""
        return "" if np.isnan(mean) else f"{mean:.{digits}f}{plus_or_minus}"

    has_interval = np.isfinite(row.alpha_high - row.alpha_low)
    interval = f" [{row.alpha_low:.2f}, {row.alpha_high:.2f}]" if has_interval else ""
    return {
        "stream": row.stream,
        "learner": row.learner,
        "regret": with_margin(row.regret, row.regret_margin),
        f"less {baseline}'s": with_margin(row.difference, row.difference_margin) * (row.learner != baseline),
        "α": "" if np.isnan(row.alpha) else f"{row.alpha:.2f}{interval}",
        "by regime": with_margin(row.regime_regret, row.regime_margin),
        "µs a point": "" if np.isnan(row.microseconds) else f"{row.microseconds:.0f}",
        "note": row.note.partition(":")[0],  # a whole reason would run off the page
    }
