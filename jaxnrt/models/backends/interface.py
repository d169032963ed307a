"""What the estimators ask of a back end."""

from collections.abc import Callable, Sequence
from typing import Protocol

from jaxnrt.chain.interface import Chain
from jaxnrt.chain.link_weights import LinkModel
from jaxnrt.models.planning import Plan
from jaxnrt.runner.hosts import Hosts
from jaxnrt.tuning.partition import Sweeper
from jaxnrt.tuning.validation import HeldOut, Trial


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
