"""How well topics predict unseen words: perplexity, and the two scores of the NRT paper."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from jaxnrt.metrics.checks import as_model, as_sparse
from jaxnrt.metrics.graph import neighbour_mean
from jaxnrt.utils.checks import check_number

CHUNK_ENTRIES = 2**14


MENTION_ROUNDS = 12


def perplexity(
    doc_topics: np.ndarray,
    topics: np.ndarray,
    counts: sparse.csr_array,
    *,
    seen: sparse.csr_array | None = None,
    burstiness: float = 0.0,
) -> float:
    """exp(-mean log probability) of the tokens in `counts`, under `doc_topics @ topics`.

    With a fit's `burstiness`, a token may also repeat a word that was `seen` in its document: those
    are the counts that `doc_topics` came from. It is NaN if `counts` has no token.
    """
    doc_topics, topics = as_model(doc_topics, topics)
    shape = len(doc_topics), topics.shape[1]
    entries = as_sparse("counts", counts, shape, "documents by words").tocoo()
    check_number("burstiness", burstiness, 0, 10)
    if burstiness and seen is None:
        raise ValueError("burstiness needs seen, the counts of the words that may be repeated")
    if not entries.data.any():
        return float("nan")
    probabilities = word_probabilities(doc_topics, topics, entries)
    if burstiness:
        seen = as_sparse("seen", seen, shape, "documents by words").copy()
        seen.sum_duplicates()
        if not (seen.data >= 0).all():
            raise ValueError("seen must hold counts, which are not negative")
        mentions = expected_mentions(doc_topics, topics, seen, burstiness).sum(axis=1)
        probabilities = Urns.of(seen, mentions, burstiness, *entries.coords).predict(probabilities)
    return perplexity_of(probabilities, entries.data)


class Urns(NamedTuple):
    """What the seen words of their documents say about some further tokens.

    Such a token is a new mention, with the weight of the mentions so far, or it repeats a seen
    token, each of which has the weight of the burstiness.
    """

    new: np.ndarray  # the probability of a new mention
    repeated: np.ndarray  # that of a repeat of this word

    @classmethod
    def of(
        cls,
        seen: sparse.csr_array,
        mentions: np.ndarray,
        burstiness: float,
        docs: np.ndarray,
        words: np.ndarray,
    ) -> Self:
        mentions = np.maximum(mentions, 1)
        totals = (mentions + burstiness * seen.sum(axis=1))[docs]
        own = seen[docs, words] if len(docs) else np.zeros(0)
        return cls(mentions[docs] / totals, burstiness * own / totals)

    def predict(self, probabilities: np.ndarray) -> np.ndarray:
        """From the words' probabilities in a mention."""
        return np.asarray(self.new * probabilities + self.repeated)


def expected_mentions(
    doc_topics: np.ndarray, topics: np.ndarray, counts: sparse.csr_array, burstiness: float
) -> sparse.csr_array:
    """Of `counts` in canonical form, with each document's rate of mentions at its likeliest."""
    mentions, places = counts.astype(np.float64), np.flatnonzero(counts.data > 1)
    if not (burstiness and len(places)):
        return mentions
    docs, tokens = counts.tocoo().row[places], counts.data[places]
    entries = sparse.coo_array((tokens, (docs, counts.indices[places])), counts.shape)
    shares = word_probabilities(doc_topics, topics, entries) / burstiness
    for _ in range(MENTION_ROUNDS):
        mentions.data[places] = mentions_among(tokens, mentions.sum(axis=1)[docs] * shares)
    return mentions


def mentions_among(tokens: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """Their mean, for a word whose rate in the document is `shapes` times the burstiness."""
    from scipy.special import digamma  # which is slow to load

    return np.asarray(1 + shapes * (digamma(shapes + tokens) - digamma(shapes + 1)))


def word_probabilities(
    doc_topics: np.ndarray, topics: np.ndarray, entries: sparse.coo_array
) -> np.ndarray:
    """`doc_topics @ topics` at the places of `entries`."""
    by_word, probabilities = np.ascontiguousarray(topics.T, np.float64), np.empty(entries.nnz)
    for start in range(0, entries.nnz, CHUNK_ENTRIES):
        part = slice(start, start + CHUNK_ENTRIES)
        rows, columns = doc_topics[entries.row[part]], by_word[entries.col[part]]
        probabilities[part] = np.einsum("ik,ik->i", rows, columns)
    return probabilities


def perplexity_of(probabilities: np.ndarray, counts: np.ndarray) -> float:
    return float(np.exp(-(counts @ np.log(probabilities)) / counts.sum()))


def paper_link_score(
    doc_topics: np.ndarray, topics: np.ndarray, counts: sparse.csr_array, links: sparse.csr_array
) -> float:
    """The link score of the NRT paper (equation 28), as printed. Higher is better.

    It sums log cos(proportions, word's topics) over each link and each token of its hidden end.
    `counts` are those of the hidden documents, and `links` is (hidden, training).
    """
    from sklearn.preprocessing import normalize

    doc_topics, topics, counts, links = _checked(doc_topics, topics, counts, links)
    documents, words = normalize(doc_topics), normalize(topics.T)
    total = 0.0
    for row in np.flatnonzero(np.diff(links.indptr)):
        own = counts[[row]]
        total += (np.log(documents[links[[row]].indices] @ words[own.indices].T) @ own.data).sum()
    return float(total)


def paper_word_score(
    doc_topics: np.ndarray, topics: np.ndarray, counts: sparse.csr_array, links: sparse.csr_array
) -> float:
    """The word score of the NRT paper (equations 29 and 30), with the arguments of the link score.

    It sums log(neighbours' mean proportion * the word's probability) over tokens and all topics.
    That adds a negative term for each topic, so it favours few topics whatever they are.
    """
    doc_topics, topics, counts, links = _checked(doc_topics, topics, counts, links)
    proportions, counts = from_links_alone(doc_topics, counts, links)
    by_document = counts.sum(axis=1) @ np.log(proportions).sum(axis=1)
    return float(by_document + counts.sum(axis=0) @ np.log(topics).sum(axis=0))


def from_links_alone(
    doc_topics: np.ndarray, counts: sparse.csr_array, links: sparse.csr_array
) -> tuple[np.ndarray, sparse.csr_array]:
    """For the hidden documents that have a link: their neighbours' mean, and their counts."""
    has_link = np.diff(links.indptr) > 0
    means = neighbour_mean(doc_topics, links[has_link], doc_topics[0])
    return means, counts[has_link]


def _checked(
    doc_topics: np.ndarray, topics: np.ndarray, counts: sparse.csr_array, links: sparse.csr_array
) -> tuple[np.ndarray, np.ndarray, sparse.csr_array, sparse.csr_array]:
    doc_topics, topics = as_model(doc_topics, topics)
    links = as_sparse("links", links, (None, len(doc_topics)), "hidden by training documents")
    shape = links.shape[0], topics.shape[1]
    counts = as_sparse("counts", counts, shape, "hidden documents by words")
    return doc_topics, topics, counts, (links != 0).astype(np.int32)
