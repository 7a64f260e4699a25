"""The report's §5 solver for two Gaussians: scikit-learn from many pairs of starting means (notebook 03).

`GaussianMixture(2, means_init=pair)` takes its starting weights and variances from a k-means run of its own.
Both stages are done here on the distinct places and their counts, for all the pairs at once.
"""

import numpy as np

from regret_dynamics.checks import Floats, Indices
from regret_dynamics.solvers.kernels.em import LEAST_SHARE, weighted_em

SKLEARN_TOLERANCE, SKLEARN_STEPS = 1e-3, 100


def draw_kmeans_labels(places: Floats, counts: Floats, runs: int, rng: np.random.Generator) -> Indices:
    """Each place's label in `runs` draws of `KMeans(2, n_init=1)`, shape (runs, places).

    Greedy k-means++ takes a random point as the first centre, and the better of two draws as the second.
    """
    gaps = (places[:, None] - places) ** 2
    first = rng.choice(len(places), runs, p=counts / counts.sum())
    mass = np.cumsum(counts * gaps, axis=1)[first]
    one, other = (rng.random((2, runs, 1)) * mass[:, -1:] >= mass).sum(axis=2)
    cost = np.minimum(gaps[:, None], gaps) @ counts
    second = np.where(cost[first, one] <= cost[first, other], one, other)

    settled = np.zeros((len(places),) * 3, np.int64)
    for i, j in np.argwhere(np.outer(counts, counts) * gaps > 0):
        settled[i, j] = _lloyd(places, counts, places[[i, j]])
    return settled[first, second]


def em_from_means(
    places: Floats, counts: Floats, means: Floats, labels: Indices, reg_covar: float
) -> tuple[Floats, Floats]:
    """EM from each of the (runs, 2) `means`, with the weights and variances of the clusters in `labels`.

    Returns what `weighted_em` does: each run's parameters, and its total loss.
    """
    shares = counts * np.stack([1 - labels, labels], axis=1)
    sizes = shares.sum(axis=2) + LEAST_SHARE
    offsets = places - (shares @ places / sizes)[:, :, None]
    variances = (shares * offsets**2).sum(axis=2) / sizes + reg_covar
    starts = np.stack([sizes / counts.sum(), means, variances], axis=1)
    return weighted_em(places, counts, starts, reg_covar, SKLEARN_TOLERANCE, SKLEARN_STEPS)


def _lloyd(places: Floats, counts: Floats, centres: Floats) -> Indices:
    for _ in places:  # the boundary moves one way, so it stops after passing each place at most once
        labels = np.abs(places[:, None] - centres).argmin(axis=1)
        centres = np.bincount(labels, counts * places) / np.bincount(labels, counts)
    return labels
