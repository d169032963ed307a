"""Find how many topics a text supports: split until there are too many, then merge back."""

import dataclasses
import json
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from jaxnrt.fitting.partition import CollapsedSweeper, Partition, Sweeper, merge, split
from jaxnrt.fitting.plan import FEW_TOPICS, MOST_TOKENS
from jaxnrt.fitting.samples import take_sample, topics_by_word
from jaxnrt.native.cells import Text
from jaxnrt.native.threads import Threads
from jaxnrt.native.vectors import whole_vectors
from jaxnrt.utils.archive import Arrays

# score = fit - COMPLEXITY_WEIGHT * complexity - (K / (scale * detail))^2, for each token.
# A weight of 1 would give a lower bound on the evidence, which is loose and drops weak topics. This
# one lies between what a spare topic and the weakest true one add in the paper's synthetic data.
COMPLEXITY_WEIGHT = 0.4
# The last term is a penalty for reading and sampling more topics. Its scale grows with the corpus,
# so that a small one does not give each document a topic, up to a limit set with Cora, Citeseer,
# cora-abstracts and vispub in view. No search starts from more topics than that limit. The floor
# lets a few dozen short texts pay for their subjects.
TOKENS_PER_SCALE, LEAST_SCALE, TOPIC_SCALE = 40, 125, 800

# Between neighbouring counts on the way down.
MERGE_RATIO = 1.125
# In units of the scores' noise: a count this far below the best has no say in the result, and a
# slope of up to this much between neighbouring counts may be chance.
FAR_BELOW, FLAT = 5, 3

# A round is so many sweeps, after which the priors are tuned.
ROUND_SWEEPS = 5
# A step has the most rounds with FEW_TOKENS, whose scores are noisy, or FEW_TOPICS, where each
# topic matters. With more of both, it has fewer in proportion.
MOST_ROUNDS, FEW_TOKENS = 8, 10_000

# The first, broad topics are found on a sample of this size.
FIRST_TOKENS = 2**18


Method = TypeVar("Method", bound=Callable[..., Any])


class Point(NamedTuple):
    """A scored partition on the path of the search. It keeps no count tables."""

    score: float
    noise: float
    partition: Partition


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
        topics, eta = saved["topics"].astype(np.int32), float(saved["eta"])
        partition = Partition(text, topics, saved["alpha"], eta, search.threads)
        if "scores" not in saved:
            return partition
        score, noise = saved["scores"].tolist()
        return Point(score, noise, partition)


def saved_step(method: Method) -> Method:
    """For a method of `Search` that gives a partition or a point of its first argument's text."""

    @wraps(method)
    def run(search: Any, first: Text | Partition, *more: Any, **options: Any) -> Any:
        text = first if isinstance(first, Text) else first.text
        return search.steps.take(search, text, lambda: method(search, first, *more, **options))

    return cast(Method, run)


def _pack(result: Partition | Point) -> Arrays:
    if isinstance(result, Point):
        return _pack(result.partition) | {"scores": np.array([result.score, result.noise])}
    topics = result.topics.astype(np.min_scalar_type(result.num_topics))
    return {"topics": topics, "alpha": result.alpha, "eta": np.array(result.eta)}


# At the peak: for a document's or word's slot, for a token of the sample, and for a pair of topics.
SLOT_BYTES, TOKEN_BYTES, PAIR_BYTES = 12, 100, 32


@dataclass(frozen=True)
class Search:
    random: np.random.Generator
    most_topics: int
    detail: float
    eta: float
    tune_eta: bool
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
        return self._finish(text, partition, in_sample, num_topics)

    def adjust(self, found: Partition, num_topics: int) -> Partition:
        """Go on from the result of `run` to another number of topics."""
        sample, in_sample = take_sample(found.text, self.most_tokens, self.random)
        partition = dataclasses.replace(found, text=sample)
        partition = partition.reassigned(found.topics[in_sample], found.alpha)
        move = self._reach if partition.num_topics < num_topics else self._reduce
        return self._finish(found.text, move(partition, num_topics), in_sample, num_topics)

    def _finish(
        self, text: Text, partition: Partition, in_sample: np.ndarray, num_topics: int | None
    ) -> Partition:
        if partition.text is not text:
            partition = self._extend(text, partition, in_sample)
        partition = self._settle(partition, 2)
        if (missing := (num_topics or 0) - partition.num_topics) > 0:  # some died in the sweeps
            return split(partition, missing, self.random)
        return partition

    def _find(self, text: Text, initial_topics: int) -> Partition:
        sample, in_sample = take_sample(text, FIRST_TOKENS, self.random)
        top = self._ascend(self._halve(self._score(self._start(sample, initial_topics), 1)))
        if sample is not text:
            top = self._ascend(self._score(self._extend(text, top.partition, in_sample), 1))
        path = self._descend(top, _counts_below(top.partition.num_topics))
        place = _middle_of_peak(path)
        if self._is_flat(path, place):
            # The point before it has had fewer sweeps, which on a flat peak count for as much.
            path[place - 1] = self._score(path[place - 1].partition)
            return path[_middle_of_peak(path)].partition
        # A sharp peak may lie between two counts of the path, on either side.
        above = path[max(place - 1, 0)]
        singly = self._descend(above, range(above.partition.num_topics, 0, -1))
        points = [path[place], *singly]
        chosen = _fewest_as_good(points)
        # One topic more may yet win: weak topics go on improving long after a merge.
        for larger in reversed(points):
            is_next = larger.partition.num_topics == chosen.partition.num_topics + 1
            if is_next and larger.score > chosen.score - FAR_BELOW * chosen.noise:
                finalists = [
                    self._score(point.partition, 3 * MOST_ROUNDS) for point in (chosen, larger)
                ]
                return _fewest_as_good(finalists).partition
        return chosen.partition

    def _reach(self, partition: Partition, wanted: int) -> Partition:
        """By way of half as many again, since the best topics to split are not known beforehand."""
        while (count := partition.num_topics) < 1.5 * wanted:
            partition = self._split(partition, 2 * wanted - count)
            if partition.num_topics <= count:
                break
        return self._reduce(partition, wanted)

    def _reduce(self, partition: Partition, wanted: int) -> Partition:
        while (count := partition.num_topics) > wanted:
            excess = count - max(wanted, int(count / MERGE_RATIO))
            partition = self._settle(self._merge(partition, excess, only=True), 2)
        return partition

    @saved_step
    def _start(self, text: Text, initial_topics: int) -> Partition:
        initial_topics = min(initial_topics, TOPIC_SCALE)
        self.check_room(text, initial_topics)
        topics = self.random.integers(initial_topics, size=len(text.words), dtype=np.int32)
        alpha = np.full(initial_topics, 2 / initial_topics)  # until it is tuned
        unsorted = Partition(text, topics, alpha, self.eta, self.threads).reassigned(topics, alpha)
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

    def _ascend(self, point: Point) -> Point:
        """Double the topics, and undo the splits that fail, for as long as the score rises."""
        while (room := self.most_topics - point.partition.num_topics) > 0:
            doubled = self._split(point.partition, room)
            below, point = point, self._score(self._prune(doubled), 1)
            if not self._has_risen(below, point):
                point = self._score(point.partition)  # weak topics take longer to show
                if not self._has_risen(below, point):
                    break
        return point

    def _has_risen(self, below: Point, point: Point) -> bool:
        # A long text's score has so little noise that sweeps alone would keep it rising.
        is_higher = point.score - below.score > max(
            point.noise, self._step_penalty(point.partition)
        )
        return is_higher and point.partition.num_topics > below.partition.num_topics

    def _is_flat(self, path: list[Point], place: int) -> bool:
        """Above a true count, duplicates lose a step's penalty. Below it, merges lose more."""
        peak = path[place]
        if place in (0, len(path) - 1) or peak.partition.num_topics <= 2 * FEW_TOPICS:
            return False
        nearby = (other for other in (place - 1, place + 1, place + 2) if other < len(path))
        slope = max((peak.score - path[other].score) / abs(other - place) for other in nearby)
        return slope < self._step_penalty(peak.partition) + FLAT * peak.noise

    def _descend(self, top: Point, counts: Iterable[int]) -> list[Point]:
        """Force merges down to each of `counts`, until the score has clearly passed its peak."""
        path = [top]
        for count in counts:
            last = path[-1]
            if last.score < max(point.score for point in path) - FAR_BELOW * last.noise:
                break
            if (excess := last.partition.num_topics - count) > 0:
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
            pruned = self._merge(partition, 0)
            if partition.num_topics - pruned.num_topics <= partition.num_topics // 20:
                return pruned
            partition = self._settle(pruned, 1)

    @saved_step
    def _merge(self, partition: Partition, at_least: int, *, only: bool = False) -> Partition:
        """With `only`, no further pair is merged, whatever it would gain."""
        saving = self._penalty(partition) * (2 * partition.num_topics - 1) * len(partition.topics)
        # A copy, so that the tables made on the way are not kept on the path.
        working = partition.without_counts()
        return merge(working, COMPLEXITY_WEIGHT, saving, at_least, at_least if only else None)

    @saved_step
    def _settle(self, partition: Partition, num_rounds: int) -> Partition:
        for _ in range(num_rounds):
            partition = self._sweep(partition)[0].tuned(tune_eta=self.tune_eta)
        return partition

    def _sweep(self, partition: Partition) -> tuple[Partition, float]:
        report = partial(self.report, partition.num_topics)
        partition, fits = self.sweeper.sweep(partition, ROUND_SWEEPS, self.random, report)
        return partition.without_empty(), float(fits[ROUND_SWEEPS // 2 :].mean())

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
            partition, fit = self._sweep(partition)
            terms.append((fit, partition.complexity() / len(partition.topics)))
        fit, complexity = np.mean(terms, axis=0)
        score = (
            fit
            - COMPLEXITY_WEIGHT * complexity
            - self._penalty(partition) * partition.num_topics**2
        )
        # The floor serves a text so plain that it has no complexity.
        noise = 0.5 * math.sqrt(max(complexity, 1e-6) / len(partition.topics))
        return Point(score, noise, partition.tuned(tune_eta=self.tune_eta).without_counts())

    def _penalty(self, partition: Partition) -> float:
        """Of the square of the number of topics, for each token."""
        scale = min(max(len(partition.topics) / TOKENS_PER_SCALE, LEAST_SCALE), TOPIC_SCALE)
        return (scale * self.detail) ** -2

    def _step_penalty(self, partition: Partition) -> float:
        return self._penalty(partition) * partition.num_topics**2 * (MERGE_RATIO**2 - 1)


def search_bytes(text: Text, num_topics: int, most_tokens: int) -> int:
    """About the peak of the host's memory, beside the text."""
    slots, tokens = (text.num_docs + text.num_words) * whole_vectors(num_topics), len(text.words)
    return SLOT_BYTES * slots + TOKEN_BYTES * min(tokens, most_tokens) + PAIR_BYTES * num_topics**2


def _counts_below(num_topics: int) -> list[int]:
    """Powers of MERGE_RATIO, so that paths from any start meet."""
    powers = range(math.ceil(math.log(num_topics, MERGE_RATIO)))
    return sorted({round(MERGE_RATIO**power) for power in powers}, reverse=True)


def _fewest_as_good(path: list[Point]) -> Point:
    best = max(path, key=lambda point: point.score)
    good = (point for point in reversed(path) if point.score >= best.score - best.noise)
    return min(good, key=lambda point: point.partition.num_topics)


def _middle_of_peak(path: list[Point]) -> int:
    """The place nearest the middle of the peak, which is steadier than the highest one."""
    best = max(path, key=lambda point: point.score)
    weights = np.exp([(point.score - best.score) / best.noise for point in path])
    sizes = np.log([point.partition.num_topics for point in path])
    return int(np.abs(sizes - np.average(sizes, weights=weights)).argmin())
