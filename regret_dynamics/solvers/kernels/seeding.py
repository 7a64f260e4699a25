"""Where a search starts.

k-means++ has two forms, which benchmarks/bench_forms.py compares. `plus_plus_start` takes any divergence,
a reader's included, so it cannot be compiled. `reseed` is compiled, for the searches that start thousands of
times under the squared distance.
"""

import numpy as np

from regret_dynamics.checks import Floats, Indices
from regret_dynamics.compiled import compiled
from regret_dynamics.solvers.bregman.sample import TIE, Sample

Random = np.random.Generator | np.random.RandomState

# A 0 in one point is weak evidence that its cluster's mean is 0, so a seed leaves the domain's edge
# by this share of the way to the data's mean.
SEED_SHRINKAGE = 0.1


def uniform_start(sample: Sample, k: int, rng: Random) -> Floats:
    """k centres, each feature uniform between its least and greatest value."""
    points = sample.points
    return rng.uniform(points.min(axis=0), points.max(axis=0), size=(k, points.shape[1]))


def plus_plus_start(sample: Sample, k: int, rng: Random) -> Floats:
    """Greedy k-means++: draw a few points in proportion to their divergence so far, and keep the best."""
    points, weights, divergence = sample.points, sample.weights, sample.divergence
    mean = weights @ points / weights.sum()
    # Drawing along a direction makes the start independent of row order, and a weight of 2 a repeated row.
    order = np.argsort(points @ rng.standard_normal(points.shape[1]))

    def draw(chances: Floats, count: int) -> Floats:
        cumulative = np.cumsum(chances[order])
        seeds = points[order[np.searchsorted(cumulative, rng.random(count) * cumulative[-1])]]
        on_edge = (seeds == divergence.low) | (seeds == divergence.high)
        return np.where(on_edge, seeds + SEED_SHRINKAGE * (mean - seeds), seeds)

    centres = [draw(weights, 1)[0]]
    nearest = sample.assign(centres[0][None])[1]
    while len(centres) < k:
        candidates = draw(weights * nearest, 2 + int(np.log(k)))  # as many as scikit-learn draws
        outcomes = np.minimum(sample.divergences(candidates), nearest[:, None])
        costs = weights @ outcomes
        best = np.argmax(costs <= costs.min() * (1 + TIE))
        centres.append(candidates[best])
        nearest = outcomes[:, best]
    return np.clip(centres, divergence.low, divergence.high)


STARTS = {"k-means++": plus_plus_start, "uniform": uniform_start}


@compiled
def reseed(
    points: Floats, weights: Floats, table: Floats, labels: Indices, clusters: Indices, draws: Floats
) -> Indices:
    """A copy of `labels` in which the points of `clusters` are pooled, and split again by k-means++.

    `draws` has a uniform number for each of them. Distances are read from `table`, unless it is empty.
    """
    members, count = np.empty(len(points), np.int64), 0
    for i in range(len(points)):
        for j in clusters:
            if labels[i] == j:
                members[count], count = i, count + 1
    result, nearest, cumulative = labels.copy(), np.full(count, np.inf), np.empty(count)
    for turn in range(len(clusters)):
        total = 0.0
        for place in range(count):
            total += weights[members[place]] * (nearest[place] if turn else 1.0)
            cumulative[place] = total
        if not total > 0:
            break
        seed = members[min(np.searchsorted(cumulative, draws[turn] * total), count - 1)]
        for place in range(count):
            i = members[place]
            if table.size:
                distance = table[seed, i]
            else:
                distance = 0.0
                for f in range(points.shape[1]):
                    distance += (points[i, f] - points[seed, f]) ** 2
            if distance < nearest[place]:
                nearest[place], result[i] = distance, clusters[turn]
    return result
