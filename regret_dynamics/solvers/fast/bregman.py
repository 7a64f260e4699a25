"""The warm search for k-means under any divergence, by hard steps (notebook 07)."""

import numpy as np

from regret_dynamics.checks import Floats, Indices
from regret_dynamics.models import Divergence, Model
from regret_dynamics.models.divergences import Gaussian
from regret_dynamics.solvers.base import Problem
from regret_dynamics.solvers.bregman import Sample, hard_steps
from regret_dynamics.solvers.bregman.sample import TIE
from regret_dynamics.solvers.fast.kmeans import Tally
from regret_dynamics.solvers.fast.search import Tuning, WarmSearch
from regret_dynamics.solvers.history import History
from regret_dynamics.solvers.kernels.seeding import plus_plus_start


class BregmanClustering:
    def __init__(self, history: History, problem: Problem, divergence: Divergence, labels: Indices) -> None:
        self.history, self._problem, self._divergence = history, problem, divergence
        means = Tally(history, problem.k, labels).model().centres
        self._centres = np.clip(means, divergence.low, divergence.high)
        self.settle()

    def model(self) -> Model:
        return self._problem.centres(self._centres)

    def settle(self) -> None:
        sample = Sample(self.history.points, self._divergence, self.history.weights)
        fit = hard_steps(sample, self._centres, relocate=True)
        self._centres, self.labels, self.total = fit.centres, fit.labels, fit.inertia
        self.resolution = TIE * self.total


class FastBregman(WarmSearch[BregmanClustering]):
    tuning = Tuning(population=2, starts_scale=100.0, fresh_share=0.5, surprise=0.25, surprise_starts=4)
    reads_table = False

    @property
    def divergence(self) -> Divergence:
        return self.problem.divergence or Gaussian()

    def _take(self, point: Floats, weight: float) -> float:
        self.history.add(point, weight)
        if not (self.candidates and (leader := self.candidates[0]).total):
            return 0.0
        return self.problem.k * weight * leader.model().loss(point[None])[0] / leader.total

    def _split(
        self, history: History, labels: Indices, clusters: Indices, rng: np.random.Generator
    ) -> Indices:
        labels, pooled = labels.copy(), np.isin(labels, clusters)
        if pooled.any():
            sample = Sample(history.points[pooled], self.divergence, history.weights[pooled])
            labels[pooled] = clusters[sample.assign(plus_plus_start(sample, len(clusters), rng))[0]]
        return labels

    def _optimum(self, history: History, labels: Indices) -> BregmanClustering:
        return BregmanClustering(history, self.problem, self.divergence, labels)
