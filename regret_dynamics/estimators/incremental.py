"""The `incremental` learner as a scikit-learn clusterer."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import NotFittedError

from regret_dynamics.checks import Floats, Indices, as_points, seed_number, whole_number
from regret_dynamics.learners import brief
from regret_dynamics.learners.incremental import Incremental
from regret_dynamics.models import Centres, Mixture


class IncrementalClustering(ClusterMixin, BaseEstimator):
    """The `incremental` learner alone, for an endless stream. How the stream is cut up changes nothing.

    Parameters
    ----------
    n_clusters : k.
    model : "kmeans", "gmm-spherical" or "gmm-diag".
    summary_size : how many weighted groups stand for the past; by default 64, or 4k if that is more.
    reg_covar : added to each variance of a mixture.
    random_state : an integer seed.

    Attributes
    ----------
    model_ : the current `Centres` or `Mixture`; `model_.loss(X)` is what each point would cost.
    cluster_centers_ : (k, d), its centres or means.
    n_samples_seen_, n_features_in_ : the size of the stream so far.
    labels_ : the clusters of the points given to `fit`. `partial_fit` keeps no labels.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        model: str = "kmeans",
        summary_size: int | None = None,
        reg_covar: float = 1e-6,
        random_state: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.model = model
        self.summary_size = summary_size
        self.reg_covar = reg_covar
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Forget the past, and make one pass over the (n, d) points."""
        points = as_points(X, "X")
        self._begin(points.shape[1])
        self.labels_ = self.partial_fit(points).predict(points)
        return self

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Take in the next (n, d) points. One row is enough, even the first time."""
        points = as_points(X, "X")
        if not hasattr(self, "n_features_in_"):
            self._begin(points.shape[1])
        self._learner.learn_many(self._same_width(points))
        return self

    def predict(self, X: ArrayLike) -> Indices:
        """The nearest centre, or the likeliest component, of each of the (n, d) points."""
        return self.model_.labels(self._same_width(as_points(X, "X")))

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Minus the total loss of the (n, d) points."""
        return -float(np.sum(self.model_.loss(self._same_width(as_points(X, "X")))))

    @property
    def model_(self) -> Centres | Mixture:
        model: Any = self._fitted().play()
        return model

    @property
    def cluster_centers_(self) -> Floats:
        model = self.model_
        return model.means if isinstance(model, Mixture) else model.centres

    @property
    def n_samples_seen_(self) -> int:
        return self._fitted().summary.seen

    def _begin(self, dimension: int) -> None:
        k = whole_number(self.n_clusters, "n_clusters")
        seed = seed_number(self.random_state, "random_state")
        briefing = brief(k, dimension, self.model, reg_covar=self.reg_covar, seed=seed)
        self._learner = Incremental(briefing, self.summary_size)
        self.n_features_in_ = dimension

    def _fitted(self) -> Incremental:
        if not hasattr(self, "n_features_in_"):
            raise NotFittedError("No point has been seen yet. Call partial_fit or fit first.")
        return self._learner

    def _same_width(self, points: Floats) -> Floats:
        if points.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {points.shape[1]} features, and the stream so far had {self.n_features_in_}. "
                "Give the same columns each time, or call fit to start again."
            )
        return points
