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
Candidate = TypeVar("Candidate", Clustering, MixtureFit)

MOST_STARTS_AT_ONCE = 30
# A point that adds this share of a cluster's loss may deserve a cluster of its own, so it earns extra starts.
SURPRISE = 0.5


def settled_clustering(history: History, k: int, labels: Indices) -> Clustering:
    """The local optimum of k-means that Hartigan's moves reach from `labels`."""
    return (PairwiseClustering if history.table.size else DirectClustering)(history, k, labels)


class WarmSearch(Solver, Generic[Candidate]):
    """Round t tries `effort × min(most_starts, starts_scale / t)` new starts: each costs more as t grows."""

    population: int
    most_starts: float
    starts_scale: float

    def __init__(self, problem: Problem, seed: int = 0, effort: float = 1.0) -> None:
        super().__init__(problem)
        self.history = History(problem.dimension)
        self._effort = positive_number(effort, "effort")
        self._rng = np.random.default_rng(seed)
        self._candidates: list[Candidate] = []  # best first
        self._rounds = 0
        self._starts_due = 0.0
        self._fit: Fit | None = None

    def add(self, point: Floats, weight: float = 1.0) -> None:
        if self.history.size <= self.problem.k:
            self._candidates = []
        self._absorb(point, weight)
        self._rounds += 1
        self._starts_due += self._effort * min(self.most_starts, self.starts_scale / self._rounds)
        self._fit = None

    def solve(self) -> Fit:
        if self._fit is None:
            k, size = self.problem.k, self.history.size
            self._candidates = self._candidates or [self._start(np.arange(size) % k)]
            self._settle()
            if 1 < k < size:
                for _ in range(int(min(self._starts_due, MOST_STARTS_AT_ONCE * self._effort))):
                    self._consider(self._start(self._propose()))
            self._starts_due %= 1
            self._fit = self._leader()
        return self._fit

    def _settle(self) -> None:
        for candidate in self._candidates:
            candidate.settle()
        self._candidates.sort(key=attrgetter("total"))

    def _consider(self, new: Candidate) -> None:
        """Keep the best few, but no two that are the same fit."""
        self._settle_before_comparing()
        ranked = sorted([*self._candidates, new], key=attrgetter("total"))
        self._candidates = ranked[:1]
        for candidate in ranked[1:]:
            if len(self._candidates) < self.population and not self._same(candidate, self._candidates[-1]):
                self._candidates.append(candidate)

    def _reseeded(self, fresh: bool) -> Indices:
        k = self.problem.k
        clusters = self._rng.permutation(k)[: k if fresh else self._rng.integers(2, max(2, k // 2) + 1)]
        return reseed(self.history, self._candidates[0].labels, clusters, self._rng)

    def _settle_before_comparing(self) -> None:
        pass

    @abstractmethod
    def _absorb(self, point: Floats, weight: float) -> None: ...

    @abstractmethod
    def _propose(self) -> Indices: ...

    @abstractmethod
    def _start(self, labels: Indices) -> Candidate: ...

    @abstractmethod
    def _same(self, one: Candidate, other: Candidate) -> bool: ...

    @abstractmethod
    def _leader(self) -> Fit: ...


class FastKMeans(WarmSearch[Clustering]):
    population, most_starts, starts_scale = 4, 3.0, 200.0
    fresh_share = 0.5
    _tally: Tally

    def _absorb(self, point: Floats, weight: float) -> None:
        history, k = self.history, self.problem.k
        layout, known = (history.capacity, history.table.size), history.size
        row = history.add(point, weight)
        if not self._candidates:
            return
        if layout != (history.capacity, history.table.size):
            labels = [np.append(candidate.labels[:known], 0) for candidate in self._candidates]
            self._candidates = [self._start(each) for each in labels]
            self._tally = Tally(history, k, self._candidates[0].labels)
            return
        before = self._tally.total
        for each in (self._tally, *self._candidates):
            each.absorb(row, weight)
        if self._tally.total - before > SURPRISE * before / k:
            self._starts_due += self.most_starts * self._effort

    def _propose(self) -> Indices:
        return self._reseeded(fresh=self._rng.random() < self.fresh_share)

    def _start(self, labels: Indices) -> Clustering:
        if not self._candidates:
            self._tally = Tally(self.history, self.problem.k, labels)
        return settled_clustering(self.history, self.problem.k, labels)

    def _same(self, one: Clustering, other: Clustering) -> bool:
        return one.total - other.total <= 1e-9 * one.total

    def _leader(self) -> Fit:
        self._tally.follow(self._candidates[0].labels)
        return Fit(Centres(self._tally.centres.copy()), self._tally.total)


class FastGMM(WarmSearch[MixtureFit]):
    population, most_starts, starts_scale = 2, 2.0, 60.0
    shares = (0.33, 0.33)
    _incumbent: Fit | None = None

    def _absorb(self, point: Floats, weight: float) -> None:
        capacity = self.history.capacity
        self.history.add(point, weight)
        if capacity != self.history.capacity:
            for candidate in self._candidates:
                candidate.grow()
        if self._incumbent is not None:
            model, total = self._incumbent
            self._incumbent = Fit(model, total + weight * float(model.loss(point[None])[0]))

    def _propose(self) -> Indices:
        draw = self._rng.random()
        if draw < self.shares[0]:
            return settled_clustering(self.history, self.problem.k, self._reseeded(fresh=True)).labels
        if draw < sum(self.shares):
            return self._reseeded(fresh=False)
        labels = self._candidates[0].labels
        gone, kept = self._rng.permutation(self.problem.k)[:2]
        labels[labels == gone] = kept
        labels[self._rng.integers(len(labels))] = gone
        return labels

    def _start(self, labels: Indices) -> MixtureFit:
        return MixtureFit(self.history, self.problem, labels)

    def _same(self, one: MixtureFit, other: MixtureFit) -> bool:
        return one.total - other.total <= 0.01 * self.problem.k * self.problem.dimension

    def _leader(self) -> Fit:
        # With reg_covar added, an EM step can raise the loss. The old leader stays until it is beaten.
        if self._incumbent is None or self._candidates[0].total < self._incumbent.total:
            self._incumbent = Fit(self._candidates[0].model(), self._candidates[0].total)
        return self._incumbent
