"""The joint density of NRT's variables and the corpus."""

from dataclasses import replace

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.special import betaln, gammaln, xlogy

from jaxnrt.posterior.repeats import REPEAT
from jaxnrt.samplers.data import WHOLE, Data, data_specs
from jaxnrt.samplers.kernels.graph import sweep_means
from jaxnrt.samplers.kernels.xla import take_rows
from jaxnrt.samplers.state import (
    Config,
    Slots,
    State,
    check_config,
    check_shapes,
    exposures,
    on_its_own,
    state_specs,
)

# From here on, Stirling's formula is more accurate than a difference of log gammas in float32.
LARGE_SHAPE = 1e3


def log_joint(state: State, data: Data, config: Config) -> Array:
    """The log density of a state of NRT and the corpus, up to the field's normaliser.

    It is the density of the counts, `token_topics`, `pi`, `r` and, in the beta field, `q`. Theta
    and beta are integrated out, since their draws often underflow to 0. The result is float32, or
    float64 in JAX's x64 mode. It can be traced, and leading axes of `state` are kept.

    Each topic's field lacks the term -log Z, where Z is the mean of exp(-sum of lam (q_d - q_l)^2
    over the links) under the prior without links. Z depends only on the links and the field's
    settings, and is 1 without links or coupling.

    - Truncated sampler: all K slots count, so the result exceeds the log density by K log Z in
      every state. The base measure of each weight is pi^(mass / K - 1) dpi, under which a weight
      that has underflowed has a finite density.
    - Slice sampler: only the topics that hold a token count, as an unordered set, with the base
      measure dpi / pi. The other atoms are integrated out, so free slots and the size of the buffer
      play no part. The result exceeds the log density by log Z for each topic, plus a constant: the
      negative log probability that no other atom holds a token.

    So a difference between two states of the slice sampler is exact if they have equally many
    topics, or if Z is 1. Either way the result is a statistic of the state that does not depend on
    the topics' labels, and suits R-hat. It is no score for choosing the number of topics.
    """
    check_config(replace(config, initial_topics=1))  # a state is past its start
    if (state.slots.q_logit is None) != (config.field == "binary"):
        raise ValueError(f"this state was not made with field={config.field!r}")
    return _log_joint(state, data, config)


@jax.jit
def _log_joint(state: State, data: Data, config: Config) -> Array:
    if state.slots.pi.ndim > 1:
        return jax.vmap(_log_joint, (0, None, None))(state, data, config)
    check_shapes(state, data)
    if data.mesh is None:
        return _sum_terms(state, data, config)
    return jax.shard_map(
        lambda state, shard, config: _sum_terms(state, on_its_own(shard), config),
        mesh=data.mesh,
        in_specs=(state_specs(state), data_specs(data), WHOLE),
        out_specs=WHOLE,
        check_vma=False,
    )(state, data, config)


def _sum_terms(state: State, data: Data, config: Config) -> Array:
    config, slots = jax.tree.map(_real, config), state.slots
    by_doc = _log_field(slots, data, config) + _log_mentions(slots, data, config)
    by_topic = data.total(jnp.where(data.is_document[:, None], by_doc, 0).sum(axis=0))
    by_topic += _log_words(slots, data, config) - config.rate * slots.pi
    if state.slices is None:
        shape = config.mass / state.capacity
        by_topic += shape * jnp.log(config.rate) - gammaln(shape)
    else:
        by_topic = jnp.where(slots.sizes > 0, by_topic + jnp.log(config.mass), 0)
    return by_topic.sum() + data.total(_log_tokens(state.token_topics, data, config))


def _log_field(slots: Slots, data: Data, config: Config) -> Array:
    """Of q and r, by document and topic. A link's energy is shared between its ends."""
    a0, c0, r = config.a0, config.c0, _real(slots.r)
    if slots.q_logit is None:
        q, unlinked = r, jnp.log(jnp.where(slots.r, a0, c0) / (a0 + c0))
    else:
        logit = _real(slots.q_logit)
        q, log_on, log_off = jax.nn.sigmoid(logit), *map(jax.nn.log_sigmoid, (logit, -logit))
        unlinked = (a0 - 1 + r) * log_on + (c0 - r) * log_off - betaln(a0, c0)
    weights = data.normalized_weights if config.normalize_degree else data.plain_weights
    neighbours = sweep_means(
        jnp.zeros(q.shape, jnp.float32),
        data.graph,
        weights,
        update=lambda block, old, means: means,
        levels=lambda _, docs: take_rows(q, docs),
        axis=data.axis,
    )
    return unlinked - config.coupling * weights.totals[:, None] * q * (q - neighbours)


def _log_mentions(slots: Slots, data: Data, config: Config) -> Array:
    """The Poisson factors with beta integrated out, by document and topic."""
    counts = _real(slots.doc_counts)
    rates = jnp.where(slots.r, _real(exposures(data, config)) * slots.pi, 0)
    powers = xlogy(counts, rates) - (config.b0 + counts) * jnp.log1p(rates)
    return _log_rising(config.b0, counts) + powers


def _log_words(slots: Slots, data: Data, config: Config) -> Array:
    """The mentions' words with theta integrated out, by topic."""
    by_word = _log_rising(config.eta * data.word_weights[:, None], _real(slots.word_counts))
    return by_word.sum(axis=0) - _log_rising(config.eta * data.num_words, _real(slots.sizes))


def _log_tokens(topics: Array, data: Data, config: Config) -> Array:
    """What is left of the negative binomial: the repeats, the factorials and the scale."""
    ranks, burstiness = _real(data.ranks), config.burstiness
    scale = jnp.where(burstiness > 0, jnp.log(-jnp.expm1(-burstiness) / burstiness), 0)
    terms = jnp.where(topics == REPEAT, jnp.log(burstiness * ranks), 0) - jnp.log1p(ranks) + scale
    return jnp.where(data.tokens.docs < data.num_rows, terms, 0).sum()


def _log_rising(shape: Array | float, counts: Array) -> Array:
    """log Gamma(shape + counts) - log Gamma(shape). Padding has 0 for both."""
    stirling = (shape + counts - 0.5) * jnp.log1p(counts / shape) + counts * (jnp.log(shape) - 1)
    stirling -= counts / (12 * shape * (shape + counts))
    direct = gammaln(shape + counts) - gammaln(shape)
    return jnp.where(counts > 0, jnp.where(shape < LARGE_SHAPE, direct, stirling), 0)


def _real(values: Array) -> Array:
    return jnp.asarray(values, float)
