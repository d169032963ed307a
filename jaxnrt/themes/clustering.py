"""Group the documents into themes."""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import mutual_info_score
from threadpoolctl import threadpool_limits

from jaxnrt.corpus import Corpus
from jaxnrt.themes.features import (
    WordSpace,
    are_linked_alike,
    damping_factor,
    own_features,
    principal_axes,
    spread,
    unit_rows,
)
from jaxnrt.themes.grouping import Grouping, found_again, labels_of
from jaxnrt.themes.naming import distinctive_phrases, names_from
from jaxnrt.themes.placing import as_memberships, place

MOST_SAMPLED = 20_000
# Of the median length. Shorter documents would make a theme of having little to say.
SHORT = 0.25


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

    def information(scores: np.ndarray) -> float:
        """What the themes tell of a word, and of the far end of a link if links are followed."""
        labels = scores.argmax(axis=1)
        by_theme = sparse.csr_array(labels[sample] == np.arange(number)[:, None]) @ sampled
        of_links = mutual_info_score(*(labels[end] for end in ends)) ** damping if damping else 1
        return float(mutual_info_score(None, None, contingency=by_theme) * of_links)

    def memberships_of(doc_topics: np.ndarray) -> np.ndarray:
        own = own_features(words, doc_topics, lengths, sample)
        features = unit_rows(spread(own, links, damping))[originals]
        scores = max(splits(features, sample, number), key=information)
        found = np.maximum(scores - scores.mean(axis=1, keepdims=True), 1e-6) ** 2
        found = found[:, np.unique(found[is_grouped].argmax(axis=1))] * is_grouped[:, None]
        found = place(as_memberships(found), counts, links, doc_topics, damping)[originals]
        sizes = np.bincount(labels_of(found) + 1)[1:]
        return found[:, np.argsort(-sizes, kind="stable")]

    # Sums in a fixed order make the result repeatable, and these tables are too small for threads.
    with threadpool_limits(1):
        space = WordSpace(counts, sample)
        words = space.project(counts)
        follows_links = follows_links and are_linked_alike(counts, links, words)
        damping = damping_factor(counts, links, space) if follows_links else 0.0
        memberships = memberships_of(np.hstack(chains) / len(chains) if checks else chains[0])
        labels = labels_of(memberships)
        others = [labels_of(memberships_of(other)) for other in checks]
    phrases = distinctive_phrases(corpus, np.where(is_grouped, labels, -1), memberships.shape[1])
    grouping = Grouping(memberships, damping, names_from(phrases), phrases, None)
    if others:
        grouping.overlaps = np.array([_overlaps(labels, own, number) for own in others])
        grouping.stability = [found_again(grouping.overlaps, [one]) for one in range(len(grouping))]
    return grouping


def _overlaps(labels: np.ndarray, others: np.ndarray, number: int) -> np.ndarray:
    shared = np.zeros((labels.max() + 1, number), np.int64)
    np.add.at(shared, (labels[labels >= 0], others[labels >= 0]), 1)
    return shared


AXES_PER_GROUP, STARTS, MOST_ROUNDS = 4, 20, 15
SPARE = 10  # one group in so many


def splits(features: np.ndarray, sample: np.ndarray, number: int) -> Iterator[np.ndarray]:
    """Two, both shaped by the `sample`: many axes can show small subjects, and few broad ones."""
    axes = principal_axes(features[sample], AXES_PER_GROUP * number)
    points = (features - features[sample].mean(axis=0)) @ axes
    yield _by_k_means(points, sample, number)
    broad, points = _by_k_means(points[:, :number], sample, number), unit_rows(points)
    weights, offsets = _refined(points[sample], broad[sample].argmax(axis=1))
    yield points @ weights + offsets


def _by_k_means(points: np.ndarray, sample: np.ndarray, number: int) -> np.ndarray:
    # Documents with little of any main subject would get a theme together. So they have less say,
    # and a few groups are found to spare, for the loosest to be dissolved.
    weights, points = np.linalg.norm(points[sample], axis=1) + 1e-9, unit_rows(points)
    means = KMeans(min(number + number // SPARE, len(sample)), n_init=STARTS, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        means.fit(points[sample], sample_weight=weights)
    tightest = np.argsort(-np.linalg.norm(means.cluster_centers_, axis=1), kind="stable")[:number]
    return np.asarray(points @ unit_rows(means.cluster_centers_[tightest]).T)


def _refined(points: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Move points by the groups' discriminants, until none moves or a group would be emptied."""
    labels = np.unique(labels, return_inverse=True)[1]
    for _ in range(MOST_ROUNDS):
        weights, offsets = _discriminants(points, labels)
        moved = (points @ weights + offsets).argmax(axis=1)
        if not np.isin(labels, moved).all() or (moved == labels).all():
            break
        labels = moved
    return weights, offsets


def _discriminants(points: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fisher's, which unlike k-means know the groups' sizes and how points vary within a group."""
    sizes = np.bincount(labels)
    centres = (labels == np.arange(len(sizes))[:, None]) @ points / sizes[:, None]
    residuals = points - centres[labels]
    scatter = residuals.T @ residuals / len(points)
    # Halfway to a sphere, since there may be more axes than points.
    scatter = (scatter + np.eye(len(scatter)) * (scatter.diagonal().mean() + 1e-6)) / 2
    weights = np.linalg.solve(scatter, centres.T)
    return weights, np.log(sizes) - np.einsum("ij,ji->i", centres, weights) / 2
