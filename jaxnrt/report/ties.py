"""Which topics link to which, against chance."""

from typing import NamedTuple, Self

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.special import kl_div

from jaxnrt.models.base import TopicModel

DEEPEST_SHADE = 3  # 8 times chance, or an eighth
_FEWEST_LINKS, _LEAST_LIFT = 1, 1.2


class Ties(NamedTuple):
    """`model.topic_links()` as two tables, of sources by targets."""

    links: np.ndarray
    expected: np.ndarray

    @classmethod
    def of(cls, model: TopicModel) -> Self:
        table, size = model.topic_links(), model.num_topics_
        return cls(*(table[name].to_numpy().reshape(size, size) for name in cls._fields))

    def shades(self) -> np.ndarray:
        """Log2 of the lift. One more link on both sides keeps pairs with few links pale."""
        ratio = (self.links + 1) / (self.expected + 1)
        return np.asarray(np.clip(np.log2(ratio), -DEEPEST_SHADE, DEEPEST_SHADE))

    def surprises(self) -> np.ndarray:
        """The Poisson deviance of pairs of different topics that are well above chance, else 0."""
        stands_out = self.links >= np.maximum(_FEWEST_LINKS, _LEAST_LIFT * self.expected)
        np.fill_diagonal(stands_out, False)
        return np.where(stands_out, kl_div(self.links, self.expected), 0)

    def map_order(self, most: int) -> np.ndarray:
        """The largest topics, with those that link to each other side by side."""
        shades = self.shades()[:most, :most]
        if len(shades) < 3:
            return np.arange(len(shades))
        distances = 2 * DEEPEST_SHADE - (shades + shades.T)[np.triu_indices(len(shades), 1)]
        return np.asarray(leaves_list(linkage(distances, "average", optimal_ordering=True)))
