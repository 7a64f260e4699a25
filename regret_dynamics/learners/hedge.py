"""Exponential weights over every choice of k centres from a grid (notebook 07).

The method is Theorem 2.1 of Cohen-Addad, Guedj, Kanade and Rom (2019). They set the grid from the horizon,
and we refine it as the stream grows.
"""

import sys
import warnings
from functools import partial
from itertools import chain, combinations, product
from math import comb, log10

import numpy as np
from numpy.typing import ArrayLike

from regret_dynamics.arrays import Floats, Indices
from regret_dynamics.checks import whole_number
from regret_dynamics.compiled import compiled
from regret_dynamics.learners.adahedge import AdaHedge
from regret_dynamics.learners.base import BoundsWatch, Briefing
from regret_dynamics.models import KMeansFamily, Model

# A round visits every expert. These keep it to about a millisecond.
FINEST_DEFAULT_GRID, EXPERTS_BY_DEFAULT = 64, 100_000
# A grid's price is linear in t, and falls as 1/grid². So it doubles each time that t grows 16 times.
FIRST_PHASE, PHASE_GROWTH, MOST_REFINED_EXPERTS = 4096, 16, 1_000_000
# The table of experts holds k numbers for each, and the table of sites d for each: 80 MB at most, apiece.
MOST_ENTRIES = 10_000_000
# Choosing more sites than this gives over 2^64 experts, which are not worth counting.
MOST_CHOSEN = 64
# On a finer grid no expert starts further behind than this many times the gaps so far.
MOST_HANDICAP = 2


class Hedge:
    """Cuts each feature's range into `grid` cells. Their middles are the sites, and k sites make an expert.

    It plays an expert with a chance in proportion to exp(−rate × its loss so far), at AdaHedge's rate.

    Parameters
    ----------
    grid : int, optional
        Fixed cells a feature; over 10,000,000 / k experts are refused. By default the finest up to 64 with at
        most 100,000 experts, made up to twice as fine after rounds 4,096, 65,536 and so on.
    """

    def __init__(self, briefing: Briefing, grid: int | None = None) -> None:
        problem, self._family = briefing.problem, briefing.centre_family("hedge")
        self._bounds = BoundsWatch(briefing, "hedge")
        self._k, self._rounds, self._rng = problem.k, 0, briefing.private_rng()
        self._phases, self._may_refine = _phases(grid, problem.dimension, problem.k), grid is None
        self._lay(self._phases[0])
        self._weights = AdaHedge(np.full(len(self.experts), 1 / len(self.experts)))

    @property
    def chances(self) -> Floats:
        return self._weights.chances

    def play(self) -> Model:
        return self._family.model(self.sites[self.experts[_pick(self.chances, self._rng.random())]])

    def learn(self, point: Floats) -> None:
        self._bounds.check(point)
        self._weights.charge(self._note(point, 1.0))
        self._rounds += 1
        if self._rounds in self._phases:
            self._refine(self._phases[self._rounds])
        elif self._may_refine and self._rounds == max(PHASE_GROWTH * max(self._phases), FIRST_PHASE) + 1:
            warnings.warn(
                f"hedge has no room to refine its grid of {self.grid} further, so from round "
                f"{self._rounds:,} its regret may grow linearly.",
                stacklevel=3,
            )

    def expected_loss(self, points: Floats) -> Floats:
        """The next play's mean loss at each of the (n, d) points, exactly."""
        to_sites = (self._family.to_sites(point, self.sites) for point in points)
        return np.array([self.chances @ _losses(each, self.experts) for each in to_sites])

    def bound(self, t: ArrayLike) -> tuple[Floats, Floats]:
        """Two terms whose sum bounds the expected k-means regret, on any stream within the bounds.

        The first is the regret to each phase's best expert, and the second is what moving the best centres
        to the nearest sites can cost. Notebook 07 derives both.
        """
        if not isinstance(self._family, KMeansFamily):
            raise ValueError("The bound is for squared distances. It does not hold under another loss.")
        ranges, starts = self._bounds.high - self._bounds.low, np.array(list(self._phases))
        grids, diameter = np.array(list(self._phases.values())), float((ranges**2).sum())
        log_experts = np.log([_count_experts(int(grid), len(ranges), self._k) for grid in grids])
        rounds = np.clip(np.asarray(t, dtype=float)[..., None] - starts, 0, np.diff(starts, append=np.inf))
        gaps_then, gaps_now = (np.sqrt(each * log_experts) / 2 + 1 for each in (starts, starts + rounds))
        learning = np.where(starts == 0, 2 * gaps_now, (rounds > 0) * (2 * gaps_now + gaps_then))
        return diameter * learning.sum(axis=-1), diameter * (rounds / (2 * grids) ** 2).sum(axis=-1)

    def _lay(self, grid: int) -> None:
        self.grid, low, high = grid, self._bounds.low, self._bounds.high
        cells = np.fromiter(chain.from_iterable(product(range(grid), repeat=len(low))), float)
        self.sites = low + (high - low) * (cells.reshape(-1, len(low)) + 0.5) / grid
        choices = chain.from_iterable(combinations(range(len(self.sites)), self._k))
        self.experts = np.fromiter(choices, np.int64).reshape(-1, self._k)
        self._masses, self._means = np.zeros(len(self.sites)), self.sites.copy()  # of the points in each cell

    def _note(self, point: Floats, weight: float) -> Floats:
        """Count the point in its cell, and return what each expert pays for it."""
        cell = (to_sites := self._family.to_sites(point, self.sites)).argmin()
        self._masses[cell] += weight
        self._means[cell] += weight / self._masses[cell] * (point - self._means[cell])
        return _losses(to_sites, self.experts)

    def _refine(self, grid: int) -> None:
        """The new experts start from what they would have paid for the old cells' means."""
        past = zip(self._means[self._masses > 0], self._masses[self._masses > 0], strict=True)
        self._lay(grid)
        totals, gaps = np.zeros(len(self.experts)), self._weights.gaps
        for mean, mass in past:
            totals += mass * self._note(mean, mass)
        behind = np.minimum(totals - totals.min(), MOST_HANDICAP * gaps)
        self._weights = AdaHedge(np.full(len(totals), 1 / len(totals)), behind, gaps)


def _phases(asked: int | None, dimension: int, k: int) -> dict[int, int]:
    """{the rounds seen before a phase: its grid}."""
    phases, start = {0: (grid := _first_grid(asked, dimension, k))}, FIRST_PHASE
    while asked is None:
        fitting = (
            g for g in range(2 * grid, grid, -1) if _count_experts(g, dimension, k) <= MOST_REFINED_EXPERTS
        )
        if not (grid := next(fitting, 0)) or start > sys.maxsize:
            break
        phases[start], start = grid, PHASE_GROWTH * start
    return phases


def _count_experts(grid: int, dimension: int, k: int) -> float:
    """With integers alone, so that nothing is allocated for a grid that is refused."""
    sites = grid**dimension
    is_countable = sites * dimension <= MOST_ENTRIES and min(k, sites - k) < MOST_CHOSEN
    return comb(sites, k) if is_countable else np.inf


def _first_grid(asked: int | None, dimension: int, k: int) -> int:
    coarsest = next(grid for grid in range(2, k + 2) if grid**dimension >= k)
    experts = partial(_count_experts, dimension=dimension, k=k)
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
