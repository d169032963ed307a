"""NRT's settings and the state of a chain: its arrays, their shards, and what is read from it."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, NamedTuple, TypeVar, cast

import chex
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxnrt.posterior.priors import LEAST, Priors, check_choices, check_setting, static
from jaxnrt.samplers.data import (
    GROUPS,
    SHARDED,
    SHARDS,
    WHOLE,
    Data,
    data_specs,
    doc_rows,
    is_traced,
    mesh_shape,
    place,
    to_host,
    token_places,
    traced_places,
)
from jaxnrt.samplers.kernels.draws import TINY
from jaxnrt.utils.checks import check_whole

Function = TypeVar("Function", bound=Callable[..., Any])
Tree = TypeVar("Tree")
# The fields of any state or sums that have a row for each document, or an entry for each token.
BY_DOCUMENT = {"q_logit", "r", "beta", "doc_counts", "proportions", "means", "variances"}
BY_WORD = {"theta", "word_counts"}
_BY_TOKEN = {"token_topics", "reaches"}


@jax.tree_util.register_dataclass
@dataclass(frozen=True, kw_only=True)
class Config(Priors):
    """The settings of NRT's samplers. Its real numbers are traced, so changes compile nothing.

    `capacity` is the number of topic slots that `init` makes, and `initial_topics` the number that
    it spreads the tokens over. `ceiling` is the most topics that the slice sampler may use. The
    others are the options of `jaxnrt.NRT` of the same names.
    """

    capacity: int = static(192)
    initial_topics: int = static(128)
    ceiling: int | None = static(None)


def check_config(config: Config) -> None:
    """Raise ValueError for a setting that makes no sense. Traced numbers cannot be checked."""
    check_choices(config)
    for name in LEAST:
        if not isinstance(value := getattr(config, name), jax.core.Tracer):
            check_setting(name, value)
    check_whole("initial_topics", config.initial_topics, 1)
    check_whole("capacity, to hold initial_topics,", config.capacity, config.initial_topics)
    if config.ceiling is not None:
        check_whole("ceiling, to hold initial_topics,", config.ceiling, config.initial_topics)


def in_float32(config: Config) -> Config:
    return jax.tree.map(lambda number: jnp.asarray(number, np.float32), config)


class Slots(NamedTuple):
    """Everything that a topic slot holds. The slot is the last axis of each array."""

    pi: Array  # (K,)
    q_logit: Array | None  # (D, K); None for the binary field, where q is r
    r: Array  # (D, K)
    beta: Array  # (D, K)
    theta: Array  # (V, K)
    doc_counts: Array  # (D, K)
    word_counts: Array  # (V, K)
    sizes: Array  # (K,); the number of tokens in each slot
    rounds: Array  # (K,); the stick-breaking round of a used slot, for the slice sampler


class Slices(NamedTuple):
    """The slice sampler's draws that must outlast a pause for a larger buffer."""

    reaches: Array
    num_proposals: Array
    paused: Array


class State(NamedTuple):
    """One chain. Its layout is private: `read_state` gives its values."""

    slots: Slots
    token_topics: Array
    slices: Slices | None = None

    @property
    def capacity(self) -> int:
        return self.slots.pi.shape[-1]


class Info(NamedTuple):
    """What a step reports."""

    active_topics: Array
    """The number of topics that hold a token."""
    log_likelihood: Array
    """The mean over mentions of log p(topic, word | the document's proportions, theta)."""
    paused: Array
    """True if the sweep is unfinished, because the slice sampler needs more slots."""
    needed_capacity: Array
    """The number of slots that the sweep needs, or needed."""


def exposures(data: Data, config: Config) -> Array:
    """s, as a column."""
    lengths = data.relative_lengths[:, None]
    return lengths if config.exposure else data.is_document[:, None].astype(jnp.float32)


def doc_weights(slots: Slots) -> Array:
    return jnp.where(slots.r, slots.pi * slots.beta, 0)


def describe(state: State, data: Data) -> Info:
    slots = state.slots
    return sweep_info(slots.doc_counts, doc_weights(slots), slots.word_counts, slots.theta, data)


def sweep_info(
    doc_counts: Array, weights: Array, word_counts: Array, theta: Array, data: Data
) -> Info:
    """Of a finished sweep of any Gibbs sampler. Rows of `weights` are unnormalised proportions."""

    def weighted_log(counts: Array, values: Array) -> Array:
        return counts * jnp.log(jnp.maximum(values, TINY))

    # Asked for together, the three sums take one pass over the documents on a GPU.
    by_doc, lengths, totals = lax.optimization_barrier(
        (
            weighted_log(doc_counts, weights).sum(axis=1),
            doc_counts.sum(axis=1, dtype=jnp.float32),
            weights.sum(axis=1),
        )
    )
    by_doc, num_tokens = data.total(
        jnp.stack([(by_doc - weighted_log(lengths, totals)).sum(), lengths.sum()])
    )
    by_topic = lax.optimization_barrier(weighted_log(word_counts, theta).sum(axis=0))
    is_active = word_counts.sum(axis=0, dtype=jnp.int32) > 0
    log_likelihood = (jnp.where(is_active, by_topic, 0).sum() + by_doc) / jnp.maximum(num_tokens, 1)
    capacity = jnp.int32(len(is_active))
    return Info(is_active.sum(dtype=jnp.int32), log_likelihood, jnp.bool_(False), capacity)


def check_shapes(state: State, data: Data) -> None:
    slots = state.slots
    chex.assert_shape([slots.r, slots.beta, slots.doc_counts], (data.num_rows, state.capacity))
    chex.assert_shape([slots.theta, slots.word_counts], (data.num_word_rows, state.capacity))
    chex.assert_shape(state.token_topics, data.tokens.docs.shape)


def read_state(state: State, data: Data) -> dict[str, Any]:
    """The variables of a chain of NRT, as a dict of arrays.

    For K slots, V words and D documents in the order of the corpus, they are `pi` (K,); `q`, `r`,
    `beta` and `doc_counts` (D, K); `theta` and `word_counts` (K, V); and `token_topics`, ordered by
    document and then by word, with -1 for a repeat. A slot with no tokens is free. Leading axes
    added by `vmap` or `scan` are kept.

    Under `jit`, `vmap` or `scan` the arrays are traced, and under `jit` those that you do not use
    cost nothing. Elsewhere they are NumPy's copies, and every process must make the call.
    """
    if is_traced((state, data)):
        return _variables(jax.tree.map(jnp.asarray, state), *traced_places(data))
    places = doc_rows(data), slice(int(data.num_words)), token_places(data)
    with jax.ensure_compile_time_eval():  # a program may read a state that it has closed over
        values = _variables(to_host(state._replace(slices=None)), *places)
    # A view would be read-only, and would change if a later step reused the state's memory.
    return {name: np.require(table, requirements=["O", "W"]) for name, table in values.items()}


def _variables(state: State, rows: Any, words: slice, tokens: Any) -> dict[str, Any]:
    slots, topics = state.slots, state.token_topics
    q = slots.r.astype(np.float32) if slots.q_logit is None else jax.nn.sigmoid(slots.q_logit)
    by_doc = {"q": q, "r": slots.r, "beta": slots.beta, "doc_counts": slots.doc_counts}
    by_word = {"theta": slots.theta, "word_counts": slots.word_counts}
    return {
        "pi": slots.pi.copy(),
        **{name: table.take(rows, axis=-2) for name, table in by_doc.items()},
        **{name: table[..., words, :].swapaxes(-1, -2) for name, table in by_word.items()},
        "token_topics": topics.reshape(*slots.pi.shape[:-1], -1)[..., tokens],
    }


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
            result = function(key, state, on_its_own(shard), config, **static)
            return (result, None) if isinstance(result, State) else result

        is_state = isinstance(state, State)
        specs = state_specs(state if is_state else State(Slots._make(Slots._fields), state))
        in_specs = WHOLE, specs if is_state else SHARDED, data_specs(data), WHOLE
        sharded = jax.shard_map(
            run_shard, mesh=data.mesh, in_specs=in_specs, out_specs=(specs, WHOLE), check_vma=False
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


def on_its_own(shard: Data) -> Data:
    """A shard inside `shard_map`, with its tokens' rows counted from its own first."""
    docs = jnp.minimum(shard.tokens.docs - lax.axis_index(SHARDS) * shard.num_rows, shard.num_rows)
    tokens = shard.tokens._replace(docs=docs)
    return dataclasses.replace(shard, tokens=tokens, mesh=None, axis=SHARDS)
