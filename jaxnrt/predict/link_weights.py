"""Learn the features' weights by hiding some of the training links and finding them again."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from jaxnrt.predict.link_features import FEATURES, Network, Queries, row_batches
from jaxnrt.utils.arrays import largest

PRIOR_WEIGHTS = np.array([feature.prior_weight for feature in FEATURES.values()])
PRIOR_SD = 1.0
MOST_EXAMPLES = 1000
# The softmax over all targets is estimated from the likeliest wrong ones and a sample of the rest.
LIKELY_NEGATIVES = OTHER_NEGATIVES = 100


class Fold(NamedTuple):
    """`hidden` marks the links that each query should find in the network."""

    network: Network
    queries: Queries
    hidden: sparse.csr_array


class Examples(NamedTuple):
    """For each query, the features of some targets less the mean features of its hidden links."""

    features: np.ndarray  # (MOST_EXAMPLES, negatives, features)
    multiples: np.ndarray  # (MOST_EXAMPLES, negatives); how many targets each stands for


def collect_examples(folds: Iterable[Fold], random: np.random.Generator) -> Examples:
    """Rows and negatives that are not needed stand for no target."""
    shape = MOST_EXAMPLES, LIKELY_NEGATIVES + OTHER_NEGATIVES
    examples = Examples(np.zeros((*shape, len(FEATURES)), np.float32), np.zeros(shape, np.float32))
    for row, (features, guesses, is_open, answers) in enumerate(_queries(folds)):
        targets = np.flatnonzero(is_open)
        places = largest(guesses[targets], LIKELY_NEGATIVES)
        likely, rest = targets[places], np.delete(targets, places)
        others = random.choice(rest, min(len(rest), OTHER_NEGATIVES), replace=False)
        negatives = np.concatenate([likely, others])
        right = features[answers].mean(axis=0)
        examples.features[row, : len(negatives)] = features[negatives] - right
        examples.multiples[row, : len(likely)] = 1
        examples.multiples[row, len(likely) : len(negatives)] = len(rest) / max(len(others), 1)
    return examples


def fit_weights(examples: Examples, kinds: Iterable[str]) -> np.ndarray:
    """The most probable weights of a softmax over targets. Features of other `kinds` get 0."""
    is_used = np.isin([feature.kind for feature in FEATURES.values()], list(kinds))
    is_example = examples.multiples.any(axis=1)
    weights = np.zeros(len(FEATURES))
    weights[is_used] = _most_probable(
        examples.features[is_example][..., is_used],
        examples.multiples[is_example],
        PRIOR_WEIGHTS[is_used],
    )
    return weights


def _queries(folds: Iterable[Fold]) -> Iterator[tuple[np.ndarray, ...]]:
    """Each query's features, their scores by the prior weights, its open targets and its links."""
    for network, queries, hidden in folds:
        for batch in row_batches(*hidden.shape):
            answers = hidden[batch].toarray() > 0
            features, is_open = network.features(queries.take(batch))
            guesses = np.einsum("qdc,c->qd", features, PRIOR_WEIGHTS)
            yield from zip(features, guesses, is_open, answers, strict=True)


def _most_probable(features: np.ndarray, multiples: np.ndarray, prior: np.ndarray) -> np.ndarray:
    from scipy.optimize import minimize

    by_feature = np.ascontiguousarray(np.moveaxis(features, -1, 0), np.float64)
    with np.errstate(divide="ignore"):
        offsets = np.log(multiples, dtype=np.float64)

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = np.einsum("c,clr->lr", weights, by_feature) + offsets
        peaks = scores.max(axis=1, keepdims=True)
        odds = np.exp(scores - peaks)
        totals = odds.sum(axis=1, keepdims=True)
        pull = (weights - prior) / PRIOR_SD**2
        loss = (np.log(totals) + peaks).sum() + pull @ (weights - prior) / 2
        return loss, np.einsum("clr,lr->c", by_feature, odds / totals) + pull

    return np.asarray(minimize(loss_and_gradient, prior, jac=True, method="L-BFGS-B").x)


@dataclass
class Learned:
    """The few numbers that prediction learns from a fit. They take seconds, so they are saved."""

    # The features' weights, for each choice of the kinds of evidence that has been used.
    weights: dict[frozenset[str], np.ndarray] = field(default_factory=dict)
    worth_of_links: float | None = None

    def pack(self) -> dict[str, Any]:
        weights = {
            " ".join(sorted(kinds)): dict(zip(FEATURES, values.tolist(), strict=True))
            for kinds, values in self.weights.items()
        }
        return {"weights": dict(sorted(weights.items())), "worth_of_links": self.worth_of_links}

    @classmethod
    def unpack(cls, saved: Mapping[str, Any]) -> "Learned":
        weights = {
            frozenset(kinds.split()): np.array([_finite(values[name]) for name in FEATURES])
            for kinds, values in saved["weights"].items()
        }
        return cls(weights, None if (worth := saved["worth_of_links"]) is None else _finite(worth))


def _finite(number: float) -> float:
    if not math.isfinite(number):
        raise ValueError(f"it holds {number} among the weights for links")
    return float(number)
