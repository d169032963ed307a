"""A chain of RTM, by collapsed sampling given its link weights.

A link has probability f(x), with the predictor x = intercept + sum_k w_k z_dk z_lk, where z holds a
document's topic shares. A token is proposed from LDA's conditional, tilted by about what the links
gain from each topic, and a Metropolis step corrects for the rest. For the exponential link function
that accepts all. Linked documents depend on each other, so a chain has one thread.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxnrt.native import tokens, vectors
from jaxnrt.native.cells import Cells, Counts, Text
from jaxnrt.native.compiling import inlined, kernel
from jaxnrt.native.draws import new_seed, two_uniforms
from jaxnrt.native.lda import LDAChain
from jaxnrt.native.threads import Threads
from jaxnrt.native.tokens import Topic, Visit, Weights
from jaxnrt.native.vectors import WIDTH, aligned_zeros, filled, load, store, widened
from jaxnrt.posterior.chain import CHUNK_SWEEPS
from jaxnrt.posterior.link_weights import LinkModel, fit_link_weights

# A stronger tilt would underflow the weights of the other topics.
LARGEST_TILT = 30.0


class Links(NamedTuple):
    firsts: np.ndarray  # (D + 1,); each document's first link
    neighbours: np.ndarray
    per_token: np.ndarray  # (D,); 1 / length
    weights: np.ndarray  # (K,)
    intercept: float
    is_logistic: bool
    predictors: np.ndarray  # room for the x of one document's links


class RTMChain(LDAChain):
    def __init__(self, seed: Sequence[int], text: Text, eta: float, model: LinkModel) -> None:
        super().__init__(seed, text, Threads(), eta)
        self._link_model, links = model, model.links
        self._graph = links.indptr.astype(np.int64), links.indices.astype(np.uint32)
        self._per_token = (1 / np.maximum(text.lengths, 1)).astype(np.float32)
        self._predictors = np.zeros(np.diff(links.indptr).max())

    def adapt(self, random: np.random.Generator, *, keep: bool) -> None:
        """Refit the link weights now and then in warm-up, and once more at its end."""
        if (not self.sums.sizes.any()) if keep else self.num_done % CHUNK_SWEEPS == 0:
            by_doc = self.counts.by_doc[:, : len(self.parameters["alpha"])]
            self.parameters |= fit_link_weights(random, by_doc, self._link_model)

    def sweep(self, random: np.random.Generator) -> float:
        width = len(self.weights.prior)
        links = Links(
            *self._graph,
            per_token=self._per_token,
            weights=widened(self.parameters["link_weights"], width, np.float32),
            intercept=float(self.parameters["intercept"]),
            is_logistic=self._link_model.link_function == "logistic",
            predictors=self._predictors,
        )
        scratch = aligned_zeros((5, width), np.float32)
        joint = draw_tokens(new_seed(random), self.cells, self.counts, self.weights, links, scratch)
        return joint / len(self.text.words)


@kernel
def draw_tokens(
    seed: int, cells: Cells, counts: Counts, weights: Weights, links: Links, scratch: np.ndarray
) -> float:
    """All of them. It gives the sum of their log-likelihoods, as in LDA."""
    eta = weights.eta[0]
    group_prior, ones = np.float32(eta * len(counts.by_word)), weights.scales[0]
    tilt, scales, joint = scratch[3], scratch[4], (0.0, 1.0)
    tokens.weigh_group(scratch[0], ones, group_prior, counts.by_group[0])
    alpha_sum = 0.0
    for alpha in weights.prior:
        alpha_sum += alpha
    for doc in range(len(cells.starts)):
        first, end = cells.starts[doc, 0], cells.starts[doc, 1]
        tilt_by_links(tilt, scales, counts.by_doc, links, doc)
        rows = counts.by_doc[doc], counts.by_group[0], scales, weights.prior, ones
        visit = Visit(*rows, group_prior, scratch[0], scratch[1])
        tokens.weigh_document(visit, weights.indicators, doc)
        for token in range(first, end):
            old, of_word = np.uint32(counts.topics[token]), counts.by_word[cells.words[token]]
            tokens.add_token(visit, of_word, eta, old, -1)
            variate, other_variate = two_uniforms(seed, token)
            new, _ = tokens.draw_topic(
                variate, visit.factors, of_word, eta, old, of_word, scratch[2]
            )
            if new != old:
                excess = link_gain(counts.by_doc, links, doc, old, new) - (tilt[new] - tilt[old])
                if excess < 0 and other_variate > math.exp(excess):
                    new = old
                move_predictors(counts.by_doc, links, doc, old, new)
            terms = tokens.add_token(visit, of_word, eta, new, 1)
            weight = tokens.typical_weight(terms, False, False) / scales[new]
            joint = tokens.times(joint, np.float32(weight / (end - first + alpha_sum)))
            counts.topics[token] = new
    return tokens.log_of(joint)


@inlined
def tilt_by_links(
    tilt: np.ndarray, scales: np.ndarray, by_doc: np.ndarray, links: Links, doc: int
) -> None:
    """Set the predictors, the tilt, and its exponential. The tilt must not depend on z_d."""
    for k in range(0, len(tilt), WIDTH):
        store(tilt, k, filled(0))
    for place in range(links.firsts[doc + 1] - links.firsts[doc]):
        other = links.neighbours[links.firsts[doc] + place]
        slope = 1.0
        if links.is_logistic:
            # That of log f, as if the two documents were half alike.
            alike = weighted_overlap(by_doc, links, other, other) / 2
            slope = 1 / (1 + math.exp(links.intercept + alike))
        links.predictors[place] = links.intercept + weighted_overlap(by_doc, links, doc, other)
        step = slope * links.per_token[doc] * links.per_token[other]
        for k in range(0, len(tilt), WIDTH):
            store(tilt, k, load(tilt, k) + step * load(links.weights, k) * load(by_doc[other], k))
    highest = tilt[0]
    for gain in tilt:
        highest = max(highest, gain)
    for k in range(0, len(tilt), WIDTH):
        lowered = vectors.maximum(load(tilt, k) - highest, -LARGEST_TILT)
        store(tilt, k, lowered)
        store(scales, k, vectors.exp(lowered))


@inlined
def weighted_overlap(by_doc: np.ndarray, links: Links, doc: int, other: int) -> float:
    sums = filled(0)
    for k in range(0, len(links.weights), WIDTH):
        sums = sums + load(links.weights, k) * load(by_doc[doc], k) * load(by_doc[other], k)
    return vectors.total(sums) * links.per_token[doc] * links.per_token[other]


@inlined
def predictor_change(
    by_doc: np.ndarray, links: Links, doc: int, place: int, old: Topic, new: Topic
) -> float:
    """Of one of the document's links, when one of its tokens moves from `old` to `new`."""
    other = links.neighbours[links.firsts[doc] + place]
    change = links.weights[new] * by_doc[other, new] - links.weights[old] * by_doc[other, old]
    return change * links.per_token[doc] * links.per_token[other]


@inlined
def link_gain(by_doc: np.ndarray, links: Links, doc: int, old: Topic, new: Topic) -> float:
    """The change in the log probability of all the document's links."""
    gain = 0.0
    for place in range(links.firsts[doc + 1] - links.firsts[doc]):
        change, x = predictor_change(by_doc, links, doc, place, old, new), links.predictors[place]
        if links.is_logistic and change != 0:
            change = math.log((1 + math.exp(-x)) / (1 + math.exp(-x - change)))
        gain += change
    return gain


@inlined
def move_predictors(by_doc: np.ndarray, links: Links, doc: int, old: Topic, new: Topic) -> None:
    for place in range(links.firsts[doc + 1] - links.firsts[doc]):
        links.predictors[place] += predictor_change(by_doc, links, doc, place, old, new)
