"""A learner from outside the package is held to the same rules as ours."""

import sys

import numpy as np

from regret_dynamics.arrays import Floats
from regret_dynamics.learners.base import Briefing, Learner
from regret_dynamics.learners.outside import LearnOne
from regret_dynamics.models import Mixture, MixtureFamily, Model
from regret_dynamics.solvers import make_solver

FLOOR_TOLERANCE = 1e-6  # lets variances in float32 pass


class Refereed:
    """A play must be one that the comparator could make, and is scored by the run's own loss.

    An `improper` learner may play more centres; or for a mixture, any density, whose `loss` is then trusted.
    """

    def __init__(self, learner: Learner, briefing: Briefing, any_k: bool = False) -> None:
        self._learner, self._problem = learner, briefing.problem
        self.improper = bool(getattr(learner, "improper", False))
        self._most = sys.maxsize if any_k or self.improper else briefing.problem.k
        if hasattr(learner, "expected_loss"):  # for an adversary to read
            self.expected_loss = learner.expected_loss
        # Of a reader's own family, only a fit to the warm-up shows what its models are.
        self._kind: type | None = object if self._problem.family.builds_plays else None
        if self._kind is None:
            self._solver = make_solver(briefing.solver, self._problem, briefing.seed, briefing.solver_options)

    def learn(self, point: Floats) -> None:
        if self._kind is None:
            self._solver.add(point.copy())
        self._learner.learn(point)

    def finish(self) -> None:
        """Refuse a score that only stand-ins earned."""
        if isinstance(self._learner, LearnOne):
            self._learner.check_it_played()

    def play(self) -> Model:
        problem, self._kind = self._problem, self._kind or type(self._solver.solve().model)
        played = self._learner.play()
        if self.improper and isinstance(problem.family, MixtureFamily) and hasattr(played, "loss"):
            return played
        played = problem.family.accept(played, self._most, problem.dimension)
        if not isinstance(played, self._kind):
            raise ValueError(
                f"This model's solver gives a {self._kind.__name__}, so play() must return one too, "
                f"not {type(played).__name__}. To play plain centres, make the model a CentreFamily."
            )
        if isinstance(played, Mixture) and problem.reg_covar is not None:
            floors = np.broadcast_to(problem.reg_covar, played.variances.shape)
            if (is_below := played.variances < floors * (1 - FLOOR_TOLERANCE)).any():
                raise ValueError(
                    f"The learner played a variance of {played.variances[is_below][0]:g}, and the comparator "
                    f"may not go below {floors[is_below][0]:g}. Add briefing.problem.reg_covar to each."
                )
        return played
