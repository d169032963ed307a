"""Run a function of one chain on every shard of the documents at once."""

import dataclasses
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxnrt.samplers.config import Config
from jaxnrt.samplers.data import Data, data_specs
from jaxnrt.samplers.placement import GROUPS, SHARDED, SHARDS, WHOLE, mesh_shape, place
from jaxnrt.samplers.state import Slots, State

Function = TypeVar("Function", bound=Callable[..., Any])
Tree = TypeVar("Tree")
# The fields of any state or sums that have a row for each document, or an entry for each token.
BY_DOCUMENT = {"q_logit", "r", "beta", "doc_counts", "proportions", "means", "variances"}
BY_WORD = {"theta", "word_counts"}
_BY_TOKEN = {"token_topics", "reaches"}


def state_specs(state: object) -> Any:
    """What belongs to a document or a token is sharded. Every shard holds the rest whole."""
    return jax.tree.map_with_path(
        lambda path, _: SHARDED if path[-1].name in BY_DOCUMENT | _BY_TOKEN else WHOLE, state
    )


def place_chains(tree: Tree, data: Data) -> Tree:
    return place(tree, state_specs(tree), data.mesh, has_chains=True)


def on_shards(function: Function) -> Function:
    """For `function(key, state, data, config)`, which gives a state, or a state and an info.

    Inside, `data` and the state are one shard's. The key is common to all, so draws for documents
    and tokens need `data.own_key`, and sums over them `data.total`. `state` may be just the
    tokens' topics.
    """

    @wraps(function)
    def run(key: Array, state: Any, data: Data, config: Config, **static: Any) -> Any:
        if data.mesh is None:
            return function(key, state, data, config, **static)

        def run_shard(key: Array, state: Any, shard: Data, config: Config) -> Any:
            result = function(key, state, _on_its_own(shard), config, **static)
            return (result, None) if isinstance(result, State) else result

        like: Any = state if isinstance(state, State) else State(Slots._make(Slots._fields), state)
        specs = state_specs(like)
        sharded = jax.shard_map(
            run_shard,
            mesh=data.mesh,
            in_specs=(
                WHOLE,
                specs if isinstance(state, State) else SHARDED,
                data_specs(data),
                WHOLE,
            ),
            out_specs=(specs, WHOLE),
            check_vma=False,
        )
        state, info = sharded(key, state, data, config)
        return state if info is None else (state, info)

    return cast(Function, run)


def over_chains(function: Function, data: Data) -> Function:
    """`vmap`, with the chains dealt to the groups of devices."""

    def run(*trees: Any) -> Any:
        if len(jax.tree.leaves(trees)[0]) > 1:
            groups = GROUPS if mesh_shape(data.mesh)[0] > 1 else None
            return jax.vmap(function, spmd_axis_name=groups)(*trees)
        # An axis of length 1 leads XLA to transpose whole tables.
        result = function(*jax.tree.map(lambda table: table[0], trees))
        return jax.tree.map(lambda table: table[None], result)

    return cast(Function, run)


def _on_its_own(shard: Data) -> Data:
    """With its tokens' rows counted from its own first."""
    docs = jnp.minimum(shard.tokens.docs - lax.axis_index(SHARDS) * shard.num_rows, shard.num_rows)
    tokens = shard.tokens._replace(docs=docs)
    return dataclasses.replace(shard, tokens=tokens, mesh=None, axis=SHARDS)
