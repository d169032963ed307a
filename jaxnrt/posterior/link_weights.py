"""RTM's link weights, which both back ends refit during warm-up."""

from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse
from scipy.special import expit, log_expit

NUM_PAIRS = 2**13
# Normal priors keep the weights finite when links and topics agree perfectly.
SHARED_SD, TOPIC_SD = 30.0, 3.0


class LinkModel(NamedTuple):
    """What RTM adds to LDA."""

    links: sparse.csr_array
    link_function: str
    non_links: float


def fit_link_weights(
    random: np.random.Generator, doc_counts: np.ndarray, model: LinkModel
) -> dict[str, np.ndarray]:
    """Regress on the links, and on `non_links` random pairs for each, as if those had none."""
    links, link_function, non_links = model
    products = _sample_pairs(random, doc_counts, links)
    # What each pair's predictor takes of the intercept, and of each topic's intercept plus weight.
    linked, unlinked = (np.column_stack([1 - pairs.sum(axis=1), pairs]) for pairs in products)
    spreads = np.array([SHARED_SD, SHARED_SD, *[TOPIC_SD] * doc_counts.shape[1]])
    precisions = 1 / spreads**2 / (links.nnz // 2)
    is_exponential = link_function == "exponential"

    def log_odds(point: np.ndarray) -> np.ndarray:
        """Of a link between documents with no topic in common, and between two of each topic."""
        return np.append(point[0], point[0] + point[1] + point[2:])

    def loss(in_units: np.ndarray) -> tuple[float, np.ndarray]:
        point = units * in_units
        odds = log_odds(point)
        if is_exponential:
            # Products of shares sum to at most 1, so this keeps every probability below 1.
            hits, misses = linked @ log_expit(odds), np.minimum(unlinked @ log_expit(odds), -1e-30)
            fit = hits + non_links * np.log(-np.expm1(misses))
            slopes = linked.sum(axis=0) + non_links * (np.exp(misses) / np.expm1(misses)) @ unlinked
            slopes *= expit(-odds)
        else:
            hits, misses = linked @ odds, unlinked @ odds
            fit = log_expit(hits) + non_links * log_expit(-misses)
            slopes = expit(-hits) @ linked - non_links * expit(misses) @ unlinked
        gradient = np.array([slopes.sum(), slopes[1:].sum(), *slopes[1:]]) / NUM_PAIRS
        pull = precisions * point
        return pull @ point / 2 - fit.mean(), units * (pull - gradient)

    # One topic's weight bends the loss thousands of times less than the intercept does. In units
    # that even this out, L-BFGS needs far fewer steps.
    columns = np.column_stack([np.ones(NUM_PAIRS), products[0].sum(axis=1), products[0]])
    units = (np.mean(columns**2, axis=0) / 4 + precisions) ** -0.5
    best = optimize.minimize(loss, np.zeros(len(units)), jac=True, method="L-BFGS-B").x
    odds = log_odds(units * best)
    predictors = log_expit(odds) if is_exponential else odds
    weights = (predictors[1:] - predictors[0]).astype(np.float32)
    return {"link_weights": weights, "intercept": np.array(predictors[0], np.float32)}


def _sample_pairs(
    random: np.random.Generator, doc_counts: np.ndarray, links: sparse.csr_array
) -> tuple[np.ndarray, np.ndarray]:
    """The products of topic shares for evenly spaced links, and for random pairs."""

    def shares(docs: np.ndarray) -> np.ndarray:
        rows = doc_counts[docs]
        return np.asarray(rows / np.maximum(rows.sum(axis=1, keepdims=True), 1))

    size = len(doc_counts)
    chosen = ((np.arange(NUM_PAIRS) + random.random()) / NUM_PAIRS * links.nnz).astype(np.int64)
    sources = np.searchsorted(links.indptr, chosen, "right") - 1
    first = random.integers(size, size=NUM_PAIRS)
    second = (first + random.integers(1, size, NUM_PAIRS)) % size
    return shares(sources) * shares(links.indices[chosen]), shares(first) * shares(second)
