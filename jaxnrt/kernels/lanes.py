"""The token draw for a CPU.

The topics form a grid of a few rows. A token picks a lane, or column, by the lanes' sums, which are
whole vector operations, and then a row by the weights in that lane.
"""

from collections.abc import Callable
from functools import partial, reduce

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from jaxnrt.kernels import picks
from jaxnrt.kernels.draws import open_uniform
from jaxnrt.kernels.xla import take_part, take_rows, unfused

LANES = 16
# LLVM vectorises a loop over rows only if they are no longer than this.
LONGEST_ROW = 8
GROUP = 4

# From a grid for each owner, and each token's owner: the token's part of the grid.
Read = Callable[[Array, ArrayLike], Array]


def grid_shape(num_topics: int) -> tuple[int, int]:
    """The rows and lanes that the topics are padded to."""
    num_lanes = LANES * -(-num_topics // (LANES * LONGEST_ROW))
    return -(-num_topics // num_lanes), num_lanes


def as_grid(table: Array) -> Array:
    num_rows, num_lanes = grid_shape(table.shape[1])
    padded = jnp.pad(table, ((0, 0), (0, num_rows * num_lanes - table.shape[1])))
    return padded.reshape(len(table), num_rows, num_lanes)


def draw(
    key: Array, weigh: Callable[[Read], Array], shape: tuple[int, ...], old_topics: Array
) -> tuple[Array, Array]:
    """Each token's topic and total weight. One whose weights are all 0 keeps its old topic."""
    (num_rows, num_lanes), num_tokens = shape, len(old_topics)

    def read_row(row: int, grid: Array, owners: ArrayLike) -> Array:
        return take_part(grid, (jnp.atleast_1d(owners), row, 0), (1, 1, num_lanes))

    def read_lane(grid: Array, owners: ArrayLike) -> Array:
        return take_part(grid, (owners, 0, lanes), (1, num_rows, 1))

    def pick_row() -> Array:
        rows, weight = _search(picks.split_columns(weights), uniforms[-1])
        return jnp.where(weight > 0, rows * num_lanes + lanes, old_topics)

    # One row at a time: XLA writes a wider read to memory before it sums it.
    rows = (partial(read_row, row) for row in range(num_rows))
    levels = [unfused(partial(_add_rows, weigh, list(rows)))]
    while levels[-1].shape[1] > LONGEST_ROW:
        levels.append(unfused(partial(_add_groups, levels[-1])).reshape(num_tokens, -1))
    uniforms = unfused(lambda: open_uniform(key, (len(levels) + 1, num_tokens)))
    top = picks.split_columns(levels[-1])
    lanes = unfused(lambda: _search(picks.split_columns(levels[-1]), uniforms[0])[0])
    for depth, sums in enumerate(levels[-2::-1], 1):
        lanes = unfused(partial(_pick_in_group, sums, lanes, uniforms, depth))
    weights = unfused(lambda: weigh(read_lane))
    return unfused(pick_row), picks.add_up(top)


def _add_rows(weigh: Callable[[Read], Array], rows: list[Read]) -> Array:
    return reduce(jnp.add, map(weigh, rows))


def _in_groups(sums: Array) -> Array:
    return jnp.pad(sums, ((0, 0), (0, -sums.shape[1] % GROUP))).reshape(-1, GROUP)


def _add_groups(sums: Array) -> Array:
    return picks.add_up(picks.split_columns(_in_groups(sums)))


def _pick_in_group(sums: Array, groups: Array, uniforms: Array, depth: int) -> Array:
    cells = _in_groups(sums).ravel()
    firsts = jnp.arange(0, len(cells), len(cells) // len(sums), jnp.int32) + groups * GROUP
    members = [take_rows(cells, firsts + member) for member in range(GROUP)]
    return groups * GROUP + _search(members, uniforms[depth])[0]


def _search(columns: list[Array], uniform: Array) -> tuple[Array, Array]:
    return picks.search(columns, uniform * picks.add_up(columns))
