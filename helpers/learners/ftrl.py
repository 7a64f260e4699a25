"""Follow-The-Regularised-Leader (notebook 07)."""

from math import isqrt
from typing import Any

import numpy as np
from scipy.stats import qmc

from helpers.checks import Floats, positive_number
from helpers.learners.base import Briefing
from helpers.models import Model
from helpers.solvers import make_solver

ANCHORS = 16


class FollowTheRegularisedLeader:
    """Minimises the loss so far, plus `strength` × ⌊√t⌋ × the mean loss of 16 anchors spread over `bounds`.

    The anchors are invented points, so the fast solver does the work for every model and divergence.
    """

    def __init__(self, briefing: Briefing, strength: float = 0.3) -> None:
        low, high = briefing.box("ftrl")
        self._weight = positive_number(strength, "strength") / ANCHORS
        # Sobol's points put one anchor in each sixteenth of every feature's range.
        cells = qmc.Sobol(briefing.problem.dimension, scramble=False).random(ANCHORS) + 0.5 / ANCHORS
        self.anchors = np.ascontiguousarray(low + (high - low) * cells)
        self._solver: Any = make_solver("fast", briefing.problem, briefing.seed)
        self._rounds = 0

    def play(self) -> Model:
        return self._solver.solve().model

    def learn(self, point: Floats) -> None:
        self._solver.add(point)
        self._rounds += 1
        if isqrt(self._rounds) ** 2 == self._rounds:
            for anchor in self.anchors:
                self._solver.add(anchor, self._weight)
