"""What a learner is, and what it is told before the stream begins."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from helpers.bregman import as_divergence
from helpers.checks import LARGEST_VALUE, Floats, look_up, positive_number, whole_number
from helpers.models import Model
from helpers.options import Options
from helpers.solvers import MODELS, Problem

Bounds = tuple[ArrayLike, ArrayLike] | None


class Learner(Protocol):
    """Each round it is asked to `play`, and only then shown the point."""

    def play(self) -> Model:
        """The model to be scored on the next point. Not called until k points have been learnt."""

    def learn(self, point: Floats) -> None:
        """Take in one point, shape (d,)."""


@dataclass(frozen=True)
class Briefing:
    """All that a learner knows in advance: nothing of the points, not even how many there are."""

    problem: Problem
    solver: str = "fast"
    seed: int = 0
    bounds: Bounds = None
    solver_options: Options = None

    def require(self, learner: str, models: tuple[str, ...], divergence: bool = False) -> None:
        """Refuse a model that is not among `models`, and a divergence unless the learner can use one."""
        if self.problem.model not in models:
            raise ValueError(
                f"learner={learner!r} cannot play model={self.problem.model!r}. "
                f"Choose from: {', '.join(models)}; or use learner='ftl'."
            )
        if self.problem.divergence is not None and not divergence:
            raise ValueError(
                f"learner={learner!r} cannot play under the {self.problem.divergence.name} divergence. "
                "Drop divergence=, or use learner='ftl', 'ftrl' or 'hedge'."
            )

    def box(self, learner: str) -> tuple[Floats, Floats]:
        """The low and the high end of each feature's range, for a learner that needs them."""
        dimension = self.problem.dimension
        if self.bounds is None:
            raise ValueError(
                f"learner={learner!r} needs the data's range, and may not look ahead to find it. "
                "Give bounds=(low, high)."
            )
        try:
            low, high = (np.broadcast_to(np.asarray(end, dtype=np.float64), dimension) for end in self.bounds)
        except (TypeError, ValueError):
            raise ValueError(
                f"bounds must be (low, high), each a number or one for each of the {dimension} features, "
                f"not {self.bounds!r}."
            ) from None
        if (
            not ((low >= -LARGEST_VALUE) & (low <= high) & (high <= LARGEST_VALUE)).all()
            or (low == high).all()
        ):
            raise ValueError(f"bounds must be finite, with low below high, not {self.bounds!r}.")
        if self.problem.divergence is not None:
            self.problem.divergence.check(np.array([low, high]), name="bounds")
        return low, high

    def private_rng(self) -> np.random.Generator:
        """Random numbers that owe nothing to those of a solver or a stream with the same seed."""
        return np.random.default_rng(np.random.SeedSequence(self.seed).spawn(1)[0])


def brief(
    k: int,
    dimension: int,
    model: str = "kmeans",
    solver: str = "fast",
    reg_covar: float = 1e-6,
    seed: int = 0,
    *,
    bounds: Bounds = None,
    divergence: object = None,
    n_trials: int | None = None,
    solver_options: Options = None,
) -> Briefing:
    """A `Briefing` from the arguments of `run_regret`, checked."""
    k, seed = whole_number(k, "k"), whole_number(seed, "seed", least=0)
    look_up(MODELS, model, "model")
    if divergence is not None and model != "kmeans":
        raise ValueError(
            f"divergence= needs model='kmeans'. model={model!r} pays its log-likelihood instead."
        )
    loss = None if divergence is None else as_divergence(divergence, n_trials)
    if loss is not None and loss.name == "gaussian":  # that is plain k-means, which has quicker solvers
        loss = None
    problem = Problem(k, dimension, model, positive_number(reg_covar, "reg_covar"), loss)
    return Briefing(problem, solver, seed, bounds, solver_options)
