"""The field on a graph with several documents to a block, against its exact conditional."""

from functools import cache

import jax
import numpy as np
import pytest
from scipy import special

from jaxnrt.corpus import Corpus
from jaxnrt.samplers import Config, prepare
from jaxnrt.samplers.kernels.draws import threefry_key
from jaxnrt.samplers.nrt import step_field
from jaxnrt.samplers.state import Slots
from tests.samplers.kernels.monte_carlo import Z_LIMIT, difference_z, largest

DOCS, DRAWS = 11, 10_000
# A hub, a triangle, a path, and document 10 on its own.
LINKS = [(0, 1), (0, 2), (0, 3), (0, 4), (0, 5), (1, 2), (5, 6), (6, 7), (7, 8), (8, 9)]
ENDS = np.transpose(LINKS)
LENGTHS = np.arange(DOCS) % 4
HAS_TOKEN = np.isin(np.arange(DOCS), [3, 7])
EXPOSURES, PI = LENGTHS / LENGTHS.mean(), 0.6


@cache
def by_rejection(config):
    """Exact (q, r, beta): draws with no links and no tokens, kept in proportion to both factors."""
    random = np.random.default_rng(0)
    degrees = np.bincount(ENDS.ravel())[ENDS].prod(axis=0)
    coupling = config.coupling / degrees ** (config.normalize_degree / 2)
    size = (160 * DRAWS, DOCS)
    if config.field == "beta":
        q = random.beta(config.a0 + HAS_TOKEN, config.c0, size)
    else:
        q = 1.0 * (HAS_TOKEN | (random.random(size) < config.a0 / (config.a0 + config.c0)))
    r = HAS_TOKEN | (random.random(size) < q)
    beta = random.gamma(config.b0, size=size)
    expected_tokens = ((r & ~HAS_TOKEN) * beta) @ EXPOSURES * PI
    energy = (q[:, ENDS[0]] - q[:, ENDS[1]]) ** 2 @ coupling + expected_tokens
    kept = random.exponential(size=len(q)) > energy
    assert kept.sum() > 2 * DRAWS
    return q[kept], r[kept], beta[kept]


def by_sweeps(config):
    """Each topic is an independent chain."""
    data = prepare(Corpus(LENGTHS[:, None], LINKS))
    assert data.graph.block_size > 1
    rows = np.asarray(data.doc_rows)

    def tiled(by_doc, dtype):
        return np.tile(by_doc[np.argsort(rows), None], DRAWS).astype(dtype)

    slots = Slots(*[None] * len(Slots._fields))._replace(
        pi=np.full(DRAWS, PI, np.float32),
        q_logit=np.zeros((DOCS, DRAWS), np.float32) if config.field == "beta" else None,
        r=tiled(HAS_TOKEN, bool),
        # No sweep of the field draws beta, so it starts from its distribution given r = 0.
        beta=np.random.default_rng(1).gamma(config.b0, size=(DOCS, DRAWS)).astype(np.float32),
        doc_counts=tiled(HAS_TOKEN, np.int32),
    )
    step = jax.jit(step_field)
    for key in jax.random.split(threefry_key(jax.random.key(0)), 60):
        slots = step(key, slots, data, config)
    r = np.asarray(slots.r)[rows].T
    q = 1.0 * r if slots.q_logit is None else special.expit(np.asarray(slots.q_logit))[rows].T
    return q, r, np.asarray(slots.beta)[rows].T


def statistics(q, r, beta):
    """Every pair, so that noise shared by two blocks would show."""
    first, second = np.triu_indices(DOCS, 1)
    free = ~(HAS_TOKEN[first] & HAS_TOKEN[second])
    alone = [values[:, ~HAS_TOKEN] for values in (q * r, beta * r, beta * ~r)]
    return np.hstack([*alone, (q[:, first] - q[:, second])[:, free] ** 2])


@pytest.mark.parametrize(
    "config",
    [
        Config(field="binary", a0=1.0, c0=1.5, coupling=0.4, normalize_degree=False),
        Config(field="beta", a0=0.5, c0=0.8, coupling=2.0, normalize_degree=True),
    ],
    ids=["binary", "beta"],
)
def test_sweeps_reach_the_conditional(config):
    q, r, beta = by_sweeps(config)
    assert r[:, HAS_TOKEN].all()
    exact = statistics(*by_rejection(config))
    assert largest(difference_z(statistics(q, r, beta), exact)) < Z_LIMIT


def test_a_large_beta_does_not_hold_a_switch_off():
    """One sweep gives a document without links the probability that has beta summed out."""
    config, shape = Config(), (1, DRAWS)
    slots = Slots(*[None] * len(Slots._fields))._replace(
        pi=np.full(DRAWS, 20, np.float32),
        r=np.zeros(shape, bool),
        beta=np.full(shape, 5, np.float32),
        doc_counts=np.zeros(shape, np.int32),
    )
    key = threefry_key(jax.random.key(0))
    share = jax.jit(step_field)(key, slots, prepare(Corpus([[1]])), config).r.mean()
    probability = 1 / (1 + 21**config.b0)
    assert abs(share - probability) < Z_LIMIT * np.sqrt(probability * (1 - probability) / DRAWS)
