"""What a learner plays, and what it pays for a point: equations (4) and (6) of the report (notebook 01)."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np
from scipy.spatial.distance import cdist

from helpers.checks import Floats, Indices
from helpers.compiled import compiled

if TYPE_CHECKING:
    from helpers.bregman import Divergence


class Model(Protocol):
    def loss(self, points: Floats) -> Floats:
        """The loss of each of the (n, d) points, shape (n,)."""


@dataclass(frozen=True, eq=False)
class Centres:
    """k-means: a point costs its squared distance to the nearest of the (k, d) centres."""

    centres: Floats

    def loss(self, points: Floats) -> Floats:
        return cdist(points, self.centres, "sqeuclidean").min(axis=1)

    def labels(self, points: Floats) -> Indices:
        """The nearest centre of each point, shape (n,)."""
        return cdist(points, self.centres, "sqeuclidean").argmin(axis=1)


@dataclass(frozen=True, eq=False)
class BregmanCentres(Centres):
    """A point costs its divergence from the nearest centre (notebook 07).

    A centre on the domain's edge would be infinitely far from most points, so it is scored from just inside.
    """

    divergence: "Divergence"

    def loss(self, points: Floats) -> Floats:
        return self.divergence.pairwise(points, self.divergence.off_edge(self.centres)).min(axis=1)

    def labels(self, points: Floats) -> Indices:
        return self.divergence.pairwise(points, self.divergence.off_edge(self.centres)).argmin(axis=1)


@dataclass(frozen=True, eq=False)
class Mixture:
    """A Gaussian mixture: a point costs its negative log-likelihood.

    `weights` is (k,); `means` and `variances` are (k, d). A spherical component repeats one variance along
    its row. A component that is not needed has weight 0.
    """

    weights: Floats
    means: Floats
    variances: Floats

    def loss(self, points: Floats) -> Floats:
        return -np.logaddexp.reduce(self.log_joint(points), axis=1)

    def labels(self, points: Floats) -> Indices:
        """The likeliest component of each point, shape (n,)."""
        return self.log_joint(points).argmax(axis=1)

    def log_joint(self, points: Floats) -> Floats:
        """ln(weight × density) of each point under each component, shape (n, k)."""
        points = np.asarray(points, dtype=np.float64)
        if points.ndim != 2 or points.shape[1] != self.means.shape[1]:
            raise ValueError(
                f"This mixture scores points of shape (n, {self.means.shape[1]}), not {points.shape}."
            )
        log_volumes = np.log(2 * np.pi * self.variances).sum(axis=1)
        return _log_joint(points, self.weights, self.means, self.variances, log_volumes)


@compiled
def _log_joint(
    points: Floats, weights: Floats, means: Floats, variances: Floats, log_volumes: Floats
) -> Floats:
    result = np.empty((len(points), len(weights)))
    for j in range(len(weights)):
        peak = np.log(weights[j]) - log_volumes[j] / 2
        for i in range(len(points)):
            distance = 0.0
            for f in range(points.shape[1]):
                distance += (points[i, f] - means[j, f]) ** 2 / variances[j, f]
            result[i, j] = peak - distance / 2
    return result
