"""What a learner's clusters are like for someone who uses them: how true, how steady and how many."""

import time
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from regret_dynamics.arrays import Floats, Indices
from regret_dynamics.models.numbering import agreement
from regret_dynamics.streams.datasets import Stream

# Updates are looked at about this many points apart, which keeps the looking cheap beside the learning.
POINTS_A_LOOK, LEAST_LOOKS = 96, 10
POINTS_FOR_MOVES = 24
MOST_CLUSTERS = 1000  # a play with more, such as an average of mixtures, has no clusters to speak of


class Observer:
    """Is shown each play. At some updates it labels the coming points, by the new play and the last."""

    def __init__(self, stream: Stream, ahead: int) -> None:
        self._stream, self._ahead, self._updates = stream, ahead, 0
        self._every = ceil(min(POINTS_A_LOOK, len(stream.points) / LEAST_LOOKS) / ahead)
        self._last: Any = None
        self._places: Floats = np.empty((0, stream.points.shape[1]))  # of the clusters, at the last look
        self._served: list[Indices] = []
        self._moved: list[float] = []
        self._centres, self.most_centres, self.seconds = 0, 0, 0.0

    def __call__(self, model: Any) -> None:
        places: Any = getattr(model, "centres", getattr(model, "means", ()))
        self._centres, self.most_centres = self._centres + len(places), max(self.most_centres, len(places))
        if self._updates % self._every == 0 and 0 < len(places) <= MOST_CLUSTERS and hasattr(model, "labels"):
            self.seconds -= time.perf_counter()
            self._look(model, places, self._stream.k + self._updates * self._ahead)
            self.seconds += time.perf_counter()
        self._updates, self._last = self._updates + 1, model

    def measures(self) -> dict[str, float]:
        """The columns `ari`, `moved` and `centres`. Renumbering counts as moving, but leaves `ari` alone."""
        truth, ari = self._stream.labels, np.nan
        if self._served and truth is not None:
            rows, served = np.hstack(self._served)
            classes = pd.factorize(np.asarray(truth)[rows], use_na_sentinel=False)[0]
            ari = agreement(classes, served) if classes.any() else np.nan  # one class means no labels
        moved = float(np.mean(self._moved)) if self._moved else np.nan
        return {"ari": ari, "moved": moved, "centres": self._centres / self._updates or np.nan}

    def _look(self, model: Any, places: Floats, start: int) -> None:
        points = self._stream.points[start : start + self._every * self._ahead]
        labels = model.labels(points)
        if self._last is not None:
            some = slice(None, None, len(points) // POINTS_FOR_MOVES or 1)
            self._moved.append((labels[some] != self._last.labels(points[some])).mean())
        self._served.append(np.array([start + np.arange(len(points)), self._lasting_numbers(places)[labels]]))

    def _lasting_numbers(self, places: Floats) -> Indices:
        known, numbers = len(self._places), np.full(len(places), -1)
        new, old = linear_sum_assignment(cdist(places, self._places))
        numbers[new] = old
        if len(places) > known:
            numbers[numbers < 0] = np.arange(known, len(places))
            self._places = np.resize(self._places, places.shape)
        self._places[numbers] = places
        return numbers
