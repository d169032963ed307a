"""Find how many topics a text supports: split until there are too many, then merge back."""

import dataclasses
import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from jaxnrt.fitting.burstiness import Predictions
from jaxnrt.fitting.partition import CollapsedSweeper, Partition, Sweeper, merge, split, sweep
from jaxnrt.fitting.plan import FEW_TOPICS, MOST_TOKENS
from jaxnrt.fitting.samples import take_sample, topics_by_word
from jaxnrt.native.cells import Text
from jaxnrt.native.threads import Threads
from jaxnrt.native.vectors import whole_vectors
from jaxnrt.utils.archive import Arrays

# score = fit - COMPLEXITY_WEIGHT * complexity, for each token.
# The fit flatters a topic, since the other tokens have followed each one's own. A weight of 1 would
# give a lower bound on the evidence, which is loose and drops weak topics. This one lies between
# what a spare topic and the weakest true one add in the paper's synthetic data.
COMPLEXITY_WEIGHT = 0.4
# On real text the score rises with every doubling, too gently for a search to place its peak. So
# there is at most one topic for each such gain over a single topic, which it measures well.
GAIN_FOR_A_TOPIC = 0.001
# So many are allowed however little they gain, and are compared one by one.
WEAK_TOPICS = 2 * FEW_TOPICS
# No search starts from more topics.
MOST_FIRST_TOPICS = 800

# On the way down, a step keeps this share of the topics.
KEPT_SHARE = 8 / 9
# In units of the scores' noise, a count this far below the best has no say in the result.
FAR_BELOW = 5
# Between neighbouring counts near the peak, scores of real text differ by much less than this.
STEEP = 0.01

# A round is so many sweeps, after which the priors are tuned.
ROUND_SWEEPS = 5
# A step has the most rounds with FEW_TOKENS, whose scores are noisy, or FEW_TOPICS, where each
# topic matters. With more of both, it has fewer in proportion.
MOST_ROUNDS, FEW_TOKENS = 8, 10_000

# The first, broad topics are found on a sample of this size.
FIRST_TOKENS, BROAD_TOPICS = 2**18, 64


Method = TypeVar("Method", bound=Callable[..., Any])


class Point(NamedTuple):
    """A scored partition on the path of the search. It keeps no count tables."""

    score: float
    noise: float
    partition: Partition
    # The score if a word's later tokens help to predict it too, as they do for a hidden token. That
    # measures what topics add, but is blind to them in a text that says every word twice.
    hidden_score: float = 0.0


class Steps:
    """The finished steps of a search, so that one that was stopped need not take them again.

    It runs from its beginning, and is handed each saved result in turn, with the generator as that
    step left it. `once(number, compute)` gives a step's saved arrays, or computes and saves them.
    """

    def __init__(self, once: Callable[[int, Callable[[], Arrays]], Arrays] | None = None) -> None:
        self._once, self._count, self._is_within_step = once, 0, False

    def take(self, search: Any, text: Text, step: Callable[[], Any]) -> Partition | Point:
        if self._once is None or self._is_within_step:
            return cast(Partition | Point, step())
        generator, fresh = search.random.bit_generator, []

        def compute() -> Arrays:
            self._is_within_step = True
            fresh.append(step())
            self._is_within_step = False
            return _pack(fresh[0]) | {"generator": np.array(json.dumps(generator.state))}

        self._count += 1
        saved = self._once(self._count, compute)
        if fresh:  # which has its count tables
            return cast(Partition | Point, fresh.pop())
        generator.state = json.loads(saved["generator"].item())
        partition = Partition.unpack(text, saved, search.threads)
        if "scores" not in saved:
            return partition
        score, noise, hidden_score = saved["scores"].tolist()
        return Point(score, noise, partition, hidden_score)


def saved_step(method: Method) -> Method:
    """For a method of `Search` that gives a partition or a point of its first argument's text."""

    @wraps(method)
    def run(search: Any, first: Text | Partition, *more: Any, **options: Any) -> Any:
        text = first if isinstance(first, Text) else first.text
        return search.steps.take(search, text, lambda: method(search, first, *more, **options))

    return cast(Method, run)


def _pack(result: Partition | Point) -> Arrays:
    if isinstance(result, Point):
        scores = result.score, result.noise, result.hidden_score
        return result.partition.pack() | {"scores": np.array(scores)}
    return result.pack()


# At the peak: beside each count, for a token of the sample, and for a pair of topics.
SLOT_BYTES, TOKEN_BYTES, PAIR_BYTES = 8, 100, 32


@dataclass(frozen=True)
class Search:
    random: np.random.Generator
    most_topics: int
    detail: float
    eta: float
    burstiness: float
    tuned: frozenset[str]  # which of those two are only starts
    threads: Threads = dataclasses.field(default_factory=Threads)
    sweeper: Sweeper = dataclasses.field(default_factory=CollapsedSweeper)
    most_tokens: int = MOST_TOKENS
    report: Callable[[int], None] = lambda num_topics: None  # after each sweep
    check_room: Callable[[Text, int], None] = lambda text, num_topics: None
    steps: Steps = dataclasses.field(default_factory=Steps)

    def run(self, text: Text, initial_topics: int, num_topics: int | None = None) -> Partition:
        """It ends at `num_topics`, if that is given."""
        sample, in_sample = take_sample(text, self.most_tokens, self.random)
        if num_topics is None:
            partition = self._find(sample, initial_topics)
        else:
            partition = self._reach(self._start(sample, initial_topics), num_topics)
        if partition.text is not text:
            partition = self._extend(text, partition, in_sample)
        partition = self._settle(partition, 2)
        if (missing := (num_topics or 0) - partition.num_topics) > 0:  # some died in the sweeps
            return split(partition, missing, self.random)
        return partition

    def _find(self, text: Text, initial_topics: int) -> Partition:
        one = self._score(self._unsorted(text, 1), 2)

        def allowed(point: Point) -> int:
            paid_for = topics_paid_for(point.hidden_score - one.hidden_score, len(text.words))
            return min(max(round(self.detail * paid_for), 1), self.most_topics)

        sample, in_sample = take_sample(text, FIRST_TOKENS, self.random)
        top = self._halve(self._score(self._start(sample, initial_topics), 1))
        if sample is not text:
            broad = self._ascend(top, lambda _: min(BROAD_TOPICS, self.most_topics))
            top = self._score(self._extend(text, broad.partition, in_sample), 1)
        path = self._descend(self._ascend(top, allowed), KEPT_SHARE)
        most = max(map(allowed, path))
        too_many = sum(point.partition.num_topics > most for point in path)
        if too_many and not _has_peak(path[too_many - 1 :], most):
            return self._reduce(path[too_many - 1].partition, most)
        peak = self._peak(path, most).partition
        # A small text's scores are nearly level, so there `detail` may go beyond the peak.
        wanted = min(round(self.detail * peak.num_topics), max(peak.num_topics, 2 * WEAK_TOPICS))
        return self._move(peak, max(min(wanted, most), 1))

    def _peak(self, path: list[Point], most: int) -> Point:
        peak = _fewest_as_good([point for point in path if point.partition.num_topics <= most])
        place = [point is peak for point in path].index(True)
        if _is_gentle(path[place:]):
            return peak
        # A sharp peak may lie between two counts of the path, on either side.
        points = [peak, *self._descend(path[max(place - 1, 0)], 1)]
        points = [point for point in points if point.partition.num_topics <= most]
        chosen = _fewest_as_good(points)
        # One topic more may yet win: weak topics go on improving long after a merge.
        for larger in reversed(points):
            is_next = larger.partition.num_topics == chosen.partition.num_topics + 1
            if is_next and larger.score > chosen.score - FAR_BELOW * chosen.noise:
                finalists = [
                    self._score(point.partition, 3 * MOST_ROUNDS) for point in (chosen, larger)
                ]
                return _fewest_as_good(finalists)
        return chosen

    def _move(self, partition: Partition, wanted: int) -> Partition:
        return (self._reach if partition.num_topics < wanted else self._reduce)(partition, wanted)

    def _reach(self, partition: Partition, wanted: int) -> Partition:
        """By way of half as many again, since the best topics to split are not known beforehand."""
        while (count := partition.num_topics) < 1.5 * wanted:
            partition = self._split(partition, 2 * wanted - count)
            if partition.num_topics <= count:
                break
        return self._reduce(partition, wanted)

    def _reduce(self, partition: Partition, wanted: int) -> Partition:
        while (count := partition.num_topics) > wanted:
            excess = count - max(wanted, int(count * KEPT_SHARE))
            partition = self._settle(self._merge(partition, excess, only=True), 2)
        return partition

    def _unsorted(self, text: Text, num_topics: int) -> Partition:
        self.check_room(text, num_topics)
        topics = self.random.integers(num_topics, size=len(text.words), dtype=np.int32)
        alpha = np.full(num_topics, 2 / num_topics)  # until it is tuned
        unsorted = Partition(text, topics, alpha, self.eta, self.burstiness, self.threads)
        return unsorted.reassigned(topics, alpha)

    @saved_step
    def _start(self, text: Text, initial_topics: int) -> Partition:
        unsorted = self._unsorted(text, min(initial_topics, MOST_FIRST_TOPICS))
        return self._form(self._sweep(unsorted)[0])

    @saved_step
    def _extend(self, text: Text, sampled: Partition, in_sample: np.ndarray) -> Partition:
        self.check_room(text, sampled.num_topics)
        topics = topics_by_word(sampled, text.words, self.random)
        topics[in_sample] = sampled.topics
        return self._sweep(dataclasses.replace(sampled, text=text, topics=topics))[0]

    def _halve(self, point: Point) -> Point:
        """Go below the peak first: topics grown by splits are better than those of a wide start."""
        while (count := point.partition.num_topics) > 1:
            above, point = point, self._score(self._merge(point.partition, count // 2), 1)
            if point.score < above.score:
                return above if count <= FEW_TOPICS else point
        return point

    def _ascend(self, point: Point, allowed: Callable[[Point], int]) -> Point:
        """Double the topics while the score rises, up to about twice as many as are allowed."""
        while (count := point.partition.num_topics) < 1.6 * allowed(point):
            doubled = self._split(point.partition, 2 * allowed(point) - count)
            below, point = point, self._score(self._prune(doubled), 1)
            if not _has_risen(below, point):
                point = self._score(point.partition)  # weak topics take longer to show
                if not _has_risen(below, point):
                    break
        return point

    def _descend(self, top: Point, kept_share: float) -> list[Point]:
        """Force merges, of a pair at least, until the score has clearly passed its peak."""
        path = [top]
        while (count := path[-1].partition.num_topics) > 1:
            last = path[-1]
            if last.score < max(point.score for point in path) - FAR_BELOW * last.noise:
                break
            excess = max(round(count * (1 - kept_share)), 1)
            path.append(self._score(self._merge(last.partition, excess)))
        return path

    @saved_step
    def _split(self, partition: Partition, at_most: int) -> Partition:
        self.check_room(partition.text, partition.num_topics + min(at_most, partition.num_topics))
        return self._form(split(partition.without_counts(), at_most, self.random))

    def _form(self, partition: Partition) -> Partition:
        # Priors tuned to topics that have not formed yet would smooth all topics alike.
        return self._settle(self._sweep(partition)[0], max(self._num_rounds(partition), 2))

    @saved_step
    def _prune(self, partition: Partition) -> Partition:
        while True:
            # Halves of one subject have settled apart a little, which would hold them there.
            saving = GAIN_FOR_A_TOPIC / 2 * (partition.num_topics > 2 * WEAK_TOPICS)
            pruned = merge(partition, COMPLEXITY_WEIGHT, saving=saving * len(partition.topics))
            if partition.num_topics - pruned.num_topics <= partition.num_topics // 20:
                return pruned
            partition = self._settle(pruned, 1)

    @saved_step
    def _merge(self, partition: Partition, at_least: int, *, only: bool = False) -> Partition:
        """With `only`, no further pair is merged, whatever it would gain."""
        # A copy, so that the tables made on the way are not kept on the path.
        working = partition.without_counts()
        return merge(working, COMPLEXITY_WEIGHT, at_least, at_least if only else None)

    @saved_step
    def _settle(self, partition: Partition, num_rounds: int) -> Partition:
        for _ in range(num_rounds):
            partition = self._tune(*self._sweep(partition))
        return partition

    def _tune(self, partition: Partition, predictions: Predictions) -> Partition:
        return partition.tuned(predictions, {"alpha", *self.tuned})

    def _sweep(self, partition: Partition) -> tuple[Partition, Predictions]:
        report = partial(self.report, partition.num_topics)
        partition, predictions = sweep(self.sweeper, partition, ROUND_SWEEPS, self.random, report)
        return partition.without_empty(), predictions

    def _num_rounds(self, partition: Partition) -> int:
        by_tokens = MOST_ROUNDS * FEW_TOKENS // len(partition.topics)
        by_topics = MOST_ROUNDS * FEW_TOPICS // partition.num_topics
        return min(max(by_tokens, by_topics, 1), MOST_ROUNDS)

    @saved_step
    def _score(self, partition: Partition, num_rounds: int | None = None) -> Point:
        num_rounds = num_rounds or self._num_rounds(partition)
        partition = self._settle(partition, num_rounds)
        terms = []
        for _ in range(num_rounds):
            partition, predictions = self._sweep(partition)
            fit = predictions.mean_log_probability_in_turn(partition.burstiness)
            hidden_fit = predictions.mean_log_probability(partition.burstiness)
            terms.append((fit, hidden_fit, partition.complexity() / len(partition.topics)))
        *fits, complexity = np.mean(terms, axis=0)
        score, hidden_score = np.array(fits) - COMPLEXITY_WEIGHT * complexity
        # The floor serves a text so plain that it has no complexity.
        noise = 0.5 * math.sqrt(max(complexity, 1e-6) / len(partition.topics))
        return Point(
            score, noise, self._tune(partition, predictions).without_counts(), hidden_score
        )


def topics_paid_for(gain: float, num_tokens: int) -> float:
    """By a gain in score over one topic. In a small text, K topics must also gain K^2 in all."""
    return max(min(gain / GAIN_FOR_A_TOPIC, math.sqrt(max(gain, 0) * num_tokens)), WEAK_TOPICS)


def search_bytes(text: Text, num_topics: int, most_tokens: int) -> int:
    """About the peak of the host's memory, beside the text."""
    tables, tokens = text.slot_bytes(SLOT_BYTES) * whole_vectors(num_topics), len(text.words)
    return tables + TOKEN_BYTES * min(tokens, most_tokens) + PAIR_BYTES * num_topics**2


def _fewest_as_good(path: list[Point]) -> Point:
    """As the best, but for the noise that each of its further topics brings."""
    best = max(path, key=lambda point: point.score)

    def is_as_good(point: Point) -> bool:
        fewer = max(best.partition.num_topics - point.partition.num_topics, 1)
        return point.score >= best.score - best.noise * math.sqrt(fewer)

    return min(filter(is_as_good, reversed(path)), key=lambda point: point.partition.num_topics)


def _has_risen(below: Point, point: Point) -> bool:
    before, now = below.partition.num_topics, point.partition.num_topics
    # Where most splits are undone, a long text would go on rising by its sweeps alone.
    least = STEEP if 2 * WEAK_TOPICS < now < 1.25 * before else 0
    return point.score - below.score > max(point.noise, least) and now > before


def _has_peak(path: list[Point], most: int) -> bool:
    """Whether fewer topics do clearly better than the first point, which has more than `most`."""
    margin = -math.inf if most <= WEAK_TOPICS else STEEP
    return any(point.score > path[0].score + margin for point in path[1:])


def _is_gentle(path: list[Point]) -> bool:
    """Whether single merges would be many, and the first steps down show no true count."""
    peak, *below = path[:3]
    is_many = peak.partition.num_topics > 4 * WEAK_TOPICS
    return is_many and peak.score - path[len(below)].score < STEEP * len(below)
