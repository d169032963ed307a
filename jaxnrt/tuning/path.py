"""Find how many topics a text supports: split until there are too many, then merge back."""

import dataclasses
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jaxnrt.native.cells import Text
from jaxnrt.native.threads import Threads
from jaxnrt.tuning.moves import merge, split
from jaxnrt.tuning.partition import Partition
from jaxnrt.tuning.samples import take_sample, topics_by_word

# docs/topic-count.md gives the reasons for these three.
COMPLEXITY_WEIGHT = 0.4
TOPIC_SCALE = 800
TOKENS_PER_SCALE = 40

# Merging down from more would cost the square of their number, and gain nothing.
WIDEST_START = 1024
MERGE_RATIO = 1.125
MOST_SINGLE_MERGES = 10
# Short rounds leave more twins to merge.
BRISK_SINGLE_MERGES = 30
ROUND_SWEEPS, BRISK_ROUND_SWEEPS = 10, 5
FIRST_ALPHA_SUM = 2.0
# A larger text is searched on a sample.
MOST_TOKENS = 2**21
# A long text's first, broad topics are found on a sample of this size.
SKETCH_TOKENS = 2**18
# In units of the scores' noise: a stop this far below the best has no say in the result.
HOPELESS = 5


class _Stop(NamedTuple):
    """A place on the path. It keeps no count tables."""

    score: float
    noise: float
    partition: Partition


@dataclass(frozen=True)
class Search:
    random: np.random.Generator
    most_topics: int
    detail: float
    eta: float
    tune_eta: bool
    threads: Threads = Threads()
    report: Callable[[int], None] = lambda num_topics: None
    # Shorter rounds, and fewer of them. `run` sets it for a long text.
    brisk: bool = False

    def run(self, text: Text, initial_topics: int) -> Partition:
        sample, in_sample = take_sample(text, MOST_TOKENS, self.random)
        search = dataclasses.replace(self, brisk=len(sample.words)>=2**19)
        partition = search._find(sample, initial_topics)
        if sample is not text:
            partition = _extend(partition, text, in_sample, self.random)
        return self._settle(partition, 3)

    def _find(self, text: Text, initial_topics: int) -> Partition:
        top = self._ascend((self._sketch if self.brisk else self._start)(text, initial_topics))
        rungs = self._descend(top, _rungs_below(top.partition.num_topics))
        peak = _middle_of_peak(rungs)
        if self.brisk and self._is_flat(peak, rungs):
            return peak.partition
        count = peak.partition.num_topics
        # A sharp peak may lie between two rungs.
        num_steps = BRISK_SINGLE_MERGES if self.brisk else min(count // 5, MOST_SINGLE_MERGES)
        return _fewest_as_good(self._descend(peak, range(count, 0, -1)[: num_steps + 1]))

    def _start(self, text: Text, initial_topics: int) -> _Stop:
        initial_topics = min(initial_topics, WIDEST_START)
        topics = self.random.integers(initial_topics, size=len(text.words), dtype=np.int32)
        alpha = np.full(initial_topics, FIRST_ALPHA_SUM / initial_topics)
        partition = Partition(text, topics, alpha, self.eta, self.threads).reassigned(topics, alpha)
        return self._halve(self._score(self._form(partition)))

    def _sketch(self, text: Text, initial_topics: int) -> _Stop:
        sample, in_sample = take_sample(text, SKETCH_TOKENS, self.random)
        top = self._ascend(self._start(sample, initial_topics))
        return self._score(_extend(top.partition, text, in_sample, self.random))

    def _halve(self, stop: _Stop) -> _Stop:
        """Go below the peak first: topics grown by splits are better than those of a wide start."""
        while (count := stop.partition.num_topics) > 1:
            above, stop = stop, self._score(self._merge(stop.partition, count // 2))
            if stop.score < above.score:
                break
        return stop

    def _ascend(self, stop: _Stop) -> _Stop:
        """Double the topics, and undo the splits that fail, for as long as the score rises."""
        while (room := self.most_topics - stop.partition.num_topics) > 0:
            doubled = self._form(split(stop.partition, room, self.random))
            below, stop = stop, self._score(self._prune(doubled))
            if stop.score <= below.score + stop.noise or (self.brisk and self._stalls(below, stop)):
                break
        return stop

    def _stalls(self, below: _Stop, stop: _Stop) -> bool:
        """A long text's score has so little noise that sweeps alone would keep it rising."""
        has_grown = stop.partition.num_topics > below.partition.num_topics
        return not has_grown or stop.score - below.score < self._rung_price(stop.partition)

    def _is_flat(self, peak: _Stop, rungs: list[_Stop]) -> bool:
        """Above a true count, a rung of twins loses its whole price. Below it, merges lose more."""
        place = [stop is peak for stop in rungs].index(True)
        nearby = rungs[max(place - 1, 0) : place + 2]
        fall = peak.score - min(stop.score for stop in nearby)
        return peak is not rungs[-1] and fall < self._rung_price(peak.partition)

    def _descend(self, top: _Stop, counts: Iterable[int]) -> list[_Stop]:
        """Force merges down to each of `counts`, until the score has clearly passed its peak."""
        path = [top]
        for count in counts:
            last = path[-1]
            if last.score < max(stop.score for stop in path) - HOPELESS * last.noise:
                break
            if (excess := last.partition.num_topics - count) > 0:
                path.append(self._score(self._merge(last.partition, excess)))
        return path

    def _form(self, partition: Partition) -> Partition:
        # Priors tuned to topics that have not formed yet would smooth all topics alike.
        return self._settle(self._sweep(partition)[0], 2)

    def _prune(self, partition: Partition) -> Partition:
        while True:
            pruned = self._merge(partition, 0)
            if partition.num_topics - pruned.num_topics <= partition.num_topics // 20:
                return pruned
            partition = self._settle(pruned, 1)

    def _merge(self, partition: Partition, at_least: int) -> Partition:
        saving = self._price(partition) * (2 * partition.num_topics - 1) * len(partition.topics)
        # A copy, so that the tables made on the way are not kept on the path.
        working = partition.without_counts()
        return merge(working, COMPLEXITY_WEIGHT, saving, at_least)

    def _settle(self, partition: Partition, num_rounds: int) -> Partition:
        for _ in range(num_rounds):
            partition = self._sweep(partition)[0].tuned(tune_eta=self.tune_eta)
            self.report(partition.num_topics)
        return partition

    def _sweep(self, partition: Partition) -> tuple[Partition, float]:
        return partition.swept(BRISK_ROUND_SWEEPS if self.brisk else ROUND_SWEEPS, self.random)

    def _score(self, partition: Partition) -> _Stop:
        # More rounds where they are cheap and needed: a small text is noisy, and among few topics
        # each one matters.
        num_rounds = min(max(160_000 // len(partition.topics), 64 // partition.num_topics, 1), 4)
        partition = self._settle(partition, num_rounds)
        terms = []
        for _ in range(num_rounds):
            partition, fit = self._sweep(partition)
            terms.append((fit, partition.complexity() / len(partition.topics)))
        fit, complexity = np.mean(terms, axis=0)
        score = (
            fit - COMPLEXITY_WEIGHT * complexity - self._price(partition) * partition.num_topics**2
        )
        # The floor serves a text so plain that it has no complexity.
        noise = 0.5 * math.sqrt(max(complexity, 1e-6) / len(partition.topics))
        return _Stop(score, noise, partition.tuned(tune_eta=self.tune_eta).without_counts())

    def _price(self, partition: Partition) -> float:
        """Of the square of the number of topics, for each token."""
        return (min(TOPIC_SCALE, len(partition.topics) / TOKENS_PER_SCALE) * self.detail) ** -2

    def _rung_price(self, partition: Partition) -> float:
        return self._price(partition) * partition.num_topics**2 * (MERGE_RATIO**2 - 1)


def _rungs_below(num_topics: int) -> list[int]:
    """The counts of a fixed ladder, so that paths from any start meet."""
    powers = range(math.ceil(math.log(num_topics, MERGE_RATIO)))
    return sorted({round(MERGE_RATIO**power) for power in powers}, reverse=True)


def _fewest_as_good(path: list[_Stop]) -> Partition:
    best = max(path, key=lambda stop: stop.score)
    return [stop for stop in path if stop.score >= best.score - best.noise][-1].partition


def _middle_of_peak(path: list[_Stop]) -> _Stop:
    """The stop nearest the middle of the peak, which is steadier than the highest one."""
    best = max(path, key=lambda stop: stop.score)
    weights = np.exp([(stop.score - best.score) / best.noise for stop in path])
    sizes = np.log([stop.partition.num_topics for stop in path])
    return path[np.abs(sizes - np.average(sizes, weights=weights)).argmin()]


def _extend(
    sampled: Partition, text: Text, in_sample: np.ndarray, random: np.random.Generator
) -> Partition:
    topics = topics_by_word(sampled, text.words, random)
    topics[in_sample] = sampled.topics
    return Partition(text, topics, sampled.alpha, sampled.eta, sampled.threads).swept(ROUND_SWEEPS, random)[0]
