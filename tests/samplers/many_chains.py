"""Many independent chains on three documents.

Compiling costs far more than sampling here, so every statistical test uses the same shapes and
shares these programs. Each chain has its own tokens and ranks, padded to one length.
"""

from dataclasses import replace
from functools import cache

import jax
import numpy as np

from jaxnrt import samplers
from jaxnrt.corpus import Corpus
from jaxnrt.samplers.kernels.tokens import Tokens
from tests.samplers.exact_cases import COUNTS, EXPECTED, LINKS, OPTIONS, TRUNCATION
from tests.samplers.kernels.monte_carlo import mean_z

NUM_CHAINS = 512
MAX_TOKENS = 16
CAPACITY = {"truncated": TRUNCATION, "slice": 40}
# Shorter compilations: the first for programs that run once, the second for the sweeps.
UNOPTIMISED = {"xla_backend_optimization_level": 0}
HALF_OPTIMISED = {"xla_backend_optimization_level": 1, "xla_llvm_disable_expensive_passes": True}


def over_chains(function, compiler_options=HALF_OPTIMISED):
    """Compile `function(key, *state, data, config)` for many chains, from one integer seed."""

    def run(seed, states, tokens, data, config):
        def one_chain(key, state, own_tokens):
            return function(key, *state, replace(data, **own_tokens), config)

        keys = jax.random.split(jax.random.key(seed), NUM_CHAINS)
        return jax.vmap(one_chain)(keys, states, tokens)

    return jax.jit(run, compiler_options=compiler_options)


@cache
def _compiled(sampler, name):
    function = getattr(getattr(samplers, sampler), name)
    return over_chains(function, UNOPTIMISED if name == "init" else HALF_OPTIMISED)


class Chains:
    """The chains of one sampler on one of the exact cases, with `changes` to its options."""

    def __init__(self, sampler, case, seed=0, **changes):
        self.sampler, self.case = sampler, case
        self.random = np.random.default_rng(seed)
        capacity = CAPACITY[sampler]
        options = {"capacity": capacity, "initial_topics": capacity, **OPTIONS[case], **changes}
        self.config = samplers.Config(**options)
        data = samplers.prepare(Corpus(COUNTS[case], LINKS))
        docs, words = _padded(data.tokens.docs, data.num_rows), _padded(data.tokens.words, 3)
        own = {"tokens": Tokens(docs, words), "ranks": _padded(data.ranks, 0)}
        self.data = replace(data, **own)
        self.tokens = jax.tree.map(lambda table: np.tile(table, (NUM_CHAINS, 1, 1)), own)
        self.program = _compiled(sampler, "step")

    def init(self):
        # With every slot in use from the start, `q_method` plays no part.
        config = replace(self.config, q_method="metropolis")
        return _compiled(self.sampler, "init")(self._seed(), (), self.tokens, self.data, config)

    def step(self, state):
        return self.program(self._seed(), (state,), self.tokens, self.data, self.config)

    def resize(self, state, capacity):
        key = jax.random.key(self._seed())
        return samplers.resize(key, state, self.data, self.config, capacity)

    def _seed(self):
        return int(self.random.integers(2**31))


def exact_table_z(chains, num_sweeps, sweep=None):
    """z-scores of the chains' frequencies of 1, 2, ... topics, after a third are discarded."""
    state, topics = chains.init(), []
    for _ in range(num_sweeps):
        state, info = (sweep or chains.step)(state)
        topics.append(np.asarray(info.active_topics))
    # A chain that outgrows its buffer stands still; so few cannot move a mean by a standard error.
    assert np.sum(info.paused) <= 4
    kept = np.transpose(topics[num_sweeps // 3 :])
    return table_z(kept, EXPECTED[chains.sampler][chains.case])


def table_z(active_topics, expected):
    """From draws of shape (chains, sweeps)."""
    hits = active_topics[..., None] == np.arange(1, len(expected) + 1)
    return mean_z(hits.mean(axis=1), expected, rounding=5e-5)


def record(state, data, config):
    values = samplers.read_state(state, data)
    return {
        "topics": (values["doc_counts"].sum(axis=0) > 0).sum(),
        "token_topics": values["token_topics"],
        "joint": samplers.log_joint(state, data, config),
        "paused": state.slices is not None and state.slices.paused,
    }


def note_resizes(monkeypatch):
    """For each change that `run` makes: the capacity before and after, and the chains paused."""
    seen = []

    def noting(key, states, *rest):
        seen.append((states.capacity, rest[-1], int(states.slices.paused.sum())))
        return samplers.resize(key, states, *rest)

    monkeypatch.setattr("jaxnrt.samplers.runner.resize", noting)
    return seen


def select(chosen, state, other):
    """`state` where `chosen`, which spans the first axes, and `other` elsewhere."""

    def pick(table, other_table):
        mask = np.expand_dims(chosen, tuple(range(chosen.ndim, table.ndim)))
        return np.where(mask, table, other_table)

    return jax.tree.map(pick, state, other)


def _padded(owners, past_the_end):
    return np.pad(owners, ((0, 0), (0, MAX_TOKENS - owners.size)), constant_values=past_the_end)
