"""Which fits to keep, and when to try a new start."""

from abc import abstractmethod
from operator import attrgetter
from typing import Generic, TypeVar

import numpy as np

from helpers.checks import Floats, Indices, positive_number
from helpers.models import Centres
from helpers.solvers.base import Fit, Problem, Solver
from helpers.solvers.fast.direct import DirectClustering, Tally
from helpers.solvers.fast.em import MixtureFit
from helpers.solvers.fast.history import History
from helpers.solvers.fast.pairwise import PairwiseClustering
from helpers.solvers.fast.starts import reseed

Clustering = DirectClustering | PairwiseClustering
Candidate = TypeVar("Candidate", bound=Clustering | MixtureFit)

MOST_STARTS_A_ROUND = 30
# A mixture is refitted when its points have grown by this share: at every round, up to 1,000 of them.
REFIT_GROWTH = 0.002


def settled_clustering(history: History, k: int, labels: Indices) -> Clustering:
    """The local optimum of k-means that Hartigan's moves reach from `labels`."""
    return (PairwiseClustering if history.table.size else DirectClustering)(history, k, labels)


class WarmSearch(Solver, Generic[Candidate]):
    """Keeps the `population` best fits up to date, and lets new starts challenge them.

    A start costs more as t grows, so round t tries about `effort × starts_scale / t` of them. A point that
    costs `surprise` times as much as a whole cluster may deserve its own, and earns `surprise_starts` more.
    """

    population: int
    starts_scale: float
    surprise: float
    surprise_starts: int

    def __init__(self, problem: Problem, seed: int = 0, effort: float = 1.0) -> None:
        super().__init__(problem)
        self.history = History(problem.dimension)
        self._effort = positive_number(effort, "effort")
        self._rng = np.random.default_rng(seed)
        self.candidates: list[Candidate] = []  # best first
        self._rounds = 0
        self._starts_due = 0.0
        self._fit: Fit | None = None

    def add(self, point: Floats, weight: float = 1.0) -> None:
        if self.history.size <= self.problem.k:
            self.candidates = []
        if self._absorb(point, weight) > self.surprise:
            self._starts_due += self.surprise_starts * self._effort
        self._rounds += 1
        self._starts_due += self._starts_in_round(self._rounds) * self._effort
        self._fit = None

    def solve(self) -> Fit:
        if self._fit is None:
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
            self._fit = self._leader()
        return self._fit

    def _starts_in_round(self, t: int) -> float:
        return self.starts_scale / t

    def _rank(self) -> None:
        """Keep the best few, but no two that are the same fit."""
        leader, *rivals = sorted(self.candidates, key=attrgetter("total"))
        self.candidates = [leader]
        for rival in rivals:
            is_distinct = rival.total - self.candidates[-1].total > rival.resolution
            if is_distinct and len(self.candidates) < self.population:
                self.candidates.append(rival)

    def _reseeded(self, fresh: bool) -> Indices:
        """The leader's labels with a few of its clusters split anew, or all of them."""
        k = self.problem.k
        clusters = self._rng.permutation(k)[: k if fresh else self._rng.integers(2, max(2, k // 2) + 1)]
        return reseed(self.history, self.candidates[0].labels, clusters, self._rng)

    @abstractmethod
    def _absorb(self, point: Floats, weight: float) -> float:
        """Take in the point. Returns its cost, as a multiple of that of an average cluster."""

    @abstractmethod
    def _propose(self) -> Indices:
        """Labels to start from."""

    @abstractmethod
    def _start(self, labels: Indices) -> Candidate:
        """The local optimum that those labels lead to."""

    @abstractmethod
    def _leader(self) -> Fit:
        """The best model, with its exact total."""


class FastKMeans(WarmSearch[Clustering]):
    population, starts_scale, surprise, surprise_starts = 3, 180.0, 0.2, 12
    _tally: Tally  # follows the leader, whose own total may come from the float32 table

    def _absorb(self, point: Floats, weight: float) -> float:
        history, k = self.history, self.problem.k
        layout, known = (history.capacity, history.table.size), history.size
        row = history.add(point, weight)
        if not self.candidates:
            return 0.0
        before = self._tally.total
        if layout != (history.capacity, history.table.size):
            self._tally.grow()
            self._tally.absorb(row, weight)
            label = self._tally.labels[row]
            self.candidates = [self._start(np.append(each.labels[:known], label)) for each in self.candidates]
        else:
            for each in (self._tally, *self.candidates):
                each.absorb(row, weight)
        return k * (self._tally.total / before - 1) if before else 0.0

    def _propose(self) -> Indices:
        return self._reseeded(fresh=self._rng.random() < 0.4)

    def _start(self, labels: Indices) -> Clustering:
        if not self.candidates:
            self._tally = Tally(self.history, self.problem.k, labels)
        return settled_clustering(self.history, self.problem.k, labels)

    def _leader(self) -> Fit:
        self._tally.follow(self.candidates[0].labels)
        return Fit(Centres(self._tally.centres.copy()), self._tally.total)


class FastGMM(WarmSearch[MixtureFit]):
    population, starts_scale, surprise, surprise_starts = 2, 80.0, 1.0, 5
    _incumbent: Fit | None = None
    _unfitted = 0.0  # points since the last refit

    def _starts_in_round(self, t: int) -> float:
        # On a few points EM hardly leaves its start, so only many starts find the best fit. They are cheap.
        return self.starts_scale / t + (self.starts_scale / t) ** 2

    def solve(self) -> Fit:
        if self._incumbent is not None and self._unfitted < int(REFIT_GROWTH * self.history.size):
            return self._incumbent
        self._unfitted = 0.0
        return super().solve()

    def _absorb(self, point: Floats, weight: float) -> float:
        self.history.add(point, weight)
        if self._incumbent is None:
            return 0.0
        model, total = self._incumbent
        loss = float(model.loss(point[None])[0])
        self._incumbent = Fit(model, total + weight * loss)
        # A typical point pays d/2 for its distance from the mean. An unusual one counts as that many points.
        like_points = weight * (loss - total / self._rounds) / (self.problem.dimension / 2)
        self._unfitted += max(like_points, 1)
        return like_points * self.problem.k / self._rounds

    def _propose(self) -> Indices:
        labels = self._reseeded(fresh=self._rng.random() < 0.5)
        if self._rng.random() < 0.8:  # most starts go through k-means first, as scikit-learn's do
            return settled_clustering(self.history, self.problem.k, labels).labels
        return labels

    def _start(self, labels: Indices) -> MixtureFit:
        to_beat = self.candidates[-1].total if len(self.candidates) == self.population else np.inf
        return MixtureFit(self.history, self.problem, labels, to_beat)

    def _leader(self) -> Fit:
        # With reg_covar added, an EM step can raise the loss. The old leader stays until it is beaten.
        if self._incumbent is None or self.candidates[0].total < self._incumbent.total:
            self._incumbent = Fit(self.candidates[0].model(), self.candidates[0].total)
        return self._incumbent
