"""Which topics link to which, against chance."""

from typing import NamedTuple, Self

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.special import kl_div

from jaxnrt.models.base import TopicModel
from jaxnrt.report.documents import focus

DEEPEST_SHADE = 3  # 8 times chance, or an eighth
_FEWEST_LINKS, _LEAST_LIFT, _LEAST_DEVIANCE = 2, 1.2, 4


class Ties(NamedTuple):
    """`model.topic_links()` as tables of sources by targets."""

    links: np.ndarray
    expected: np.ndarray
    # What one link typically adds to a pair. It is below 1 because documents mix topics.
    unit: np.ndarray

    @classmethod
    def of(cls, model: TopicModel) -> Self:
        table, size, held = model.topic_links(), model.num_topics_, focus(model)
        links, expected = table[["links", "expected"]].to_numpy().T.reshape(2, size, size)
        return cls(links, expected, np.maximum(np.outer(held, held), 1e-12))

    def shades(self) -> np.ndarray:
        """Log2 of the lift. One more link on both sides keeps pairs with few links pale."""
        ratio = (self.links + self.unit) / (self.expected + self.unit)
        return np.asarray(np.clip(np.log2(ratio), -DEEPEST_SHADE, DEEPEST_SHADE))

    def surprises(self) -> np.ndarray:
        """The Poisson deviance of pairs of different topics that are well above chance, else 0."""
        deviance = 2 * kl_div(self.links, self.expected)
        fewest = np.maximum(_FEWEST_LINKS * self.unit, _LEAST_LIFT * self.expected)
        stands_out = (self.links >= fewest) & (deviance >= _LEAST_DEVIANCE * self.unit)
        np.fill_diagonal(stands_out, False)
        return np.where(stands_out, deviance, 0)

    def side_by_side(self, topics: np.ndarray) -> np.ndarray:
        """`topics` in an order that puts together those that link to each other."""
        if len(topics) < 3:
            return topics
        shades = self.shades()[np.ix_(topics, topics)]
        distances = 2 * DEEPEST_SHADE - (shades + shades.T)[np.triu_indices(len(topics), 1)]
        order = leaves_list(linkage(distances, "average", optimal_ordering=True))
        return np.asarray(topics[order])
