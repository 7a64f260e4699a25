"""Hartigan's k-means on the points themselves: move a point whenever that lowers the total.

A point of weight w adds w·W/(W + w)·|x − c|² to a cluster of weight W and centre c. So a move can pay even
when the point's own centre is the nearest, and this escapes many of Lloyd's local minima.
"""

import numpy as np

from helpers.checks import Floats, Indices
from helpers.compiled import compiled
from helpers.solvers.fast.history import History

# A move must gain more than rounding error, or two equal choices could swap for ever.
GAIN = 1 - 1e-10
MAX_SWEEPS = 200


class Tally:
    """The centres and the total loss of a labelling, in full precision."""

    def __init__(self, history: History, k: int, labels: Indices) -> None:
        self.history = history
        self._labels = np.full(history.capacity, -1)
        self._labels[: len(labels)] = labels
        self.centres, self._masses = np.zeros((k, history.points.shape[1])), np.zeros(k)
        self.total = self._recount()

    @property
    def labels(self) -> Indices:
        return self._labels[: self.history.size]

    def grow(self) -> None:
        """Make room for as many points as the history has."""
        self._labels = np.pad(
            self._labels, (0, self.history.capacity - len(self._labels)), constant_values=-1
        )

    def absorb(self, row: int, weight: float) -> None:
        """Count weight that has arrived at a row. A new point joins the cluster where it adds least."""
        self.total += _absorb(self.history.points, self._labels, self.centres, self._masses, row, weight)

    def follow(self, labels: Indices) -> None:
        """Take on other labels, at a cost in proportion to the points that move."""
        points, weights = self.history.points, self.history.weights
        self.total = _follow(points, weights, self._labels, self.centres, self._masses, self.total, labels)

    def _recount(self) -> float:
        return _recount(self.history.points, self.history.weights, self._labels, self.centres, self._masses)


class DirectClustering(Tally):
    """Between full sweeps only the points near a boundary are looked at, while no centre has moved far."""

    def __init__(self, history: History, k: int, labels: Indices) -> None:
        super().__init__(history, k, labels)
        self._watched = np.empty(history.capacity, np.int64)
        self._sweep_all()

    @property
    def resolution(self) -> float:
        return self.total * (1 - GAIN)

    def absorb(self, row: int, weight: float) -> None:
        if self._labels[row] < 0:
            self._watched[self._watching] = row
            self._watching += 1
        super().absorb(row, weight)

    def settle(self) -> None:
        points, weights, watched = self.history.points, self.history.weights, self._watched[: self._watching]
        gain = _sweep(points, weights, self._labels, self.centres, self._masses, watched, self._margins)
        self.total -= gain
        moved_far = _largest_shift(self.centres, self._anchors) > self._safe_shift
        if moved_far or gain > self.total or self._watching > self._watch_limit:
            self._sweep_all()

    def _sweep_all(self) -> None:
        size = self.history.size
        self._margins = np.empty(self.history.capacity)
        rows = np.arange(size)
        points, weights = self.history.points, self.history.weights
        _sweep(points, weights, self._labels, self.centres, self._masses, rows, self._margins)
        self.total = self._recount()
        self._anchors = self.centres.copy()
        self._watching, self._safe_shift = min(size, 32 + int(2 * size**0.5)), np.inf
        if self._watching < size:
            rows = np.argpartition(self._margins[:size], self._watching)
            self._safe_shift = self._margins[rows[self._watching]] / 2
        self._watched[: self._watching] = rows[: self._watching]
        self._watch_limit = 2 * self._watching


@compiled
def _distance(point: Floats, centre: Floats) -> float:
    total = 0.0
    for f in range(len(point)):
        total += (point[f] - centre[f]) ** 2
    return total


@compiled
def _largest_shift(centres: Floats, anchors: Floats) -> float:
    return max([_distance(centres[j], anchors[j]) for j in range(len(centres))]) ** 0.5


@compiled
def _shift(point: Floats, weight: float, centres: Floats, masses: Floats, j: int) -> float:
    """Add weight, which may be negative, to cluster j. Returns the change in the total."""
    share = weight / (masses[j] + weight)
    change = share * masses[j] * _distance(point, centres[j])
    for f in range(len(point)):
        centres[j, f] = centres[j, f] + share * (point[f] - centres[j, f]) if masses[j] else point[f]
    masses[j] += weight
    return change


@compiled
def _absorb(
    points: Floats, labels: Indices, centres: Floats, masses: Floats, row: int, weight: float
) -> float:
    if labels[row] < 0:
        least = np.inf
        for j in range(len(masses)):
            added = masses[j] / (masses[j] + weight) * _distance(points[row], centres[j])
            if added < least:
                least, labels[row] = added, j
    return _shift(points[row], weight, centres, masses, labels[row])


@compiled
def _recount(points: Floats, weights: Floats, labels: Indices, centres: Floats, masses: Floats) -> float:
    masses[:] = 0
    centres[:] = points[0]  # an empty cluster repeats a point
    total = 0.0
    for i in range(len(points)):
        total += _shift(points[i], weights[i], centres, masses, labels[i])
    return total


@compiled
def _follow(
    points: Floats,
    weights: Floats,
    labels: Indices,
    centres: Floats,
    masses: Floats,
    total: float,
    new: Indices,
) -> float:
    movers = np.flatnonzero(labels[: len(new)] != new)
    is_precise = len(movers) < len(new) / 4
    highest = total
    for i in movers:
        is_precise = is_precise and masses[labels[i]] > weights[i] * 1.001
        if is_precise:
            total += _shift(points[i], weights[i], centres, masses, new[i])
            highest = max(highest, total)
            total += _shift(points[i], -weights[i], centres, masses, labels[i])
        labels[i] = new[i]
    # Subtraction loses digits when it takes away nearly all of a cluster, or most of the total.
    return (
        total if is_precise and total >= highest / 2 else _recount(points, weights, labels, centres, masses)
    )


@compiled
def _sweep(
    points: Floats,
    weights: Floats,
    labels: Indices,
    centres: Floats,
    masses: Floats,
    rows: Indices,
    margins: Floats,
) -> float:
    """Move these rows until none gains. Returns the gain; `margins` gets how far each is from moving."""
    gain, place, quiet = 0.0, -1, 0
    for _ in range(MAX_SWEEPS * len(rows)):
        if quiet == len(rows):
            break
        place = place + 1 if place + 1 < len(rows) else 0
        quiet += 1
        i = rows[place]
        own, weight = labels[i], weights[i]
        staying, leaving, target = 0.0, np.inf, own
        for j in range(len(masses)):
            distance = 0.0
            for f in range(points.shape[1]):
                distance += (points[i, f] - centres[j, f]) ** 2
            if j != own:
                added = distance * masses[j] / (masses[j] + weight)
                if added < leaving:
                    leaving, target = added, j
            elif masses[j] * GAIN > weight:  # the last point of a cluster stays
                staying = distance * masses[j] / (masses[j] - weight)
        margins[i] = abs(leaving**0.5 - staying**0.5)
        if leaving < staying * GAIN:
            gain -= _shift(points[i], -weight, centres, masses, own)
            gain -= _shift(points[i], weight, centres, masses, target)
            labels[i], quiet = target, 0
    return gain
