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
from jaxnrt.samplers.placement import SHARDED, SHARDS, TEAMS, WHOLE, mesh_shape
from jaxnrt.samplers.state import Slices, Slots, State

Function = TypeVar("Function", bound=Callable[..., Any])
_BY_DOCUMENT = "q_logit", "r", "beta", "doc_counts"


def state_specs(state: object) -> Any:
    """What belongs to a document or a token is sharded. Every shard holds the rest whole."""
    slots: Any = Slots._make(SHARDED if name in _BY_DOCUMENT else WHOLE for name in Slots._fields)
    slices = None if getattr(state, "slices", None) is None else (SHARDED, WHOLE, WHOLE)
    return State._make([slots, SHARDED, slices and Slices._make(slices)])


def on_shards(function: Function) -> Function:
    """For `function(key, state, data, config)`, which gives a state, or a state and an info.

    Inside, `data` and the state are one shard's. The key is common to all, so draws for documents
    and tokens need `data.own_key`, and sums over them `data.total`. `state` may be a number.
    """

    @wraps(function)
    def run(key: Array, state: Any, data: Data, config: Config, **static: Any) -> Any:
        if data.mesh is None:
            return function(key, state, data, config, **static)

        def run_shard(key: Array, state: Any, shard: Data, config: Config) -> Any:
            result = function(key, state, _on_its_own(shard), config, **static)
            return (result, None) if isinstance(result, State) else result

        specs = state_specs(state)
        sharded = jax.shard_map(
            run_shard,
            mesh=data.mesh,
            in_specs=(WHOLE, specs if isinstance(state, State) else WHOLE, data_specs(data), WHOLE),
            out_specs=(specs, WHOLE),
            check_vma=False,
        )
        state, info = sharded(key, state, data, config)
        return state if info is None else (state, info)

    return cast(Function, run)


def over_chains(function: Function, data: Data, axis_name: str | None = None) -> Function:
    """`vmap`, with the chains dealt to the teams of devices."""
    teams = TEAMS if mesh_shape(data.mesh)[0] > 1 else None
    return jax.vmap(function, axis_name=axis_name, spmd_axis_name=teams)


def _on_its_own(shard: Data) -> Data:
    """With its tokens' rows counted from its own first."""
    docs = jnp.minimum(shard.tokens.docs - lax.axis_index(SHARDS) * shard.num_rows, shard.num_rows)
    tokens = shard.tokens._replace(docs=docs)
    return dataclasses.replace(shard, tokens=tokens, mesh=None, axis=SHARDS)
