"""A chain of RTM, by collapsed sampling given its link weights.

A token is proposed from LDA's conditional, tilted by about what the links gain from each topic, and
a Metropolis step corrects for the rest. Linked documents depend on each other, so the threads go
through them in stages.
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from jaxnrt.native import link_terms, tokens, vectors
from jaxnrt.native.cells import Cells, Counts, Text
from jaxnrt.native.compiling import inlined, kernel
from jaxnrt.native.draws import new_seed, two_uniforms
from jaxnrt.native.lda import LDAChain
from jaxnrt.native.link_terms import Links
from jaxnrt.native.stages import deal_stages
from jaxnrt.native.threads import Threads
from jaxnrt.native.tokens import Topic, Visit, Weights
from jaxnrt.native.vectors import WIDTH, aligned_zeros, filled, load, store, widened
from jaxnrt.posterior.chain import CHUNK_SWEEPS
from jaxnrt.posterior.link_weights import LinkModel, fit_link_weights
from jaxnrt.utils.archive import Arrays

ONE = np.float32(1)


class RTMChain(LDAChain):
    def __init__(
        self, seed: Sequence[int], text: Text, threads: Threads, eta: float, model: LinkModel
    ) -> None:
        super().__init__(seed, text, threads, eta)
        self._link_model, links = model, model.links
        self._graph = links.indptr.astype(np.uintp), links.indices.astype(np.uint32)
        self._per_token = (1 / np.maximum(text.lengths, 1)).astype(np.float32)
        self.stages = deal_stages(links, text.lengths, self.cells.num_parts)

    def start(self, state: Arrays) -> None:
        super().start(state)
        size, width = self.cells.num_parts, len(self.weights.prior)
        most_links = vectors.whole_vectors(int(np.diff(self._graph[0]).max()))
        self._scratch = aligned_zeros((size, 7, width), np.float32)
        num_rows = width + link_terms.MORE_ROWS
        self._tables = aligned_zeros((size, num_rows * most_links), np.float32)

    def adapt(self, random: np.random.Generator, *, keep: bool) -> None:
        """Refit the link weights now and then in warm-up, and once more at its end."""
        if (not self.sums.sizes.any()) if keep else self.num_done % CHUNK_SWEEPS == 0:
            by_doc = self.counts.by_doc[:, : len(self.parameters["alpha"])]
            self.parameters |= fit_link_weights(random, by_doc, self._link_model)

    def sweep(self, random: np.random.Generator) -> float:
        links = Links(
            *self._graph,
            per_token=self._per_token,
            weights=widened(self.parameters["link_weights"], len(self.weights.prior), np.float32),
            intercept=np.float32(self.parameters["intercept"]),
            is_logistic=self._link_model.link_function == "logistic",
        )
        group_priors = self.eta * np.diff(self.cells.groups)
        omega = tokens.draw_omega(random, self.counts.by_group + group_priors[:, None])
        given = new_seed(random), self.cells, self.counts, self.weights, links, omega

        def draw_cell(blocks: list[np.ndarray], turn: int, group: int) -> float:
            own = np.float32(group_priors[group]), self._scratch[group], self._tables[group]
            return draw_tokens(*given, blocks[(group + turn) % len(blocks)], group, *own)

        scores = []
        for blocks in self.stages:
            threads = self.threads if len(blocks) > 1 else Threads()
            for turn in range(len(blocks)):
                scores += threads.run(partial(draw_cell, blocks, turn), self.cells.num_parts)
        return sum(scores) / len(self.text.words)


@kernel
def draw_tokens(
    seed: int,
    cells: Cells,
    counts: Counts,
    weights: Weights,
    links: Links,
    omega: np.ndarray,
    docs: np.ndarray,
    group: int,
    group_prior: np.float32,
    scratch: np.ndarray,
    table: np.ndarray,
) -> float:
    """Those of one cell. It gives the sum of their log-likelihoods, as in LDA.

    Most tokens are proposed the topic that they have, so the counts change only for the others.
    """
    eta, last, score = weights.eta[0], np.uintp(len(cells.words) - 1), (0.0, 1.0)
    scales, cuts, proposal, zeros = scratch[3], scratch[4], scratch[5], scratch[6]
    tokens.weigh_group(scratch[0], omega[group], group_prior, counts.by_group[group])
    alpha_sum = np.float32(0)
    for alpha in weights.prior:
        alpha_sum += alpha
    for place in range(len(docs)):
        doc, next_doc = docs[place], docs[min(place + 1, len(docs) - 1)]
        first, end = np.uintp(cells.starts[doc, group]), np.uintp(cells.starts[doc, group + 1])
        if first == end:
            continue
        next_visit = min(np.uintp(cells.starts[next_doc, group]), last)
        normalizer = links.per_token[doc] / (ONE + alpha_sum * links.per_token[doc])
        own = link_terms.links_of(links, counts.by_doc, doc, table)
        link_terms.tilt_topics(scales, cuts, links, own)
        now, then = link_terms.predict_links(links, own, counts.by_doc[doc])
        rows = counts.by_doc[doc], counts.by_group[group], scales, weights.prior, omega[group]
        visit = Visit(*rows, group_prior, scratch[0], scratch[1])
        tokens.weigh_document(visit, weights.indicators, doc)
        for token in range(first, end):
            old, of_word = Topic(counts.topics[token]), counts.by_word[cells.words[token]]
            variate, other_variate = two_uniforms(seed, token)
            following = token + np.uintp(1)
            ahead = counts.by_word[cells.words[following if following < end else next_visit]]
            weigh_without(proposal, visit, of_word, eta, old)
            new, _ = tokens.draw_topic(variate, proposal, zeros, ONE, old, ahead, scratch[2])
            if new != old:
                if own.width and visit.in_doc[new] == 0:
                    link_terms.tabulate(links, own, new)
                # Few moves are rejected. With the counts ready, the next draw overlaps the test.
                move_token(visit, of_word, eta, old, new)
                excess = cuts[new] - cuts[old] + link_terms.remainder_gain(own, now, then, old, new)
                if other_variate <= ONE + excess or other_variate <= math.exp(excess):
                    counts.topics[token], now, then = new, then, now
                else:
                    move_token(visit, of_word, eta, new, old)
                    new = old
            use = visit.prior[new] + np.float32(visit.in_doc[new])
            terms = visit.group_factors[new], use, eta + np.float32(of_word[new])
            score = tokens.times(score, tokens.typical_weight(terms, False, False) * normalizer)
    return tokens.log_of(score)


@inlined
def weigh_without(
    weights: np.ndarray, visit: Visit, of_word: np.ndarray, eta: np.float32, own: Topic
) -> None:
    """Set each topic's weight, as if a token of the topic `own` were out of the counts."""
    use = visit.prior[own] + np.float32(visit.in_doc[own] - 1)
    weight = visit.scales[own] * visit.omega[own] * use * (eta + np.float32(of_word[own] - 1))
    weight /= visit.group_prior + np.float32(visit.in_group[own] - 1)
    own_row, own_bit = np.intp(own) & -WIDTH, 1 << np.intp(own) % WIDTH
    for k in range(0, len(weights), WIDTH):
        usual = load(visit.factors, k) * (eta + load(of_word, k))
        store(weights, k, vectors.where(own_bit * (k == own_row), filled(weight), usual))


@inlined
def move_token(visit: Visit, of_word: np.ndarray, eta: np.float32, old: Topic, new: Topic) -> None:
    tokens.add_token(visit, of_word, eta, old, -1)
    tokens.add_token(visit, of_word, eta, new, 1)
