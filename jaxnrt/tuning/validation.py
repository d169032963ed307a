"""How far to trust the links, judged on tokens that copies of the chains do not see."""

import dataclasses
from collections.abc import Sequence
from functools import partial

import jax
import numpy as np
from jax import Array
from scipy import sparse

from jaxnrt.kernels.tokens import Tokens
from jaxnrt.metrics.perplexity import perplexity_of_chances, word_chances
from jaxnrt.metrics.smoothing import smooth
from jaxnrt.runner.averages import Sums
from jaxnrt.runner.chains import Chains
from jaxnrt.runner.checkpoint import LEAF, Checkpoint
from jaxnrt.runner.search.partition import LONG_TEXT
from jaxnrt.runner.starts import numpy_generator
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.placement import SHARDED, place, to_host

COUPLINGS = 0.0, 1.5, 3.0
SMOOTHINGS = 0.0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.45, 0.6
NUM_COPIES = 2  # of the chains, held beside them
HIDDEN_SHARE = 0.2
MOST_HIDDEN_TOKENS = 2**18
# The sweeps that forget the hidden tokens, that settle a coupling, and that are scored.
SWEEPS = 25, 10, 40
# A long text hides many tokens, so shorter trials are enough to rank the settings.
LONG_TEXT_SWEEPS = 15, 5, 20


def validate(
    key: Array,
    chains: Chains,
    links: sparse.csr_array,
    couplings: Sequence[float],
    smoothings: Sequence[float],
    checkpoint: Checkpoint,
) -> tuple[float, float]:
    """The coupling and smoothing that predict best, each from a rising list. `chains` stay put."""
    rows = np.asarray(chains.data.doc_rows)
    is_long = (to_host(chains.data.tokens.docs) < chains.data.num_rows).sum() >= LONG_TEXT
    forgetting, settling, scored = LONG_TEXT_SWEEPS if is_long else SWEEPS
    hiding_key, sweep_key = jax.random.split(key)
    blind = chains.fork()
    blind.reseed(sweep_key)
    blind.data, hidden = hide_tokens(chains.data, numpy_generator(hiding_key))
    blind.config = dataclasses.replace(blind.config, coupling=couplings[0])
    _run(blind, forgetting, keep=False)

    def try_out(coupling: float) -> np.ndarray:
        trial = blind.fork()
        trial.config = dataclasses.replace(trial.config, coupling=coupling)
        _run(trial, settling, keep=False)
        _run(trial, scored, keep=True)
        scores = [_score(sums, rows, links, hidden, smoothings) for sums in trial.sums()]
        return np.mean(scores, axis=0)

    results = []
    for coupling in couplings:
        scores = checkpoint.once(f"trial{coupling}", LEAF, partial(try_out, coupling))
        # A short run gains from any blurring, so the links must beat the corpus's mean at it.
        results += [
            (linked, coupling, amount)
            for amount, (linked, blunt) in zip(smoothings, scores, strict=True)
            if amount == smoothings[0] or linked < blunt
        ]
    return min(results)[1:]


def _run(chains: Chains, num_sweeps: int, *, keep: bool) -> None:
    for _ in chains.advance(num_sweeps, keep=keep):
        pass


def hide_tokens(data: Data, random: np.random.Generator) -> tuple[Data, sparse.csr_array]:
    """Turn some tokens into padding, which keeps every shape and so compiles nothing.

    The hidden counts are in the order of the corpus.
    """
    docs, words = to_host(data.tokens)
    share = min(HIDDEN_SHARE, MOST_HIDDEN_TOKENS / docs.size)
    hide = (random.random(docs.shape, np.float32) < share) & (docs < data.num_rows)
    shape = data.num_rows, data.num_words
    hidden = sparse.csr_array((np.ones(hide.sum()), (docs[hide], words[hide])), shape)
    seen = Tokens._make(
        [np.where(hide, data.num_rows, docs), np.where(hide, data.num_words, words)]
    )
    blind = dataclasses.replace(data, tokens=place(seen, SHARDED, data.mesh))
    return blind, hidden[np.asarray(data.doc_rows)]


def _score(
    sums: Sums,
    doc_rows: np.ndarray,
    links: sparse.csr_array,
    hidden: sparse.csr_array,
    smoothings: Sequence[float],
) -> list[list[float]]:
    """For each amount, the perplexity on borrowing it from linked documents, and from all."""
    alive = sums.lifetimes > 0
    rows = np.asarray(sums.proportions)[np.ix_(doc_rows, alive)]
    topics = np.asarray(sums.theta)[:, alive].T
    rows, topics = (table / table.sum(axis=1, keepdims=True) for table in (rows, topics))
    is_linked = np.diff(links.indptr)[:, None] > 0
    lenders = smooth(rows, links, 1), np.where(is_linked, rows.mean(axis=0), rows)
    entries = hidden.tocoo()
    own, *lent = (word_chances(table, topics, entries) for table in (rows, *lenders))
    return [
        [perplexity_of_chances((1 - amount) * own + amount * other, entries.data) for other in lent]
        for amount in smoothings
    ]
