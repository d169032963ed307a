"""What the estimators ask of a back end."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple

from jaxnrt.chain.hosts import Hosts
from jaxnrt.chain.interface import Arrays, Chain
from jaxnrt.chain.settings import Priors
from jaxnrt.models.planning import Plan


class LinkModel(NamedTuple):
    """What RTM adds to LDA."""

    link_function: str
    non_links: float


class Backend:
    """Its chains of NRT give `Sums`. Those of LDA and RTM give "sums/" and "parameters/"."""

    name: ClassVar[str]
    description: str  # for the progress bar
    hosts = Hosts()
    report_memory: Callable[[int], None]

    def layout(self) -> dict[str, Any]:
        """What a checkpoint's arrays depend on, besides the corpus and the options."""
        return {}

    def layout_arrays(self) -> Arrays:
        """What lets a later release, with another layout, bring a checkpoint's into its own."""
        return {}

    def check_room(self, plan: Plan, priors: Priors, num_topics: int) -> None:
        """Refuse chains of NRT that start with so many topics, if they cannot fit."""
        raise NotImplementedError

    def nrt_chain(self, seed: Sequence[int], plan: Plan, priors: Priors) -> Chain:
        raise NotImplementedError

    def lda_chains(
        self,
        seed: Sequence[int],
        num_chains: int,
        num_topics: int,
        eta: float,
        link_model: LinkModel | None,
    ) -> list[tuple[range, Callable[[], Chain]]]:
        """Batches to run one after another: the numbers of their chains, and how to make them."""
        raise NotImplementedError

    def ctm_chain(
        self, seed: Sequence[int], num_topics: int, eta: float, shrinkage: float
    ) -> Chain:
        raise NotImplementedError
