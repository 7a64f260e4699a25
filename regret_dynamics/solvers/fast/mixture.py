"""The warm search for Gaussian mixtures, by EM."""

import numpy as np

from regret_dynamics.checks import Floats, Indices
from regret_dynamics.models import Mixture
from regret_dynamics.solvers.base import Fit, Problem
from regret_dynamics.solvers.fast.kmeans import settled_clustering
from regret_dynamics.solvers.fast.search import Tuning, WarmSearch
from regret_dynamics.solvers.history import History
from regret_dynamics.solvers.kernels import em

STEPS_FROM_A_START = 100  # as in the report
STEPS_A_ROUND = 5  # what is left undone goes on in the next round
# Totals within this many of the steps at which EM stops are one fit, not yet converged.
UNCONVERGED_STEPS = 20
# A mixture is refitted when its points have grown by this share: at every round, up to 1,000 of them.
REFIT_GROWTH = 0.002
# Most starts go through k-means first, as scikit-learn's do. The others can keep a point on its own.
THROUGH_KMEANS = 0.8


class MixtureFit:
    """A mixture and its exact total loss on the history, started from hard labels."""

    def __init__(self, history: History, problem: Problem, labels: Indices, to_beat: float = np.inf) -> None:
        self.history, k = history, problem.k
        self._components = em.empty_components(k, history.points[0], problem.spherical, problem.reg_covar)
        self._shares = em.Shares(*np.zeros((3, history.capacity, k)))
        self._shares.current[np.arange(history.size), labels] = history.weights
        self.resolution = UNCONVERGED_STEPS * em.TOLERANCE * k * problem.dimension
        self._iterate(np.arange(k), STEPS_FROM_A_START, to_beat)

    @property
    def labels(self) -> Indices:
        return self._shares.current[: self.history.size].argmax(axis=1)

    def model(self) -> Mixture:
        return self._components.model()

    def settle(self) -> None:
        """Score the points that have arrived, and take a few EM steps."""
        if missing := self.history.capacity - len(self._shares.current):
            self._shares = em.Shares(*np.pad(self._shares, ((0, 0), (0, missing), (0, 0))))
        every = np.arange(len(self._components.masses))
        _, stale = em.expect(self._groups(), self._components, self._shares, every, self._scored)
        self._iterate(stale, STEPS_A_ROUND, np.inf)

    def _groups(self) -> em.Groups:
        return em.Groups(self.history.points, self.history.weights, np.empty((self.history.size, 0)))

    def _iterate(self, stale: Indices, steps: int, to_beat: float) -> None:
        self.total = em.iterate(self._groups(), self._components, self._shares, stale, steps, to_beat)
        self._scored = self.history.size


class FastGMM(WarmSearch[MixtureFit]):
    tuning = Tuning(population=2, starts_scale=80.0, fresh_share=0.5, surprise=1.0, surprise_starts=5)
    _incumbent: Fit | None = None
    _unfitted = 0.0  # points since the last refit

    def _starts_in_round(self, t: int) -> float:
        # On a few points EM hardly leaves its start, so only many starts find the best fit. They are cheap.
        starts = super()._starts_in_round(t)
        return starts + starts**2

    def _search(self) -> Fit:
        if self._incumbent is not None and self._unfitted < int(REFIT_GROWTH * self.history.size):
            return self._incumbent
        self._unfitted = 0.0
        return super()._search()

    def _take(self, point: Floats, weight: float) -> float:
        self.history.add(point, weight)
        if self._incumbent is None:
            return 0.0
        model, total = self._incumbent
        loss = float(model.loss(point[None])[0])
        self._incumbent = Fit(model, total + weight * loss)
        # A typical point pays d/2 for its distance from the mean. An unusual one counts as that many points.
        like_points = weight * (loss - total / self.rounds) / (self.problem.dimension / 2)
        self._unfitted += max(like_points, 1)
        return like_points * self.problem.k / self.rounds

    def _propose(self) -> Indices:
        labels = super()._propose()
        if self._rng.random() < THROUGH_KMEANS:
            return settled_clustering(self.history, self.problem.k, labels).labels
        return labels

    def _optimum(self, history: History, labels: Indices) -> MixtureFit:
        return MixtureFit(history, self.problem, labels)

    def _start(self, labels: Indices) -> MixtureFit:
        to_beat = self.candidates[-1].total if len(self.candidates) == self.tuning.population else np.inf
        return MixtureFit(self.history, self.problem, labels, to_beat)

    def _leader(self) -> Fit:
        # With reg_covar added, an EM step can raise the loss. The old leader stays until it is beaten.
        if self._incumbent is None or self.candidates[0].total < self._incumbent.total:
            self._incumbent = super()._leader()
        return self._incumbent
