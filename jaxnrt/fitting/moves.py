"""Rounds of splits and merges on the host, between the sweeps of either back end."""

from collections.abc import Sequence

import numpy as np

from jaxnrt.native.split_merge import Moves, Posterior
from jaxnrt.native.threads import Threads
from jaxnrt.posterior.chain import Chain
from jaxnrt.posterior.trace import Trace
from jaxnrt.utils.archive import Arrays, under, within

# A topic whose size changes by more than this share is another topic, and its sums start again.
LARGE_CHANGE = 0.1


class MovingChains:
    """A `Chain`. A round comes before each chunk that holds a multiple of `interval` sweeps."""

    def __init__(
        self,
        chain: Chain,
        posterior: Posterior,
        interval: int,
        seed: Sequence[int],
        threads: Threads,
    ) -> None:
        self._chain, self._posterior, self._interval, self._seed = chain, posterior, interval, seed
        self._threads, self.chunk_sweeps = threads, chain.chunk_sweeps

    def start(self, states: Sequence[Arrays], num_done: int) -> None:
        self._num_done = num_done
        self._chain.start(states, num_done)

    def advance(self, num_sweeps: int, *, keep: bool) -> Trace:
        if self._num_done and -self._num_done % self._interval < num_sweeps:
            self._move()
        self._num_done += num_sweeps
        return self._chain.advance(num_sweeps, keep=keep)

    def averages(self, docs: np.ndarray, words: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        return self._chain.averages(docs, words)

    def states(self) -> list[Arrays]:
        return self._chain.states()

    def _move(self) -> None:
        states = self._chain.states()

        def take_round(number: int) -> tuple[Arrays, np.ndarray]:
            random = np.random.default_rng([*self._seed, number, self._num_done])
            moves = Moves(self._posterior, states[number], random)
            sizes, others = moves.sizes.copy(), moves.round()
            is_same = abs(moves.sizes - sizes) <= LARGE_CHANGE * sizes
            is_same[others] = False
            return {"topics": moves.topics, "pi": moves.pi, "r": moves.r}, is_same

        changes = self._threads.map(take_round, len(states))
        if not all(is_same.all() for _, is_same in changes):
            moved = [_moved(state, *change) for state, change in zip(states, changes, strict=True)]
            self._chain.start(moved, self._num_done)


def _moved(state: Arrays, new: Arrays, is_same: np.ndarray) -> Arrays:
    """Theta and beta were summed out, so a back end that has them must draw them afresh."""
    sums = {name: table * is_same for name, table in within("sums", state).items()}
    return new | {name: state[name] for name in state.keys() & {"q_logit"}} | under("sums", sums)
