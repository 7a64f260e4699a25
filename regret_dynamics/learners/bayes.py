"""A posterior predictive on the incremental learner's mixture (notebook 12)."""

from typing import Any

import numpy as np

from regret_dynamics.arrays import Floats
from regret_dynamics.learners.base import Briefing
from regret_dynamics.learners.incremental import Incremental
from regret_dynamics.models import Mixture
from regret_dynamics.models.student import StudentMixture

PSEUDO_POINTS = 1.0


class Bayes:
    """Gives each component of `incremental`'s fit a conjugate prior, and plays the Student's t that follows.

    The prior is worth one point, at the mean and variance of the stream so far. One more component has no
    points, and stands for a cluster that is yet to come.
    """

    improper = True

    def __init__(self, briefing: Briefing) -> None:
        briefing.mixture_family("bayes")
        self._fitter, self._spherical = Incremental(briefing), briefing.problem.spherical
        self._fit: Any = None

    def play(self) -> StudentMixture:
        if (fit := self._fitter.play()) is not self._fit:
            self._fit = fit
            self._played = predictive(self._fit, self._fitter.summary.seen, self._spherical)
        return self._played

    def learn(self, point: Floats) -> None:
        self._fitter.learn(point)


def predictive(fit: Mixture, seen: int, spherical: bool) -> StudentMixture:
    """The next point's law, if `fit` shares out the `seen` points rightly. No scale is under its floor."""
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
