"""A chain of LDA, by collapsed Gibbs sampling."""

from collections.abc import Sequence

import numpy as np

from jaxnrt.native.cells import Text, count_topics
from jaxnrt.native.chains import OneChain
from jaxnrt.native.threads import Threads
from jaxnrt.native.tokens import Weights, step_tokens
from jaxnrt.native.vectors import WIDTH, whole_vectors, widened
from jaxnrt.posterior.chain import LDA_PARAMETERS, FixedSums
from jaxnrt.posterior.priors import Eta
from jaxnrt.utils.archive import Arrays


def dirichlet_weights(text: Text, alpha: np.ndarray, eta: Eta, burstiness: float) -> Weights:
    """With repeats, a document's rate of mentions has the prior Gamma(sum of alpha), scaled to its
    length N. Summed out, that gives each topic the scale N / (N + sum of alpha).
    """
    width, num_docs = whole_vectors(len(alpha)), text.num_docs
    return Weights(
        scales=widened(np.ones((1, len(alpha))), width, np.float32),
        classes=np.zeros(num_docs, np.uint32),
        indicators=np.full((width // WIDTH, num_docs), 2**WIDTH - 1, np.uint16),
        prior=widened(alpha, width, np.float32),
        eta=np.full(text.num_words, eta, np.float32),
        repeats=(burstiness * (1 + alpha.sum() / np.maximum(text.lengths, 1))).astype(np.float32),
    )


class LDAChain(OneChain):
    def __init__(self, seed: Sequence[int], text: Text, threads: Threads, eta: float) -> None:
        super().__init__(seed, text, threads)
        self.eta = eta

    def start(self, state: Arrays) -> None:
        self.parameters = {name: state[name] for name in LDA_PARAMETERS if name in state}
        self.counts = count_topics(self.cells, state["topics"], len(state["alpha"]))
        burstiness = float(state.get("burstiness", 0))
        self.weights = dirichlet_weights(self.text, state["alpha"], self.eta, burstiness)
        self.start_sums(FixedSums, state)

    def sweep(self, random: np.random.Generator) -> float:
        return step_tokens(random, self.cells, self.counts, self.weights, self.threads)

    def add_draw(self) -> None:
        self.sums.lifetimes[:] += 1
        self.sums.sizes[:] += self.counts.sizes
        self.add_means(self.weights)

    def state(self) -> Arrays:
        return self.tokens_and_sums(len(self.parameters["alpha"])) | self.parameters
