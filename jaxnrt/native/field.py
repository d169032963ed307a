"""The conditionals of the indicators r, and of each topic's exposure B, with beta summed out.

Topics do not depend on one another here, so threads share them out, WIDTH to a vector, and each
visits the documents in turn.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from jaxnrt.native import vectors
from jaxnrt.native.compiling import inlined, kernel
from jaxnrt.native.draws import gamma, new_seed, random_bits, uniforms
from jaxnrt.native.threads import Threads
from jaxnrt.native.vectors import WIDTH, aligned_zeros, filled, load, store, where
from jaxnrt.posterior.priors import Priors


class Network(NamedTuple):
    """The documents' links and exposures."""

    firsts: np.ndarray  # (D + 1,); each document's first link
    neighbours: np.ndarray
    strengths: np.ndarray  # each link's lambda, for a coupling of 1
    classes: np.ndarray  # (D,); each document's place in `exposures`
    exposures: np.ndarray  # the distinct values of s

    @classmethod
    def of(cls, links: sparse.csr_array, lengths: np.ndarray, priors: Priors) -> Self:
        degrees = np.diff(links.indptr)
        power = -0.5 if priors.normalize_degree else 0.0
        scale = (np.maximum(degrees, 1) ** power).astype(np.float32)
        exposures = lengths / lengths.mean() if priors.exposure else np.ones(len(lengths))
        distinct, classes = np.unique(exposures, return_inverse=True)
        return cls(
            links.indptr.astype(np.uint64),
            links.indices.astype(np.uint32),
            np.repeat(scale, degrees) * scale[links.indices],
            classes.astype(np.uint32),
            distinct.astype(np.float32),
        )


class Exposures(NamedTuple):
    """For each topic, sums over the documents that have r = 1."""

    drawn: np.ndarray  # B, of s beta
    indicated: np.ndarray  # of s
    num_on: np.ndarray  # of 1


def pack_indicators(r: np.ndarray) -> np.ndarray:
    """From flags of shape (D, K) to bits of shape (K / WIDTH, D)."""
    return np.packbits(np.ascontiguousarray(r), axis=1, bitorder="little").view("<u2").T.copy()


def unpack_indicators(indicators: np.ndarray) -> np.ndarray:
    return np.unpackbits(indicators.T.copy().view(np.uint8), axis=1, bitorder="little").view(bool)


def step_field(
    random: np.random.Generator,
    indicators: np.ndarray,
    by_doc: np.ndarray,
    pi: np.ndarray,
    network: Network,
    priors: Priors,
    threads: Threads,
    num_sweeps: int = 1,
) -> Exposures:
    """Update `indicators` in place, and then draw B."""
    rates = np.outer(network.exposures, pi.astype(np.float32))
    log_odds = math.log(priors.a0 / priors.c0) - float(priors.b0) * np.log1p(rates)
    seed, sums = new_seed(random), np.zeros((len(Exposures._fields), len(pi)))
    size = min(threads.count, len(indicators))
    tallies = aligned_zeros((size, 2, len(rates), WIDTH), np.float32)

    def draw_part(part: int) -> None:
        rows = len(indicators) * part // size, len(indicators) * (part + 1) // size
        settings = float(priors.coupling), float(priors.b0), num_sweeps
        _draw_rows(
            seed, indicators, by_doc, pi, network, log_odds, tallies[part], sums, *settings, *rows
        )

    threads.run(draw_part, size)
    return Exposures(*sums)


@kernel
def _draw_rows(
    seed: int,
    indicators: np.ndarray,
    by_doc: np.ndarray,
    pi: np.ndarray,
    network: Network,
    log_odds: np.ndarray,
    tallies: np.ndarray,
    sums: np.ndarray,
    coupling: float,
    b0: float,
    num_sweeps: int,
    first_row: int,
    end_row: int,
) -> None:
    for row in range(first_row, end_row):
        own_seed, k = random_bits(seed, row), row * WIDTH
        for sweep in range(1, num_sweeps + 1):
            sweep_seed = random_bits(own_seed, sweep)
            draw_indicators(sweep_seed, indicators[row], by_doc, k, network, log_odds, coupling)
        tally_by_class(tallies, indicators[row], by_doc, k, network.classes)
        draw_exposures(random_bits(own_seed, 0), sums, tallies, k, pi, network.exposures, b0)


@inlined
def draw_indicators(
    seed: int,
    r: np.ndarray,
    by_doc: np.ndarray,
    k: int,
    network: Network,
    log_odds: np.ndarray,
    coupling: float,
) -> None:
    """Of the WIDTH topics from k. r = 1 where n > 0, and elsewhere its log odds are

    log(a0 / c0) - b0 log(1 + s_d pi_k) + sum over links of lambda_dl (2 r_lk - 1)
    """
    for doc in range(len(r)):
        pull = filled(0)
        for link in range(network.firsts[doc], network.firsts[doc + 1]):
            strength = network.strengths[link]
            pull = pull + where(r[network.neighbours[link]], filled(strength), filled(-strength))
        odds = vectors.exp(load(log_odds[network.classes[doc]], k) + coupling * pull)
        is_drawn_on = vectors.at_most(uniforms(seed, doc) * (1 + odds), odds)
        r[doc] = is_drawn_on | vectors.at_most(1, load(by_doc[doc], k))


@inlined
def tally_by_class(
    tallies: np.ndarray, r: np.ndarray, by_doc: np.ndarray, k: int, classes: np.ndarray
) -> None:
    """For each exposure, the documents that have r = 1, and their tokens."""
    for first in range(0, tallies.size, WIDTH):
        store(tallies, first, filled(0))
    for doc in range(len(r)):
        num_on, num_tokens = tallies[0, classes[doc]], tallies[1, classes[doc]]
        store(num_on, 0, load(num_on, 0) + where(r[doc], filled(1), filled(0)))
        store(num_tokens, 0, load(num_tokens, 0) + load(by_doc[doc], k))


@inlined
def draw_exposures(
    seed: int,
    sums: np.ndarray,
    tallies: np.ndarray,
    k: int,
    pi: np.ndarray,
    exposures: np.ndarray,
    b0: float,
) -> None:
    """B_k. The betas of documents of one exposure add up to one Gamma(b0 on + tokens, 1 + s pi)."""
    for lane in range(WIDTH):
        drawn = indicated = all_on = 0.0
        for kind, s in enumerate(exposures):
            num_on, num_tokens = tallies[0, kind, lane], tallies[1, kind, lane]
            if num_on > 0:
                betas = gamma(random_bits(seed, kind * WIDTH + lane), b0 * num_on + num_tokens)
                drawn += s * betas / (1 + s * pi[k + lane])
                indicated += s * num_on
                all_on += num_on
        sums[0, k + lane], sums[1, k + lane], sums[2, k + lane] = drawn, indicated, all_on
