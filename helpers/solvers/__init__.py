"""Solvers: the best model for the points so far. A new model is one more line in `MODELS`."""

from collections.abc import Callable

from helpers.checks import look_up
from helpers.options import Options, build
from helpers.solvers.base import Fit, Problem, Solver
from helpers.solvers.bregman import FastBregman, HardBregman, PowerBregman
from helpers.solvers.exact_kmeans import ExactKMeans
from helpers.solvers.fast import FastGMM, FastKMeans
from helpers.solvers.reference import SklearnGMM, SklearnKMeans
from helpers.solvers.three_atoms import ThreeAtomGMM

__all__ = ["MODELS", "Fit", "Problem", "Solver", "make_solver"]

SolverTable = dict[str, Callable[[Problem, int], Solver]]

_BREGMAN_SOLVERS: SolverTable = {"fast": FastBregman, "hard": HardBregman, "power": PowerBregman}
_GMM_SOLVERS: SolverTable = {"fast": FastGMM, "sklearn": SklearnGMM, "exact": ThreeAtomGMM}
MODELS: dict[str, SolverTable] = {
    "kmeans": {
        "fast": FastKMeans,
        "sklearn": SklearnKMeans,
        "exact": ExactKMeans,
        "hard": HardBregman,
        "power": PowerBregman,
    },
    "gmm-spherical": _GMM_SOLVERS,
    "gmm-diag": _GMM_SOLVERS,
}


def make_solver(name: str, problem: Problem, seed: int = 0, options: Options = None) -> Solver:
    """The solver of that name for the problem's model. `options` go to its constructor."""
    solvers = look_up(MODELS, problem.model, "model")
    if problem.divergence is None:
        maker = look_up(solvers, name, "solver")
    else:
        maker = look_up(_BREGMAN_SOLVERS, name, "Bregman solver")
    return build(maker, (problem, seed), options, "solver_options")
