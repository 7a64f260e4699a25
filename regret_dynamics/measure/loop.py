"""The one loop in which a learner plays, pays and learns; and the comparator, which goes through it too."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from regret_dynamics.arrays import Floats, Indices
from regret_dynamics.checks import whole_number
from regret_dynamics.learners import Briefing, FollowTheLeader, Learner
from regret_dynamics.learners.referee import Refereed
from regret_dynamics.models import Model
from regret_dynamics.progress import progress_bar
from regret_dynamics.solvers import Fit, Problem


def play(
    problem: Problem,
    learner: Learner,
    points: Floats,
    on_play: Callable[[Model], Any] | None = None,
    progress: str | None = None,
    ahead: int = 1,
) -> Floats:
    """Let a learner play, pay and learn, one point at a time.

    Parameters
    ----------
    problem : Problem
        Its first k points are a warm-up, and cost nothing.
    learner : object with `play` and `learn`
    points : ndarray of shape (T, d)
    on_play : callable, optional
        Is shown each play.
    progress : str, optional
        The label of a progress bar.
    ahead : int
        The points that each play serves.

    Returns
    -------
    ndarray of shape (T,)
        What the learner paid for each point.
    """
    loss = np.zeros(len(points))
    for index in progress_bar(range(len(points)), progress or "", show=bool(progress)):
        # Points are copied, since a view would hand over the whole stream, as its base.
        if index >= problem.k and (index - problem.k) % ahead == 0:
            model = learner.play()
            loss[index : index + ahead] = model.loss(points[index : index + ahead].copy())
            if on_play is not None:
                on_play(model)
        learner.learn(points[index].copy())
    if isinstance(learner, Refereed):
        learner.finish()
    return loss


class Comparator(FollowTheLeader):
    """FTL, noting the best total after each point. So one pass gives both FTL's losses and the comparator.

    Attributes
    ----------
    best : the lowest total found on the first t points, at index t - 1.
    fit : the latest best fit.
    thorough : the rounds at which the solver does its full search.
    """

    fit: Fit

    def __init__(self, briefing: Briefing, horizon: int, asked: Iterable[int] | None = None) -> None:
        super().__init__(briefing)
        self._k, self._rounds, self.best = briefing.problem.k, 0, np.zeros(horizon)
        self.thorough = _thorough_rounds(asked, self.solver.thorough_rounds(horizon), self._k, horizon)
        self._is_thorough = np.isin(np.arange(1, horizon + 1), self.thorough).tolist()

    def learn(self, point: Floats) -> None:
        super().learn(point)
        self.fit = self.solver.solve_thoroughly() if self._is_thorough[self._rounds] else self.solver.solve()
        self.best[self._rounds] = self.fit.total
        self._rounds += 1

    def regret(self, loss: Floats) -> Floats:
        """At each round, the losses since the warm-up, less the growth of `best` since then."""
        regret = np.cumsum(loss) - (self.best - self.best[self._k - 1])
        regret[: self._k] = 0
        return regret


def _thorough_rounds(
    asked: Iterable[int] | None, affordable: Indices | None, k: int, horizon: int
) -> Indices:
    asked = None if asked is None else checked_rounds(asked, "comparator_rounds", horizon)
    if affordable is None:
        return np.arange(k, horizon + 1)
    rounds = np.unique([k, horizon, *(affordable if asked is None else asked)])
    return rounds[(k <= rounds) & (rounds <= horizon)]


def checked_rounds(rounds: Iterable[int], name: str, horizon: int) -> list[int]:
    """The distinct rounds in rising order, if the stream has them all."""
    if not isinstance(rounds, Iterable):
        raise ValueError(f"{name} must be a list of rounds, not {rounds!r}.")
    rounds = sorted({whole_number(t, f"each of {name}") for t in rounds})
    if rounds and rounds[-1] > horizon:
        raise ValueError(f"{name} asks for round {rounds[-1]}, but the stream has {horizon}.")
    return rounds
