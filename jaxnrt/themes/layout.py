"""A map of the documents: a disc for each theme, with like beside like."""

from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from jaxnrt.themes.features import principal_axes, unit_rows

GAP, ROUNDS, PULL = 0.012, 300, 0.02
WIDTH_TO_HEIGHT = 1.3
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


class Layout(NamedTuple):
    """The areas of the discs are in proportion to their documents."""

    centres: np.ndarray  # (shown themes, 2)
    radii: np.ndarray
    points: np.ndarray  # (documents, 2); NaN for those of no shown theme


def lay_out(doc_topics: np.ndarray, labels: np.ndarray, shown: list[int]) -> Layout:
    members = [np.flatnonzero(labels == theme) for theme in shown]
    sizes = np.array([len(rows) for rows in members])
    profiles = np.array([np.sqrt(doc_topics[rows]).mean(axis=0) for rows in members])
    radii = np.sqrt(sizes / sizes.sum()) / 2
    centres = _packed(_plane(unit_rows(profiles - profiles.mean(axis=0))), radii)
    points = np.full((len(labels), 2), np.nan)
    with threadpool_limits(1, "blas"):  # on small tables, threads mostly wait for each other
        for rows, centre, radius in zip(members, centres, radii, strict=True):
            points[rows] = centre + radius * _filling_disc(_plane(np.sqrt(doc_topics[rows])))
    return Layout(centres, radii, points)


def _plane(rows: np.ndarray) -> np.ndarray:
    """The two leading principal components."""
    components = (rows - rows.mean(axis=0)) @ principal_axes(rows, 2)
    return np.pad(components, ((0, 0), (0, 2 - components.shape[1])))


def _packed(starts: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Draw the discs together while they push each other apart."""
    centres = 2 * starts + 1e-3 * np.random.default_rng(0).normal(size=starts.shape)
    apart = (radii[:, None] + radii + GAP) * (1 - np.eye(len(radii)))
    for strength in np.r_[np.linspace(PULL, 0, ROUNDS), np.zeros(ROUNDS // 3)]:
        centres *= 1 - strength * np.array([1, WIDTH_TO_HEIGHT**2])
        offsets = centres[:, None] - centres
        distances = np.maximum(np.linalg.norm(offsets, axis=2), 1e-9)
        centres += np.einsum("ij,ijk->ik", np.maximum(apart / distances - 1, 0), offsets) / 2
    return np.asarray(centres)


def _filling_disc(points: np.ndarray) -> np.ndarray:
    """Move the points to the seeds of a sunflower, keeping their order across and down."""
    steps = np.arange(len(points))
    seeds = np.sqrt((steps + 0.5) / (len(points) + 1)) * np.exp(1j * GOLDEN_ANGLE * steps)
    spots = np.c_[seeds.real, seeds.imag]
    moved = np.empty(points.shape)
    moved[_in_strips(points)] = spots[_in_strips(spots)]
    return moved


def _in_strips(points: np.ndarray) -> np.ndarray:
    across = np.argsort(np.argsort(points[:, 0], kind="stable"))
    return np.lexsort((points[:, 1], across // np.ceil(np.sqrt(len(points)))))
