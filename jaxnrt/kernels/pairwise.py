"""Metropolis steps for nodes whose proposals are already made, under any factor on each link."""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array, lax

from jaxnrt.kernels.draws import exponential
from jaxnrt.kernels.graph import Graph, LinkWeights, sweep_colours
from jaxnrt.kernels.xla import take_rows

BATCH_LINKS = 2**11


def neighbour_means(values: Array, graph: Graph, weights: LinkWeights) -> Array:
    """For `values` in [0, 1]. A node without links gets 0."""
    width = values.shape[1]
    # The sweep reads the left half, which stays as it is, and writes the right.
    both = sweep_colours(
        jnp.hstack([values, values]),
        graph,
        weights,
        lambda rows: jnp.tile(rows[:, :width], 2),
        lambda block, rows: jnp.hstack([rows[:, :width], block.neighbour_mean[:, :width]]),
    )
    return both[:, width:]


def accept_by_colour(
    key: Array,
    old: Array,
    new: Array,
    log_ratios: Array,
    graph: Graph,
    log_factor: Callable[[Array, Array], Array],
) -> Array:
    """Which nodes take their row of `new`. Linked nodes decide one after the other.

    `log_ratios` is each node's log acceptance ratio without its links. `log_factor` is a link's
    log factor, and is symmetric in the two rows.
    """

    def gains(link: tuple[Array, Array]) -> Array:
        source, target = link
        before, after = take_rows(old, source), take_rows(new, source)
        others = take_rows(old, target), take_rows(new, target)
        return jnp.stack([log_factor(after, row) - log_factor(before, row) for row in others])

    if_old, if_new = lax.map(gains, (graph.sources, graph.targets), batch_size=BATCH_LINKS).T
    needed = -exponential(key, log_ratios.shape) - log_ratios
    nodes = jnp.arange(len(old))

    def decide(block: Array, accepted: Array) -> Array:
        gain = jnp.where(take_rows(accepted, graph.targets), if_new, if_old)
        is_due = (graph.block_nodes[block] <= nodes) & (nodes < graph.block_nodes[block + 1])
        return jnp.where(is_due, _sum_by_node(gain, graph.sources, len(old)) > needed, accepted)

    return lax.fori_loop(0, len(graph.block_nodes) - 1, decide, jnp.zeros(len(old), bool))


def _sum_by_node(terms: Array, nodes: Array, num_nodes: int) -> Array:
    """As whole and fractional parts in integers, since float sums do not repeat on a GPU."""
    whole, unit = jnp.round(terms), 2.0**-14
    parts = jnp.stack([whole, jnp.round((terms - whole) / unit)], axis=1).astype(jnp.int32)
    sums = jnp.zeros((num_nodes, 2), jnp.int32).at[nodes].add(parts, mode="drop")
    return sums[:, 0] + unit * sums[:, 1].astype(jnp.float32)
