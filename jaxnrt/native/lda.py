"""A chain of LDA, by collapsed Gibbs sampling."""

from collections.abc import Sequence

import numpy as np

from jaxnrt.native.cells import Text, count_topics
from jaxnrt.native.chains import OneChain
from jaxnrt.native.threads import Threads
from jaxnrt.native.tokens import Weights, step_tokens
from jaxnrt.native.vectors import WIDTH, whole_vectors, widened
from jaxnrt.posterior.chain import FixedSums
from jaxnrt.utils.archive import Arrays

PARAMETERS = "alpha", "link_weights", "intercept"


def dirichlet_weights(alpha: np.ndarray, eta: float, num_docs: int) -> Weights:
    width = whole_vectors(len(alpha))
    return Weights(
        scales=widened(np.ones((1, len(alpha))), width, np.float32),
        classes=np.zeros(num_docs, np.uint32),
        indicators=np.full((width // WIDTH, num_docs), 2**WIDTH - 1, np.uint16),
        prior=widened(alpha, width, np.float32),
        eta=np.float32(eta),
    )


class LDAChain(OneChain):
    def __init__(self, seed: Sequence[int], text: Text, threads: Threads, eta: float) -> None:
        super().__init__(seed, text, threads)
        self.eta = eta

    def start(self, state: Arrays) -> None:
        self.parameters = {name: state[name] for name in PARAMETERS if name in state}
        self.counts = count_topics(self.cells, state["topics"], len(state["alpha"]))
        self.weights = dirichlet_weights(state["alpha"], self.eta, self.text.num_docs)
        self.start_sums(FixedSums, state)

    def sweep(self, random: np.random.Generator) -> float:
        return step_tokens(random, self.cells, self.counts, self.weights, self.threads)

    def add_draw(self) -> None:
        self.sums.lifetimes[:] += 1
        self.sums.sizes[:] += self.counts.sizes
        self.add_means(self.weights)

    def state(self) -> Arrays:
        return self.tokens_and_sums(len(self.parameters["alpha"])) | self.parameters
