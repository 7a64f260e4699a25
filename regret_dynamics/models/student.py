"""What a mixture predicts once the doubt about its means and variances is averaged out (notebook 12)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from regret_dynamics.arrays import Floats, Indices
from regret_dynamics.compiled import compiled
from regret_dynamics.models.centres import scored_rows
from regret_dynamics.models.mixture import log_product


@dataclass(frozen=True, eq=False)
class StudentMixture:
    """A mixture of Student's t laws. `weights` and `degrees` of freedom are (m,); the others are (m, d).

    `variances` are the squared scales. If `spherical`, a component is one t law in d dimensions, and
    otherwise a product of d independent ones.
    """

    weights: Floats
    means: Floats
    variances: Floats
    degrees: Floats
    spherical: bool

    def loss(self, points: Floats) -> Floats:
        return -np.logaddexp.reduce(self.log_joint(points), axis=1)

    def labels(self, points: Floats) -> Indices:
        """The likeliest component of each point, shape (n,)."""
        return self.log_joint(points).argmax(axis=1)

    def log_joint(self, points: Floats) -> Floats:
        """ln(weight × density) of each point under each component, shape (n, m)."""
        peaks, powers, precisions = self._terms
        return peaks - powers * _falls(
            scored_rows(points, self.means), self.means, precisions, self.spherical
        )

    @cached_property
    def _terms(self) -> tuple[Floats, Floats, Floats]:
        dimension, widths = self.means.shape[1], self.degrees[:, None] * self.variances
        joined = dimension if self.spherical else 1
        powers = (self.degrees + joined) / 2
        peaks = dimension / joined * (gammaln(powers) - gammaln(self.degrees / 2))
        return peaks + np.log(self.weights) - np.log(np.pi * widths).sum(axis=1) / 2, powers, 1 / widths


@dataclass(frozen=True, eq=False)
class Blend:
    """A weighted average of densities. Its clusters are those of the first."""

    shares: Floats
    parts: tuple[StudentMixture, ...]

    @property
    def means(self) -> Floats:
        return self.parts[0].means

    def loss(self, points: Floats) -> Floats:
        return -np.logaddexp.reduce(self.log_joint(points))

    def labels(self, points: Floats) -> Indices:
        return self.parts[0].labels(points)

    def log_joint(self, points: Floats) -> Floats:
        """ln(share × density) of each point under each part, shape (parts, n)."""
        return np.log(self.shares)[:, None] - [part.loss(points) for part in self.parts]


@compiled
def _falls(points: Floats, means: Floats, precisions: Floats, spherical: bool) -> Floats:
    """ln(1 + z²), of the whole distance or summed over the features."""
    falls, terms = np.empty((len(points), len(means))), np.empty(points.shape[1])
    for i in range(len(points)):
        for j in range(len(means)):
            for f in range(len(terms)):
                terms[f] = (points[i, f] - means[j, f]) ** 2 * precisions[j, f] + (not spherical)
            falls[i, j] = np.log1p(terms.sum()) if spherical else log_product(terms)
    return falls
