"""What a learner is, and what it is told before the stream begins."""

from dataclasses import dataclass
from typing import Protocol

from helpers.checks import Floats
from helpers.models import Model
from helpers.solvers import Problem


class Learner(Protocol):
    """Each round it is asked to `play`, and only then shown the point."""

    def play(self) -> Model:
        """The model to be scored on the next point. Not called until k points have been learnt."""

    def learn(self, point: Floats) -> None:
        """Take in one point, shape (d,)."""


@dataclass(frozen=True)
class Briefing:
    """All that a built-in learner knows in advance: nothing of the points, not even how many there are."""

    problem: Problem
    solver: str = "fast"
    seed: int = 0
