"""A point pays its negative log-likelihood under k Gaussians: equation (6) of the report (notebook 01)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from regret_dynamics.arrays import Floats, Indices
from regret_dynamics.compiled import compiled
from regret_dynamics.models.centres import scored_rows
from regret_dynamics.models.family import Family, Model, Solvers, played_rows
from regret_dynamics.models.spread import FLOOR_SHARE, spreads

LEAST_FLOOR = 1e-300  # its inverse is finite
WEIGHTS_SUM_TOLERANCE = 1e-6  # lets weights in float32 pass


@dataclass(frozen=True, eq=False)
class Mixture:
    """A Gaussian mixture.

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

    def scaled(self, factors: Floats) -> "Mixture":
        """The mixture of the points times these (d,) factors."""
        return Mixture(self.weights, self.means * factors, self.variances * factors**2)

    def log_joint(self, points: Floats) -> Floats:
        """ln(weight × density) of each point under each component, shape (n, k)."""
        return log_joint(scored_rows(points, self.means), self.weights, self.means, self.variances)


class MixtureFamily(Family):
    """Mixtures whose components have one variance each if `spherical`, and otherwise one a feature."""

    builds_plays = True

    def __init__(self, solvers: Solvers, spherical: bool) -> None:
        super().__init__(solvers)
        self.spherical = spherical

    def floor_for(self, points: Floats) -> float | Floats:
        widths = spreads(points, pooled=self.spherical)
        floors = np.maximum(FLOOR_SHARE * np.where(widths > 0, widths, 1) ** 2, LEAST_FLOOR)
        return float(floors[0]) if self.spherical else floors

    def accept(self, played: Any, k: int, dimension: int) -> Model:
        if not isinstance(played, Mixture):
            raise ValueError(
                f"This model scores a regret_dynamics.models.Mixture, but the play was "
                f"{type(played).__name__}. Change the model, or what play() returns."
            )
        means = played_rows(played.means, k, dimension)
        weights, variances = np.array(played.weights, dtype=float), np.array(played.variances, dtype=float)
        sums_to_one = abs(weights.sum() - 1) < WEIGHTS_SUM_TOLERANCE
        if weights.shape != means.shape[:1] or not (weights.min() >= 0 and sums_to_one):
            raise ValueError(
                f"A mixture needs a weight of 0 or more for each mean, summing to 1: not {weights}."
            )
        if variances.shape != means.shape or not 0 < variances.min() <= variances.max() < np.inf:
            raise ValueError(
                f"A mixture needs positive, finite variances of its means' shape, {means.shape}."
            )
        if self.spherical and not np.allclose(variances, variances[:, :1], atol=0):
            raise ValueError("The learner played a variance for each feature. Use model='gmm-diag'.")
        return Mixture(weights, means, variances)


@compiled
def log_joint(points: Floats, weights: Floats, means: Floats, variances: Floats) -> Floats:
    result = np.empty((len(points), len(weights)))
    fill_log_densities(points, np.arange(len(weights)), means, variances, result)
    for j in range(len(weights)):
        log_weight = np.log(weights[j])
        for i in range(len(points)):
            result[i, j] += log_weight
    return result


@compiled
def log_product(values: Floats) -> float:
    """The sum of the logarithms, of which it takes only as many as keep the product in range."""
    total, product = 0.0, 1.0
    for value in values:
        if 1e-280 < product * value < 1e280:
            product *= value
        else:
            total, product = total + np.log(product), value
    return total + np.log(product)


@compiled
def fill_log_densities(
    points: Floats, chosen: Indices, means: Floats, variances: Floats, out: Floats
) -> None:
    """Set `out[i, j]` to the log density of point i under component j, for each j in `chosen`."""
    dimension = points.shape[1]
    precisions, log_volumes = np.empty((len(chosen), dimension)), np.zeros(len(chosen))
    for place, j in enumerate(chosen):
        log_volumes[place] = dimension * np.log(2 * np.pi) + log_product(variances[j])
        for f in range(dimension):
            precisions[place, f] = 1 / variances[j, f]
    # Four points at a time, so that each mean and precision is loaded a quarter as often.
    last = len(points) - 1
    for i in range(0, len(points), 4):
        rows = (i, min(i + 1, last), min(i + 2, last), min(i + 3, last))
        for place, j in enumerate(chosen):
            a = b = c = d = 0.0
            for f in range(dimension):
                mean, precision = means[j, f], precisions[place, f]
                a += (points[rows[0], f] - mean) ** 2 * precision
                b += (points[rows[1], f] - mean) ** 2 * precision
                c += (points[rows[2], f] - mean) ** 2 * precision
                d += (points[rows[3], f] - mean) ** 2 * precision
            for turn, distance in enumerate((a, b, c, d)):
                out[rows[turn], j] = -(log_volumes[place] + distance) / 2
