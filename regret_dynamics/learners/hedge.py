"""Exponential weights over every choice of k centres from a grid, at AdaHedge's rate (notebook 07)."""

import warnings
from itertools import chain, combinations, product
from math import comb, log10

import numpy as np
from numpy.typing import ArrayLike

from regret_dynamics.checks import Floats, Indices, whole_number
from regret_dynamics.compiled import compiled
from regret_dynamics.learners.base import Briefing
from regret_dynamics.models import CentreFamily, KMeansFamily, Model

# A round visits every expert. These keep it to about a millisecond.
FINEST_DEFAULT_GRID, EXPERTS_BY_DEFAULT = 64, 100_000
# The table of experts holds k numbers for each, and the table of sites d for each: 80 MB at most, apiece.
MOST_ENTRIES = 10_000_000
# Choosing more sites than this gives over 2^64 experts, which are not worth counting.
MOST_CHOSEN = 64
# Lower log weights count for nothing, and would slow the arithmetic as they underflow.
LOWEST_LOG_WEIGHT = -200.0
# A point outside the bounds by this share of their range is out by rounding alone.
BOUNDS_SLACK = 1e-9


class Hedge:
    """Cuts each feature's range into `grid` cells. Their middles are the sites, and k sites make an expert.

    It plays an expert with a chance in proportion to exp(−rate × its loss so far). The rate is ln(experts)
    over the sum of the past mixability gaps, so it needs neither the horizon nor the size of the losses.
    By default `grid` is the finest, up to 64, that gives at most 100,000 experts.
    """

    def __init__(self, briefing: Briefing, grid: int | None = None) -> None:
        problem = briefing.problem
        if not isinstance(problem.family, CentreFamily):
            raise ValueError(
                f"learner='hedge' cannot play model={problem.model!r}: its experts are sets of k centres, "
                "and this model is not a CentreFamily, which centres alone would fix. Use learner='ftpl'."
            )
        self._family = problem.family
        self._low, self._high = briefing.box("hedge")
        self.grid = _choose_grid(grid, problem.dimension, problem.k)
        cells = np.fromiter(chain.from_iterable(product(range(self.grid), repeat=problem.dimension)), float)
        self.sites = (
            self._low + (self._high - self._low) * (cells.reshape(-1, problem.dimension) + 0.5) / self.grid
        )
        choices = chain.from_iterable(combinations(range(len(self.sites)), problem.k))
        self.experts = np.fromiter(choices, np.int64).reshape(-1, problem.k)
        self.chances = np.full(len(self.experts), 1 / len(self.experts))
        self._behind = np.zeros(len(self.experts))  # each expert's loss so far, less the best one's
        self._gaps, self._potential = 0.0, 0.0
        self._rng = briefing.private_rng()
        self._has_warned = False

    def play(self) -> Model:
        return self._family.model(self.sites[self.experts[_pick(self.chances, self._rng.random())]])

    def learn(self, point: Floats) -> None:
        self._warn_if_outside(point)
        paid, best_gain = _charge(self._to_sites(point), self.experts, self.chances, self._behind)
        mix_loss = best_gain + self._reweigh() - self._potential
        self._gaps += max(paid - mix_loss, 0.0)
        self._potential = self._reweigh()

    def expected_loss(self, points: Floats) -> Floats:
        """The next play's mean loss at each of the (n, d) points, exactly."""
        return np.array([_mean_loss(self._to_sites(point), self.experts, self.chances) for point in points])

    def bound(self, t: ArrayLike) -> tuple[Floats, Floats]:
        """Two terms whose sum bounds the expected k-means regret, on any stream within the bounds.

        The first is AdaHedge's regret to the best expert: S·(√(t ln N) + 4/3 ln N + 2), for N experts and
        losses from 0 to S. The second is what moving the best centres to the nearest sites can cost.
        """
        if not isinstance(self._family, KMeansFamily):
            raise ValueError("The bound is for squared distances. It does not hold under another loss.")
        t, log_experts = np.asarray(t, dtype=float), np.log(len(self.experts))
        diameter = float(((self._high - self._low) ** 2).sum())
        learning = diameter * (np.sqrt(t * log_experts) + 4 / 3 * log_experts + 2)
        return learning, t * diameter / (2 * self.grid) ** 2

    def _to_sites(self, point: Floats) -> Floats:
        return self._family.to_sites(point, self.sites)

    def _reweigh(self) -> float:
        """Set the chances for the present rate. Returns −ln(mean of exp(−rate × behind)) / rate."""
        if self._gaps == 0 or len(self.experts) == 1:  # the rate is infinite: follow the leaders
            self.chances = (self._behind == 0) / np.count_nonzero(self._behind == 0)
            return 0.0
        rate = np.log(len(self.experts)) / self._gaps
        weights = np.exp(np.maximum(-rate * self._behind, LOWEST_LOG_WEIGHT))
        total = weights.sum()
        self.chances = weights / total
        return float(-np.log(total / len(weights)) / rate)

    def _warn_if_outside(self, point: Floats) -> None:
        slack = BOUNDS_SLACK * (self._high - self._low)
        if not self._has_warned and ((point < self._low - slack) | (point > self._high + slack)).any():
            self._has_warned = True
            warnings.warn(
                "A point lies outside bounds, where hedge has no centres. Widen them.", stacklevel=4
            )


def _choose_grid(asked: int | None, dimension: int, k: int) -> int:
    """Counts the experts with integers alone, so that nothing is allocated for a grid that is refused."""
    coarsest = next(grid for grid in range(2, k + 2) if grid**dimension >= k)

    def experts(grid: int) -> float:
        sites = grid**dimension
        is_countable = sites * dimension <= MOST_ENTRIES and min(k, sites - k) < MOST_CHOSEN
        return comb(sites, k) if is_countable else np.inf

    if asked is None:
        grids = range(coarsest, FINEST_DEFAULT_GRID + 1)
        grid = max((grid for grid in grids if experts(grid) <= EXPERTS_BY_DEFAULT), default=coarsest)
    else:
        grid = whole_number(asked, "grid", least=coarsest)
    if experts(grid) * k > MOST_ENTRIES:
        remedy = "Lower grid, or use" if experts(coarsest) * k <= MOST_ENTRIES else "No grid will do. Use"
        raise ValueError(
            f"hedge's grid is too large: {grid} cells in each of {dimension} features give about "
            f"10^{dimension * log10(grid):.0f} sites, and each choice of k = {k} of them is an expert. "
            f"The limit is {MOST_ENTRIES // k:,} experts. {remedy} learner='ftpl', which needs no grid."
        )
    return grid


@compiled
def _pick(chances: Floats, draw: float) -> int:
    for expert in range(len(chances)):
        draw -= chances[expert]
        if draw < 0:
            return expert
    return int(chances.argmax())


@compiled
def _losses(to_sites: Floats, experts: Indices) -> Floats:
    losses = np.empty(len(experts))
    for expert in range(len(experts)):
        least = to_sites[experts[expert, 0]]
        for j in range(1, experts.shape[1]):
            least = min(least, to_sites[experts[expert, j]])
        losses[expert] = least
    return losses


@compiled
def _mean_loss(to_sites: Floats, experts: Indices, chances: Floats) -> float:
    return (_losses(to_sites, experts) * chances).sum()


@compiled
def _charge(to_sites: Floats, experts: Indices, chances: Floats, behind: Floats) -> tuple[float, float]:
    """Add a round's losses. Returns their mean under `chances`, and how much the best total has grown."""
    losses = _losses(to_sites, experts)
    behind += losses
    best_gain = behind.min()
    behind -= best_gain
    return (losses * chances).sum(), best_gain
