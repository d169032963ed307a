"""Group the documents into themes."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.metrics import mutual_info_score
from threadpoolctl import threadpool_limits

from jaxnrt.corpus import Corpus
from jaxnrt.themes.features import (
    WordSpace,
    are_linked_alike,
    onward_chance,
    own_features,
    spread,
    unit_rows,
)
from jaxnrt.themes.grouping import Grouping, found_again, labels_of
from jaxnrt.themes.naming import distinctive_phrases, names_from
from jaxnrt.themes.placing import as_memberships, place
from jaxnrt.themes.splitting import splits

MOST_AUTOMATIC, MOST_SAMPLED = 25, 20_000
# Of the median length. Shorter documents would make a theme of having little to say.
SHORT = 0.25


def automatic_number(num_documents: int, num_topics: int, searched: int | None = None) -> int:
    """Five more for every four times the documents: 12 for 330, 20 for 3,000.

    If a search found few topics, those are the subjects. The chain may add copies of them.
    """
    wanted = max(round(2.5 * np.log2(num_documents / 12)), 2)
    if searched and searched <= 2 * wanted:
        wanted = searched
    return int(min(wanted, MOST_AUTOMATIC, num_topics))


def find_grouping(
    corpus: Corpus, chains: Sequence[np.ndarray], number: int, follows_links: bool = True
) -> Grouping:
    """`chains` has each chain's documents by topics. All are grouped at once, and each as a check.

    There are fewer themes than `number` only if there are fewer distinct documents.
    """
    counts, links, lengths = corpus.counts, corpus.links, corpus.counts.sum(axis=1)
    originals = corpus.details.originals  # near-duplicates go where the first of them goes
    is_grouped = (lengths >= SHORT * np.median(lengths[lengths > 0]))[originals]
    sample = np.random.default_rng(0).permutation(np.flatnonzero(is_grouped))[:MOST_SAMPLED]
    sampled, ends, checks = counts[sample], links.tocoo().coords, chains if len(chains) > 1 else []

    def information(leans: np.ndarray) -> float:
        """What the themes tell of a word, and of the far end of a link if links are followed."""
        labels = leans.argmax(axis=1)
        by_theme = sparse.csr_array(labels[sample] == np.arange(number)[:, None]) @ sampled
        of_links = mutual_info_score(*(labels[end] for end in ends)) ** onward if onward else 1
        return float(mutual_info_score(None, None, contingency=by_theme) * of_links)

    def memberships_of(doc_topics: np.ndarray) -> np.ndarray:
        own = own_features(words, doc_topics, lengths, sample)
        features = unit_rows(spread(own, links, onward))[originals]
        leans = max(splits(features, sample, number), key=information)
        found = np.maximum(leans - leans.mean(axis=1, keepdims=True), 1e-6) ** 2
        found = found[:, np.unique(found[is_grouped].argmax(axis=1))] * is_grouped[:, None]
        found = place(as_memberships(found), counts, links, doc_topics, onward)[originals]
        sizes = np.bincount(labels_of(found) + 1)[1:]
        return found[:, np.argsort(-sizes, kind="stable")]

    # Sums in a fixed order make the result repeatable, and these tables are too small for threads.
    with threadpool_limits(1):
        space = WordSpace(counts, sample)
        words = space.project(counts)
        follows_links = follows_links and are_linked_alike(counts, links, words)
        onward = onward_chance(counts, links, space) if follows_links else 0.0
        memberships = memberships_of(np.hstack(chains) / len(chains) if checks else chains[0])
        labels = labels_of(memberships)
        others = [labels_of(memberships_of(other)) for other in checks]
    phrases = distinctive_phrases(corpus, np.where(is_grouped, labels, -1), memberships.shape[1])
    grouping = Grouping(memberships, onward, names_from(phrases), phrases, None)
    if others:
        grouping.overlaps = np.array([_overlaps(labels, own, number) for own in others])
        grouping.stability = [found_again(grouping.overlaps, [one]) for one in range(len(grouping))]
    return grouping


def _overlaps(labels: np.ndarray, others: np.ndarray, number: int) -> np.ndarray:
    shared = np.zeros((labels.max() + 1, number), np.int64)
    np.add.at(shared, (labels[labels >= 0], others[labels >= 0]), 1)
    return shared
