"""FTL while it does well, and the perturbed leader when it does not (notebook 07)."""

import numpy as np

from regret_dynamics.arrays import Floats
from regret_dynamics.learners.adahedge import AdaHedge
from regret_dynamics.learners.base import Briefing
from regret_dynamics.learners.ftl import FollowTheLeader
from regret_dynamics.learners.ftpl import FollowThePerturbedLeader
from regret_dynamics.models import Model

PRIOR = np.array([0.9, 0.1])  # of FTL and of `ftpl`


class Safe:
    """Runs `ftl` and `ftpl` side by side, and plays one of them by exponential weights that favour FTL."""

    def __init__(self, briefing: Briefing) -> None:
        self.ftl, self.ftpl = FollowTheLeader(briefing), FollowThePerturbedLeader(briefing)
        self.weights = AdaHedge(PRIOR)
        self._rng = briefing.private_rng().spawn(1)[0]  # the coin must owe nothing to ftpl's draws
        self._plays: list[Model] = []

    def play(self) -> Model:
        self._plays = [self.ftl.play(), self.ftpl.play()]
        return self._plays[int(self._rng.random() >= self.weights.chances[0])]

    def learn(self, point: Floats) -> None:
        if self._plays:
            losses = np.concatenate([each.loss(point[None]) for each in self._plays])
            if np.isfinite(losses).all():  # a reader's loss may be infinite
                self.weights.charge(losses - losses.min())
        self.ftl.learn(point)
        self.ftpl.learn(point)
