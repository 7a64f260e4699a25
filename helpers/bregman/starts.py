"""Starting centres."""

import numpy as np

from helpers.bregman.sample import Sample
from helpers.checks import Floats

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
        candidates = draw(weights * nearest, 2 + int(np.log(k)))
        outcomes = np.minimum(sample.divergences(candidates), nearest[:, None])
        costs = weights @ outcomes
        best = np.argmax(costs <= costs.min() * (1 + 1e-9))  # rounding settles no tie
        centres.append(candidates[best])
        nearest = outcomes[:, best]
    return np.clip(centres, divergence.low, divergence.high)


STARTS = {"k-means++": plus_plus_start, "uniform": uniform_start}
