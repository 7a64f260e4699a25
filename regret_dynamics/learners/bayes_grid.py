"""The Bayes average of all mixtures of two Gaussians on a line (notebook 12).

The average is an integral over five parameters. It is taken on a grid of Sobol points, which is laid anew
round the best fits whenever the posterior has moved or narrowed. Each point is weighted by its prior and
its likelihood, over how densely the grid is laid there. That is importance sampling, with nothing random.

A grid point is (a, b, c, d, e) in the unit cube. The first weight is sin²(πa/2), the means are b and c of the
way along the range, and the log variances are d² and e² of the way along theirs. So a posterior that is
pressed against the floor, or against a weight of 0, is still about normal.
"""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, softmax
from scipy.stats import qmc

from regret_dynamics.arrays import Floats
from regret_dynamics.compiled import compiled
from regret_dynamics.learners.base import BoundsWatch, Briefing
from regret_dynamics.models import Mixture
from regret_dynamics.solvers import weighted_em
from regret_dynamics.solvers.history import History

# The grid has this many points from the prior, and as many round each of the best few fits.
PATCH, FEW_FITS = 1024, 4
# An adversary can keep many fits tied. So each that is within so many nats gets a smaller patch.
SMALL_PATCH, WITHIN, MOST_FITS = 64, 20, 256
WIDENING = 1.4  # of a patch over the posterior, whose tails it must cover
# It is laid anew when the stream has grown by this factor, or when too few of its points still count.
GROWTH, FEW_COUNT = 1.25, 16
EM_TOLERANCE, EM_STEPS = 0.01, 100  # in nats on the whole stream


class BayesGrid:
    """The prior is uniform in the weight, in the means within `bounds`, and in the log variances.

    In round t a share of 1/(t + 1)² goes to the prior's own prediction, so no surprise costs very much.
    """

    improper = True
    _due: float
    _least_count: float

    def __init__(self, briefing: Briefing) -> None:
        briefing.mixture_family("bayes-grid")
        if (briefing.problem.k, briefing.problem.dimension) != (2, 1):
            raise ValueError("learner='bayes-grid' needs one feature and k = 2. Use learner='bayes'.")
        self._bounds = BoundsWatch(briefing, "bayes-grid")
        self._low, self._range = self._bounds.low[0], (self._bounds.high - self._bounds.low)[0]
        # Inside, the range is from 0 to 1.
        self._floor = float(np.ravel(briefing.problem.reg_covar)[0]) / self._range**2
        self._log_span = 1 + np.log1p(1 / self._floor)
        self._history, self._rounds = History(1), 0
        self._fits = np.empty((0, 3, 2))
        self._lay(_from_the_prior(), np.zeros(PATCH))

    def play(self) -> Mixture:
        if self._is_stale:
            self._lay_round_fits()
        share = 1 / (self._rounds + 2) ** 2
        chances = (1 - share) * softmax(self._log_weights)
        chances[:PATCH] += share / PATCH
        weights, means, variances = (
            self._mixtures[chances > 1e-12 * share].transpose(1, 0, 2).reshape(3, -1, 1)
        )
        weights = weights[:, 0] * chances[chances > 1e-12 * share].repeat(2)
        return Mixture(weights / weights.sum(), self._low + self._range * means, self._range**2 * variances)

    def learn(self, point: Floats) -> None:
        self._bounds.check(point)
        self._history.add(place := (point - self._low) / self._range, 1.0)
        self._log_weights += _log_likelihoods(self._mixtures, place, np.ones(1))
        self._rounds += 1
        self._is_stale = self._rounds >= self._due or _counting(self._log_weights) < self._least_count

    def bound(self, t: ArrayLike) -> Floats:
        """The most regret that the exact average can have after t rounds, on any stream within the bounds."""
        fixed = 2 * np.log1p(self._floor**-0.5) + 2 * np.log(self._log_span) + 5
        return 5 * np.log1p(np.asarray(t, dtype=float)) + fixed

    def _lay(self, grid: Floats, log_weights: Floats) -> None:
        self._mixtures, self._log_weights, self._is_stale = self._as_mixtures(grid), log_weights, False
        self._due, self._least_count = GROWTH * self._rounds, min(FEW_COUNT, _counting(log_weights) / 3)

    def _lay_round_fits(self) -> None:
        centres = self._best_fits()
        shapes = [self._shape_at(centre) for centre in centres]
        sizes = np.where(np.arange(len(centres)) < FEW_FITS, PATCH, SMALL_PATCH)
        patches = list(zip(centres, shapes, sizes, strict=True))
        laid = np.vstack(
            [centre + ndtri(_sobol(size)) @ np.linalg.inv(shape) for centre, shape, size in patches]
        )
        grid = np.vstack([_from_the_prior(), laid[((laid > 0) & (laid < 1)).all(axis=1)]])
        # A mixture is the same with its components swapped.
        both = np.array([grid, np.column_stack([1 - grid[:, 0], grid[:, [2, 1, 4, 3]]])])
        density = PATCH * (prior := _prior(grid))
        for centre, shape, size in patches:
            normal = np.exp(-(((both - centre) @ shape) ** 2).sum(axis=2).clip(max=400) / 2).mean(axis=0)
            density += size * abs(np.linalg.det(shape)) * (2 * np.pi) ** -2.5 * normal
        self._lay(grid, np.log(prior / density) + self._log_likelihood(grid))

    def _best_fits(self) -> Floats:
        """EM from the last fits, and from splits round the newest, the outermost and the repeated places."""
        places, counts = self._history.points[:, 0], self._history.weights
        gaps = np.abs(places - np.r_[places[-1], np.quantile(places, [0, 0.5, 1], method="lower")][:, None])
        inside = np.vstack(gaps <= np.quantile(gaps, [0, 0.15, 0.5], axis=1, keepdims=True, method="lower"))
        commonest = counts.argsort()[-MOST_FITS:]
        inside = np.vstack([inside, places == places[commonest[counts[commonest] > 1], None]])
        shares = counts * (np.stack([inside, ~inside], axis=1) + 1e-9)
        means = shares @ places / (sizes := shares.sum(axis=2))
        variances = (shares * (places - means[..., None]) ** 2).sum(axis=2) / sizes + self._floor
        starts = np.vstack([self._fits, np.stack([sizes / self._rounds, means, variances], axis=1)])
        fits, totals = weighted_em(places, counts, starts, self._floor, EM_TOLERANCE / self._rounds, EM_STEPS)
        fits, totals = fits[totals.argsort()], np.sort(totals)
        weights, means, variances = np.take_along_axis(fits, fits[:, 2:].argsort(), axis=2).transpose(1, 0, 2)
        octaves = np.log2(variances / self._floor).round()
        looks = np.hstack([10 * weights, means / np.sqrt(self._floor * 2**octaves), octaves]).round()
        kept = np.sort(np.unique(looks, axis=0, return_index=True)[1])[:MOST_FITS]
        kept = kept[: max(FEW_FITS, np.count_nonzero(totals[kept] < totals[0] + WITHIN))]
        self._fits = fits[kept]
        heights = np.log(np.maximum(variances / self._floor - 1, 1)) / self._log_span  # EM adds the floor
        angles = np.arcsin(weights[:, 0] ** 0.5) / (np.pi / 2)
        return np.column_stack([angles, means, heights**0.5])[kept].clip(0, 1)

    def _shape_at(self, centre: Floats) -> Floats:
        """A matrix that takes offsets from a fit to standard normal ones, from the likelihood's curvature."""
        weights, _, variances = self._as_mixtures(centre[None])[0]
        sizes = 1 + self._rounds * weights
        of_variances = 1 / np.sqrt(sizes * self._log_span * (1 + 2 * self._log_span * centre[3:] ** 2))
        steps = np.r_[1 / np.pi / self._rounds**0.5, np.sqrt(variances / sizes), of_variances].clip(max=0.2)
        moves, signs = np.diag(steps), np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
        corners = np.array([centre + (a * moves[:, None] + b * moves) / 2 for a, b in signs])
        values = self._log_likelihood(corners.reshape(-1, 5)).reshape(4, 5, 5)
        # The prior alone has a curvature of about 12.
        curvatures, axes = np.linalg.eigh(-np.tensordot(signs.prod(axis=1), values, 1) + 12 * moves**2)
        return axes * np.sqrt(np.abs(curvatures).clip(12 * steps.min() ** 2)) / steps[:, None] / WIDENING

    def _as_mixtures(self, grid: Floats) -> Floats:
        """(n, 3, 2): rows of weights, means and variances."""
        weights = np.column_stack([np.sin(np.pi / 2 * grid[:, 0]), np.cos(np.pi / 2 * grid[:, 0])]) ** 2
        return np.stack(
            [weights, grid[:, 1:3], self._floor * np.exp(self._log_span * grid[:, 3:] ** 2)], axis=1
        )

    def _log_likelihood(self, grid: Floats) -> Floats:
        return _log_likelihoods(self._as_mixtures(grid), self._history.points[:, 0], self._history.weights)


def _counting(log_weights: Floats) -> float:
    """The effective number of points."""
    return 1 / (softmax(log_weights) ** 2).sum()


def _prior(grid: Floats) -> Floats:
    return 2 * np.pi * np.sin(np.pi * grid[:, 0]) * grid[:, 3] * grid[:, 4]


@cache
def _sobol(size: int) -> Floats:
    return qmc.Sobol(5, scramble=False).random(size) + 0.5 / size


def _from_the_prior() -> Floats:
    even = _sobol(PATCH)
    return np.column_stack([np.arcsin(even[:, 0] ** 0.5) / (np.pi / 2), even[:, 1:3], even[:, 3:] ** 0.5])


@compiled
def _log_likelihoods(mixtures: Floats, places: Floats, counts: Floats) -> Floats:
    totals = np.zeros(len(mixtures))
    for row in range(len(mixtures)):
        weights, means, variances = mixtures[row, 0], mixtures[row, 1], mixtures[row, 2]
        first = np.log(weights[0] / np.sqrt(2 * np.pi * variances[0]))
        second = np.log(weights[1] / np.sqrt(2 * np.pi * variances[1]))
        for i in range(len(places)):
            a = first - (places[i] - means[0]) ** 2 / (2 * variances[0])
            b = second - (places[i] - means[1]) ** 2 / (2 * variances[1])
            totals[row] += counts[i] * (max(a, b) + (np.log1p(np.exp(-abs(a - b))) if abs(a - b) < 30 else 0))
    return totals
