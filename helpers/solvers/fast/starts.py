"""New clusterings to try: some of the leader's clusters, or all, pooled and split again by k-means++."""

import numpy as np

from helpers.checks import Floats, Indices
from helpers.compiled import compiled
from helpers.solvers.fast.history import History


def reseed(history: History, labels: Indices, clusters: Indices, rng: np.random.Generator) -> Indices:
    """A copy of `labels` in which the points of `clusters` go to the nearest of as many new seeds."""
    return _reseed(
        history.points, history.weights, history.table, labels, clusters, rng.random(len(clusters))
    )


@compiled
def _reseed(
    points: Floats, weights: Floats, table: Floats, labels: Indices, clusters: Indices, draws: Floats
) -> Indices:
    pooled = np.zeros(max(labels.max(), clusters.max()) + 1, np.bool_)
    pooled[clusters] = True
    members = np.flatnonzero(pooled[labels])
    result = labels.copy()
    nearest = np.full(len(members), np.inf)
    chances = weights[members]
    for turn in range(len(clusters)):
        if not chances.sum() > 0:
            break
        cumulative = np.cumsum(chances)
        seed = members[min(np.searchsorted(cumulative, draws[turn] * cumulative[-1]), len(members) - 1)]
        for place, i in enumerate(members):
            if table.size:
                distance = table[seed, i]
            else:
                distance = 0.0
                for f in range(points.shape[1]):
                    distance += (points[i, f] - points[seed, f]) ** 2
            if distance < nearest[place]:
                nearest[place], result[i] = distance, clusters[turn]
            chances[place] = weights[i] * nearest[place]
    return result
