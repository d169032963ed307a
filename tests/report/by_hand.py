"""Fitted models made of given arrays, so that every figure can be worked out on paper."""

import numpy as np
import pandas as pd
from scipy import sparse

from jaxnrt import NRT, Corpus
from jaxnrt.corpus.links import RowPairs
from jaxnrt.fitting.estimate import Estimate
from jaxnrt.models.fitted import Fitted

WORDS = ["study", "boat", "boats", "river", "cello", "piano", "oven", "yeast"]
TOPICS = [
    [0.30, 0.25, 0.24, 0.21, 0.00, 0.00, 0.00, 0.00],
    [0.40, 0.00, 0.00, 0.00, 0.35, 0.25, 0.00, 0.00],
    [0.40, 0.00, 0.00, 0.00, 0.00, 0.00, 0.32, 0.28],
]
# Topic 0 comes back whole, topic 1 with a cosine of 0.60, and topic 2 not at all.
# As in a real fit, every word has some chance.
OTHER_TOPICS = [TOPICS[0], [0, 0, 0, 0, 1, 1e-12, 1e-12, 1e-12]]
DOCUMENTS = pd.DataFrame(
    [
        ("a", "Sailing the Rhône", "2001", 10, [0.9, 0.1, 0]),
        ("b", "Boats", "2001", 2, [1, 0, 0]),
        ("c", "Water music", "2002", 10, [0.5, 0.5, 0]),
        ("d", "Cello suites", "2003", 30, [0, 1, 0]),
        ("e", "Bread", "2003", 10, [0, 0, 1]),
        ("f", "", "2003", 0, [0.95, 0.05, 0]),
    ],
    columns=["id", "title", "year", "length", "topics"],
)
LINKS = [(3, 1), (4, 3), (1, 0), (4, 2)]
NASTY = [
    "</script><script>window.ran = 1</script>",
    '<img src=x onerror="window.ran = 1"> & <!--',
    "=1+1",
    r"$\nonsense$ {{ 7 * 7 }}",
    "bell\x07 nul\x00 \ud800 \uffff",
    '\'="quoted", too',
]


def adopt(corpus, chains, counts=None):
    """Each chain is (topics, doc_topics, shares), and `counts` is the trace of the topic count."""
    estimates = tuple(Estimate(*map(np.asarray, chain), _prior(chain[2])) for chain in chains)
    noise = np.random.default_rng(0).normal(size=(len(chains), 40))
    if counts is None:
        counts = np.array([[len(chain[0])] for chain in chains]) + (noise > 0.5)
    trace = {"active_topics": np.asarray(counts), "log_likelihood": noise - 1000}
    warmup = {name: draws[:, :0] for name, draws in trace.items()}
    model = NRT(num_chains=len(chains))
    model.fitted_ = Fitted(
        "NRT",
        model.get_params(),
        corpus,
        estimates,
        0,
        {"eta": 0.5, "burstiness": 0.0, "b0": 1.0},
        trace,
        warmup,
        "native",
    )
    return model


def _prior(shares):
    return {"pi": np.asarray(shares), "usage": np.ones(len(shares))}


def small(words=WORDS, ids=DOCUMENTS.id, links=LINKS, num_chains=2, counts=None):
    doc_topics = np.array(DOCUMENTS.topics.tolist())
    tokens = np.outer(DOCUMENTS.length, np.eye(len(words))[0])
    chains = [
        (TOPICS, doc_topics, [0.5, 0.3, 0.2]),
        (OTHER_TOPICS, np.full((len(ids), 2), 0.5), [0.5, 0.5]),
    ]
    return adopt(Corpus(tokens, links, vocabulary=words, ids=ids), chains[:num_chains], counts)


def nasty():
    return small([*NASTY, "oven", "yeast"], NASTY)


def citing():
    """Ten pure documents a topic. Each of topics 0, 1 and 2 cites one of topics 0, 0 and 1."""
    links = [(row, (row + 1) % 10 if row < 10 else row - 10) for row in range(30)]
    corpus = Corpus(np.ones((30, len(WORDS))), links, vocabulary=WORDS)
    return adopt(corpus, [(TOPICS, np.repeat(np.eye(3), 10, axis=0), [0.5, 0.3, 0.2])])


def one_topic():
    return adopt(Corpus([[2, 1], [1, 0]], [(0, 1)]), [([[0.75, 0.25]], [[1.0], [1.0]], [1.0])])


def large(num_documents, num_topics, num_words=1000):
    """Document d is mostly of topic d % K, and cites the next document."""
    rng, rows = np.random.default_rng(0), np.arange(num_documents)
    counts = sparse.csr_array(
        (np.full(num_documents, 20), (rows, rows % num_words)), (num_documents, num_words)
    )
    doc_topics = rng.random((num_documents, num_topics))
    doc_topics[rows, rows % num_topics] += num_topics
    doc_topics /= doc_topics.sum(axis=1, keepdims=True)
    topics = rng.dirichlet(np.full(num_words, 0.05), num_topics)
    shares = np.sort(rng.dirichlet(np.full(num_topics, 3)))[::-1]
    words = [f"word{number}" for number in range(num_words)]
    corpus = Corpus(counts, RowPairs(np.c_[rows[:-1], rows[1:]]), vocabulary=words)
    return adopt(corpus, [(topics, doc_topics, shares)] * 2)
