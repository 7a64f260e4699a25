"""EM for a Gaussian mixture, which refits only the components whose points have changed."""

import numpy as np

from helpers.checks import Floats, Indices
from helpers.compiled import compiled
from helpers.models import Mixture
from helpers.solvers.base import Problem
from helpers.solvers.fast.history import History

STEPS_FROM_A_START = 100
STEPS_A_ROUND = 5
# EM stops when a step gains less than this many nats for each coordinate of the means.
TOLERANCE = 5e-4
# A start is given up when this many steps like its last would not catch up with the fits that are kept.
HOPELESS_STEPS = 10
# A component is refitted once the responsibilities that it was fitted to are out by this many points.
STALE_MASS = 1e-2
# Responsibilities below e^-36 cannot change a sum in float64. Skipping them also avoids denormal numbers.
NEGLIGIBLE = -36.0


class MixtureFit:
    """A mixture and its exact total loss on the history, started from hard labels."""

    def __init__(self, history: History, problem: Problem, labels: Indices, to_beat: float = np.inf) -> None:
        self.history, self._problem = history, problem
        k, size = problem.k, history.size
        self._masses = np.zeros(k)
        self._means, self._variances = np.tile(history.points[0], (k, 1)), np.ones((k, problem.dimension))
        self._log_densities = np.zeros((history.capacity, k))
        self._shares = np.zeros((history.capacity, k))  # weight × responsibility
        self._fitted_shares = np.zeros((history.capacity, k))
        self._shares[np.arange(size), labels] = history.weights
        self._scored = 0
        self.resolution = 20 * TOLERANCE * self._means.size  # totals this close are one fit, unconverged
        self._run(STEPS_FROM_A_START, np.ones(k, bool), to_beat)

    @property
    def labels(self) -> Indices:
        return self._shares[: self.history.size].argmax(axis=1)

    def model(self) -> Mixture:
        return Mixture(self._masses / self._masses.sum(), self._means.copy(), self._variances.copy())

    def settle(self) -> None:
        """Score the points that have arrived, and take a few EM steps."""
        if missing := self.history.capacity - len(self._shares):
            self._log_densities, self._shares, self._fitted_shares = (
                np.pad(array, ((0, missing), (0, 0)))
                for array in (self._log_densities, self._shares, self._fitted_shares)
            )
        self._run(STEPS_A_ROUND, np.zeros(self._problem.k, bool))

    def _run(self, steps: int, stale: np.ndarray, to_beat: float = np.inf) -> None:
        self.total = _em(
            self.history.points, self.history.weights, self._scored, stale, steps, to_beat,
            self._problem.spherical, self._problem.reg_covar, self._masses, self._means, self._variances,
            self._log_densities, self._shares, self._fitted_shares,
        )  # fmt: skip
        self._scored = self.history.size


@compiled
def _em(
    points: Floats, weights: Floats, scored: int, stale: np.ndarray, steps: int, to_beat: float,
    spherical: bool, reg_covar: float, masses: Floats, means: Floats, variances: Floats,
    log_densities: Floats, shares: Floats, fitted_shares: Floats,
) -> float:  # fmt: skip
    total = np.inf
    if not stale.any():
        _score(points, scored, np.arange(len(masses)), means, variances, log_densities)
        _expect(weights, masses, log_densities, shares, fitted_shares, stale)
    for _ in range(steps):
        components = np.flatnonzero(stale)
        for j in components:
            fitted_shares[: len(points), j] = shares[: len(points), j]
            masses[j] = _refit(points, shares[:, j], spherical, reg_covar, means[j], variances[j])
        _score(points, 0, components, means, variances, log_densities)
        previous, total = total, _expect(weights, masses, log_densities, shares, fitted_shares, stale)
        least_gain = max(TOLERANCE * means.size, (total - to_beat) / HOPELESS_STEPS)
        if previous - total < least_gain or not stale.any():
            break
    return total


@compiled
def _refit(
    points: Floats, shares: Floats, spherical: bool, reg_covar: float, mean: Floats, variance: Floats
) -> float:
    """The M-step for one component, in place. Returns its mass."""
    size, dimension = points.shape
    # Moments about a point of the component itself lose no digits, whatever the offset.
    origin = points[shares[:size].argmax()]
    mass, first, second = 0.0, np.zeros(dimension), np.zeros(dimension)
    for i in range(size):
        share = shares[i]
        if share > 0:
            mass += share
            for f in range(dimension):
                offset = points[i, f] - origin[f]
                first[f] += share * offset
                second[f] += share * offset * offset
    if mass > 0:
        for f in range(dimension):
            mean[f] = origin[f] + first[f] / mass
            variance[f] = max(second[f] / mass - (first[f] / mass) ** 2, 0.0) + reg_covar
        if spherical:
            variance[:] = variance.mean()
    return mass


@compiled
def _score(
    points: Floats, start: int, components: Indices, means: Floats, variances: Floats, log_densities: Floats
) -> None:
    """The log densities of the points from `start` on, under these components."""
    dimension = points.shape[1]
    precisions, log_volumes = np.empty((len(components), dimension)), np.zeros(len(components))
    for place, j in enumerate(components):
        logarithm = 0.0
        for f in range(dimension):
            if f == 0 or variances[j, f] != variances[j, f - 1]:
                logarithm = np.log(2 * np.pi * variances[j, f])
            log_volumes[place] += logarithm
            precisions[place, f] = 1 / variances[j, f]
    # Four points at a time, so that each mean and precision is loaded a quarter as often.
    last = len(points) - 1
    for i in range(start, len(points), 4):
        rows = (i, min(i + 1, last), min(i + 2, last), min(i + 3, last))
        for place, j in enumerate(components):
            a = b = c = d = 0.0
            for f in range(dimension):
                mean, precision = means[j, f], precisions[place, f]
                a += (points[rows[0], f] - mean) ** 2 * precision
                b += (points[rows[1], f] - mean) ** 2 * precision
                c += (points[rows[2], f] - mean) ** 2 * precision
                d += (points[rows[3], f] - mean) ** 2 * precision
            for turn, distance in enumerate((a, b, c, d)):
                log_densities[rows[turn], j] = -(log_volumes[place] + distance) / 2


@compiled
def _expect(
    weights: Floats,
    masses: Floats,
    log_densities: Floats,
    shares: Floats,
    fitted_shares: Floats,
    stale: np.ndarray,
) -> float:
    """The E-step, in place. Marks the components to refit, and returns the total loss."""
    k = len(masses)
    log_weights, drift, total = np.log(masses / masses.sum()), np.zeros(k), 0.0
    for i in range(len(weights)):
        peak = -np.inf
        for j in range(k):
            peak = max(peak, log_weights[j] + log_densities[i, j])
        density = 0.0
        for j in range(k):
            gap = log_weights[j] + log_densities[i, j] - peak
            shares[i, j] = 1.0 if gap == 0 else np.exp(gap) if gap > NEGLIGIBLE else 0.0
            density += shares[i, j]
        total -= weights[i] * (peak + np.log(density))
        for j in range(k):
            shares[i, j] *= weights[i] / density
            drift[j] += abs(shares[i, j] - fitted_shares[i, j])
    stale[:] = drift > STALE_MASS
    return total
