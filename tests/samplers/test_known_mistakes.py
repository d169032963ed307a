"""The statistical checks have the power to see the paper's mistakes, and those with repeats."""

from dataclasses import replace

import jax.numpy as jnp
import pytest

from jaxnrt.samplers import nrt, slice, truncated
from jaxnrt.samplers.kernels import tokens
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


def step_without_exposure(key, state, data, config):
    """The topics' weights lack the document's exposure, which cancels if nothing repeats."""
    lengths = jnp.maximum(data.relative_lengths, 1e-6)
    ranks = data.ranks * lengths.at[data.tokens.docs].get(mode="clip")
    return truncated.step(key, state, replace(data, ranks=ranks), config)


def step_with_one_weight_for_repeats(key, state, data, config):
    """A word's third token is as likely a repeat as its second."""
    return truncated.step(key, state, replace(data, ranks=jnp.minimum(data.ranks, 1)), config)


def step_with_repeats_at_no_level(key, state, data, config):
    """A repeat's weight does not fall with the token's reach, as every topic's does."""

    def decay(reaches, levels):
        return jnp.float32(1) if levels.ndim == 0 else right(reaches, levels)

    right = tokens._decay
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tokens, "_decay", decay)
        return slice.step(key, state, data, config)


@pytest.mark.long
@pytest.mark.parametrize(
    ("sampler", "step", "num_sweeps"),
    [
        ("truncated", step_without_exposure, 900),
        ("truncated", step_with_one_weight_for_repeats, 3600),
        ("slice", step_with_repeats_at_no_level, 300),
    ],
)
def test_the_exact_table_exposes_a_mistake_with_repeats(sampler, step, num_sweeps):
    chains = Chains(sampler, "D")
    chains.program = over_chains(step)
    assert largest(exact_table_z(chains, num_sweeps)) > Z_LIMIT


@pytest.mark.long
def test_the_joint_distribution_exposes_a_mistake_with_repeats():
    chains = Chains("truncated", "D", **CHANGES["D"])
    chains.program = over_chains(step_with_one_weight_for_repeats)
    assert largest(geweke_z(chains, 40)) > Z_LIMIT
