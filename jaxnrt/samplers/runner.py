"""`run`: many chains of one sampler, and a record of any function of their states."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from types import ModuleType
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxnrt.posterior.chain import CHUNK_SWEEPS
from jaxnrt.samplers import chunks, lda, rtm, slice, truncated
from jaxnrt.samplers.data import Data, is_traced, to_host
from jaxnrt.samplers.kernels.draws import as_key, threefry_key
from jaxnrt.samplers.kernels.xla import program
from jaxnrt.samplers.nrt import resize
from jaxnrt.samplers.state import Config, Info, check_config, over_chains, place_chains
from jaxnrt.utils.checks import check_choice, check_whole, is_whole

SAMPLERS = {"slice": slice, "truncated": truncated, "lda": lda, "rtm": rtm}
CONFIGS = {"slice": Config, "truncated": Config, "lda": lda.Config, "rtm": rtm.Config}
Record = Callable[[Any, Data, Any], Any]


def run(
    key: Array,
    data: Data,
    config: Any,
    num_steps: int,
    *,
    num_chains: int | None = None,
    record: Record | None = None,
    sampler: str | ModuleType = "slice",
    starts: Any = None,
    num_warmup: int = 0,
    thinning: int = 1,
) -> tuple[Any, Any]:
    """Run independent chains under `vmap`, and record a function of each draw.

    Call it outside `jit`. It grows the slice sampler's buffer when a chain needs more slots, so
    every draw is of a finished sweep, and shrinks it when most slots are free.

    Parameters
    ----------
    key, data, config
        As for the sampler's `init`. Give each call a new key.
    num_steps : int
        The number of draws from each chain.
    num_chains : int, optional
        By default one for each of `starts`, or else 1.
    record : callable, optional
        A traced function of one chain's `(state, data, config)`, which gives any pytree of arrays.
        With the slice sampler, their shapes must not depend on the number of slots. By default,
        draws hold each step's `active_topics` and `log_likelihood`. Each new function compiles.
    sampler : str or module
        "slice", "truncated", "lda" or "rtm", or that module of `samplers`.
    starts : sequence of int, or states, optional
        For each chain of NRT, the number of topics to spread its tokens over, in place of
        `config.initial_topics`. Or the states of an earlier run to go on from, which stay valid.
    num_warmup : int
        The number of sweeps to discard first.
    thinning : int
        The number of sweeps for each draw.

    Returns
    -------
    states
        The chains' last states, along a first axis.
    draws
        The records, as NumPy arrays of shape (num_chains, num_steps, ...).
    """
    check_whole("num_steps", num_steps, 1)
    check_whole("num_warmup", num_warmup, 0)
    check_whole("thinning", thinning, 1)
    if is_traced((key, data, config, starts)):
        raise ValueError("run works on the host between its sweeps; call it outside jit and vmap")
    if record is not None and not callable(record):
        raise ValueError(f"record must be a function of (state, data, config), not {record!r}")
    name = _check_sampler(sampler, data, config)
    if isinstance(config, Config):
        if starts is not None:  # it is then unused, and no reason to refuse or to compile again
            config = replace(config, initial_topics=1)
        check_config(config)
    start_key, sweep_key, resize_key = jax.random.split(threefry_key(key), 3)
    states = _start(start_key, name, data, config, starts, num_chains)
    if record is not None and name == "slice":
        _check_record(record, states, data, config)
    num_chains = len(_first(states))
    keys, configs = _chain_keys(sweep_key, num_chains), _for_each_chain(config, num_chains)
    step = slice.step_if_due if name == "slice" else SAMPLERS[name].step
    num_sweeps = num_warmup + num_steps * thinning
    is_kept = np.zeros(num_sweeps + CHUNK_SWEEPS, bool)
    is_kept[num_warmup + thinning - 1 : num_sweeps : thinning] = True

    def run_spans(spans: np.ndarray) -> Any:
        nonlocal states
        wanted = is_kept[spans[:, :1] + np.arange(CHUNK_SWEEPS)].any(axis=0)
        states, *rest = _run_chunk(step, record, keys, states, data, configs, spans, wanted)
        return to_host(rest)

    def change_buffer(capacity: int) -> None:
        nonlocal states, resize_key
        resize_key, own_key = jax.random.split(resize_key)
        states = resize(own_key, states, data, config, capacity)

    def grow() -> None:
        change_buffer(chunks.capacity_to_go_on(states))

    def shrink() -> None:
        most = int(np.count_nonzero(to_host(states.slots.sizes), axis=1).max())
        if chunks.is_worth_shrinking(states, enough := chunks.capacity_for(data, config, most)):
            change_buffer(enough)

    parts = []
    for first in range(0, num_sweeps, CHUNK_SWEEPS):
        sweeps = range(first, min(first + CHUNK_SWEEPS, num_sweeps))
        part = chunks.finish_sweeps(run_spans, grow, num_chains, sweeps)
        parts.append(jax.tree.map(partial(np.compress, is_kept[sweeps], axis=1), part))
        if name == "slice":
            shrink()
    return states, jax.tree.map(lambda *tables: np.hstack(tables), *parts)


@program(static_argnums=(0, 1), donate_argnames="states")
def _run_chunk(
    step: chunks.Step,
    record: Record | None,
    keys: Array,
    states: Any,
    data: Data,
    configs: Any,
    spans: Array,
    wanted: Array,
) -> tuple[Any, Any, Array]:
    """The records have a row for each turn, which is 0 unless that turn is `wanted`."""

    def read(state: Any, info: Info, config: Any) -> Any:
        if record is None:
            return {"active_topics": info.active_topics, "log_likelihood": info.log_likelihood}
        return jax.tree.map(jnp.asarray, record(state, data, config))

    def observe(records: Any, turn: Array, state: Any, info: Info, config: Any) -> Any:
        # The chains share `wanted`, so this stays a branch under vmap.
        own = lax.cond(wanted[turn - 1], lambda: read(state, info, config), lambda: blank)
        write = partial(lax.dynamic_update_index_in_dim, index=turn - 1, axis=0)
        return jax.tree.map(write, records, own)

    def zeros(*axes: int) -> Any:
        return jax.tree.map(lambda like: jnp.zeros((*axes, *like.shape), like.dtype), shapes)

    info = Info(jnp.int32(0), jnp.float32(0), jnp.bool_(False), jnp.int32(0))
    shapes = jax.eval_shape(read, _one_chain(states), info, _one_chain(configs))
    blank, chains = zeros(), (states, zeros(len(spans), CHUNK_SWEEPS))
    states, records, counts = chunks.sweep_spans(step, observe, keys, chains, data, configs, spans)
    return place_chains(states, data), records, counts


def _start(key: Array, name: str, data: Data, config: Any, starts: Any, count: int | None) -> Any:
    if count is not None:
        check_whole("num_chains", count, 1)
    init = SAMPLERS[name].init
    if starts is None:
        return _init(init, _chain_keys(key, count or 1), data, config)
    if hasattr(starts, "_fields"):
        _check_states(starts, jax.eval_shape(init, key, data, config), name)
        _check_count(len(_first(starts)), count)
        # A copy, since the sweeps reuse their states' memory.
        return place_chains(jax.tree.map(jnp.array, starts), data)
    if not isinstance(config, Config):
        raise ValueError(f"the {name} sampler has a fixed number of topics; starts must be states")
    numbers = np.asarray(starts, object)
    if numbers.ndim != 1 or not numbers.size or not all(is_whole(own, 1) for own in numbers):
        raise ValueError("starts must be states, or a whole number of topics from 1 for each chain")
    _check_count(len(numbers), count)
    most, limit = int(numbers.max()), "ceiling" if name == "slice" else "capacity"
    if most > (getattr(config, limit) or most):
        raise ValueError(f"a start of {most} topics exceeds config.{limit}; raise it")
    if most > config.capacity:
        config = replace(config, capacity=chunks.capacity_for(data, config, most))
    keys, config = _chain_keys(key, len(numbers)), replace(config, initial_topics=most)
    return _init(init, keys, data, config, numbers.astype(np.int32))


@program(static_argnums=0)
def _init(init: Callable[..., Any], keys: Array, data: Data, config: Any, *counts: Array) -> Any:
    def start(key: Array, *count: Array) -> Any:
        return init(as_key(key), data, config, *count)

    return place_chains(over_chains(start, data)(keys, *counts), data)


def _chain_keys(key: Array, count: int) -> Array:
    return jax.random.key_data(jax.random.split(key, count))


def _for_each_chain(config: Any, count: int) -> Any:
    return jax.tree.map(lambda value: np.array([value] * count, np.float32), config)


def _first(tree: Any) -> Any:
    return jax.tree.leaves(tree)[0]


def _one_chain(tree: Any) -> Any:
    return jax.tree.map(lambda table: jax.ShapeDtypeStruct(table.shape[1:], table.dtype), tree)


def _check_sampler(sampler: Any, data: Data, config: Any) -> str:
    """It gives the sampler's name."""
    name = next((name for name, module in SAMPLERS.items() if module is sampler), sampler)
    check_choice("sampler", name, tuple(SAMPLERS))
    if not isinstance(data, Data):
        raise ValueError(f"data must come from samplers.prepare; it is a {type(data).__name__}")
    if type(config) is not CONFIGS[name]:
        owner = "samplers" if CONFIGS[name] is Config else f"samplers.{name}"
        raise ValueError(f"the {name} sampler needs a {owner}.Config")
    return str(name)


def _check_count(num_starts: int, num_chains: int | None) -> None:
    if num_chains not in (None, num_starts):
        raise ValueError(f"num_chains is {num_chains}, but there are {num_starts} starts")


def _check_states(states: Any, like: Any, name: str) -> None:
    """`like` is one new chain."""
    if len({jax.tree.structure(states), jax.tree.structure(like)}) > 1:
        raise ValueError(f"starts are not states of the {name} sampler with these settings")
    if _first(states).ndim != _first(like).ndim + 1:
        raise ValueError("states in starts need one leading axis, for the chains")
    if name == "slice":
        like = _with_capacity(like, states.capacity)
    if jax.tree.map(np.shape, _one_chain(states)) != jax.tree.map(np.shape, like):
        raise ValueError("starts are states for another corpus or another number of topics")


def _check_record(record: Record, states: Any, data: Data, config: Any) -> None:
    state = _one_chain(states)
    now, grown = (
        jax.tree.leaves_with_path(jax.eval_shape(record, own, data, config))
        for own in (state, _with_capacity(state, 2 * state.capacity))
    )
    for (path, table), (_, other) in zip(now, grown, strict=False):
        if table.shape != other.shape:
            raise ValueError(
                f"the shape of record(...){jax.tree_util.keystr(path)} depends on the number of "
                "slots, which changes in a run; sum over the slots, or take the largest few"
            )


def _with_capacity(shapes: Any, capacity: int) -> Any:
    def resized(table: Any) -> Any:
        return jax.ShapeDtypeStruct((*table.shape[:-1], capacity), table.dtype)

    return shapes._replace(slots=jax.tree.map(resized, shapes.slots))
