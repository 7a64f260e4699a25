"""Which fits to keep, and when to try a new start. benchmarks/bench_regret.py judges the settings."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from operator import attrgetter
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from regret_dynamics.checks import Floats, Indices, positive_number
from regret_dynamics.models import Model
from regret_dynamics.solvers.base import Fit, Problem, Solver
from regret_dynamics.solvers.history import History
from regret_dynamics.solvers.kernels.seeding import reseed

# A few points have few local optima, so the first rounds need not try all the starts that they are due.
MOST_STARTS_A_ROUND = 30


class Tuning(NamedTuple):
    population: int  # fits kept: a runner-up often becomes the leader, but each costs an update a round
    starts_scale: float  # round t tries this / t starts, since a start costs more as t grows
    fresh_share: float  # of the starts split all the clusters anew; the others keep most of the leader's
    surprise: float  # a point that costs this share of a whole cluster may deserve its own,
    surprise_starts: int  # and earns this many more starts


class LocalOptimum(Protocol):
    total: float

    @property
    def resolution(self) -> float:
        """Totals this close belong to one fit."""

    @property
    def labels(self) -> Indices: ...

    def settle(self) -> None:
        """Become a local optimum again, after new points."""

    def model(self) -> Model: ...


Candidate = TypeVar("Candidate", bound=LocalOptimum)


class WarmSearch(Solver, ABC, Generic[Candidate]):
    """Keeps the best few fits up to date, and lets new starts challenge them. `effort` scales the starts."""

    tuning: Tuning
    reads_table = True

    def __init__(self, problem: Problem, seed: int = 0, effort: float = 1.0) -> None:
        super().__init__(problem, seed)
        self.history = History(problem.dimension, tabled=self.reads_table)
        self.candidates: list[Candidate] = []  # best first
        self.rounds = 0
        self._effort = positive_number(effort, "effort")
        self._rng = np.random.default_rng(seed)
        self._starts_due = 0.0

    def best_for(self, points: Floats, weights: Floats, near: Any = None) -> Fit:
        other = type(self)(self.problem, self.seed, self._effort)
        other._rng = self._rng
        for point, weight in zip(points, weights, strict=True):
            other.add(point, weight)
        if near is not None and other.history.size > self.problem.k:  # one challenger will do
            other.candidates, other._starts_due = [other._start(near.labels(other.history.points))], 1
        return other.solve()

    def solve_reweighted(self, reweigh: Callable[[Floats], Floats], rng: np.random.Generator) -> Model:
        self.solve()
        history = self.history.reweighted(reweigh(self.history.weights))
        starts = [candidate.labels for candidate in self.candidates]
        if 1 < self.problem.k < history.size:
            starts.append(self._reseeded(history, rng, fresh=False))
        return min((self._optimum(history, labels) for labels in starts), key=attrgetter("total")).model()

    def _absorb(self, point: Floats, weight: float) -> None:
        if self.history.size <= self.problem.k:
            self.candidates = []
        if self._take(point, weight) > self.tuning.surprise:
            self._starts_due += self.tuning.surprise_starts * self._effort
        self.rounds += 1
        self._starts_due += self._starts_in_round(self.rounds) * self._effort

    def _search(self) -> Fit:
        k, size = self.problem.k, self.history.size
        self.candidates = self.candidates or [self._start(np.arange(size) % k)]
        for candidate in self.candidates:
            candidate.settle()
        self._rank()
        if 1 < k < size:
            for _ in range(int(min(self._starts_due, MOST_STARTS_A_ROUND * self._effort))):
                self.candidates.append(self._start(self._propose()))
                self._rank()
        self._starts_due %= 1
        return self._leader()

    def _starts_in_round(self, t: int) -> float:
        return self.tuning.starts_scale / t

    def _rank(self) -> None:
        """Keep the best few, but no two that are the same fit."""
        leader, *rivals = sorted(self.candidates, key=attrgetter("total"))
        self.candidates = [leader]
        for rival in rivals:
            is_distinct = rival.total - self.candidates[-1].total > rival.resolution
            if is_distinct and len(self.candidates) < self.tuning.population:
                self.candidates.append(rival)

    def _propose(self) -> Indices:
        """Labels to start from."""
        return self._reseeded(self.history, self._rng, fresh=self._rng.random() < self.tuning.fresh_share)

    def _reseeded(self, history: History, rng: np.random.Generator, fresh: bool) -> Indices:
        """The leader's labels with up to half of its clusters split anew, or all of them."""
        k = self.problem.k
        clusters = rng.permutation(k)[: k if fresh else rng.integers(2, max(2, k // 2) + 1)]
        return self._split(history, self.candidates[0].labels, clusters, rng)

    def _split(
        self, history: History, labels: Indices, clusters: Indices, rng: np.random.Generator
    ) -> Indices:
        draws = rng.random(len(clusters))
        return reseed(history.points, history.weights, history.table, labels, clusters, draws)

    def _start(self, labels: Indices) -> Candidate:
        """A new candidate."""
        return self._optimum(self.history, labels)

    def _leader(self) -> Fit:
        """The best model, with its exact total."""
        return Fit(self.candidates[0].model(), self.candidates[0].total)

    @abstractmethod
    def _take(self, point: Floats, weight: float) -> float:
        """Take in the point. Returns its cost, as a multiple of that of an average cluster."""

    @abstractmethod
    def _optimum(self, history: History, labels: Indices) -> Candidate:
        """The local optimum that those labels lead to."""
