"""Follow-The-Perturbed-Leader: FTL on randomly reweighted points (notebook 07)."""

from copy import copy
from operator import attrgetter

import numpy as np

from helpers.checks import Floats, positive_number
from helpers.learners.base import Briefing
from helpers.models import Centres, Model
from helpers.solvers.fast import FastGMM, FastKMeans
from helpers.solvers.fast.direct import Tally
from helpers.solvers.fast.em import MixtureFit
from helpers.solvers.fast.search import settled_clustering
from helpers.solvers.fast.starts import reseed

# A draw can underflow to 0, and the solver divides by weights.
LEAST_WEIGHT = 1e-6


class FollowThePerturbedLeader:
    """Each round every past point gets a new gamma weight, of mean 1 and standard deviation `noise`.

    Weights that were drawn once could be learnt from the plays, and the leader trapped as before.
    The reweighted problem is solved from the fast solver's best few fits, and from one new start.
    """

    def __init__(self, briefing: Briefing, noise: float = 1.0) -> None:
        briefing.require("ftpl", models=("kmeans", "gmm-spherical", "gmm-diag"))
        self._problem = problem = briefing.problem
        self._variance = positive_number(noise, "noise") ** 2
        self._solver = (FastKMeans if problem.model == "kmeans" else FastGMM)(problem, briefing.seed)
        self._rng = briefing.private_rng()

    def play(self) -> Model:
        self._solver.solve()
        k, rng, history = self._problem.k, self._rng, copy(self._solver.history)
        history.weights = self.reweigh(history.weights, rng)
        starts = [candidate.labels for candidate in self._solver.candidates]
        if 1 < k < history.size:
            pooled = rng.permutation(k)[: rng.integers(2, max(2, k // 2) + 1)]
            starts.append(reseed(history, starts[0], pooled, rng))
        if self._problem.model != "kmeans":
            mixtures = (MixtureFit(history, self._problem, labels) for labels in starts)
            return min(mixtures, key=attrgetter("total")).model()
        best = min((settled_clustering(history, k, labels) for labels in starts), key=attrgetter("total"))
        return Centres((best if isinstance(best, Tally) else Tally(history, k, best.labels)).centres)

    def learn(self, point: Floats) -> None:
        self._solver.add(point)

    def reweigh(self, counts: Floats, rng: np.random.Generator) -> Floats:
        """Random weights for points that were seen `counts` times. Gammas add, so one draw each will do."""
        return np.maximum(rng.gamma(counts / self._variance, self._variance), LEAST_WEIGHT)
