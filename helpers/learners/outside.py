"""Learners from outside the package, held to the same rules as ours (notebook 07)."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from helpers.checks import Floats, as_points
from helpers.learners.base import Briefing, Learner
from helpers.models import Centres, Mixture, Model
from helpers.solvers import Problem


class Refereed:
    """A reader's learner. A play must be of the comparator's class, and is scored by the run's own loss."""

    def __init__(self, learner: Learner, problem: Problem) -> None:
        self._learner, self._problem = learner, problem
        if hasattr(learner, "expected_loss"):  # for an adversary to read
            self.expected_loss = learner.expected_loss

    def learn(self, point: Floats) -> None:
        self._learner.learn(point)

    def play(self) -> Model:
        played: Any = self._learner.play()
        if isinstance(played, Mixture) == (self._problem.model == "kmeans"):
            due = "(k, d) centres" if self._problem.model == "kmeans" else "a helpers.models.Mixture"
            raise ValueError(
                f"model={self._problem.model!r} scores {due}, but the play was {type(played).__name__}. "
                "Change the model, or what play() returns."
            )
        if isinstance(played, Mixture):
            return self._checked_mixture(played)
        centres = self._checked_rows(played.centres if isinstance(played, Centres) else played)
        if self._problem.divergence is not None:
            self._problem.divergence.check(centres, name="The learner's centres")
        return self._problem.centres(centres)

    def _checked_rows(self, rows: Any) -> Floats:
        k, dimension = self._problem.k, self._problem.dimension
        rows = as_points(rows, "What the learner played")
        if len(rows) > k or rows.shape[1] != dimension:
            raise ValueError(
                f"The learner played centres of shape {rows.shape}. It may play at most k = {k} of them, "
                f"each with {dimension} features."
            )
        return rows.copy()  # the learner may go on to change its own

    def _checked_mixture(self, played: Mixture) -> Mixture:
        means = self._checked_rows(played.means)
        weights, variances = np.array(played.weights, dtype=float), np.array(played.variances, dtype=float)
        if weights.shape != means.shape[:1] or not (weights.min() >= 0 and abs(weights.sum() - 1) < 1e-6):
            raise ValueError(
                f"A mixture needs a weight of 0 or more for each mean, summing to 1: not {weights}."
            )
        if variances.shape != means.shape or not 0 < variances.min() <= variances.max() < np.inf:
            raise ValueError(
                f"A mixture needs positive, finite variances of its means' shape, {means.shape}."
            )
        if self._problem.spherical and not np.allclose(variances, variances[:, :1], atol=0):
            raise ValueError("The learner played a variance for each feature. Use model='gmm-diag'.")
        return Mixture(weights, means, variances)


class PartialFit:
    """An unfitted copy of a scikit-learn clusterer, fed the warm-up at once and then one point at a time."""

    def __init__(self, estimator: Any, briefing: Briefing) -> None:
        self._estimator, k = clone(estimator), briefing.problem.k  # a fitted one may have seen the future
        settings = self._estimator.get_params()
        if settings.get("n_clusters", k) != k:
            raise ValueError(f"The clusterer has n_clusters={settings['n_clusters']!r}. Set it to k = {k}.")
        if settings.get("random_state", 0) is None:
            self._estimator.set_params(random_state=briefing.seed)
        self._waiting: list[Floats] = []
        self._batch = k

    def learn(self, point: Floats) -> None:
        self._waiting.append(point)
        if len(self._waiting) == self._batch:
            with warnings.catch_warnings():
                # Early on, some have fewer than k clusters.
                warnings.simplefilter("ignore", ConvergenceWarning)
                self._estimator.partial_fit(np.array(self._waiting))
            self._waiting, self._batch = [], 1

    def play(self) -> Any:
        for name in ("model_", "cluster_centers_"):
            if hasattr(self._estimator, name):
                return getattr(self._estimator, name)
        if not hasattr(self._estimator, "subcluster_centers_"):
            raise ValueError(
                f"{type(self._estimator).__name__} has no cluster_centers_, so it cannot be scored."
            )
        # Birch has no centres of its own. We take the mean of each cluster's subclusters.
        parts, labels = self._estimator.subcluster_centers_, self._estimator.subcluster_labels_
        return np.array([parts[labels == label].mean(axis=0) for label in np.unique(labels)])
