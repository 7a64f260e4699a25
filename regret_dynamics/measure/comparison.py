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
from regret_dynamics.measure.latex import tabular
from regret_dynamics.measure.npz import load_arrays, save_arrays
from regret_dynamics.measure.tabulation import COLUMNS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT_VERSION = 2  # the table of version 1 ends at `note`, and its curves are always regrets


@dataclass(frozen=True, eq=False)
class Comparison:
    """How every learner did on every stream.

    Attributes
    ----------
    table : pandas.DataFrame
        One row for each stream and learner. A margin is the half-width of a 95% interval.
    rounds : dict
        {stream: the rounds that its curves hold}.
    curves : dict
        {(stream, learner): regret of shape (orders, rounds)}, for the pairings that ran. With
        `regret=False`, the loss so far.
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
        rows = [_as_text(row, self.settings["baseline"]) for row in self._rows()]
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
        latex = tabular(self.summary().reset_index(), left=2)
        if path is not None:
            with replacing(Path(path).expanduser()) as partial:
                partial.write_text(latex, encoding="utf-8")
        return latex

    def plot(
        self,
        path: str | os.PathLike[str] | None = None,
        streams: Iterable[str] | None = None,
        learners: Iterable[str] | None = None,
        *,
        ax: Any = None,
        log: str = "",
    ) -> "Figure":
        """The mean curves and their 95% intervals. A .pdf or .svg `path` gets a vector figure.

        Parameters
        ----------
        path : str or path, optional
            Where to save the figure.
        streams, learners : list of str, optional
            The names of those to draw; by default all.
        ax : Axes, or one for each stream, optional
            Where to draw; by default in a new figure.
        log : {"", "x", "y", "xy"}
            Which axes are logarithmic.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from matplotlib import rc_context

        from regret_dynamics.plots.comparison import JOURNAL_FONTS, comparison_figure

        streams, learners = self._chosen("stream", streams), self._chosen("learner", learners)
        bands, is_regret = {}, self.settings.get("regret", True)
        for row in self._rows():
            if (curves := self.curves.get((row.stream, row.learner))) is not None:
                mean, half_width = mean_interval(curves if is_regret else curves / self.rounds[row.stream])
                has_band = len(curves) > 1 and row.intervals != "time" and row.regret_margin != np.inf
                bands[row.stream, row.learner] = mean, half_width if has_band else np.zeros(len(mean))
        rounds = {stream: self.rounds[stream] for stream in streams}
        figure = comparison_figure(
            rounds, learners, bands, "regret" if is_regret else "mean loss so far", ax, log
        )
        if path is not None:
            with replacing(target := Path(path).expanduser()) as partial, rc_context(JOURNAL_FONTS):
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

    def _rows(self) -> Iterable[Any]:
        return self.table.reindex(columns=COLUMNS).itertuples()  # an earlier release's has fewer

    def __repr__(self) -> str:
        lines = {self.summary().to_string(): None}
        for row in self._rows():
            if np.isnan(row.horizon):
                lines[f"{row.learner} on {row.stream} {row.note}"] = None
            elif isinstance(row.intervals, str):
                order = "shuffled" if row.shuffled else "not shuffled"
                source = "blocks of time" if row.intervals == "time" else "orders"
                lines[f"{row.stream}: {row.horizon:,.0f} points, {order}; ± is 95%, over {source}"] = None
        return "\n".join(lines)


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
    def with_margin(mean: float, margin: float, noise: float = 0.0) -> str:
        mean = 0.0 if abs(mean) < noise else mean  # two learners that play alike
        size = max(abs(mean), margin if margin < np.inf else 0)
        is_plain = noise < size < np.inf
        digits = max(2 - int(np.floor(np.log10(size))), 0) if is_plain else 0
        plus_or_minus = f" ± {margin:.{digits}f}" if margin < np.inf else ""
        return "" if np.isnan(mean) else f"{mean:.{digits}f}{plus_or_minus}"

    def plain(value: float, form: str) -> str:
        return "" if np.isnan(value) else format(value, form)

    # With no regret, the difference stands beside a mean loss, so it is shown for one point too.
    points = row.horizon if np.isnan(row.regret) else 1
    noise = ROUNDING * abs(row.loss if np.isnan(row.regret) else row.regret)
    difference = with_margin(row.difference / points, row.difference_margin / points, noise)
    has_interval = np.isfinite(row.alpha_high - row.alpha_low)
    interval = f" [{row.alpha_low:.2f}, {row.alpha_high:.2f}]" if has_interval else ""
    return {
        "stream": row.stream,
        "learner": row.learner,
        "regret": with_margin(row.regret, row.regret_margin),
        "loss": with_margin(row.loss, row.loss_margin) * bool(np.isnan(row.regret)),
        f"less {baseline}'s": difference * (row.learner != baseline),
        "α": "" if np.isnan(row.alpha) else f"{row.alpha:.2f}{interval}",
        "by regime": with_margin(row.regime_regret, row.regime_margin),
        "ari": plain(row.ari, ".2f"),
        "moved": plain(row.moved, ".1%"),
        "centres": plain(row.centres, ".3g"),
        "µs a point": plain(row.microseconds, ".0f"),
        "note": row.note.partition(":")[0],  # a whole reason would run off the page
    }
