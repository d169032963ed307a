"""Learn the clues' weights by hiding some of the training links and finding them again."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy import sparse

from jaxnrt.kernels.optimize import minimize
from jaxnrt.kernels.xla import COMPILER_OPTIONS
from jaxnrt.models.links.evidence import CLUES, Network, Queries, row_batches

PRIOR_WEIGHTS = np.array([clue.prior_weight for clue in CLUES.values()])
PRIOR_SD = 1.0
MOST_LESSONS = 1000
# The softmax over all targets is estimated from the likeliest rivals and a sample of the others.
LIKELY_RIVALS = OTHER_RIVALS = 100


class Exercise(NamedTuple):
    """`hidden` marks the links that each query should find in the network."""

    network: Network
    queries: Queries
    hidden: sparse.csr_array


class Lessons(NamedTuple):
    """For each query, the clues of some targets less the mean clues of its hidden links."""

    clues: np.ndarray  # (MOST_LESSONS, rivals, clues)
    multiples: np.ndarray  # (MOST_LESSONS, rivals); how many targets each stands for


def collect_lessons(exercises: Iterable[Exercise], random: np.random.Generator) -> Lessons:
    """The shapes are always the same, so that `fit_weights` compiles once."""
    shape = MOST_LESSONS, LIKELY_RIVALS + OTHER_RIVALS
    lessons = Lessons(np.zeros((*shape, len(CLUES)), np.float32), np.zeros(shape, np.float32))
    for row, (clues, is_open, answers) in enumerate(_queries(exercises)):
        targets = np.flatnonzero(is_open)
        ranked = targets[np.argsort(-(clues @ PRIOR_WEIGHTS)[targets], kind="stable")]
        likely, rest = ranked[:LIKELY_RIVALS], ranked[LIKELY_RIVALS:]
        others = random.choice(rest, min(len(rest), OTHER_RIVALS), replace=False)
        rivals = np.concatenate([likely, others])
        lessons.clues[row, : len(rivals)] = clues[rivals] - clues[answers].mean(axis=0)
        lessons.multiples[row, : len(likely)] = 1
        lessons.multiples[row, len(likely) : len(rivals)] = len(rest) / max(len(others), 1)
    return lessons


def fit_weights(lessons: Lessons, kinds: Iterable[str]) -> np.ndarray:
    """The most probable weights of a softmax over targets. Clues of other `kinds` get 0."""
    is_used = np.isin([clue.kind for clue in CLUES.values()], list(kinds))
    return np.asarray(_fit(lessons, is_used), np.float64) * is_used


def _queries(exercises: Iterable[Exercise]) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    for network, queries, hidden in exercises:
        for batch in row_batches(*hidden.shape):
            answers = hidden[batch].toarray() > 0
            yield from zip(*network.clues(queries.take(batch)), answers, strict=True)


@jax.jit(compiler_options=COMPILER_OPTIONS)
def _fit(lessons: Lessons, is_used: Array) -> Array:
    prior = jnp.asarray(PRIOR_WEIGHTS, jnp.float32)
    is_lesson = jnp.any(lessons.multiples, axis=1)
    offsets = jnp.log(jnp.where(is_lesson[:, None], lessons.multiples, 1))

    def loss(weights: Array) -> Array:
        surprise = jax.nn.logsumexp((lessons.clues * weights * is_used).sum(-1) + offsets, axis=1)
        penalty = (((weights - prior) / PRIOR_SD) ** 2).sum() / 2
        return (jnp.where(is_lesson, surprise, 0).sum() + penalty) / (is_lesson.sum() + 1)

    return minimize(loss, prior)
