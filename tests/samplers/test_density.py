"""`log_joint` against SciPy's densities, and against the exact posteriors that it must imply."""

import math
from itertools import product

import jax
import numpy as np
import pytest
from scipy import special, stats

from jaxnrt import Corpus, samplers
from jaxnrt.samplers import Config, log_joint, prepare
from jaxnrt.samplers.data import doc_rows, prepare_on, token_places, with_word_weights
from jaxnrt.samplers.kernels.xla import Grid
from jaxnrt.samplers.state import Slices, Slots, State
from tests.samplers import exact_cases
from tests.samplers.kernels.monte_carlo import Z_LIMIT, largest, mean_z

pytestmark = pytest.mark.usefixtures("_quick_compiling")

# With an empty document, a hub, a triangle, and a document without links.
COUNTS = np.random.default_rng(0).poisson(1.2, (9, 7)) * (np.arange(9) != 4)[:, None]
CORPUS = Corpus(COUNTS, [*((2, doc) for doc in range(3, 8)), (0, 1), (1, 2), (0, 2)])
WORD_WEIGHTS = np.arange(1, 8) / 4
FIELDS = {"binary": {}, "beta": {"field": "beta", "normalize_degree": False, "exposure": False}}
NUMBERS = [
    {"burstiness": 0.7},
    {"a0": 0.3, "c0": 2.0, "b0": 1.5, "eta": 0.6, "coupling": 7.0, "mass": 4.0, "rate": 0.2},
    {"b0": 1e-4, "eta": 1e-4, "coupling": 0.0, "mass": 1e-3, "burstiness": 10.0},
    {"b0": 1e5, "eta": 1e5, "rate": 1e5, "burstiness": 1e-6},
]


def tokens_of(corpus):
    """Each token's document, word and rank."""
    counts = corpus.counts.toarray()
    ranks = np.concatenate([np.arange(count) for count in counts[counts > 0]])
    return *np.repeat(counts.nonzero(), counts[counts > 0], axis=1), ranks


def count(owners, num_owners, topics, capacity):
    in_topic = topics[..., None] == np.arange(capacity)
    return np.eye(num_owners, dtype=np.int32)[owners].T @ in_topic


def as_state(values, corpus, data, sampler, field):
    """From `token_topics`, `pi`, `r` and `q`, with a leading axis. Theta and beta underflow."""
    (docs, words, _), topics, pi = tokens_of(corpus), values["token_topics"], values["pi"]

    def in_rows(table):
        rows = np.ones((len(pi), data.num_rows, pi.shape[1]), table.dtype)
        rows[:, doc_rows(data)] = table
        return rows

    by_doc = count(doc_rows(data)[docs], data.num_rows, topics, pi.shape[1])
    by_word = count(words, data.num_word_rows, topics, pi.shape[1])
    logit = in_rows(special.logit(values["q"]).astype(np.float32)) if field == "beta" else None
    beta, theta = (np.zeros(table.shape, np.float32) for table in (by_doc, by_word))
    sizes, pi = by_word.sum(axis=1, dtype=np.int32), pi.astype(np.float32)
    slots = Slots(pi, logit, in_rows(values["r"]), beta, theta, by_doc, by_word, sizes, sizes)
    placed = np.zeros((len(pi), *data.tokens.docs.shape), np.int32)
    placed.reshape(len(pi), -1)[:, token_places(data)] = topics
    slices = Slices(placed, sizes[:, 0], sizes[:, 0] < 0) if sampler == "slice" else None
    return State(slots, placed, slices)


def random_values(config, capacity=5):
    """Of states with 1 to `capacity` topics, and weights of the size that `config` expects."""
    random, (docs, _, ranks) = np.random.default_rng(0), tokens_of(CORPUS)
    topics = random.integers(np.arange(1, capacity + 1)[:, None], size=(capacity, len(docs)))
    topics[(random.random(topics.shape) < 0.4) & (ranks * config.burstiness > 0)] = -1
    shape = capacity, len(COUNTS), capacity
    return {
        "token_topics": topics,
        "pi": random.gamma(2, 1 / max(config.b0, 1), (capacity, capacity)),
        "r": (count(docs, len(COUNTS), topics, capacity) > 0) | (random.random(shape) < 0.5),
        "q": random.random(shape),
    }


def energies(q, corpus, config):
    """Of fields whose documents run along the last axis but one."""
    links = corpus.links.toarray().astype(float)
    scale = np.maximum(links.sum(axis=1), 1) ** (-0.5 if config.normalize_degree else 0)
    ends = np.argwhere(np.triu(links))
    terms = (scale[a] * scale[b] * (q[..., a, :] - q[..., b, :]) ** 2 for a, b in ends)
    return config.coupling * sum(terms)


def log_normaliser(corpus, config):
    """By enumeration, or for the beta field by Gauss-Jacobi quadrature."""
    levels, weights = np.array([0.0, 1.0]), np.array([config.c0, config.a0])
    if config.field == "beta":
        nodes, weights = special.roots_jacobi(24, config.c0 - 1, config.a0 - 1)
        levels = (nodes + 1) / 2
    places = np.transpose(list(product(range(len(levels)), repeat=corpus.num_documents)))
    prior = (weights / weights.sum())[places].prod(axis=0)
    return np.log(prior @ np.exp(-energies(levels[places], corpus, config)))


def by_scipy(values, config, sampler, etas):
    """The whole model at some theta and beta, over their conditional density there (Chib, 1995)."""
    (docs, words, ranks), topics = tokens_of(CORPUS), values["token_topics"]
    pi, r, q, capacity = values["pi"], values["r"], values["q"], len(values["pi"])
    n, m = count(docs, len(COUNTS), topics, capacity), count(words, len(etas), topics, capacity)
    lengths = COUNTS.sum(axis=1, keepdims=True)
    s = lengths / lengths.mean() if config.exposure else 1
    kept = n.any(axis=0) | (sampler == "truncated")
    beta, theta = (config.b0 + n) / (1 + s * r * pi), (etas + m.T) / (etas + m.T).sum(1)[:, None]

    rates = s * r * pi * beta * kept
    rho, burstiness = rates @ theta, config.burstiness
    if burstiness:
        counts = stats.nbinom(rho[rho > 0] / burstiness, np.exp(-burstiness))
    else:
        counts = stats.poisson(rho[rho > 0])
    weights = np.where(topics < 0, burstiness * ranks, rates[docs, topics] * theta[topics, words])
    total = counts.logpmf(COUNTS[rho > 0]).sum()
    total += np.log(weights / (rho[docs, words] + burstiness * ranks)).sum()

    by_doc = stats.gamma.logpdf(beta, config.b0)
    by_doc -= stats.gamma.logpdf(beta, config.b0 + n, scale=1 / (1 + s * r * pi))
    if config.field == "beta":
        by_doc += stats.beta.logpdf(q, config.a0, config.c0) + stats.bernoulli.logpmf(r, q)
    else:
        by_doc, q = by_doc + stats.bernoulli.logpmf(r, config.a0 / (config.a0 + config.c0)), 1.0 * r
    by_topic = by_doc.sum(axis=0) - energies(q, CORPUS, config)
    for k, own in enumerate(theta):
        by_topic[k] += stats.dirichlet(etas).logpdf(own)
        by_topic[k] -= stats.dirichlet(etas + m[:, k]).logpdf(own)
    if sampler == "slice":
        by_topic += np.log(config.mass * np.exp(-config.rate * pi))
    else:
        shape = config.mass / capacity
        by_topic += stats.gamma.logpdf(pi, shape, scale=1 / config.rate) - (shape - 1) * np.log(pi)
    return total + by_topic[kept].sum()


def largest_error(data, sampler, field):
    """Relative, over the states and the settings, with one eta and with one for each word."""
    errors = []
    for numbers, weights in product(NUMBERS, (np.ones(7), WORD_WEIGHTS)):
        config = Config(**FIELDS[field], **numbers)
        values = random_values(config)
        states = as_state(values, CORPUS, data, sampler, field)
        found = log_joint(states, with_word_weights(data, weights), config)
        for number, value in enumerate(np.asarray(found)):
            own = {name: table[number] for name, table in values.items()}
            errors.append(value / by_scipy(own, config, sampler, config.eta * weights) - 1)
    return largest(errors)


@pytest.mark.parametrize(
    ("sampler", "field"),
    [
        ("slice", "binary"),
        ("truncated", "beta"),
        pytest.param("slice", "beta", marks=pytest.mark.long),
        pytest.param("truncated", "binary", marks=pytest.mark.long),
    ],
)
def test_it_is_scipys_density_without_the_fields_normaliser(sampler, field):
    assert largest_error(prepare(CORPUS), sampler, field) < 1e-5


@pytest.mark.long
@pytest.mark.parametrize("field", FIELDS)
def test_x64_mode_leaves_only_the_rounding_of_the_inputs(field):
    with jax.enable_x64(True):
        assert largest_error(prepare(CORPUS), "slice", field) < 1e-7


@pytest.mark.long
@pytest.mark.parametrize("layout", ["shards", "wide", "rounded"])
def test_the_layout_changes_nothing(layout):
    if layout == "rounded":
        data = prepare_on(None, CORPUS, Grid.shared(CORPUS.num_tokens, 1, wide=False))
    else:
        data = prepare(CORPUS, wide=layout == "wide", devices=3 if layout == "shards" else 1)
    assert largest_error(data, "slice", "beta") < 1e-5


def test_free_slots_play_no_part_in_the_slice_sampler_and_may_underflow_in_the_other():
    data, config, beta_config = prepare(CORPUS), Config(), Config(**FIELDS["beta"])
    values = random_values(config)
    is_free = np.arange(5) > np.arange(5)[:, None]
    changed = values | {"pi": values["pi"] * ~is_free, "r": values["r"] ^ is_free[:, None]}
    before, after = (as_state(one, CORPUS, data, "slice", "binary") for one in (values, changed))
    np.testing.assert_array_equal(log_joint(before, data, config), log_joint(after, data, config))
    truncated = as_state(changed, CORPUS, data, "truncated", "beta")
    assert np.isfinite(log_joint(truncated, data, beta_config)).all()


def test_a_state_that_the_model_forbids_has_no_density():
    data, config = prepare(CORPUS), Config(burstiness=1.0)
    values = random_values(config)
    with_repeats = as_state(values, CORPUS, data, "slice", "binary")
    assert np.isneginf(log_joint(with_repeats, data, Config())).all()
    all_off = as_state(values | {"r": values["r"] & False}, CORPUS, data, "slice", "binary")
    assert np.isneginf(log_joint(all_off, data, config)).all()


def test_settings_that_do_not_suit_the_state_are_refused(refused):
    data = prepare(CORPUS)
    state = as_state(random_values(Config()), CORPUS, data, "slice", "binary")
    with refused("not made with field='beta'"):
        log_joint(state, data, Config(field="beta"))
    with refused("eta must be"):
        log_joint(state, data, Config(eta=0.0))


def partitions(may_repeat, most):
    """Each way to share the tokens among unlabelled topics, with -1 for a repeat."""
    found = [()]
    for own in may_repeat:
        found = [
            (*topics, topic)
            for topics in found
            for topic in range(-int(own), min(max(topics, default=-1) + 2, most))
        ]
    return np.array(found)


def propose_fields(random, shape, corpus, config, log_z):
    """The probabilities of r, and their log density. A strong beta field needs its own prior."""
    if config.field == "binary":
        return np.full((shape[0], 3, shape[1]), 0.5), np.zeros(shape)
    unlinked, size = stats.beta(config.a0, config.c0), math.prod(shape)
    q = random.beta(config.a0, config.c0, (3, int(2 * size / np.exp(log_z)))).clip(1e-12, 1 - 1e-12)
    q = q[:, random.exponential(size=q.shape[1]) > energies(q, corpus, config)][:, :size]
    q = q.reshape(3, *shape).swapaxes(0, 1)
    return q, unlinked.logpdf(q).sum(axis=1) - energies(q, corpus, config) - log_z


def implied_table_z(sampler, case, num_batches=100):
    """Integrate the density as its docstring describes it, by importance sampling."""
    corpus = Corpus(exact_cases.COUNTS[case], exact_cases.LINKS)
    data, config = prepare(corpus), Config(**exact_cases.OPTIONS[case])
    random, (docs, _, ranks) = np.random.default_rng(0), tokens_of(corpus)
    capacity = 6 if sampler == "slice" else exact_cases.TRUNCATION
    topics = np.tile(partitions(ranks * config.burstiness > 0, capacity), (20, 1))
    by_doc, num_topics = count(docs, 3, topics, capacity), topics.max(axis=1) + 1
    sizes, shape = by_doc.sum(axis=1), 0 if sampler == "slice" else config.mass / capacity
    is_counted = sizes + shape > 0
    pi_proposal = stats.gamma(np.where(is_counted, sizes / 2 + shape, 1), scale=1 / config.rate)
    labellings = [math.perm(capacity, used) if shape else 1 for used in num_topics]
    log_z, batches = log_normaliser(corpus, config), []
    for _ in range(num_batches):
        pi = pi_proposal.rvs(random_state=random)
        q, proposal = propose_fields(random, sizes.shape, corpus, config, log_z)
        r = (by_doc > 0) | (random.random(q.shape) < q)
        proposal += ((by_doc == 0) * np.log(np.where(r, q, 1 - q))).sum(axis=1)
        by_topic = (shape - 1) * np.log(pi) - log_z - pi_proposal.logpdf(pi) - proposal
        values = {"token_topics": topics, "pi": pi, "r": r, "q": q}
        found = log_joint(as_state(values, corpus, data, sampler, config.field), data, config)
        weights = np.exp(np.asarray(found) + (by_topic * is_counted).sum(axis=1)) * labellings
        batches.append(np.bincount(num_topics - 1, weights))
    expected = exact_cases.EXPECTED[sampler][case]
    batches = np.array(batches) / np.sum(batches, axis=1).mean()
    residuals = batches[:, : len(expected)] - batches.sum(axis=1, keepdims=True) * expected
    return mean_z(residuals, 0, rounding=5e-5)


@pytest.mark.long
@pytest.mark.parametrize("case", "ABCD")
@pytest.mark.parametrize("sampler", ["slice", "truncated"])
def test_it_integrates_to_the_exact_posterior_of_the_count(sampler, case):
    assert largest(implied_table_z(sampler, case)) < Z_LIMIT


@pytest.mark.long
def test_it_is_finite_along_a_chain_whose_draws_underflow():
    data, key = prepare(CORPUS), jax.random.key(0)
    config = Config(capacity=8, initial_topics=3, b0=0.01, eta=0.001, mass=0.01)

    def sweep(state, key):
        state, _ = samplers.truncated.step(key, state, data, config)
        values = samplers.read_state(state, data)
        zeros = [(values[name] == 0).any() for name in ("pi", "beta", "theta")]
        return state, (log_joint(state, data, config), zeros)

    start = jax.jit(samplers.truncated.init)(key, data, config)
    densities, zeros = jax.lax.scan(sweep, start, jax.random.split(key, 20))[1]
    assert np.any(zeros, axis=1).all()
    assert np.isfinite(densities).all()
