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
from jaxnrt.native.vectors import WIDTH, Vector, aligned_zeros, filled, load, store, where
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
    tallies = aligned_zeros((2, *rates.shape), np.float32)
    given = seed, indicators, by_doc, pi, network, log_odds, tallies, sums
    settings = float(priors.coupling), float(priors.b0), num_sweeps

    def draw_part(part: int) -> None:
        rows = (len(indicators) * end // size for end in (part, part + 1))
        _draw_rows(*given, *settings, *rows)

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
    """r = 1 where n > 0, and elsewhere its log odds are

    log(a0 / c0) - b0 log(1 + s_d pi_k) + sum over links of lambda_dl (2 r_lk - 1)

    For each exposure, `tallies` get the documents that have r = 1, and their tokens.
    """
    num_rows, num_docs = indicators.shape
    for sweep in range(1, num_sweeps + 1):
        sweep_seed = random_bits(seed, sweep)
        for doc in range(num_docs):
            kind, in_doc = network.classes[doc], by_doc[doc]
            # The rows of a document have the same links and do not wait for each other.
            for row in range(first_row, end_row):
                r, k = indicators[row], row * WIDTH
                odds = vectors.exp(load(log_odds[kind], k) + coupling * pull_of(r, network, doc))
                variates, counts = uniforms(sweep_seed, doc * num_rows + row), load(in_doc, k)
                r[doc] = vectors.at_most(variates * (1 + odds), odds) | vectors.at_most(1, counts)
                if sweep == num_sweeps:
                    num_on, num_tokens = tallies[0, kind], tallies[1, kind]
                    store(num_on, k, load(num_on, k) + where(r[doc], filled(1), filled(0)))
                    store(num_tokens, k, load(num_tokens, k) + counts)
    for k in range(first_row * WIDTH, end_row * WIDTH, WIDTH):
        draw_exposures(random_bits(random_bits(seed, 0), k), sums, tallies, k, pi, network, b0)


@inlined
def pull_of(r: np.ndarray, network: Network, doc: int) -> Vector:
    pull = filled(0)
    for link in range(network.firsts[doc], network.firsts[doc + 1]):
        strength = network.strengths[link]
        pull = pull + where(r[network.neighbours[link]], filled(strength), filled(-strength))
    return pull


@inlined
def draw_exposures(
    seed: int,
    sums: np.ndarray,
    tallies: np.ndarray,
    k: int,
    pi: np.ndarray,
    network: Network,
    b0: float,
) -> None:
    """B_k. The betas of documents of one exposure add up to one Gamma(b0 on + tokens, 1 + s pi)."""
    for lane in range(WIDTH):
        drawn = indicated = all_on = 0.0
        for kind, s in enumerate(network.exposures):
            num_on, num_tokens = tallies[0, kind, k + lane], tallies[1, kind, k + lane]
            if num_on > 0:
                betas = gamma(random_bits(seed, kind * WIDTH + lane), b0 * num_on + num_tokens)
                drawn += s * betas / (1 + s * pi[k + lane])
                indicated += s * num_on
                all_on += num_on
        sums[0, k + lane], sums[1, k + lane], sums[2, k + lane] = drawn, indicated, all_on
