"""A loss, with all that is particular to it. Learners and solvers ask this object, never its name."""

from collections import UserDict
from collections.abc import Callable, Mapping
from copy import copy
from typing import Any, Protocol

from regret_dynamics.checks import Floats, as_points
from regret_dynamics.models.divergences import Divergence

Solvers = Mapping[str, Callable[..., Any]]


class Model(Protocol):
    def loss(self, points: Floats) -> Floats:
        """The loss of each of the (n, d) points, shape (n,)."""


class Family(UserDict[str, Callable[..., Any]]):
    """The models that pay one loss, as a table of the solvers that find the best of them.

    This base knows nothing of its models but that they have a `loss`. A plain dict in `MODELS` becomes one.
    """

    def under(self, divergence: Divergence) -> "Family":
        """The family that pays `divergence` in place of the squared distance."""
        raise ValueError("divergence= needs model='kmeans'. This model has a loss of its own.")

    def check(self, points: Floats, name: str) -> None:
        """Refuse finite (n, d) points at which the loss is not defined."""

    def accept(self, played: Any, k: int, dimension: int) -> Model:
        """What a reader's learner played, as a model of this family; or the reason why it is none."""
        return played

    def check_kind(self, played: Model, comparator: Model) -> None:
        """Refuse a play that may pay another loss than the comparator does."""
        if not isinstance(played, type(comparator)):
            raise ValueError(
                f"This model's solver gives a {type(comparator).__name__}, so play() must return one too, "
                f"not {type(played).__name__}. To play plain centres, make the model a CentreFamily."
            )

    def join_costs(self, mean: Floats, weight: float, means: Floats, weights: Floats) -> Floats:
        """What is lost if a group of points shares its mean with each of n others. Here, by Ward's rule."""
        return weight * weights / (weight + weights) * ((means - mean) ** 2).sum(axis=1)

    def with_solvers(self, solvers: Solvers) -> "Family":
        family = copy(self)
        family.data = dict(solvers)
        return family

    def __or__(self, other: Any) -> Any:
        return self.with_solvers({**self, **other})

    def __ror__(self, other: Any) -> Any:
        return self.with_solvers({**other, **self})

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {', '.join(self)}>"


def played_rows(rows: Any, k: int, dimension: int) -> Floats:
    """A checked copy of the centres or means that a learner played. It may go on to change its own."""
    rows = as_points(rows, "What the learner played")
    if len(rows) > k or rows.shape[1] != dimension:
        raise ValueError(
            f"The learner played centres of shape {rows.shape}. It may play at most k = {k} of them, "
            f"each with {dimension} features."
        )
    return rows.copy()
