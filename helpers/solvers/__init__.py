"""Solvers: the best model for the points so far. A new model is one more line in `MODELS`."""

from collections.abc import Callable

from helpers.checks import look_up
from helpers.solvers.base import Fit, Problem, Solver
from helpers.solvers.exact_kmeans import ExactKMeans
from helpers.solvers.fast import FastGMM, FastKMeans
from helpers.solvers.reference import SklearnGMM, SklearnKMeans

__all__ = ["MODELS", "Fit", "Problem", "Solver", "make_solver"]

SolverTable = dict[str, Callable[[Problem, int], Solver]]

_GMM_SOLVERS: SolverTable = {"fast": FastGMM, "sklearn": SklearnGMM}
MODELS: dict[str, SolverTable] = {
    "kmeans": {"fast": FastKMeans, "sklearn": SklearnKMeans, "exact": ExactKMeans},
    "gmm-spherical": _GMM_SOLVERS,
    "gmm-diag": _GMM_SOLVERS,
}


def make_solver(name: str, problem: Problem, seed: int = 0) -> Solver:
    """The solver of that name for the problem's model."""
    return look_up(look_up(MODELS, problem.model, "model"), name, "solver")(problem, seed)
