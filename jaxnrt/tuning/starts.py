"""Where each chain's tokens start, and the priors that suit them."""

import dataclasses
import json
import math
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from jaxnrt.kernels.tokens import Tokens
from jaxnrt.runner.checkpoint import LEAF, Checkpoint
from jaxnrt.runner.search.partition import Partition, Text
from jaxnrt.runner.search.path import Search
from jaxnrt.runner.search.samples import choose_documents, topics_by_word
from jaxnrt.samplers.config import LARGEST, SMALLEST, Config
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.placement import from_each_host, to_host

BURSTY_SHARE = 0.15
FIRST_ALPHA = 0.1
TUNING_INTERVAL = 10
# The search counts its tokens on the host and on one device. Warm-up settles any others.
MOST_SETTLED_TOKENS = 2**23


class Starts(NamedTuple):
    config: Config
    token_topics: np.ndarray  # (chains, *the shape of the tokens)


def spread_starts(most: int, num_chains: int) -> np.ndarray:
    """Each chain's first number of topics: from `most` down to a quarter of it."""
    return np.ceil(most * 0.25 ** np.linspace(0, 1, num_chains)).astype(np.int32)


def numpy_generator(key: Array) -> np.random.Generator:
    return np.random.default_rng(np.asarray(jax.random.key_data(key)))


def random_starts(key: Array, data: Data, config: Config, num_chains: int) -> Starts:
    random, shape = numpy_generator(key), data.tokens.docs.shape
    counts = spread_starts(config.initial_topics, num_chains)
    return Starts(config, np.stack([random.integers(0, most, shape, np.int32) for most in counts]))


def searched_starts(
    key: Array,
    data: Data,
    config: Config,
    num_chains: int,
    *,
    most_topics: int,
    detail: float,
    tuned: frozenset[str],
    report: Callable[[int], None],
    checkpoint: Checkpoint,
) -> Starts:
    """Each chain searches alone. They then share priors, so as to sample one posterior."""
    random, tokens = numpy_generator(key), to_host(data.tokens)
    text, places = _as_text(tokens, data, MOST_SETTLED_TOKENS, random)
    search = Search(random, most_topics, detail, config.eta, "eta" in tuned, report)
    found = [
        _search_once(search, text, count, f"search{chain}", checkpoint)
        for chain, count in enumerate(spread_starts(config.initial_topics, num_chains))
    ]
    token_topics = np.zeros((num_chains, data.tokens.docs.size), np.int32)
    for topics, partition in zip(token_topics, found, strict=True):
        if text.num_docs < data.num_docs:
            topics[:] = topics_by_word(partition, np.ravel(tokens.words), random)
        topics[places] = partition.topics
    config = _with_priors(config, found, tuned, data.num_docs)
    # Processes whose searches rounded differently would not agree on a buffer.
    outcomes = from_each_host([token_topics.max(), zlib.crc32(token_topics.data) >> 1], data.mesh)
    if (outcomes != outcomes[0]).any():
        raise ValueError("the processes' searches differ; use machines of one kind")
    return Starts(config, token_topics.reshape(num_chains, *data.tokens.docs.shape))


def collapsed_start(
    key: Array,
    data: Data,
    *,
    num_topics: int,
    alpha: float | None,
    eta: float,
    num_sweeps: int,
    report: Callable[[int], None],
) -> tuple[np.ndarray, np.ndarray]:
    """The tokens' topics after approximate collapsed LDA sweeps, and alpha, fitted if None."""
    random = numpy_generator(key)
    text, places = _as_text(to_host(data.tokens), data, data.tokens.docs.size, random)
    topics = random.integers(0, num_topics, len(places), np.int32)
    partition = Partition(text, topics, np.full(num_topics, alpha or FIRST_ALPHA), eta)
    for first in range(0, num_sweeps, TUNING_INTERVAL):
        count = min(TUNING_INTERVAL, num_sweeps - first)
        partition = dataclasses.replace(partition, topics=partition.draw_topics(count, random)[0])
        if alpha is None:
            partition = partition.tuned(tune_eta=False)
        report(count)
    token_topics = np.zeros(data.tokens.docs.shape, np.int32)
    token_topics.flat[places] = partition.topics
    return token_topics, partition.alpha


def _search_once(
    search: Search, text: Text, initial_topics: int, name: str, checkpoint: Checkpoint
) -> Partition:
    # The chains share one generator, so the next search needs it as this one left it.
    bits = search.random.bit_generator

    def run() -> tuple[np.ndarray, np.ndarray, float, str]:
        found = search.run(text, initial_topics)
        return found.topics, found.alpha, found.eta, json.dumps(bits.state)

    topics, alpha, eta, state = checkpoint.once(name, (LEAF, LEAF, LEAF, LEAF), run)
    bits.state = json.loads(state)
    return Partition(text, topics, alpha, eta)


def _as_text(
    tokens: Tokens, data: Data, most: int, random: np.random.Generator
) -> tuple[Text, np.ndarray]:
    """Whole documents with about `most` tokens, if there are more, and those tokens' places."""
    docs, words = map(np.ravel, tokens)
    rows, taken = np.sort(np.asarray(data.doc_rows)), np.zeros(data.num_rows + 1, bool)
    taken[rows] = choose_documents(np.bincount(docs, minlength=data.num_rows)[rows], most, random)
    places = np.flatnonzero(taken[docs])
    places = places[np.argsort(docs[places], kind="stable")]
    numbers = np.cumsum(taken, dtype=np.int32) - 1
    return Text(numbers[docs[places]], words[places], int(taken.sum()), data.num_words), places


def _with_priors(
    config: Config, found: list[Partition], tuned: frozenset[str], num_docs: int
) -> Config:
    def pooled(values: list[float]) -> float:
        return float(np.clip(np.exp(np.mean(np.log(values))), SMALLEST, LARGEST))

    # LDA spreads a topic's prior weight over all documents, and NRT over those that keep it.
    in_use = pooled([float(np.mean(partition.doc_counts > 0)) for partition in found])
    kept = max(config.a0 / (config.a0 + config.c0), in_use)
    widening = _widening(found[0].text)
    priors = {
        "eta": pooled([widening * partition.eta for partition in found]),
        "b0": pooled([widening * partition.alpha.mean() / kept for partition in found]),
    }
    # A gamma process is expected to show mass * log(1 + exposure / rate) of its atoms. The floor
    # bounds the buffer, whose spare slots grow with the mass.
    exposure = num_docs * kept * (priors["b0"] if "b0" in tuned else config.b0)
    atoms_per_mass = max(math.log1p(exposure / config.rate), 1)
    priors["mass"] = pooled([partition.num_topics / atoms_per_mass for partition in found])
    chosen: dict[str, Any] = {name: value for name, value in priors.items() if name in tuned}
    return dataclasses.replace(config, **chosen)


def _widening(text: Text) -> float:
    """From 1 to 2, as more of the tokens repeat a word of their document.

    Priors twice as wide as the likeliest mix faster and predict better. But where no repeats hold
    topics in place, such priors slowly dissolve them, and the count would not settle.
    """
    cells = text.docs.astype(np.int64) * text.num_words + text.words
    repeats = 1 - len(np.unique(cells)) / len(cells)
    return 1 + min(repeats / BURSTY_SHARE, 1)
