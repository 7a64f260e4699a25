"""A learner whose time and memory a point do not grow: FTL on a summary of the past (notebook 07)."""

from typing import Any

from regret_dynamics.checks import Floats, whole_number
from regret_dynamics.learners.base import Briefing
from regret_dynamics.learners.summary import Summary
from regret_dynamics.learners.summary_any import AnySummary
from regret_dynamics.learners.summary_em import SummaryMixture
from regret_dynamics.models import KMeansFamily, MixtureFamily, Model

# Groups beyond the k that a model needs are what let the learner change its mind.
DEFAULT_GROUPS, DEFAULT_GROUPS_A_CLUSTER = 64, 4
# The table of distances between groups takes 8 bytes a pair: 200 MB at this size.
LARGEST_SUMMARY = 5000


class Incremental:
    """Plays the best model for `summary_size` weighted groups: by default 64, or 4k if that is more."""

    def __init__(self, briefing: Briefing, summary_size: int | None = None) -> None:
        problem = briefing.problem
        if summary_size is None:
            summary_size = max(DEFAULT_GROUPS, DEFAULT_GROUPS_A_CLUSTER * problem.k)
        size = whole_number(summary_size, "summary_size", least=problem.k)
        if size > LARGEST_SUMMARY:
            raise ValueError(
                f"A summary of {size:,} groups is too large: the table of their distances grows as the "
                f"square. Give a summary_size between k and {LARGEST_SUMMARY:,}."
            )
        self.summary: Summary | SummaryMixture | AnySummary
        match problem.family:
            case KMeansFamily():
                self.summary = Summary(size, problem.k, problem.dimension, briefing.seed)
            case MixtureFamily():
                self.summary = SummaryMixture(size, problem, briefing.seed)
            case _:
                self.summary = AnySummary(size, briefing.weighted_solver("incremental"))

    def play(self) -> Model:
        return self.summary.best_model()

    def learn(self, point: Floats) -> None:
        self.summary.add(point[None])

    def learn_many(self, points: Floats) -> None:
        """The same as learning each of the (n, d) points in turn."""
        self.summary.add(points)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.summary = state.get("_mixture") or state["summary"]  # the first release kept a mixture apart
