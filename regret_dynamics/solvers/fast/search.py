"""Which fits to keep, and when to try a new start. benchmarks/bench_regret.py judges the settings."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import cached_property
from operator import attrgetter
from typing import Any, Generic, NamedTuple

import numpy as np

from regret_dynamics.arrays import Floats, Indices
from regret_dynamics.checks import positive_number
from regret_dynamics.models import Model
from regret_dynamics.solvers.base import Fit, Problem, Solver
from regret_dynamics.solvers.fast import ahead
from regret_dynamics.solvers.fast.candidates import Candidate, are_alike
from regret_dynamics.solvers.fast.order import SURE_THRESHOLD, THRESHOLD, OrderWatch
from regret_dynamics.solvers.fast.rare import RareGroups
from regret_dynamics.solvers.fast.review import OrderReview
from regret_dynamics.solvers.fast.sketch import Sketch
from regret_dynamics.solvers.history import TABLE_FROM_DIMENSION, History
from regret_dynamics.solvers.kernels.narrow_kmeans import restart
from regret_dynamics.solvers.kernels.seeding import draw_clusters, recut, reseed

# A few points have few local optima, so the first rounds need not try all the starts that they are due.
MOST_STARTS_A_ROUND = 30
# With many points in many dimensions the search takes shortcuts, unless a point surprises it or the stream is
# surely ordered. Starts are tried on a sketch. The leader stands until the data have grown by this share.
THRIFTY_REFIT_GROWTH = 0.02
# A stream that only may be ordered gets just this many times the starts.
THRIFTY_ORDERED_EFFORT = 2
# An ordered stream's round opens by recutting all the clusters. That is a third of the work, and off a line
# it adds little. So there, after so many rounds, only this share do.
RECUT_ROUNDS, LATER_RECUT_SHARE = 500, 0.1
# A round that is due no other start gets a second. This share look ahead, and the rest are ordinary ones.
SECOND_AHEAD_SHARE = 0.5
# In any order, a few starts recut along an axis: but not in so many dimensions that no one axis stands out.
RECUT_SHARE, RECUT_UP_TO_DIMENSION = 0.05, 64
# A hard search opens with this share of its starts on the whole problem, and then refines the best.
OPENING_SHARE = 0.4
# It ends there if at least this many have all led to one fit.
UNANIMOUS_STARTS = 100
# EM can crawl for thousands of steps, but only where components overlap so much that the fit hardly matters.
MOST_SETTLINGS = 30


class Tuning(NamedTuple):
    population: int  # fits kept: a runner-up often becomes the leader, but each costs an update a round
    starts_scale: float  # round t tries this / t starts, since a start costs more as t grows
    fresh_share: float  # of the starts split all the clusters anew; the others keep most of the leader's
    surprise: float  # a point that costs this share of a whole cluster may deserve its own,
    surprise_starts: int  # and earns this many more starts
    refit_growth: float  # the leader stands until the data have grown by this share; 0 if updates are cheap
    ordered_effort: int  # an ordered stream gets this many times the starts: more, the cheaper they are
    audit_starts: int  # of a hard search: over twice a run's as t doubles, but for a mixture on a sketch


class WarmSearch(Solver, ABC, Generic[Candidate]):
    """Keeps the best few fits up to date, and lets new starts challenge them. `effort` scales the starts.

    The leader stays until it is beaten. So `best` grows by no more than FTL pays, and regret never falls.
    """

    tuning: Tuning
    is_squared = True  # whether squared distances can guide it: a table of them, or a sketch
    _is_on_a_line = True  # as far as the last recut could tell
    _is_hard = False  # whether every optimum is of interest, and not only the best few

    def __init__(self, problem: Problem, seed: int = 0, effort: float = 1.0) -> None:
        super().__init__(problem, seed)
        self.history = History(problem.dimension, tabled=self.is_squared)
        self.candidates: list[Candidate] = []  # best first
        self.rounds = 0
        self._effort = positive_number(effort, "effort")
        self._rng = np.random.default_rng(seed)
        self._sketch, self._watch = Sketch(self.history, problem.k, self.is_squared), OrderWatch()
        self._incumbent: Fit | None = None
        self._latest_losses: dict[Candidate, float] = {}
        self._starts_due = self._unfitted = self._order = 0.0
        self._is_ordered = self._is_thrifty = False

    @cached_property
    def _review(self) -> OrderReview:
        return OrderReview()

    @cached_property
    def _rare(self) -> RareGroups:
        return RareGroups(self.history, self.problem.k)

    def best_for(self, points: Floats, weights: Floats, near: Any = None) -> Fit:
        other = type(self)(self.problem, self.seed, self._effort)
        other._rng = self._rng
        for point, weight in zip(points, weights, strict=True):
            other.add(point, weight)
        if near is not None and other.history.size > self.problem.k:  # one challenger will do
            other.candidates, other._starts_due = [other._start(near.labels(other.history.points))], 1
        return other.solve()

    def add_all(self, points: Floats) -> None:
        for point in points:
            self._take(point, 1.0)
        self.candidates, self._incumbent, self._is_current = [], None, False
        self.rounds += len(points)
        self._starts_due += self.tuning.starts_scale * self._effort

    def solve_reweighted(self, reweigh: Callable[[Floats], Floats], rng: np.random.Generator) -> Model:
        if self._unfitted:
            self._refit()
        history = self.history.reweighted(reweigh(self.history.weights))
        starts = [candidate.labels for candidate in self.candidates]
        if 1 < self.problem.k < history.size:
            starts.append(self._reseeded(history, rng, fresh=False))
        return min((self._optimum(history, labels) for labels in starts), key=attrgetter("total")).model()

    def search_hard(self, starts: Iterable[int], count: int) -> list[Fit]:
        """Spend `count` starts on the points so far, and return where they led.

        `starts` counts them, and may show progress.
        """
        self._starts_due, self._is_hard = 0, True
        self._is_ordered, self._is_thrifty = False, self._sketch.pays
        leader = self._refit()
        if not 1 < self.problem.k < self.history.size:
            return [leader]
        self._admit(self._start(self._recut_all(self.history)))
        reached, opening = list[Fit](), int(np.ceil(OPENING_SHARE * count))
        for number in starts:
            if number == opening >= UNANIMOUS_STARTS and not self._is_thrifty and len(self.candidates) == 1:
                break
            if found := self._try_start(fresh_share=float(number < opening)):
                reached.append(Fit(found.model(), found.total))
        for _ in range(self.problem.k):
            if not self._found_rare_group(self._refit()):
                break
        self._is_current = False
        return [self._refit(), *reached]

    def converged(self, points: Floats, labels: Indices) -> Fit:
        """The local optimum that these labels of any points lead to."""
        optimum = self._optimum(History.of(points, np.ones(len(points))), labels)
        for _ in range(MOST_SETTLINGS):
            before = optimum.total
            optimum.settle()
            if before - optimum.total <= optimum.resolution:
                break
        return Fit(optimum.model(), optimum.total)

    def _absorb(self, point: Floats, weight: float) -> None:
        if self.history.size < self.problem.k:
            self.candidates = []
        row = self._take(point, weight)
        if weight == 1:  # a weighted point, such as one of ftrl's anchors, says nothing of the stream's order
            self._order = self._watch.score(self.history.points, row)
            if self._incumbent is not None:  # points that come all at once have no order to keep up with
                self._order = max(self._order, self._review.score(self.history.points, row))
        order, like_points, is_surprised = self._order, 1.0, False
        if self._incumbent is not None:
            model, total = self._incumbent
            loss = float(model.loss(point[None])[0])
            self._incumbent = Fit(model, total + weight * loss)
            self._rare.note(loss)
            like_points = weight * self._like_points(loss, total / self.rounds)
            if is_surprised := like_points * self.problem.k / self.rounds > self.tuning.surprise:
                self._starts_due += self.tuning.surprise_starts * self._effort
        self.rounds += 1
        # With only one place more than k there is nothing to search for.
        self._is_ordered = order > THRESHOLD and self.history.size > self.problem.k + 1
        self._is_thrifty = self._sketch.pays and order < SURE_THRESHOLD and not is_surprised
        urgency = 1
        if self._is_ordered:
            urgency = THRIFTY_ORDERED_EFFORT if self._is_thrifty else self.tuning.ordered_effort
        self._unfitted += max(like_points, urgency)
        self._starts_due += self._starts_in_round(self.rounds) * self._effort * urgency

    def _search(self) -> Fit:
        is_stale = self._unfitted >= max(int(self._refit_growth() * self.history.size), 1)
        leader = self._refit() if is_stale or self._incumbent is None else self._incumbent
        return self._refit() if self._rare.is_due and self._found_rare_group(leader) else leader

    def _refit(self) -> Fit:
        k, size = self.problem.k, self.history.size
        self.candidates = self.candidates or [self._start(np.arange(size) % k)]
        for candidate in self.candidates:
            candidate.settle()
        self._latest_losses = {}
        self._tried: set[int] = set()  # starts, on these points
        if len(self.candidates) > 1:
            self._rank()
        starts = int(min(self._starts_due, MOST_STARTS_A_ROUND * self._effort)) if 1 < k < size else 0
        for turn in range(starts):
            if self._is_ordered:
                self._try_ahead(is_first=turn == 0)
            else:
                self._try_start(self.tuning.fresh_share)
        if self._is_ordered and starts == 1:  # as late in any stream. Recuts alone miss most new optima.
            if self._rng.random() < SECOND_AHEAD_SHARE:
                self._try_ahead(is_first=False)
            else:
                self._try_start(self.tuning.fresh_share)
        self._starts_due %= 1
        self._unfitted = 0.0
        leader = self._leader()
        if self._incumbent is None or leader.total < self._incumbent.total:
            self._incumbent = leader
        return self._incumbent

    def _try_start(self, fresh_share: float) -> Candidate | None:
        if (labels := self._propose(fresh_share)) is None or (start := hash(labels.tobytes())) in self._tried:
            return None
        self._tried.add(start)
        if found := self._challenger(labels):
            self._admit(found)
        return found

    def _admit(self, challenger: Candidate) -> None:
        self.candidates.append(challenger)
        self._rank()

    def _recut_all(self, view: History) -> Indices:
        labels, every = self.candidates[0].labels, np.arange(self.problem.k)
        return recut(view.points, self._duals(view), view.weights, labels, every)

    def _found_rare_group(self, leader: Fit) -> bool:
        """Whether a cluster for a rare group beats the leader. Only then is that fit kept."""
        if (labels := self._rare.start(leader.model)) is None:
            return False
        challenger = self._start(labels)
        if is_better := challenger.total < leader.total - challenger.resolution:
            self.candidates.append(challenger)
        return is_better

    def _propose(self, fresh_share: float) -> Indices | None:
        """Labels to start from, unless a quick look shows that they lead to nothing new."""
        k, view, rng = self.problem.k, self._view(), self._rng
        if self.problem.dimension <= RECUT_UP_TO_DIMENSION and rng.random() < RECUT_SHARE:
            labels = ahead.recut_around(view, self._duals(view), self.candidates[0].labels, k, rng)
            return self._prepared(labels)
        fresh = rng.random() < fresh_share
        if self.is_squared and self.problem.dimension < TABLE_FROM_DIMENSION:
            return self._quick_start(fresh)
        return self._prepared(self._reseeded(view, rng, fresh))

    def _restarted(self, fresh: bool, settle: bool) -> tuple[Indices, float]:
        history, draws = self.history, self._rng.random(2 * self.problem.k + 1)
        return restart(history.points, history.weights, self.candidates[0].labels, draws, fresh, settle)

    def _quick_start(self, fresh: bool) -> Indices | None:
        """A start in few dimensions, where Python's calls would cost more than the work."""
        return self._restarted(fresh, settle=True)[0]

    def _prepared(self, labels: Indices) -> Indices:
        """Proposed labels, after any quicker search that should come first."""
        return labels

    def _to_beat(self) -> float:
        return self.candidates[-1].total if len(self.candidates) == self.tuning.population else np.inf

    def _try_ahead(self, is_first: bool) -> None:
        """A start for an ordered stream. A round's first recuts all the clusters, with the true weights."""
        k, view, rng = self.problem.k, self._view(), self._rng
        labels = self.candidates[rng.integers(len(self.candidates))].labels
        if is_first:
            if not self._is_on_a_line and self.rounds > RECUT_ROUNDS and rng.random() > LATER_RECUT_SHARE:
                return
            labels = self._recut_all(view)
        else:
            weights = ahead.expected_weights(view.weights, self._watch.latest, rng)
            labels = ahead.changed(view.reweighted(weights), self._duals(view), labels, k, rng)
            labels = self._optimum(self.history.reweighted(weights), labels).labels
        challenger = self._start(labels)
        if is_first:  # only on a line is the best cut already an optimum
            self._is_on_a_line = np.array_equal(labels, challenger.labels)
        self._admit(challenger)

    def _rank(self) -> None:
        """Keep the best few, but no two that are the same fit."""
        distinct: list[Candidate] = []
        for candidate in sorted(self.candidates, key=attrgetter("total")):
            if not (distinct and self._repeats(candidate, distinct)):
                distinct.append(candidate)
        population = self.tuning.population
        self.candidates = self._keep_ahead(distinct) if self._is_ordered else distinct[:population]

    def _repeats(self, rival: Candidate, better: list[Candidate]) -> bool:
        if rival.total - better[-1].total <= rival.resolution:
            return True
        return self._is_thrifty and any(are_alike(rival.labels, c.labels, self.problem.k) for c in better)

    def _keep_ahead(self, ranked: list[Candidate]) -> list[Candidate]:
        latest, known = self.history.points[self._watch.latest], self._latest_losses
        losses = [known[each] if each in known else each.model().loss(latest).mean() for each in ranked]
        self._latest_losses = dict(zip(ranked, losses, strict=True))
        totals = np.array([each.total for each in ranked])
        return [ranked[i] for i in ahead.worth_keeping(totals, np.array(losses), self.tuning.population)]

    def _reseeded(self, history: History, rng: np.random.Generator, fresh: bool) -> Indices:
        """The leader's labels with up to half of its clusters split anew, or all of them."""
        moves = self.candidates[0].labels, *draw_clusters(self.problem.k, fresh, rng)
        return reseed(history.points, self._duals(history), history.weights, history.table, *moves)

    def _view(self) -> History:
        """The points on which new starts are tried."""
        return self._sketch.view() if self._is_thrifty else self.history

    def _duals(self, history: History) -> Floats:
        """What `reseed` measures distances with."""
        return history.points

    def _refit_growth(self) -> float:
        return THRIFTY_REFIT_GROWTH if self._is_thrifty else self.tuning.refit_growth

    def _starts_in_round(self, t: int) -> float:
        return self.tuning.starts_scale / t

    def _like_points(self, loss: float, mean_loss: float) -> float:
        """How many typical points this one counts as."""
        return loss / mean_loss if mean_loss > 0 else np.inf if loss else 0.0

    def _take(self, point: Floats, weight: float) -> int:
        """Take in the point, and return its row."""
        return self.history.add(point, weight)

    def _start(self, labels: Indices) -> Candidate:
        """A new candidate."""
        return self._optimum(self.history, labels)

    def _challenger(self, labels: Indices) -> Candidate | None:
        """A new candidate, unless a quick look shows that it has no chance."""
        return self._start(labels)

    def _leader(self) -> Fit:
        """The best candidate's model, with its exact total."""
        return Fit(self.candidates[0].model(), self.candidates[0].total)

    @abstractmethod
    def _optimum(self, history: History, labels: Indices) -> Candidate:
        """The local optimum that those labels lead to."""
