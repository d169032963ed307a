"""A chain of LDA, by collapsed Gibbs sampling."""

from collections.abc import Sequence

import numpy as np

from jaxnrt.chain.interface import Arrays, under, within
from jaxnrt.chain.sums import FixedSums
from jaxnrt.native.averages import add_means
from jaxnrt.native.cells import Text, count_topics
from jaxnrt.native.chains import OneChain
from jaxnrt.native.threads import Threads
from jaxnrt.native.tokens import Weights, step_tokens
from jaxnrt.native.vectors import WIDTH, aligned_zeros, whole_vectors, widened


def dirichlet_weights(alpha: np.ndarray, eta: float, num_docs: int) -> Weights:
    width = whole_vectors(len(alpha))
    return Weights(
        scales=widened(np.ones((1, len(alpha))), width, np.float32),
        classes=np.zeros(num_docs, np.uint32),
        switches=np.full((width // WIDTH, num_docs), 2**WIDTH - 1, np.uint16),
        prior=widened(alpha, width, np.float32),
        eta=np.float32(eta),
    )


class LDAChain(OneChain):
    def __init__(self, seed: Sequence[int], text: Text, threads: Threads, eta: float) -> None:
        super().__init__(seed, text, threads)
        self.eta = eta

    def start(self, start: tuple[np.ndarray, np.ndarray]) -> None:
        """From the tokens' topics, and alpha."""
        topics, alpha = start
        self.parameters = {"alpha": alpha}
        self.counts = count_topics(self.cells, topics, len(alpha))
        self.weights = dirichlet_weights(alpha, self.eta, self.text.num_docs)
        means = (aligned_zeros(table.shape, np.float32) for table in self.counts[1:3])
        self.sums = FixedSums._make([*means, np.zeros(len(self.weights.prior))])

    def sweep(self, random: np.random.Generator) -> float:
        return step_tokens(random, self.cells, self.counts, self.weights, self.threads)

    def add_draw(self) -> None:
        self.sums.sizes[:] += self.counts.sizes
        means = self.sums.proportions, self.sums.theta
        add_means(*means, self.cells, self.counts, self.weights, self.threads)

    def averages(self, docs: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        num_kept = self.sums.sizes.sum() / len(self.text.words)
        return self.sums.proportions[docs], self.sums.theta[words] / num_kept

    def result(self) -> Arrays:
        size = len(self.parameters["alpha"])
        sums = {name: table[..., :size] for name, table in self.sums._asdict().items()}
        return under("sums", sums) | under("parameters", self.parameters)

    def state(self) -> Arrays:
        return {"topics": self.counts.topics} | self.result()

    def restore(self, state: Arrays) -> None:
        self.start((state["topics"], state["parameters/alpha"]))
        self.parameters = within("parameters", state)
        for name, table in within("sums", state).items():
            getattr(self.sums, name)[..., : table.shape[-1]] = table
