"""Corpora drawn from known topics, to see whether a model finds them."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from jaxnrt.corpus.corpus import Corpus
from jaxnrt.utils.checks import check_number, check_whole

BLOCK_DOCUMENTS = 256
# The ranges that the models take.
POSITIVE, BURSTINESS = (1e-6, 1e6), (0, 10)
FIELD_SWEEPS = 30


class Planted(NamedTuple):
    """A corpus, with the topics (K, V) and the proportions (D, K) that it was drawn from."""

    corpus: Corpus
    topics: np.ndarray
    doc_topics: np.ndarray


class PlantedNRT(Planted):
    """It unpacks as `Planted` does, and also has the model's `variables` by name."""

    variables: dict[str, np.ndarray]


def make_planted(
    num_topics: int,
    num_documents: int,
    num_words: int,
    max_length: int,
    *,
    topic_concentration: float = 1.0,
    mix_concentration: float = 1.0,
    link_threshold: float = 0.2,
    burstiness: float = 0.0,
    random_state: int | None = None,
) -> Planted:
    """Draw a linked corpus from known topics; with the defaults, as in the NRT paper.

    Parameters
    ----------
    num_topics, num_documents, num_words : int
        The time grows with the square of `num_documents`.
    max_length : int
        Documents' numbers of tokens are uniform from half of this to all of it.
    topic_concentration, mix_concentration : float
        Of the symmetric Dirichlet distributions of the topics, and of documents' proportions.
    link_threshold : float
        Two documents are linked if the inner product of their proportions exceeds this, which
        with few topics links most pairs.
    burstiness : float
        Above 0, each token drawn is a mention that the document may repeat, as in `NRT`.
    random_state : int, optional

    Returns
    -------
    Planted
        The `corpus`, and the `topics` and `doc_topics` that it was drawn from.
    """
    check_whole("num_topics", num_topics, 1)
    check_whole("num_documents", num_documents, 1)
    check_whole("num_words", num_words, 1)
    check_whole("max_length", max_length, 1)
    check_number("topic_concentration", topic_concentration, *POSITIVE)
    check_number("mix_concentration", mix_concentration, *POSITIVE)
    check_number("link_threshold", link_threshold, 0, 1)
    check_number("burstiness", burstiness, *BURSTINESS)
    random = np.random.default_rng(random_state)
    topics = random.dirichlet(np.full(num_words, topic_concentration), num_topics)
    doc_topics = random.dirichlet(np.full(num_topics, mix_concentration), num_documents)
    lengths = random.integers(-(-max_length // 2), max_length, num_documents, endpoint=True)
    counts, links = [], []
    for start in range(0, num_documents, BLOCK_DOCUMENTS):
        block = slice(start, start + BLOCK_DOCUMENTS)
        counts.append(
            sparse.csr_array(random.multinomial(lengths[block], doc_topics[block] @ topics))
        )
        is_close = doc_topics[block] @ doc_topics.T > link_threshold
        links.append(sparse.csr_array(np.triu(is_close, start + 1)))
    tokens = with_repeats(sparse.vstack(counts), burstiness, random)
    return Planted(Corpus(tokens, sparse.vstack(links)), topics, doc_topics)


def with_repeats(
    mentions: sparse.csr_array, burstiness: float, random: np.random.Generator
) -> sparse.csr_array:
    """Each mention gives a logarithmic number of tokens."""
    if not burstiness:
        return mentions
    docs, words = np.repeat(mentions.tocoo().coords, mentions.data, axis=1)
    tokens = _tokens_of_mentions(len(docs), burstiness, random)
    return sparse.csr_array((tokens, (docs, words)), mentions.shape)


def _tokens_of_mentions(count: int, burstiness: float, random: np.random.Generator) -> np.ndarray:
    return random.logseries(-np.expm1(-burstiness), count) if burstiness else np.ones(count, int)


def make_nrt(
    num_documents: int,
    num_words: int,
    mean_length: int,
    *,
    links: Any = None,
    mass: float = 3.0,
    eta: float = 0.05,
    b0: float = 0.2,
    coupling: float = 3.0,
    burstiness: float = 0.0,
    random_state: int | None = None,
) -> PlantedNRT:
    """Draw a corpus from NRT itself, with a binary field of even odds and normalised degrees.

    Lengths come from the model, as with `exposure=False`. It departs from the prior in two ways:
    the sum of `pi` is set by `mean_length`, and each topic's field has had 30 cluster sweeps.

    Parameters
    ----------
    num_documents, num_words : int
    mean_length : int
        The topics' weights are scaled so that documents have this many tokens on average.
    links : optional
        As `Corpus` takes them.
    mass : float
        Of the gamma process. More gives more topics; those that get a token are returned.
    eta : float
        The concentration of each topic's symmetric Dirichlet distribution over words.
    b0 : float
        The shape of the gamma distribution of a document's weight for a topic.
    coupling : float
        How strongly linked documents tend to keep the same topics.
    burstiness : float
        Above 0, `mean_length` counts mentions, which a document may repeat.
    random_state : int, optional

    Returns
    -------
    Planted
        The `corpus`, and the `topics` and `doc_topics` that it was drawn from. It unpacks into
        those three. Its attribute `variables` is a dict of the true `pi`, `q`, `r`, `beta`,
        `theta`, `doc_counts`, `word_counts` and `token_topics`, as `samplers.read_state` has them.
    """
    check_whole("num_documents", num_documents, 1)
    check_whole("num_words", num_words, 1)
    check_whole("mean_length", mean_length, 1)
    check_number("mass", mass, POSITIVE[0], 1000)
    check_number("eta", eta, *POSITIVE)
    check_number("b0", b0, *POSITIVE)
    check_number("coupling", coupling, 0, POSITIVE[1])
    check_number("burstiness", burstiness, *BURSTINESS)
    graph = Corpus(np.ones((num_documents, 1)), links)
    random, num_tokens = np.random.default_rng(random_state), num_documents * mean_length
    # Break sticks until what is left gets a token with a probability of 0.001.
    sticks, left = [], 1.0
    while left * num_tokens > 1e-3:
        sticks.append(left * random.beta(1, mass))
        left -= sticks[-1]
    kept = np.transpose([draw_field(graph.links, coupling, random) for _ in sticks])
    beta = random.gamma(b0, size=kept.shape)
    rates = kept * beta * sticks
    total = rates.sum() or 1
    by_topic = random.poisson(num_tokens * (rates / total))
    used = by_topic.any(axis=0)
    if not used.any():
        raise ValueError("this draw has no tokens; raise num_documents, mean_length or b0")
    topics = random.dirichlet(np.full(num_words, eta), used.sum())
    counts, word_counts, token_topics = _draw_tokens(by_topic[:, used], topics, burstiness, random)
    # A document that keeps no topic has no tokens, and gets the topics' own weights.
    rates = np.where(rates[:, used].any(axis=1, keepdims=True), rates, sticks)[:, used]
    corpus = Corpus(counts, graph.directed_links)
    planted = PlantedNRT(corpus, topics, rates / rates.sum(axis=1, keepdims=True))
    planted.variables = {
        "pi": num_tokens * np.array(sticks)[used] / total,
        "q": kept[:, used].astype(float),
        "r": kept[:, used],
        "beta": beta[:, used],
        "doc_counts": by_topic[:, used],
        "theta": topics,
        "word_counts": word_counts,
        "token_topics": token_topics,
    }
    return planted


def _draw_tokens(
    doc_counts: np.ndarray, theta: np.ndarray, burstiness: float, random: np.random.Generator
) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
    """The corpus's counts, the mentions by topic and word, and each token's topic or -1."""
    num_words, by_topic = theta.shape[1], doc_counts.T
    topics, docs = np.repeat(by_topic.nonzero(), by_topic[by_topic > 0], axis=1)
    sizes = zip(by_topic.sum(axis=1), theta, strict=True)
    drawn = [random.choice(num_words, size, p=topic) for size, topic in sizes]
    word_counts = np.array([np.bincount(own, minlength=num_words) for own in drawn])
    words, tokens = np.concatenate(drawn), _tokens_of_mentions(len(docs), burstiness, random)
    # The tokens of a word in a document come in random order. Each mention is the first of its own.
    mentions = random.permutation(np.repeat(np.arange(len(docs)), tokens))
    mentions = mentions[np.argsort((docs * num_words + words)[mentions], kind="stable")]
    token_topics = np.full(len(mentions), -1)
    token_topics[np.unique(mentions, return_index=True)[1]] = topics
    counts = sparse.csr_array((tokens, (docs, words)), (len(doc_counts), num_words))
    return counts, word_counts, token_topics


def draw_field(links: sparse.csr_array, coupling: float, random: np.random.Generator) -> np.ndarray:
    """One topic's indicators, by the cluster sweeps of Swendsen and Wang (1987)."""
    pairs, degrees = sparse.triu(links, format="coo"), np.diff(links.indptr).astype(float)
    strengths = coupling / np.sqrt(degrees[pairs.row] * degrees[pairs.col])
    is_on = np.zeros(len(degrees), bool)
    for _ in range(FIELD_SWEEPS):
        agree = is_on[pairs.row] == is_on[pairs.col]
        bound = agree & (random.exponential(size=len(strengths)) < strengths)
        bonds = sparse.coo_array((bound[bound], (pairs.row[bound], pairs.col[bound])), links.shape)
        num_clusters, clusters = connected_components(bonds, directed=False)
        is_on = (random.random(num_clusters) < 0.5)[clusters]
    return is_on
