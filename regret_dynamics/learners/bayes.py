"""A posterior predictive on the incremental learner's mixture (notebook 12)."""

from typing import Any

import numpy as np

from regret_dynamics.arrays import Floats
from regret_dynamics.learners.base import Briefing
from regret_dynamics.learners.incremental import Incremental
from regret_dynamics.models import Mixture
from regret_dynamics.models.student import Blend, StudentMixture

PSEUDO_POINTS = 1.0


class Bayes:
    """Gives each component of `incremental`'s fit a conjugate prior, and plays the Student's t that follows.

    A prior is worth one point. One has the mean and variance of the stream so far, and adds a component for a
    cluster that is yet to come. An outlier makes it far too wide, so the other has each component's own.
    The two predictions are blended by Laplace's rule, on how much of each past point they explained.
    """

    improper = True

    def __init__(self, briefing: Briefing) -> None:
        briefing.mixture_family("bayes")
        self._fitter, self._problem = Incremental(briefing), briefing.problem
        self._fit: Any = None
        self._explained = np.ones(2)

    def play(self) -> Blend:
        if (fit := self._fitter.play()) is not self._fit:
            self._fit = fit
            given = self._fit, self._fitter.summary.seen, self._problem.spherical
            self._parts = own_predictive(*given), predictive(*given)
        return Blend(self._explained / self._explained.sum(), self._parts)

    def learn(self, point: Floats) -> None:
        if self._fitter.summary.seen >= self._problem.k:
            joint = self.play().log_joint(point[None])[:, 0]
            self._explained += np.exp(joint - np.logaddexp(*joint))
        self._fitter.learn(point)


def own_predictive(fit: Mixture, seen: int, spherical: bool) -> StudentMixture:
    """The next point's law, if each component's prior has that component's mean and variance."""
    sizes = seen * fit.weights + PSEUDO_POINTS
    variances = fit.variances * (1 + 1 / sizes[:, None])
    return StudentMixture(sizes / sizes.sum(), fit.means, variances, sizes, spherical)


def predictive(fit: Mixture, seen: int, spherical: bool) -> StudentMixture:
    """The same, if every prior has the stream's. Both trust `fit` to share out the `seen` points rightly."""
    mean = fit.weights @ fit.means
    offsets = np.vstack([fit.means - mean, 0 * mean])
    squares = (offsets**2).mean(axis=1, keepdims=True) if spherical else offsets**2
    spread = fit.weights @ (fit.variances + squares[:-1])
    counts = np.append(seen * fit.weights, 0)[:, None]
    trust, sizes = counts / (counts + PSEUDO_POINTS), counts[:, 0] + PSEUDO_POINTS
    variances = trust * (np.vstack([fit.variances, spread]) + (1 - trust) * squares) + (1 - trust) * spread
    # A point counts as one measurement of a spherical variance, and not d: real features move together.
    return StudentMixture(
        sizes / sizes.sum(), mean + trust * offsets, variances * (1 + 1 / sizes[:, None]), sizes, spherical
    )
