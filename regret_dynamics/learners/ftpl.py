"""Follow-The-Perturbed-Leader: FTL on randomly reweighted points (notebook 07)."""

from typing import Any

import numpy as np

from regret_dynamics.arrays import Floats
from regret_dynamics.checks import positive_number
from regret_dynamics.learners.base import Briefing
from regret_dynamics.models import Model

# A draw can underflow to 0, and the solver divides by weights.
LEAST_WEIGHT = 1e-6


class FollowThePerturbedLeader:
    """Each round every past point gets a new gamma weight, of mean 1 and standard deviation `noise`.

    Weights that were drawn once could be learnt from the plays, and the leader trapped as before.

    Parameters
    ----------
    noise : float
        The standard deviation of each weight. Less noise is closer to FTL.
    """

    def __init__(self, briefing: Briefing, noise: float = 1.0) -> None:
        self._variance = positive_number(noise, "noise") ** 2
        self._solver = briefing.weighted_solver("ftpl", exact=True)
        self._rng = briefing.private_rng()

    def play(self) -> Model:
        return self._solver.solve_reweighted(lambda counts: self.reweigh(counts, self._rng), self._rng)

    def learn(self, point: Floats) -> None:
        self._solver.add(point)

    def reweigh(self, counts: Floats, rng: np.random.Generator, shape: Any = None) -> Floats:
        """Random weights for points that were seen `counts` times. Gammas add, so one draw each will do."""
        return np.maximum(self._variance * rng.standard_gamma(counts / self._variance, shape), LEAST_WEIGHT)
