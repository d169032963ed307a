"""The groups that many runs of k-means, on the features of many chains, agree on.

On one narrow subject many groupings fit about as well, and which of them one run finds is an
accident. How often two documents fall together is not.
"""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.extmath import randomized_svd

from jaxnrt.themes.features import unit_rows

# Each chain is grouped at these multiples of the wanted number.
SCALES = np.linspace(0.7, 1.3, 21)
AXES_PER_GROUP, FINAL_STARTS = 3, 10


def ballot(points: np.ndarray, number: int, seed: int) -> np.ndarray:
    """One chain's say: rows that are close if their points fall together in many groupings."""
    directions, random = unit_rows(points), np.random.RandomState(seed)
    sizes = np.maximum(SCALES * number, min(number, 2)).round().astype(int)
    centres = (unit_rows(_k_means(points, size, 1, random).cluster_centers_) for size in sizes)
    return _reduced([soft_memberships(directions @ own.T) for own in centres], number)


def agreed_labels(ballots: Sequence[np.ndarray], number: int, seed: int) -> np.ndarray:
    """Numbered from 0 without gaps.

    The ballots too can be grouped in several ways, so there is a second round.
    """
    points = ballot(_reduced(ballots, number), number, seed + 1)
    labels = _k_means(points, number, FINAL_STARTS, np.random.RandomState(seed)).labels_
    return np.unique(labels, return_inverse=True)[1]


def soft_memberships(scores: np.ndarray) -> np.ndarray:
    """Only groups that score above a document's mean get a part of it."""
    weights = np.maximum(scores - scores.mean(axis=1, keepdims=True), 1e-6) ** 2
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


def discriminants(points: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fisher's, which unlike k-means know the groups' sizes and how points vary within a group."""
    sizes = np.bincount(labels)
    centres = (labels == np.arange(len(sizes))[:, None]) @ points / sizes[:, None]
    residuals = points - centres[labels]
    scatter = residuals.T @ residuals / len(points)
    # Halfway to a sphere, since there may be more axes than points.
    scatter = (scatter + np.eye(len(scatter)) * (scatter.diagonal().mean() + 1e-6)) / 2
    weights = np.linalg.solve(scatter, centres.T)
    return weights, np.log(sizes) - np.einsum("ij,ji->i", centres, weights) / 2


def _reduced(tables: Sequence[np.ndarray], number: int) -> np.ndarray:
    whole = np.hstack(tables)
    whole -= whole.mean(axis=0)
    axes = randomized_svd(whole, min(AXES_PER_GROUP * number, *whole.shape), random_state=0)[2]
    return np.asarray(whole @ axes.T)


def _k_means(points: np.ndarray, size: int, starts: int, random: np.random.RandomState) -> KMeans:
    """By direction. Points with little of any main subject have less say, or they would unite."""
    weights = np.linalg.norm(points, axis=1) + 1e-9
    means = KMeans(min(size, len(points)), n_init=starts, random_state=random)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return means.fit(unit_rows(points), sample_weight=weights)
