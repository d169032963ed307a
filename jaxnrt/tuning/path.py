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
# Up to so many, a random start is as good as topics grown by splits.
NARROW_START = 16
MERGE_RATIO = 1.125
MOST_SINGLE_MERGES = 30
ROUND_SWEEPS = 5
FIRST_ALPHA_SUM = 2.0
# A larger text is searched on a sample, and its first, broad topics are found on a smaller one.
MOST_TOKENS, FIRST_TOKENS = 2**21, 2**18
# In units of the scores' noise: a stop this far below the best has no say in the result.
HOPELESS = 5
FORM, FINAL, SMALL, FEW = 2, 3, 160_000, 64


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
    threads: Threads = dataclasses.field(default_factory=Threads)
    report: Callable[[int], None] = lambda num_topics: None

    def run(self, text: Text, initial_topics: int, num_topics: int | None = None) -> Partition:
        """It ends at `num_topics`, if that is given."""
        sample, in_sample = take_sample(text, MOST_TOKENS, self.random)
        if num_topics is None:
            partition = self._find(sample, initial_topics)
        else:
            partition = self._reach(self._start(sample, initial_topics), num_topics)
        if sample is not text:
            partition = self._extend(partition, text, in_sample)
        return self._settle(partition, FINAL)

    def _find(self, text: Text, initial_topics: int) -> Partition:
        sample, in_sample = take_sample(text, FIRST_TOKENS, self.random)
        top = self._ascend(self._halve(self._score(self._start(sample, initial_topics))))
        if sample is not text:
            top = self._ascend(self._score(self._extend(top.partition, text, in_sample)))
        path = self._descend(top, _counts_below(top.partition.num_topics))
        peak = _middle_of_peak(path)
        if self._is_flat(peak, path):
            return peak.partition
        # A sharp peak may lie between two counts of the path.
        counts = range(peak.partition.num_topics, 0, -1)
        return _fewest_as_good(self._descend(peak, counts[: MOST_SINGLE_MERGES + 1]))

    def _reach(self, partition: Partition, wanted: int) -> Partition:
        """By way of half as many again, since the best topics to split are not known beforehand."""
        while (count := partition.num_topics) < 1.5 * wanted:
            partition = self._form(split(partition, 2 * wanted - count, self.random))
            if partition.num_topics <= count:
                break
        while (count := partition.num_topics) > wanted:
            excess = count - max(wanted, int(count / MERGE_RATIO))
            partition = self._settle(self._merge(partition, excess, only=True), 2)
        return partition

    def _start(self, text: Text, initial_topics: int) -> Partition:
        initial_topics = min(initial_topics, WIDEST_START)
        topics = self.random.integers(initial_topics, size=len(text.words), dtype=np.int32)
        alpha = np.full(initial_topics, FIRST_ALPHA_SUM / initial_topics)
        unsorted = Partition(text, topics, alpha, self.eta, self.threads).reassigned(topics, alpha)
        return self._form(self._sweep(unsorted)[0])

    def _extend(self, sampled: Partition, text: Text, in_sample: np.ndarray) -> Partition:
        topics = topics_by_word(sampled, text.words, self.random)
        topics[in_sample] = sampled.topics
        return self._sweep(dataclasses.replace(sampled, text=text, topics=topics))[0]

    def _halve(self, stop: _Stop) -> _Stop:
        """Go below the peak first: topics grown by splits are better than those of a wide start."""
        while (count := stop.partition.num_topics) > 1:
            above, stop = stop, self._score(self._merge(stop.partition, count // 2))
            if stop.score < above.score:
                return above if count <= NARROW_START else stop
        return stop

    def _ascend(self, stop: _Stop) -> _Stop:
        """Double the topics, and undo the splits that fail, for as long as the score rises."""
        while (room := self.most_topics - stop.partition.num_topics) > 0:
            doubled = self._form(split(stop.partition.without_counts(), room, self.random))
            below, stop = stop, self._score(self._prune(doubled))
            # A long text's score has so little noise that sweeps alone would keep it rising.
            is_rising = stop.score - below.score > max(stop.noise, self._step_price(stop.partition))
            if not is_rising or stop.partition.num_topics <= below.partition.num_topics:
                break
        return stop

    def _is_flat(self, peak: _Stop, path: list[_Stop]) -> bool:
        """Above a true count, a step of twins loses its whole price. Below it, merges lose more."""
        place = [stop is peak for stop in path].index(True)
        nearby = path[max(place - 1, 0) : place + 2]
        fall = peak.score - min(stop.score for stop in nearby)
        return peak is not path[-1] and fall < self._step_price(peak.partition)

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
        return self._settle(self._sweep(partition)[0], FORM)

    def _prune(self, partition: Partition) -> Partition:
        while True:
            pruned = self._merge(partition, 0)
            if partition.num_topics - pruned.num_topics <= partition.num_topics // 20:
                return pruned
            partition = self._settle(pruned, 1)

    def _merge(self, partition: Partition, at_least: int, *, only: bool = False) -> Partition:
        """With `only`, no further pair is merged, whatever it would gain."""
        saving = self._price(partition) * (2 * partition.num_topics - 1) * len(partition.topics)
        # A copy, so that the tables made on the way are not kept on the path.
        working = partition.without_counts()
        return merge(working, COMPLEXITY_WEIGHT, saving, at_least, at_least if only else None)

    def _settle(self, partition: Partition, num_rounds: int) -> Partition:
        for _ in range(num_rounds):
            partition = self._sweep(partition)[0].tuned(tune_eta=self.tune_eta)
            self.report(partition.num_topics)
        return partition

    def _sweep(self, partition: Partition) -> tuple[Partition, float]:
        return partition.swept(ROUND_SWEEPS, self.random)

    def _score(self, partition: Partition) -> _Stop:
        # More rounds where they are cheap and needed: a small text is noisy, and among few topics
        # each one matters.
        num_rounds = min(max(SMALL // len(partition.topics), FEW // partition.num_topics, 1), 4)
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

    def _step_price(self, partition: Partition) -> float:
        return self._price(partition) * partition.num_topics**2 * (MERGE_RATIO**2 - 1)


def _counts_below(num_topics: int) -> list[int]:
    """Powers of MERGE_RATIO, so that paths from any start meet."""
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
