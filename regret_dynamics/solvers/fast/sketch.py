"""Many points in many dimensions, seen along their leading principal axes. New starts are tried there."""

from copy import copy

import numpy as np
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from regret_dynamics.solvers.history import History

# k centres span k − 1 directions, and those of a good clustering lie mostly among the leading axes.
LEAST_AXES, AXES_A_CLUSTER = 32, 2
POINTS_FOR_AXES = 1024  # the axes only guide a search, so a sample will do


class Sketch:
    """The axes come from the points so far, and are found again each time that the history's room doubles."""

    def __init__(self, history: History, k: int, is_allowed: bool) -> None:
        self._is_allowed = is_allowed
        self._history, self._width = history, max(LEAST_AXES, AXES_A_CLUSTER * k)
        self._points, self._done = np.empty((0, self._width)), 0

    @property
    def pays(self) -> bool:
        """Whether it would drop most features, and there is no table of distances, which is quicker still."""
        size, dimension = self._history.points.shape
        return self._is_allowed and dimension > 2 * self._width < size and not self._history.table.size

    def view(self) -> History:
        """The history with fewer features, to be read before its next `add`."""
        history = self._history
        if len(self._points) < history.size:
            sample = history.points[:: max(history.size // POINTS_FOR_AXES, 1)]
            self._origin = sample.mean(axis=0)
            with threadpool_limits(1):  # so that the threads at hand do not change the search
                self._axes = randomized_svd(sample - self._origin, self._width, n_iter=2, random_state=0)[2].T
            self._points, self._done = np.empty((history.capacity, self._width)), 0
        for first in range(self._done, history.size, POINTS_FOR_AXES):
            block = history.points[first : first + POINTS_FOR_AXES]
            self._points[first : first + len(block)] = (block - self._origin) @ self._axes
        self._done = history.size
        view = copy(history)
        view.points = self._points[: history.size]
        return view
