"""The chains of NRT, LDA and RTM on JAX. They run under `vmap`, in compiled chunks of sweeps."""

import dataclasses
from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxnrt.posterior.chain import CHUNK_SWEEPS, FLOOR, LDA_PARAMETERS, FixedSums, Sums
from jaxnrt.posterior.link_weights import LinkModel, fit_link_weights
from jaxnrt.posterior.trace import Trace, trace_of
from jaxnrt.samplers import lda, rtm, truncated
from jaxnrt.samplers.chunks import (
    Step,
    capacity_for,
    capacity_to_go_on,
    finish_sweeps,
    is_worth_shrinking,
    sweep_spans,
)
from jaxnrt.samplers.data import (
    SHARDED,
    Data,
    doc_rows,
    mesh_shape,
    place,
    to_host,
    token_places,
    with_word_weights,
)
from jaxnrt.samplers.kernels.draws import as_key
from jaxnrt.samplers.kernels.xla import program, select
from jaxnrt.samplers.nrt import resize_chain, slots_to_keep, start_from, with_fresh_beta, with_slots
from jaxnrt.samplers.slice import step_if_due, with_slices
from jaxnrt.samplers.state import (
    BY_DOCUMENT,
    BY_WORD,
    Config,
    Info,
    State,
    exposures,
    over_chains,
    place_chains,
)
from jaxnrt.utils.archive import Arrays

# Each use of random numbers has a stream of its own.
STARTING, SWEEPING, ADAPTING = range(3)
# Rows of the averages are read so many at a time, so that one program serves any number.
ROWS_AT_ONCE = 2**10

# From a number of topic slots to the number of chains that the device can hold at once.
Room = Callable[[int], int]


class Sampler(NamedTuple):
    """A model's pure functions, for one chain."""

    start: Callable[..., tuple[Any, Any]]  # (key, topics, data, config) to a state and empty sums
    step: Step
    add_draw: Callable[[Any, Any, Data, Any], Any]  # (sums, state, data, config)
    tally: Callable[[Any, Data], tuple[Array, ...]]  # (state, data) to what `trace_of` takes


def _map_chains(
    function: Callable[..., Any], keys: Array, given: Any, data: Data, configs: Any, **static: int
) -> Any:
    """`function(key, given, data, config)` for each chain."""

    def run(key: Array, given: Any, config: Any) -> Any:
        return function(as_key(key), given, data, config, **static)

    return place_chains(over_chains(run, data)(keys, given, configs), data)


map_chains = program(_map_chains, static_argnames=("function", "capacity"))
# For a change that keeps the shapes, so that the device never holds a chain twice.
_map_in_place = program(_map_chains, static_argnames="function", donate_argnames="given")


@program(static_argnums=0, donate_argnames=("states", "sums"))
def run_chunk(
    sampler: Sampler,
    keys: Array,
    states: Any,
    sums: Any,
    data: Data,
    configs: Any,
    spans: Array,
    keep: bool,
) -> tuple[Any, Any, Array, Array]:
    """`sweep_spans`, which adds each draw to the sums if `keep`.

    It gives the states, the sums, records of shape (chains, CHUNK_SWEEPS, tallies, 1 + slots), and
    the number of sweeps that each chain finished. Each row of a record starts with the
    log-likelihood, so that one kernel writes everything.
    """

    def record(state: Any, log_likelihood: Any = 0.0) -> Array:
        tallies = jnp.stack(sampler.tally(state, data), dtype=jnp.float32)
        return jnp.pad(tallies, ((0, 0), (1, 0)), constant_values=log_likelihood)

    def observe(notes: tuple[Any, Array], turn: Array, state: Any, info: Info, config: Any) -> Any:
        sums, records = notes

        def add_if_finished() -> Any:
            return select(info.paused, sums, sampler.add_draw(sums, state, data, config))

        is_now = jnp.arange(1, CHUNK_SWEEPS + 1)[:, None, None] == turn
        records = jnp.where(is_now, record(state, info.log_likelihood), records)
        # The chains share `keep`, so this stays a branch under vmap, and warm-up skips the sums.
        return lax.cond(keep, add_if_finished, lambda: sums), records

    shape = jax.eval_shape(over_chains(record, data), states).shape
    records = jnp.zeros((len(spans), CHUNK_SWEEPS, *shape[1:]), jnp.float32)
    given = keys, (states, (sums, records)), data, configs, spans
    states, (sums, records), num_finished = sweep_spans(sampler.step, observe, *given)
    return *place_chains((states, sums), data), records, num_finished


class JaxChains:
    """A `Chain`. A model supplies its `sampler`, a `start` that calls `begin`, and `variables`.

    Those name the fields of its state and config that define a chain. The rest follow from them.

    Chains that do not fit the device together take turns there in groups, and wait on the host.
    """

    chunk_sweeps = CHUNK_SWEEPS
    sampler: Sampler
    variables: ClassVar[set[str]]
    # Each has a first axis for the chain.
    state: Any
    sums: Any
    configs: Any

    def __init__(self, seed: Sequence[int], data: Data, room: Room | None = None) -> None:
        self.seed, self.data = seed, data
        self._room = room or (lambda capacity: self.num_chains)

    def advance(self, num_sweeps: int, *, keep: bool) -> Trace:
        def run(keys: Array, state: Any, sums: Any, configs: Any, spans: Array) -> Any:
            held = place_chains((state, sums), self.data)
            return run_chunk(self.sampler, keys, *held, self.data, configs, spans, keep)

        def run_spans(spans: np.ndarray) -> tuple[Trace, np.ndarray]:
            given = self._keys(SWEEPING), self.state, self.sums, self.configs, spans
            self.state, self.sums, *rest = self._in_groups(run, *given)
            records, finished = to_host(rest)
            trace = trace_of(records[..., 0, 0], *np.moveaxis(records[..., 1:], 2, 0))
            return OrderedDict(trace), finished  # JAX would sort a dict

        sweeps = range(self.num_done, self.num_done + num_sweeps)
        trace = finish_sweeps(run_spans, self._make_room, self.num_chains, sweeps)
        self.num_done += num_sweeps
        return dict(trace)

    def averages(self, docs: np.ndarray, words: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        proportions = _read_rows(self.sums.proportions, doc_rows(self.data)[docs])
        lifetimes = np.maximum(to_host(self.sums.lifetimes), 1)[:, None]
        return list(zip(proportions, _read_rows(self.sums.theta, words) / lifetimes, strict=True))

    def states(self) -> list[Arrays]:
        states: list[Arrays] = [{} for _ in range(self.num_chains)]
        for path, tables in jax.tree.leaves_with_path(self._tree()):
            if name := self._name(path):
                rows = self._rows(name)
                for state, table in zip(states, to_host(tables), strict=True):
                    # A view would keep a CPU's sweeps from reusing the table.
                    own = (table.ravel() if name == "topics" else table)[rows]
                    state[name] = own if own.flags.owndata else own.copy()
        return states

    def begin(
        self, configs: Sequence[Any], states: Sequence[Arrays], num_done: int, capacity: int
    ) -> None:
        """Draw a start for each chain, and overwrite it with whatever its state holds."""

        def start(keys: Array, topics: Array, configs: Any) -> Any:
            topics = place(topics, SHARDED, self.data.mesh, has_chains=True)
            return map_chains(self.sampler.start, keys, topics, self.data, configs)

        self.num_chains, self.num_done = len(states), num_done
        self.state = self.sums = None  # or the device would hold two of each
        self.group_size = self._room(capacity)
        self.configs = jax.tree.map(lambda *values: np.array(values, np.float32), *configs)
        topics = np.zeros((len(states), *self.data.tokens.docs.shape), np.int32)
        places = token_places(self.data)
        for own, state in zip(topics, states, strict=True):
            own.ravel()[places] = state.get("topics", 0)
        keys = self._keys(STARTING, num_done)
        self.state, self.sums = self._in_groups(start, keys, topics, self.configs)

        def as_given(path: Any, drawn: Array) -> Any:
            if (name := self._name(path)) == "topics" or name not in states[0]:
                return drawn
            tables = np.array(to_host(drawn))
            for chain, state in enumerate(states):
                # A chain of the native back end may have fewer slots than the others.
                slots = [slice(size) for size in state[name].shape[-1:]]
                rows = [self._rows(name)] if tables.ndim > 2 else []
                tables[(chain, *rows, *slots)] = state[name]
            return tables

        given = jax.tree.map_with_path(as_given, self._tree())
        self.state, self.sums, self.configs = given["state"], given["sums"], given["configs"]

    def _in_groups(self, run: Callable[..., Any], *trees: Any) -> Any:
        """`run` on each group's part of `trees`. With several groups, results go to the host."""
        if self.group_size == self.num_chains:
            return run(*trees)
        trees, whole = to_host(trees), None
        for first in range(0, self.num_chains, self.group_size):
            group = slice(first, first + self.group_size)
            part = to_host(run(*jax.tree.map(itemgetter(group), trees)))
            if whole is None:
                whole = jax.tree.map(
                    lambda own: np.empty((self.num_chains, *own.shape[1:]), own.dtype), part
                )
            for table, own in zip(*map(jax.tree.leaves, (whole, part)), strict=True):
                table[group] = own
        return whole

    def _make_room(self) -> None:
        """After a chunk that ended early, in a model whose sweeps can pause."""
        raise NotImplementedError

    def _keys(self, *stream: int) -> np.ndarray:
        """Two words for each chain. Making JAX's keys of them outside a program would compile."""
        words = np.random.SeedSequence([*self.seed, *stream]).generate_state(2 * self.num_chains)
        return words.reshape(-1, 2)

    def _tree(self) -> dict[str, Any]:
        return {"state": self.state, "sums": self.sums, "configs": self.configs}

    def _name(self, path: Any) -> str:
        """Of a field in a state that `states` gives, or "" if it has no place there."""
        field = {"token_topics": "topics"}.get(path[-1].name, path[-1].name)
        if path[0].key == "sums":
            return f"sums/{field}"
        return field if field in self.variables else ""

    def _rows(self, name: str) -> Any:
        """Where a table has the corpus's tokens, documents or words."""
        if (field := name.split("/")[-1]) == "topics":
            return token_places(self.data)
        if field in BY_WORD:
            return slice(int(self.data.num_words))
        return doc_rows(self.data) if field in BY_DOCUMENT else ...


def _read_rows(tables: Array | np.ndarray, rows: np.ndarray) -> np.ndarray:
    if isinstance(tables, np.ndarray):
        return tables[:, rows]
    pieces = np.pad(rows.astype(np.int32), (0, -len(rows) % ROWS_AT_ONCE)).reshape(-1, ROWS_AT_ONCE)
    return np.hstack([to_host(_take_rows(tables, piece)) for piece in pieces])[:, : len(rows)]


@program
def _take_rows(tables: Array, rows: Array) -> Array:
    return jnp.take(tables, rows, axis=1)


class LDAChains(JaxChains):
    """With a `link_model`, chains of RTM. A start has "topics" and "alpha"."""

    variables: ClassVar = {"topics", "proportions", "theta", *LDA_PARAMETERS}

    def __init__(
        self,
        seed: Sequence[int],
        data: Data,
        eta: float,
        link_model: LinkModel | None,
        room: Room | None = None,
    ) -> None:
        super().__init__(seed, data, room)
        self._eta, self._link_model = eta, link_model
        self.sampler = RTM if link_model else LDA

    def start(self, states: Sequence[Arrays], num_done: int) -> None:
        configs = [self._config(state["alpha"], state.get("burstiness", 0)) for state in states]
        self.begin(configs, states, num_done, len(states[0]["alpha"]))

    def advance(self, num_sweeps: int, *, keep: bool) -> Trace:
        """RTM refits its link weights before each chunk of warm-up, and once more at its end."""
        if self._link_model and not np.asarray(self.sums.lifetimes).any():
            random = np.random.default_rng([*self.seed, ADAPTING, self.num_done])
            counts = np.asarray(self.state.tokens.doc_counts)[:, doc_rows(self.data)]
            fits = [fit_link_weights(random, by_doc, self._link_model) for by_doc in counts]
            weights = {name: np.stack([fit[name] for fit in fits]) for name in fits[0]}
            self.configs = dataclasses.replace(self.configs, **weights)
        return super().advance(num_sweeps, keep=keep)

    def _config(self, alpha: Any, burstiness: Any) -> lda.Dirichlets:
        if not self._link_model:
            return lda.Config(alpha=alpha, eta=self._eta, burstiness=burstiness)
        unfitted = {"link_weights": 0 * alpha, "intercept": 0 * alpha[0]}
        function = self._link_model.link_function
        return rtm.Config(alpha=alpha, eta=self._eta, link_function=function, **unfitted)


def _start_lda(key: Array, topics: Array, data: Data, config: Any) -> tuple[lda.State, FixedSums]:
    state = lda.place_tokens(key, topics, data, config)
    like = config.alpha, config.alpha, state.theta, state.proportions
    return state, FixedSums._make(map(jnp.zeros_like, like))


def _add_lda_draw(sums: FixedSums, state: lda.State, data: Data, config: Any) -> FixedSums:
    by_doc, by_word = lda.concentrations(state.tokens, data, config)
    return FixedSums(
        sums.lifetimes + 1,
        sums.sizes + state.tokens.word_counts.sum(axis=0, dtype=jnp.int32),
        sums.theta + by_word / by_word.sum(axis=0),
        sums.proportions + by_doc / by_doc.sum(axis=1, keepdims=True),
    )


def _tally_lda(state: lda.State, data: Data) -> tuple[Array, ...]:
    return (state.tokens.word_counts.sum(axis=0, dtype=jnp.int32),)


class NRTChains(JaxChains):
    """The slice sampler, unless there is a `truncation`. `room` hears of each capacity."""

    variables: ClassVar = {"topics", "pi", "r", "q_logit", "beta", "theta"}

    def __init__(
        self,
        seed: Sequence[int],
        data: Data,
        config: Config,
        truncation: int | None = None,
        room: Room | None = None,
        least_capacity: int = 0,
    ) -> None:
        eta = np.mean(config.eta)
        super().__init__(seed, with_word_weights(data, config.eta / eta), room)
        config = dataclasses.replace(config, eta=float(eta))
        self.config, self._truncation, self._least_capacity = config, truncation, least_capacity
        self.sampler = TRUNCATED if truncation else SLICE

    def start(self, states: Sequence[Arrays], num_done: int) -> None:
        num_topics = max(int(state["topics"].max()) for state in states) + 1
        capacity = self._truncation or max(len(state.get("pi", ())) for state in states)
        capacity = capacity or self.capacity_for(num_topics)
        configs = [dataclasses.replace(self.config, capacity=capacity)] * len(states)
        self.begin(configs, states, num_done, capacity)
        # The sweeps read the capacity from the state, and so compile once for each.
        self.configs = dataclasses.replace(self.configs, capacity=0)
        if "pi" in states[0] and "beta" not in states[0]:  # a collapsed sampler has none
            self._change(partial(_map_in_place, _draw_betas), self._keys(ADAPTING, num_done))

    def advance(self, num_sweeps: int, *, keep: bool) -> Trace:
        trace = super().advance(num_sweeps, keep=keep)
        wanted = self.capacity_for(int(trace["active_topics"][:, -1].max()))
        if is_worth_shrinking(self.state, wanted):
            self._resize(wanted)
        return trace

    def capacity_for(self, num_topics: int) -> int:
        own = max(capacity_for(self.data, self.config, num_topics), self._least_capacity)
        return self._truncation or own

    def _make_room(self) -> None:
        self._resize(capacity_to_go_on(self.state))

    def _resize(self, capacity: int) -> None:
        group_size, keys = self._room(capacity), self._keys(ADAPTING, self.num_done, capacity)
        # A chain holds both buffers while it changes, so the others leave the device meanwhile.
        self.state, self.sums = jax.tree.map(np.array, to_host((self.state, self.sums)))
        self.group_size = mesh_shape(self.data.mesh)[0]
        self._change(partial(map_chains, _resize, capacity=capacity), keys)
        self.group_size = group_size

    def _change(self, change: Callable[..., tuple[State, Sums]], keys: np.ndarray) -> None:
        def run(keys: Array, state: State, sums: Sums, configs: Config) -> tuple[State, Sums]:
            return change(keys, place_chains((state, sums), self.data), self.data, configs)

        self.state, self.sums = self._in_groups(run, keys, self.state, self.sums, self.configs)


def _add_nrt_draw(sums: Sums, state: State, data: Data, config: Config) -> Sums:
    """Add this draw's conditional means. A free slot starts again, as its next topic is new."""
    slots, exposure = state.slots, exposures(data, config)
    sizes, eta = slots.sizes, data.word_priors(config.eta)
    pi = jnp.where(sizes > 0, slots.pi, 0)
    beta = jnp.where(slots.r, config.b0 + slots.doc_counts, FLOOR * config.b0) / (1 + exposure * pi)
    draw = Sums(
        lifetimes=jnp.ones_like(pi),
        sizes=sizes * (data.num_tokens / sizes.sum()),
        pi=pi,
        usage=data.sum_over_documents(jnp.where(slots.r, exposure, 0)) / data.num_docs,
        theta=(eta + slots.word_counts) / (config.eta * data.num_words + sizes),
        proportions=pi * beta / (pi * beta).sum(axis=1, keepdims=True),
    )
    return jax.tree.map(lambda total, term: jnp.where(sizes > 0, total + term, 0), sums, draw)


def _tally_nrt(state: State, data: Data) -> tuple[Array, ...]:
    is_on = state.slots.r & data.is_document[:, None]
    return state.slots.sizes, data.sum_over_documents(is_on) / data.num_docs


def _start_truncated(key: Array, topics: Array, data: Data, config: Config) -> tuple[State, Sums]:
    state = start_from(key, topics, data, config)
    like = *[state.slots.pi] * 4, state.slots.theta, state.slots.beta
    return state, Sums._make(map(jnp.zeros_like, like))


def _start_slices(key: Array, topics: Array, data: Data, config: Config) -> tuple[State, Sums]:
    state, sums = _start_truncated(key, topics, data, config)
    return with_slices(state), sums


def _draw_betas(key: Array, chain: Any, data: Data, config: Config) -> Any:
    return with_fresh_beta(key, chain[0], data, config), chain[1]


def _resize(key: Array, chain: Any, data: Data, config: Config, capacity: int) -> Any:
    state, sums = chain
    if capacity < state.capacity:
        kept = slots_to_keep(key, state, capacity)
        return with_slots(state, kept), jax.tree.map(lambda table: table[..., kept], sums)

    def pad(table: Array) -> Array:
        return jnp.pad(table, [*[(0, 0)] * (table.ndim - 1), (0, capacity - state.capacity)])

    return resize_chain(key, state, data, config, capacity), jax.tree.map(pad, sums)


LDA = Sampler(_start_lda, lda.step, _add_lda_draw, _tally_lda)
RTM = LDA._replace(step=rtm.step)
SLICE = Sampler(_start_slices, step_if_due, _add_nrt_draw, _tally_nrt)
TRUNCATED = Sampler(_start_truncated, truncated.step, _add_nrt_draw, _tally_nrt)
