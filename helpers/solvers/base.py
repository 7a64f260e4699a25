"""What every solver is given, and what it gives back."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

from helpers.bregman import Divergence
from helpers.checks import Floats, Indices
from helpers.models import BregmanCentres, Centres, Model


@dataclass(frozen=True)
class Problem:
    """The set of models to search: k centres or components of one kind, in `dimension` features.

    With a `divergence`, k-means pays that in place of the squared distance.
    """

    k: int
    dimension: int
    model: str = "kmeans"
    reg_covar: float = 1e-6
    divergence: Divergence | None = None

    @property
    def spherical(self) -> bool:
        return self.model == "gmm-spherical"

    def centres(self, centres: Floats) -> Centres:
        """The model that has these (k, d) centres and this problem's loss."""
        return Centres(centres) if self.divergence is None else BregmanCentres(centres, self.divergence)


class Fit(NamedTuple):
    """A model, and its total loss on the points so far."""

    model: Model
    total: float


class Solver(ABC):
    """Finds the best model for the points so far. It gets them one at a time, so it cannot look ahead."""

    def __init__(self, problem: Problem, seed: int = 0) -> None:
        self.problem = problem

    @abstractmethod
    def add(self, point: Floats) -> None:
        """Take in one point, shape (d,)."""

    @abstractmethod
    def solve(self) -> Fit:
        """The lowest total loss found. Asking again before the next `add` is free and gives the same fit."""

    def solve_thoroughly(self) -> Fit:
        """The comparator's fit. Only the report's protocol searches harder for it than for the leader."""
        return self.solve()

    def thorough_rounds(self, horizon: int) -> Indices | None:
        """The rounds at which `solve_thoroughly` is affordable. None means all of them."""
        return None

    def estimate_seconds(self, points: Floats, thorough_rounds: Indices) -> float | None:
        """How long this stream will take, from a solver that is slow enough to need saying so."""
        return None
