"""Learners: what to play next. A new learner is one more line in `LEARNERS`."""

from collections.abc import Callable

from helpers.checks import look_up
from helpers.learners.base import Briefing, Learner
from helpers.learners.ftl import FollowTheLeader

__all__ = ["LEARNERS", "Briefing", "FollowTheLeader", "Learner", "make_learner"]

LEARNERS: dict[str, Callable[[Briefing], Learner]] = {
    "ftl": FollowTheLeader,
}


def make_learner(name: str, briefing: Briefing) -> Learner:
    """The learner of that name."""
    return look_up(LEARNERS, name, "learner")(briefing)
