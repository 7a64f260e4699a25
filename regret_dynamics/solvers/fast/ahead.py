"""How the warm search keeps ahead of an ordered stream.

There the best fit jumps often, and each round by which the search finds a jump late adds a whole jump's
regret. So it looks for the fits that would be best if more points like the latest came, and keeps them ready.
It never sees a later point, and the leader is still the best fit to the past.
"""

import numpy as np

from regret_dynamics.arrays import Floats, Indices
from regret_dynamics.solvers.history import History
from regret_dynamics.solvers.kernels.seeding import draw_clusters, recut, reseed

# The best fit is kept for each of these numbers of further points.
LOOK_AHEADS = np.array([2, 4, 8, 16, 32, 64])
# So are this many times the usual number of fits that are best now, since noise flips near ties.
POPULATION_FACTOR = 2
# Shares of the starts that recut some clusters, and that reseed some. The rest only follow the new weights.
RECUT_SHARE, RESEED_SHARE = 0.3, 0.3


def worth_keeping(totals: Floats, latest_losses: Floats, population: int) -> list[int]:
    """The places of the fits to keep, from their rising totals and their mean losses on the latest points."""
    ahead = (totals + LOOK_AHEADS[:, None] * latest_losses).argmin(axis=1)
    return sorted({*range(min(POPULATION_FACTOR * population, len(totals))), *ahead.tolist()})


def expected_weights(weights: Floats, latest: Indices, rng: np.random.Generator) -> Floats:
    """The weights after some more points like the latest."""
    weights = weights.copy()
    np.add.at(weights, latest, LOOK_AHEADS[-1] ** rng.random() / len(latest))
    return weights


def changed(history: History, duals: Floats, labels: Indices, k: int, rng: np.random.Generator) -> Indices:
    """Labels to start from."""
    if (move := rng.random()) < RECUT_SHARE:
        return recut_around(history, duals, labels, k, rng)
    if move < RECUT_SHARE + RESEED_SHARE:
        pooled = draw_clusters(k, rng.random() < 0.5, rng)
        return reseed(history.points, duals, history.weights, history.table, labels, *pooled)
    return labels


def recut_around(
    history: History, duals: Floats, labels: Indices, k: int, rng: np.random.Generator
) -> Indices:
    """Recut all the clusters, or those around the newest or any point, where a curve is nearly straight."""
    around = history.points[rng.integers(history.size) if rng.integers(2) else -1]
    gaps = np.bincount(labels, ((history.points - around) ** 2).sum(axis=1), k)
    nearest = np.argsort(gaps / np.maximum(np.bincount(labels, minlength=k), 1))
    clusters = nearest[: rng.integers(2, k + 1) if rng.integers(2) else k]
    return recut(history.points, duals, history.weights, labels, clusters)
