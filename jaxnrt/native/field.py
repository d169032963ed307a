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
    size, b0 = min(threads.count, len(indicators)), float(priors.b0)
    given = new_seed(random), indicators, by_doc, pi, network, float(priors.coupling), b0

    def draw_part(part: int) -> np.ndarray:
        first, end = (len(indicators) * edge // size for edge in (part, part + 1))
        log_odds = np.outer(network.exposures, pi[first * WIDTH : end * WIDTH].astype(np.float32))
        np.log1p(log_odds, out=log_odds)
        log_odds *= -b0
        log_odds += math.log(priors.a0 / priors.c0)
        tallies = aligned_zeros((2, *log_odds.shape), np.float32)
        sums = np.zeros((len(Exposures._fields), log_odds.shape[1]))
        _draw_rows(*given, num_sweeps, log_odds, tallies, sums, first, end)
        return sums

    return Exposures(*np.hstack(threads.run(draw_part, size)))


@kernel
def _draw_rows(
    seed: int,
    indicators: np.ndarray,
    by_doc: np.ndarray,
    pi: np.ndarray,
    network: Network,
    coupling: float,
    b0: float,
    num_sweeps: int,
    log_odds: np.ndarray,
    tallies: np.ndarray,
    sums: np.ndarray,
    first_row: int,
    end_row: int,
) -> None:
    """r = 1 where n > 0, and elsewhere its log odds are

    log(a0 / c0) - b0 log(1 + s_d pi_k) + sum over links of lambda_dl (2 r_lk - 1)

    For each exposure, `tallies` get the documents that have r = 1, and their tokens. Like
    `log_odds` and `sums`, they have the columns of these rows alone.
    """
    num_rows, num_docs = indicators.shape
    for sweep in range(1, num_sweeps + 1):
        sweep_seed = random_bits(seed, sweep)
        for doc in range(num_docs):
            kind, in_doc = network.classes[doc], by_doc[doc]
            # The rows of a document have the same links and do not wait for each other.
            for row in range(first_row, end_row):
                r, k = indicators[row], (row - first_row) * WIDTH
                odds = vectors.exp(load(log_odds[kind], k) + coupling * pull_of(r, network, doc))
                variates = uniforms(sweep_seed, doc * num_rows + row)
                counts = load(in_doc, row * WIDTH)
                r[doc] = vectors.at_most(variates * (1 + odds), odds) | vectors.at_most(1, counts)
                if sweep == num_sweeps:
                    num_on, num_tokens = tallies[0, kind], tallies[1, kind]
                    store(num_on, k, load(num_on, k) + where(r[doc], filled(1), filled(0)))
                    store(num_tokens, k, load(num_tokens, k) + counts)
    draw_exposures(random_bits(seed, 0), sums, tallies, first_row * WIDTH, pi, network, b0)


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
    first: int,
    pi: np.ndarray,
    network: Network,
    b0: float,
) -> None:
    """B_k. The betas of documents of one exposure add up to one Gamma(b0 on + tokens, 1 + s pi)."""
    for kind, s in enumerate(network.exposures):
        for k in range(tallies.shape[2]):
            num_on, num_tokens = tallies[0, kind, k], tallies[1, kind, k]
            if num_on > 0:
                own_seed = random_bits(seed, kind * len(pi) + first + k)
                betas = gamma(own_seed, b0 * num_on + num_tokens)
                sums[0, k] += s * betas / (1 + s * pi[first + k])
                sums[1, k] += s * num_on
                sums[2, k] += num_on
