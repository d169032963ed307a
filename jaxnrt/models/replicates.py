"""Posterior predictive checks: corpora drawn from a fit, and the table that compares them.

Given how often each document and each word has each topic, all four models find every pairing of a
topic's words with its documents equally probable, whatever their priors. So a replicate shuffles
the words within the topics of a posterior draw, and is exchangeable with data from the model.
"""

from dataclasses import fields, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from jaxnrt.corpus import Corpus
from jaxnrt.fitting.estimate import Estimate
from jaxnrt.fitting.job import Job, open_job
from jaxnrt.fitting.lengths import Length
from jaxnrt.fitting.partition import Partition, sweep
from jaxnrt.fitting.plan import Plan
from jaxnrt.fitting.starts import B0_WIDENING
from jaxnrt.metrics.corpus_statistics import corpus_statistics
from jaxnrt.metrics.perplexity import CHUNK_ENTRIES
from jaxnrt.models.fitted import Fitted
from jaxnrt.posterior.chain import Chain
from jaxnrt.posterior.link_weights import LinkModel
from jaxnrt.posterior.priors import Priors
from jaxnrt.posterior.repeats import REPEAT, token_ranks
from jaxnrt.utils.checks import check_fraction, check_whole

# Topics are drawn for a sample of documents of the first size, and shuffled in a part of it.
DRAWN_TOKENS, COMPARED_TOKENS, COMPARED_LINKS = 2**23, 2**18, 2**12
ROUNDS, SWEEPS_IN_A_ROUND = 10, 10
# NRT and RTM then take their own sweeps, which heed the links: at least the first number. NRT's
# field settles slowly, so it gets up to the second, within so many draws of a token.
OWN_SWEEPS, FIELD_DRAWS = (50, 400), 2**26
# So that rounding errors do not break ties.
DECIMALS = 9


def check_fit(
    fitted: Fitted, num_replicates: int, level: float, seed: int | None, progress: bool
) -> pd.DataFrame:
    """The table of `TopicModel.check`. The chains take equal shares of the replicates."""
    check_whole("num_replicates", num_replicates, 1)
    check_fraction("level", level)
    if not (rank := int((1 - level) / 2 * (num_replicates + 1) + 10**-DECIMALS)):
        least = np.ceil(2 / (1 - level) - 1 - 10**-DECIMALS)
        raise ValueError(f"level={level} needs num_replicates of at least {least:.0f}")
    random, corpus = np.random.default_rng(seed), fitted.corpus
    rows, lengths = _in_random_order(corpus, random), corpus.counts.sum(axis=1)
    starts = np.cumsum(lengths[rows]) - lengths[rows]
    drawn, compared = rows[starts < DRAWN_TOKENS], rows[starts < COMPARED_TOKENS]
    links = np.array(sparse.triu(corpus.links[compared][:, compared]).nonzero())
    links = random.permutation(links, axis=1)[:, :COMPARED_LINKS]
    # One thread, since the draws for a seed depend on their number.
    options = {"backend": "native", "num_threads": 1, "random_state": seed, "progress": progress}
    replicates = []
    sample = Corpus(corpus.counts[drawn], fitted.ties[drawn][:, drawn])
    with open_job(fitted.kind, options, sample, None) as job:
        counts = job.corpus.counts[: len(compared)]
        for chain in range(min(len(fitted.chains), num_replicates)):
            topics = draw_topics(job, fitted.only(chain), drawn, random)
            mentions = Mentions.of(counts, topics[: counts.sum()], random)
            for _ in range(chain, num_replicates, len(fitted.chains)):
                replicates.append(corpus_statistics(mentions.shuffled(random), links))
                job.progress.preparing("checking", f"{len(replicates)} of {num_replicates}")
    observed = pd.Series(corpus_statistics(counts, links))
    return _compare(observed.round(DECIMALS), pd.DataFrame(replicates).round(DECIMALS), rank)


def _compare(observed: pd.Series, replicates: pd.DataFrame, rank: int) -> pd.DataFrame:
    """The interval runs from the replicate of this rank from below to that from above."""
    low, high = np.sort(replicates, axis=0)[[rank - 1, -rank]]
    tail = np.minimum((replicates <= observed).sum(), (replicates >= observed).sum())
    gaps = (observed - replicates.mean()).round(DECIMALS)
    table = {
        "observed": observed,
        "replicated": replicates.mean(),
        "low": low,
        "high": high,
        "z_score": (gaps / replicates.std().round(DECIMALS)).fillna(0),
        "p_value": np.minimum(2 * (tail + 1) / (len(replicates) + 1), 1),
        "passes": tail >= rank,
    }
    return pd.DataFrame(table).rename_axis("statistic")


def _in_random_order(corpus: Corpus, random: np.random.Generator) -> np.ndarray:
    """The documents that have words. Each brings a linked one, or a sample would have few links."""
    rows, ends = random.permutation(len(corpus)), corpus.links.indptr
    degrees, partners = np.diff(ends)[rows], rows.copy()
    is_linked = degrees > 0
    places = ends[rows[is_linked]] + random.integers(degrees[is_linked])
    partners[is_linked] = corpus.links.indices[places]
    order = pd.unique(np.column_stack([rows, partners]).ravel())
    return np.asarray(order[np.diff(corpus.counts.indptr)[order] > 0])


def draw_topics(
    job: Job, fitted: Fitted, rows: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """For the tokens of these rows of a fit with one chain, which are the job's corpus.

    A fit keeps only means, and topics drawn from those lack the posterior's correlations. Gibbs
    sweeps of LDA with the fit's burstiness restore them, and tune the priors that it does not keep.
    """
    # NRT does not report its smallest topics. Without them, replicates would be too uniform.
    chain, eta = fitted.chain, fitted.hyperparameters["eta"]
    num_topics = max(int(fitted.trace["active_topics"][0, -1]), chain.num_topics)
    job.check_search(job.text, num_topics)
    tuned = {"eta"} if fitted.options["eta"] == "auto" else set()
    if (alpha := chain.parameters.get("alpha")) is None:
        alpha, tuned = np.full(num_topics, 1 / num_topics), tuned | {"alpha"}
    start = _from_means(chain, job.corpus.counts.tocoo(), rows, num_topics, random)
    partition = Partition(job.text, start, alpha, eta, fitted.burstiness)
    for number in range(ROUNDS):
        job.progress.preparing("drawing topics", f"sweep {number * SWEEPS_IN_A_ROUND}")
        partition, predictions = sweep(job.backend.sweeper, partition, SWEEPS_IN_A_ROUND, random)
        partition = partition.tuned(predictions, tuned)
    seed = [int(random.integers(2**32))]
    if fitted.kind == "NRT" and fitted.options["field"] == "binary":
        own, num_sweeps = _nrt_chain(job, fitted, partition, seed), FIELD_DRAWS // len(start)
    elif fitted.kind == "RTM" and job.corpus.num_links:
        options = fitted.options
        model = LinkModel(job.corpus.links, options["link_function"], options["non_links"])
        own, num_sweeps = job.backend.lda_chains(seed, (1, num_topics), eta, model), 0
    else:
        return partition.topics
    own.start([{"topics": partition.topics, "alpha": alpha}], 0)
    for _ in range(0, np.clip(num_sweeps, *OWN_SWEEPS), own.chunk_sweeps):
        own.advance(own.chunk_sweeps, keep=False)
    return own.states()[0]["topics"]


def _nrt_chain(job: Job, fitted: Fitted, partition: Partition, seed: list[int]) -> Chain:
    """Without the widening of tuned priors, which would make replicates too uniform."""
    given: dict[str, Any] = {**fitted.options, **fitted.hyperparameters, "eta": partition.etas}
    if fitted.options["b0"] == "auto" and fitted.options["search"]:
        given["b0"] /= B0_WIDENING
    priors = Priors(**{field.name: given[field.name] for field in fields(Priors)})
    limit = given["max_topics"] or given.get("num_topics")
    plan = Plan(sampler="slice", priors=priors, initial_topics=1, length=Length(0, 0))
    return job.backend.nrt_chains(seed, replace(plan, max_topics=limit))


def _from_means(
    chain: Estimate,
    entries: sparse.coo_array,
    rows: np.ndarray,
    num_topics: int,
    random: np.random.Generator,
) -> np.ndarray:
    """One topic for all the tokens of a word in a document. Unreported topics get their share."""
    topics, by_word = np.empty(entries.nnz, np.int32), np.array(chain.topics.T, order="C")
    for first in range(0, entries.nnz, CHUNK_ENTRIES):
        part = slice(first, first + CHUNK_ENTRIES)
        weights = chain.doc_topics[rows[entries.row[part]]] * by_word[entries.col[part]]
        np.cumsum(weights, axis=1, out=weights)
        topics[part] = (weights < weights[:, -1:] * random.random((len(weights), 1))).sum(axis=1)
    if num_unreported := num_topics - chain.num_topics:
        is_theirs = random.random(entries.nnz) > chain.shares.sum()
        topics[is_theirs] = chain.num_topics + entries.row[is_theirs] % num_unreported
    return np.repeat(topics, entries.data)


class Mentions(NamedTuple):
    """Ordered by document."""

    docs: np.ndarray
    words: list[np.ndarray]  # for each topic
    places: np.ndarray  # of each mention, in those lists taken together
    tokens: np.ndarray  # of each mention: itself and its repeats
    shape: tuple[int, int]

    @classmethod
    def of(cls, counts: sparse.csr_array, topics: np.ndarray, random: np.random.Generator) -> Self:
        """`topics` has one for each token."""
        docs, words = np.repeat(counts.tocoo().coords, counts.data, axis=1)
        # A repeat copies any earlier token of its word, which may be a repeat too.
        sources, is_repeat = np.arange(len(docs)), topics == REPEAT
        sources[is_repeat] -= 1 + random.integers(token_ranks(counts.data)[is_repeat])
        while is_repeat[sources].any():
            sources = sources[sources]
        order = np.argsort(topics, kind="stable")[np.count_nonzero(is_repeat) :]
        by_topic = np.split(words[order], np.flatnonzero(np.diff(topics[order])) + 1)
        kept, places = np.sort(order), np.argsort(order)
        return cls(docs[kept], by_topic, places, np.bincount(sources)[kept], counts.shape)

    def shuffled(self, random: np.random.Generator) -> sparse.csr_array:
        """The counts if each mention, with its repeats, takes the word of another in its topic."""
        words = np.concatenate([random.permutation(own) for own in self.words])
        entries = self.tokens, (self.docs, words[self.places])
        # By word, the documents are in order already, which saves sorting each one's words.
        return sparse.csc_array(entries, self.shape).tocsr()
