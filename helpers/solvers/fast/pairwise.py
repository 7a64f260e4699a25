"""Hartigan's k-means on the table of squared distances, where no step depends on the dimension.

`sums[j, i]` is the weighted sum of the squared distances from point i to the points of cluster j. If that
cluster has weight W and loss L, the point's squared distance to its centre is (sums[j, i] − L) / W.
"""

import numpy as np

from helpers.checks import Floats, Indices
from helpers.compiled import compiled
from helpers.solvers.fast.history import History

GAIN = 1 - 1e-10
MAX_SWEEPS = 200


class PairwiseClustering:
    def __init__(self, history: History, k: int, labels: Indices) -> None:
        self.history = history
        self._labels = np.full(history.capacity, -1)
        self._labels[: len(labels)] = labels
        self._sums, self._masses, self._losses = np.zeros((k, history.capacity)), np.zeros(k), np.zeros(k)
        _fill(history.table, history.weights, self._labels, self._sums, self._masses, self._losses)
        self.settle()

    @property
    def labels(self) -> Indices:
        return self._labels[: self.history.size]

    @property
    def resolution(self) -> float:
        return self.total * (1 - GAIN)

    def absorb(self, row: int, weight: float) -> None:
        table, weights = self.history.table, self.history.weights
        _absorb(table, weights, self._labels, self._sums, self._masses, self._losses, row, weight)

    def settle(self) -> None:
        table, weights = self.history.table, self.history.weights
        self.total = self.history.unit * _sweep(
            table, weights, self._labels, self._sums, self._masses, self._losses
        )


@compiled
def _shift(
    distances: Floats, i: int, weight: float, sums: Floats, masses: Floats, losses: Floats, j: int
) -> None:
    """Add weight, which may be negative, at point i to cluster j. `distances` is its row of the table."""
    losses[j] = (losses[j] * masses[j] + weight * sums[j, i]) / (masses[j] + weight)
    masses[j] += weight
    cluster_sums = sums[j]
    for other in range(len(distances)):
        cluster_sums[other] += weight * distances[other]


@compiled
def _fill(
    table: Floats, weights: Floats, labels: Indices, sums: Floats, masses: Floats, losses: Floats
) -> None:
    for i in range(len(weights)):
        _shift(table[i, : len(weights)], i, weights[i], sums, masses, losses, labels[i])


@compiled
def _absorb(
    table: Floats, weights: Floats, labels: Indices, sums: Floats, masses: Floats, losses: Floats, row: int,
    weight: float,
) -> None:  # fmt: skip
    if labels[row] < 0:
        for other in range(row):
            sums[labels[other], row] += weights[other] * table[row, other]
        labels[row] = np.argmin((sums[:, row] - losses) / (masses + weight))
    _shift(table[row, : len(weights)], row, weight, sums, masses, losses, labels[row])


@compiled
def _sweep(
    table: Floats, weights: Floats, labels: Indices, sums: Floats, masses: Floats, losses: Floats
) -> float:
    """Move points until none gains, and return the total."""
    size, k = len(weights), len(masses)
    staying, leaving = np.empty(size), np.empty(size)
    for _ in range(MAX_SWEEPS):
        # Few points want to move. Finding them a cluster at a time lets the loop use vector instructions.
        leaving[:] = np.inf
        for j in range(k):
            cluster_sums, loss, mass = sums[j], losses[j], masses[j]
            for i in range(size):
                is_own = labels[i] == j
                cost = (cluster_sums[i] - loss) / (mass + (-weights[i] if is_own else weights[i]))
                staying[i] = cost if is_own else staying[i]
                leaving[i] = cost if cost < leaving[i] and not is_own else leaving[i]
        moved = False
        for i in range(size):
            own, weight = labels[i], weights[i]
            if not leaving[i] < staying[i] or masses[own] * GAIN <= weight:  # a cluster's last point stays
                continue
            least, target = GAIN * (sums[own, i] - losses[own]) / (masses[own] - weight), own
            for j in range(k):
                cost = (sums[j, i] - losses[j]) / (masses[j] + weight)
                if j != own and cost < least:
                    least, target = cost, j
            if target != own:
                _shift(table[i, :size], i, -weight, sums, masses, losses, own)
                _shift(table[i, :size], i, weight, sums, masses, losses, target)
                labels[i], moved = target, True
        if not moved:
            break
    return losses.sum()
