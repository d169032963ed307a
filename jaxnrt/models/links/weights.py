"""Learn the clues' weights by hiding some of the training links and finding them again."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from jaxnrt.metrics.ranking import largest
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
    """Rows and rivals that are not needed stand for no target."""
    shape = MOST_LESSONS, LIKELY_RIVALS + OTHER_RIVALS
    lessons = Lessons(np.zeros((*shape, len(CLUES)), np.float32), np.zeros(shape, np.float32))
    for row, (clues, guesses, is_open, answers) in enumerate(_queries(exercises)):
        targets = np.flatnonzero(is_open)
        places = largest(guesses[targets], LIKELY_RIVALS)
        likely, rest = targets[places], np.delete(targets, places)
        others = random.choice(rest, min(len(rest), OTHER_RIVALS), replace=False)
        rivals = np.concatenate([likely, others])
        lessons.clues[row, : len(rivals)] = clues[rivals] - clues[answers].mean(axis=0)
        lessons.multiples[row, : len(likely)] = 1
        lessons.multiples[row, len(likely) : len(rivals)] = len(rest) / max(len(others), 1)
    return lessons


def fit_weights(lessons: Lessons, kinds: Iterable[str]) -> np.ndarray:
    """The most probable weights of a softmax over targets. Clues of other `kinds` get 0."""
    is_used = np.isin([clue.kind for clue in CLUES.values()], list(kinds))
    is_lesson = lessons.multiples.any(axis=1)
    weights = np.zeros(len(CLUES))
    weights[is_used] = _most_probable(
        lessons.clues[is_lesson][..., is_used], lessons.multiples[is_lesson], PRIOR_WEIGHTS[is_used]
    )
    return weights


def _queries(exercises: Iterable[Exercise]) -> Iterator[tuple[np.ndarray, ...]]:
    """For each query: its clues, their scores by the prior weights, what is open, its answers."""
    for network, queries, hidden in exercises:
        for batch in row_batches(*hidden.shape):
            answers = hidden[batch].toarray() > 0
            clues, is_open = network.clues(queries.take(batch))
            guesses = np.einsum("qdc,c->qd", clues, PRIOR_WEIGHTS)
            yield from zip(clues, guesses, is_open, answers, strict=True)


def _most_probable(clues: np.ndarray, multiples: np.ndarray, prior: np.ndarray) -> np.ndarray:
    from scipy.optimize import minimize

    by_clue = np.ascontiguousarray(np.moveaxis(clues, -1, 0), np.float64)
    with np.errstate(divide="ignore"):
        offsets = np.log(multiples, dtype=np.float64)

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = np.einsum("c,clr->lr", weights, by_clue) + offsets
        peaks = scores.max(axis=1, keepdims=True)
        odds = np.exp(scores - peaks)
        totals = odds.sum(axis=1, keepdims=True)
        pull = (weights - prior) / PRIOR_SD**2
        loss = (np.log(totals) + peaks).sum() + pull @ (weights - prior) / 2
        return loss, np.einsum("clr,lr->c", by_clue, odds / totals) + pull

    return np.asarray(minimize(loss_and_gradient, prior, jac=True, method="L-BFGS-B").x)
