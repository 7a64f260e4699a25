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

DRAWS_FOR_A_MEAN = 4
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
        return self._draw(self._rng)

    def learn(self, point: Floats) -> None:
        self._solver.add(point)

    def expected_loss(self, points: Floats, rng: np.random.Generator) -> Floats:
        """An estimate of the next play's mean loss at each point, from the caller's own random numbers."""
        return np.mean([self._draw(rng).loss(points) for _ in range(DRAWS_FOR_A_MEAN)], axis=0)

    def _draw(self, rng: np.random.Generator) -> Model:
        self._solver.solve()
        k, history = self._problem.k, copy(self._solver.history)
        # Gamma weights add, so a point that was seen n times needs one draw, not n.
        history.weights = np.maximum(
            rng.gamma(history.weights / self._variance, self._variance), LEAST_WEIGHT
        )
        starts = [candidate.labels for candidate in self._solver._candidates]
        if 1 < k < history.size:
            starts.append(
                reseed(history, starts[0], rng.permutation(k)[: rng.integers(2, max(2, k // 2) + 1)], rng)
            )
        if self._problem.model == "kmeans":
            best = min((settled_clustering(history, k, labels) for labels in starts), key=attrgetter("total"))
            return Centres((best if isinstance(best, Tally) else Tally(history, k, best.labels)).centres)
        return min(
            (MixtureFit(history, self._problem, labels) for labels in starts), key=attrgetter("total")
        ).model()
