"""Metropolis steps for nodes whose proposals are already made, under any factor on each link."""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array

from jaxnrt.samplers.kernels.draws import exponential
from jaxnrt.samplers.kernels.graph import Block, Graph, sweep_colours
from jaxnrt.samplers.kernels.xla import take_rows

# A link's gain is summed as a whole number and a number of these, since float sums do not repeat on
# a GPU.
FRACTION = 2.0**-14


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
    needed = -exponential(key, log_ratios.shape) - log_ratios

    def gain(accepted: Array, targets: Array, sources: Array) -> Array:
        has_moved, if_so, if_not = (take_rows(table, targets) for table in (accepted, new, old))
        others = jnp.where(has_moved, if_so, if_not)
        after, before = (log_factor(take_rows(table, sources), others) for table in (new, old))
        whole = jnp.round(after - before)
        parts = whole, jnp.round((after - before - whole) / FRACTION)
        return jnp.stack(parts, axis=1).astype(jnp.int32)

    def decide(block: Block, _: Array, gains: Array) -> Array:
        whole, fractions = gains.astype(jnp.float32).T
        return (whole + FRACTION * fractions > block.rows(needed))[:, None]

    return sweep_colours(jnp.zeros((len(old), 1), bool), graph, gain, graph.sources, decide)[:, 0]
