"""Add NRT's draws to the running sums, on the device."""

import jax
import jax.numpy as jnp
from jax import Array

from jaxnrt.chain.sums import FLOOR, Sums
from jaxnrt.samplers.config import Config
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.placement import SHARDED, WHOLE, place
from jaxnrt.samplers.state import Slots, exposures

SUMS_SPECS = Sums._make([*[WHOLE] * 5, SHARDED])


@jax.jit(static_argnames=("capacity", "chain_shape"))
def empty_sums(data: Data, capacity: int, chain_shape: tuple[int, ...] = ()) -> Sums:
    shapes = [(capacity,)] * 4 + [(data.num_words, capacity), (data.num_rows, capacity)]
    sums = Sums(*(jnp.zeros(chain_shape + shape, jnp.float32) for shape in shapes))
    return place(sums, SUMS_SPECS, data.mesh, has_chains=bool(chain_shape))


def widen_sums(sums: Sums, capacity: int) -> Sums:
    def widen(table: Array) -> Array:
        return jnp.pad(table, [(0, 0)] * (table.ndim - 1) + [(0, capacity - table.shape[-1])])

    return jax.tree.map(widen, sums)


def add_draw(sums: Sums, slots: Slots, data: Data, config: Config) -> Sums:
    """Add this draw's conditional means. A free slot starts again, as its next topic is new."""
    sizes, exposure = slots.sizes, exposures(data, config)
    used = sizes > 0
    pi = jnp.where(used, slots.pi, 0)
    beta = jnp.where(slots.r, config.b0 + slots.doc_counts, FLOOR * config.b0) / (1 + exposure * pi)
    draw = Sums(
        lifetimes=jnp.ones_like(pi),
        sizes=sizes,
        pi=pi,
        usage=jnp.where(slots.r, exposure, 0).sum(axis=0) / data.num_docs,
        theta=(config.eta + slots.word_counts) / (config.eta * data.num_words + sizes),
        proportions=pi * beta / (pi * beta).sum(axis=1, keepdims=True),
    )
    return jax.tree.map(lambda total, term: jnp.where(used, total + term, 0), sums, draw)
