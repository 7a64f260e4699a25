"""The `sklearn` solver: the report's protocol (§6.1 and §6.3), a fit from scratch at every round."""

import time
import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from helpers.checks import Floats, Indices
from helpers.models import Centres, Mixture, Model
from helpers.solvers.base import Fit, Problem, Solver

EM_STEPS = 100
# Shares of the horizon at which the comparator is fitted. They include the three that the growth test reads.
THOROUGH_SHARES = np.array([1, 2, 4, 6, 8, 10, 12, 14, 16]) / 16


class SklearnKMeans(Solver):
    """k-means++ with 10 restarts for the leader, and 300 for the comparator."""

    online_restarts, comparator_restarts = 10, 300

    def __init__(self, problem: Problem, seed: int = 0) -> None:
        super().__init__(problem)
        self._seed = seed
        self._points: list[Floats] = []
        self._fit: Fit | None = None

    def add(self, point: Floats) -> None:
        self._points.append(np.array(point))
        self._fit = None

    def solve(self) -> Fit:
        if self._fit is None:
            self._fit = self.fit(np.array(self._points), self.online_restarts)
        return self._fit

    def solve_thoroughly(self) -> Fit:
        return self.fit(np.array(self._points), self.comparator_restarts)

    def thorough_rounds(self, horizon: int) -> Indices:
        return np.round(THOROUGH_SHARES * horizon).astype(np.int64)

    def estimate_seconds(self, points: Floats, thorough_rounds: Indices) -> float:
        # The cost of a restart is close to linear in the number of points, so two sizes fix it.
        sizes = np.array([self.problem.k, min(len(points), max(500, 2 * self.problem.k))])
        self.fit(points[: sizes[0]], 1)  # the first call also loads libraries
        seconds = []
        for size in sizes:
            start = time.perf_counter()
            self.fit(points[:size], 3)
            seconds.append((time.perf_counter() - start) / 3)
        slope = max(seconds[1] - seconds[0], 0) / (sizes[1] - sizes[0])
        restart = seconds[0] + slope * np.arange(len(points))
        return (
            self.online_restarts * restart.sum()
            + self.comparator_restarts * restart[thorough_rounds - 1].sum()
        )

    def fit(self, points: Floats, restarts: int) -> Fit:
        """The best of `restarts` fits. Its seed depends on the round, not on what was fitted before."""
        state = int(np.random.SeedSequence([self._seed, len(points)]).generate_state(1)[0])
        origin = points.mean(axis=0)  # GaussianMixture does not centre, and a large offset breaks it
        with warnings.catch_warnings():
            # Repeated points and the cap on EM steps are both part of the protocol.
            warnings.simplefilter("ignore", ConvergenceWarning)
            model = self._fit_model(points - origin, origin, restarts, state)
        return Fit(model, float(model.loss(points).sum()))

    def _fit_model(self, centred: Floats, origin: Floats, restarts: int, state: int) -> Model:
        k = min(self.problem.k, len(centred))
        fitted = KMeans(k, init="k-means++", n_init=restarts, random_state=state).fit(centred)
        return Centres(fitted.cluster_centers_ + origin)


class SklearnGMM(SklearnKMeans):
    """Up to 100 EM steps from a k-means run: 5 restarts for the leader, and 100 for the comparator."""

    online_restarts, comparator_restarts = 5, 100

    def _fit_model(self, centred: Floats, origin: Floats, restarts: int, state: int) -> Model:
        k = min(self.problem.k, len(centred))
        fitted = GaussianMixture(
            k,
            covariance_type="spherical" if self.problem.spherical else "diag",
            reg_covar=self.problem.reg_covar,
            max_iter=EM_STEPS,
            n_init=restarts,
            init_params="kmeans",
            random_state=state,
        ).fit(centred if len(centred) > 1 else centred.repeat(2, axis=0))  # it refuses a single point
        variances = np.broadcast_to(fitted.covariances_.reshape(k, -1), fitted.means_.shape)
        return Mixture(fitted.weights_, fitted.means_ + origin, variances.copy())
