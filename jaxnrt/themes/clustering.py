"""Group the documents into themes."""

import zlib
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from jaxnrt.corpus import Corpus
from jaxnrt.themes.consensus import agreed_labels, ballot, discriminants, soft_memberships
from jaxnrt.themes.features import (
    WordSpace,
    are_linked_alike,
    damping_factor,
    own_features,
    principal_axes,
    spread,
    unit_rows,
)
from jaxnrt.themes.grouping import Grouping, Request, found_again, labels_of
from jaxnrt.themes.naming import name_themes
from jaxnrt.themes.placing import as_memberships, place
from jaxnrt.themes.seeds import Seeding

MOST_SAMPLED = 20_000
# Of the median length. Shorter documents would make a theme of having little to say.
SHORT = 0.25
AXES_PER_THEME = 4


def find_grouping(
    corpus: Corpus,
    links: sparse.csr_array,
    chains: Sequence[np.ndarray],
    asked: Request,
    follows_links: bool = True,
    keywords: Sequence[str] | None = None,
) -> Grouping:
    """`chains` has each chain's documents by topics. All are grouped at once, and each as a check.

    `links` may include ties by shared references. There are fewer themes than asked only if there
    are fewer distinct groups of documents.
    """
    counts, lengths = corpus.counts, corpus.counts.sum(axis=1)
    originals = corpus.details.originals  # near-duplicates go where the first of them goes
    is_grouped = (lengths >= SHORT * np.median(lengths[lengths > 0]))[originals]
    number, seeding = asked.number, Seeding.of(corpus, asked.seeds) if asked.seeds else None
    if seeding:
        is_grouped |= seeding.evidence[originals].any(axis=1)
    sample = np.random.default_rng(0).permutation(np.flatnonzero(is_grouped))[:MOST_SAMPLED]

    def points_of(doc_topics: np.ndarray) -> np.ndarray:
        own = own_features(words, doc_topics, lengths, sample)
        features = unit_rows(spread(own, links, damping))[originals]
        axes = principal_axes(features[sample], AXES_PER_THEME * number)
        return np.asarray((features - features[sample].mean(axis=0)) @ axes)

    def memberships_of(
        doc_topics: np.ndarray, points: np.ndarray, ballots: Sequence[np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Largest first, and each one's number in the scores, where the seeded ones lead."""
        labels, points = agreed_labels(ballots, number, _seed(doc_topics)), unit_rows(points)
        if seeding:
            scores = seeding.scores(points, sample, labels, number, originals)
        else:
            weights, offsets = discriminants(points[sample], labels)
            scores = points @ weights + offsets
        kept = np.unique(scores[is_grouped].argmax(axis=1))
        found = as_memberships(soft_memberships(scores)[:, kept] * is_grouped[:, None])
        found = place(found, counts, links, doc_topics, damping)[originals]
        order = np.argsort(-np.bincount(labels_of(found) + 1)[1:], kind="stable")
        return found[:, order], kept[order]

    # Sums in a fixed order make the result repeatable, and these tables are too small for threads.
    with threadpool_limits(1):
        space = WordSpace(counts, sample)
        words = space.project(counts)
        follows_links = follows_links and are_linked_alike(counts, links, words)
        damping = damping_factor(counts, links, space) if follows_links else 0.0
        ballots, alone = [], []
        for chain in chains:
            ballots.append(ballot((points := points_of(chain))[sample], number, _seed(chain)))
            memberships, sources = memberships_of(chain, points, ballots[-1:])
            alone.append(labels_of(memberships))
        if len(chains) > 1:
            pooled = np.hstack(chains) / len(chains)
            memberships, sources = memberships_of(pooled, points_of(pooled), ballots)
    labels = labels_of(memberships)
    given = [seeding.name_of(source) if seeding else None for source in sources]
    if seeding:
        seeding.warn(given)
    names, phrases = name_themes(corpus, labels, is_grouped, keywords, given)
    grouping = Grouping(memberships, damping, names, phrases, None)
    if len(chains) > 1:
        grouping.overlaps = np.array([_overlaps(labels, own, number) for own in alone])
        grouping.stability = [found_again(grouping.overlaps, [one]) for one in range(len(grouping))]
    return grouping


def _seed(doc_topics: np.ndarray) -> int:
    """Repeatable, yet each chain's own: starts that chains shared would make them seem to agree."""
    return zlib.crc32(doc_topics[:100].tobytes()) >> 1


def _overlaps(labels: np.ndarray, others: np.ndarray, number: int) -> np.ndarray:
    shared = np.zeros((labels.max() + 1, number), np.int64)
    np.add.at(shared, (labels[labels >= 0], others[labels >= 0]), 1)
    return shared
