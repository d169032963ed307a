"""What a fit asks of a back end. The JAX one is imported only when it is chosen."""

from collections.abc import Callable, Sequence
from typing import Protocol

from jaxnrt.fitting.checkpoint import Hosts
from jaxnrt.fitting.partition import Sweeper
from jaxnrt.fitting.plan import Plan
from jaxnrt.fitting.trials import HeldOut, Trial
from jaxnrt.posterior.chain import Chain
from jaxnrt.posterior.link_weights import LinkModel


class Backend(Protocol):
    name: str
    description: str  # for the progress bar
    hosts: Hosts
    report_memory: Callable[[int], None]

    @property
    def sweeper(self) -> Sweeper:
        """For the search, and the starts of the baselines."""

    def check_room(self, plan: Plan, num_topics: int) -> None:
        """Refuse chains of NRT that start with so many topics, if they cannot fit."""

    def nrt_chains(self, seed: Sequence[int], plan: Plan) -> Chain: ...

    def trials(self, seed: Sequence[int], held_out: HeldOut) -> Callable[[Plan], Trial]:
        """What makes a chain of NRT that does not see the hidden tokens."""

    def lda_chains(
        self, seed: Sequence[int], shape: tuple[int, int], eta: float, links: LinkModel | None
    ) -> Chain:
        """`shape` is the number of chains and of topics. With `links`, they are chains of RTM."""
