"""A stream by name, from an array or from a function. A new one is one more line in `STREAMS`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from regret_dynamics.arrays import Floats, as_points
from regret_dynamics.checks import look_up, size_that_fits, whole_number
from regret_dynamics.streams.adversary import counterexample
from regret_dynamics.streams.attacks import BLIND_ATTACKS
from regret_dynamics.streams.datasets import DATASETS, RECORDS, Stream, load_dataset
from regret_dynamics.streams.drift import drifting, switching

Source = Callable[[int, int], Stream]  # from a horizon and a seed


def _tied(horizon: int, seed: int) -> Stream:
    """Independent points on three places, whose two best clusterings tie (notebook 09)."""
    chances = BLIND_ATTACKS["independent"][0]
    places = np.random.default_rng(seed).choice(3, size_that_fits(horizon, "horizon"), p=chances)
    return Stream(places[:, None] / 2, places, k=2, shuffled=True)


def _trap(horizon: int, seed: int) -> Stream:
    """FTL's counterexample (notebook 02). A δ of 0.2 gives a period of 63, which short streams show."""
    points = counterexample(horizon, delta=0.2)
    return Stream(points, (points[:, 0] > 0).astype(np.int64), k=2)


STREAMS: dict[str, Source] = {
    "tied": _tied,
    "counterexample": _trap,
    "drifting": drifting,
    "switching": switching,
}


def as_source(stream: Any, k: int | None = None, shuffle: bool = True) -> Source:
    """The function that gives each order of `stream`. `k` replaces the stream's own."""
    k = None if k is None else whole_number(k, "k")
    if isinstance(stream, str):
        stream = look_up(
            {name: partial(load_dataset, name) for name in DATASETS | RECORDS} | STREAMS,
            stream,
            "data set or stream",
        )
    elif not callable(stream):
        stream = partial(_order_of, _as_stream(stream, k), shuffle)
    return partial(_drawn, stream, k)


def own_length(stream: Any, shuffle: bool) -> int | None:
    """The number of points, if the stream is a record that always comes in its own order."""
    if isinstance(stream, str):
        return len(RECORDS[stream][0](0, np.random.default_rng())[0]) if stream in RECORDS else None
    return (
        None if shuffle or callable(stream) else len(stream.points if isinstance(stream, Stream) else stream)
    )


def _drawn(draw: Callable[[int, int], Any], k: int | None, horizon: int, seed: int) -> Stream:
    return _rows_of(_as_stream(draw(horizon, seed), k), slice(horizon))


def _order_of(stream: Stream, shuffle: bool, horizon: int, seed: int) -> Stream:
    if not shuffle:
        return stream
    order = np.random.default_rng(seed).permutation(len(stream.points))[:horizon]
    return _rows_of(replace(stream, regimes=None, shuffled=True), order)


def _rows_of(stream: Stream, rows: Any) -> Stream:
    labels, regimes = (
        None if each is None else np.asarray(each)[rows] for each in (stream.labels, stream.regimes)
    )
    return Stream(stream.points[rows], labels, stream.k, regimes, stream.shuffled)  # type: ignore[arg-type]


def _as_stream(given: Stream | Floats, k: int | None) -> Stream:
    if isinstance(given, Stream):
        if given.regimes is not None and np.shape(given.regimes) != (len(given.points),):
            raise ValueError("A Stream's regimes must have one number for each point.")
        if given.labels is not None and np.shape(given.labels) != (len(given.points),):
            raise ValueError("A Stream's labels must have one value for each point.")
        return replace(given, points=as_points(given.points), k=k or given.k)
    points = as_points(given, "A stream")
    if k is None:
        raise ValueError("An array does not say how many clusters to look for. Give k.")
    return Stream(points, np.zeros(len(points), np.int64), k)
