"""Solvers under a Bregman divergence: the bridge from the report to the slides (notebook 07)."""

from numbers import Real
from operator import attrgetter

import numpy as np

from helpers.bregman import Sample, annealing, as_divergence, hard_steps, plus_plus_start, power_steps
from helpers.bregman.starts import STARTS
from helpers.checks import Floats, look_up, positive_number
from helpers.solvers.base import Fit, Problem, Solver

POPULATION = 2
STARTS_SCALE = 100.0
MOST_STARTS_A_ROUND = 10


class FastBregman(Solver):
    """Keeps the best few fits, settles them with hard steps each round, and lets new starts challenge them.

    Round t tries about `effort × 100 / t` starts, and one more if its point is worth a centre of its own.
    """

    def __init__(self, problem: Problem, seed: int = 0, effort: float = 1.0) -> None:
        super().__init__(problem)
        self._divergence = problem.divergence or as_divergence("gaussian")
        self._effort = positive_number(effort, "effort")
        self._rng = np.random.default_rng(seed)
        self._rows: dict[bytes, int] = {}  # a repeated point is stored once, with a weight
        self._points, self._weights = np.empty((0, problem.dimension)), np.empty(0)
        self._candidates: list[Floats] = []  # centres, best first
        self._rounds, self._starts_due, self._newest = 0, 0.0, 0
        self._fit: Fit | None = None

    def add(self, point: Floats, weight: float = 1.0) -> None:
        row = self._rows.setdefault((point + 0.0).tobytes(), len(self._points))
        if row == len(self._points):
            self._points, self._weights = np.vstack([self._points, point]), np.append(self._weights, 0.0)
        self._weights[row] += weight
        self._rounds += 1
        self._starts_due += self._effort * STARTS_SCALE / self._rounds
        self._newest, self._fit = row, None

    def sample(self) -> Sample:
        return Sample(self._points, self._divergence, self._weights)

    def solve(self) -> Fit:
        if self._fit is None:
            self._fit = self._search(self.sample())
        return self._fit

    def _search(self, sample: Sample) -> Fit:
        k, size = self.problem.k, len(self._points)
        starts = self._candidates or [plus_plus_start(sample, k, self._rng)]
        if size <= k:
            starts = [self._points[np.arange(k) % size]]
        elif k > 1:
            nearest = sample.assign(starts[0])[1] * self._weights
            if nearest[self._newest] > nearest.sum() / (4 * k):
                starts = starts + [self._swapped(starts[0], j, self._newest) for j in range(k)]
            for _ in range(int(min(self._starts_due, MOST_STARTS_A_ROUND * self._effort))):
                starts = [*starts, self._propose(sample, starts[0])]
        self._starts_due %= 1
        fits = sorted((hard_steps(sample, each, relocate=True) for each in starts), key=attrgetter("inertia"))
        pairs = zip(fits, fits[1:], strict=False)
        distinct = [fits[0], *(fit for ahead, fit in pairs if fit.inertia > ahead.inertia * (1 + 1e-9))]
        self._candidates = [fit.centres for fit in distinct[:POPULATION]]
        return Fit(self.problem.centres(fits[0].centres), fits[0].inertia)

    def _propose(self, sample: Sample, leader: Floats) -> Floats:
        if self._rng.random() < 0.5:
            return plus_plus_start(sample, self.problem.k, self._rng)
        return self._swapped(leader, self._rng.integers(len(leader)), self._rng.integers(len(self._points)))

    def _swapped(self, centres: Floats, j: int | np.integer, row: int | np.integer) -> Floats:
        swapped = centres.copy()
        swapped[j] = self._points[row]
        return swapped


class HardBregman(Solver):
    """A cheap leader: hard clustering from one new start each round. `FastBregman` is its comparator."""

    def __init__(self, problem: Problem, seed: int = 0, init: str = "k-means++") -> None:
        super().__init__(problem)
        self._draw = look_up(STARTS, init, "init")
        self._seed, self._rounds = seed, 0
        self._comparator = FastBregman(problem, seed)
        self._fit: Fit | None = None

    def add(self, point: Floats) -> None:
        self._comparator.add(point)
        self._rounds += 1
        self._fit = None

    def solve(self) -> Fit:
        if self._fit is None:
            sample = self._comparator.sample()
            # The start depends on the seed and the round alone, so hard and power get the same ones.
            start = self._draw(sample, self.problem.k, np.random.default_rng([self._seed, self._rounds]))
            fit = hard_steps(sample, self._soften(sample, start))
            self._fit = Fit(self.problem.centres(fit.centres), fit.inertia)
        return self._fit

    def solve_thoroughly(self) -> Fit:
        return min(self._comparator.solve(), self.solve(), key=attrgetter("total"))

    def _soften(self, sample: Sample, start: Floats) -> Floats:
        return start


class PowerBregman(HardBregman):
    """The same cheap leader, with power steps annealed from `s0` before its hard steps."""

    def __init__(self, problem: Problem, seed: int = 0, init: str = "k-means++", s0: float = -3.0) -> None:
        super().__init__(problem, seed, init)
        if not (isinstance(s0, Real) and -np.inf < s0 < 0):
            raise ValueError(f"s0 must be a finite negative number, such as -3, not {s0!r}.")
        self._s0: float = float(s0)

    def _soften(self, sample: Sample, start: Floats) -> Floats:
        return power_steps(sample, start, annealing(self._s0)).centres
