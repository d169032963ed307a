"""The statistical checks have the power to see the two mistakes that the paper makes."""

from dataclasses import replace

import pytest

from jaxnrt.samplers import nrt, truncated
from jaxnrt.samplers.state import exposures
from tests.samplers.geweke import CHANGES, geweke_z
from tests.samplers.kernels.monte_carlo import Z_LIMIT, largest
from tests.samplers.many_chains import Chains, exact_table_z, over_chains


def step_with_equation_18(key, state, data, config):
    """The rate of pi sums beta over all documents, even those with r = 0."""

    def ignoring_r(slots, data, config):
        return (exposures(data, config) * slots.beta).sum(axis=0)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(nrt, "topic_exposures", ignoring_r)
        return truncated.step(key, state, data, config)


def step_with_one_colour(key, state, data, config):
    """Linked documents are updated at the same time."""
    graph = data.graph
    nodes, links = (starts[:: len(starts) - 1] for starts in (graph.block_nodes, graph.block_links))
    one_block = replace(
        graph, block_nodes=nodes, block_links=links, block_size=data.num_rows, one_chunk=False
    )
    return truncated.step(key, state, replace(data, graph=one_block), config)


@pytest.fixture(scope="module", params=[step_with_equation_18, step_with_one_colour])
def mistaken_program(request):
    return over_chains(request.param)


@pytest.mark.long
def test_the_exact_table_exposes(mistaken_program):
    chains = Chains("truncated", "B")
    chains.program = mistaken_program
    assert largest(exact_table_z(chains, 1800)) > Z_LIMIT


@pytest.mark.long
def test_the_joint_distribution_exposes(mistaken_program):
    chains = Chains("truncated", "B", **CHANGES["B"])
    chains.program = mistaken_program
    assert largest(geweke_z(chains, 20)) > Z_LIMIT
