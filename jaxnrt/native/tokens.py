"""The conditional of a token's topic, given all other tokens. NRT, LDA and RTM share it.

With the token itself out of the counts, topic k has the weight

    r_dk scale_dk (prior_k + n_dk)  *  omega_kp / (V_p eta + n_kp)  *  (eta + m_kv)

where p is the group of its word, and omega_kp the topic's mass in that group. In NRT the prior is
b0, and the scale pi_k / (1 + s_d pi_k). In LDA the prior is alpha, and r and the scale are 1.
"""

import math
from typing import NamedTuple

import numpy as np

from jaxnrt.native import vectors
from jaxnrt.native.cells import Cells, Counts
from jaxnrt.native.compiling import inlined, kernel
from jaxnrt.native.draws import new_seed, uniform
from jaxnrt.native.threads import Threads
from jaxnrt.native.vectors import WIDTH, aligned_zeros, filled, load, store

# A smaller factor cannot show in a float32 sum, and its products would be slow subnormal numbers.
NEGLIGIBLE = 1e-15


class Weights(NamedTuple):
    """What is held fixed while tokens are drawn. A token neither leaves nor joins a scale of 0."""

    scales: np.ndarray  # (classes, K)
    classes: np.ndarray  # (D,); documents of one exposure share a row of scales
    switches: np.ndarray  # (K / WIDTH, D); r, as a bit for each topic
    prior: np.ndarray  # (K,)
    eta: np.float32


class Likelihood(NamedTuple):
    """Means over a sweep's tokens."""

    of_words: float  # log p(word | all other tokens)
    joint: float  # about the expected log p(topic, word | proportions, theta)


class Visit(NamedTuple):
    """The rows that a cell's tokens share while they are those of one document."""

    in_doc: np.ndarray  # n_dk
    in_group: np.ndarray  # n_kp
    scales: np.ndarray
    prior: np.ndarray
    omega: np.ndarray
    group_prior: np.float32  # V_p eta
    group_factors: np.ndarray  # the middle factor of the weight
    factors: np.ndarray  # the first two, multiplied


def step_tokens(
    random: np.random.Generator, cells: Cells, counts: Counts, weights: Weights, threads: Threads
) -> Likelihood:
    """Omega, and then every token. The P cells of each turn run at once."""
    size, seed = cells.num_parts, new_seed(random)
    omega = draw_omega(random, counts.by_group + float(weights.eta) * np.diff(cells.groups)[:, None])
    scratch = aligned_zeros((size, 4, omega.shape[1]), np.float32)
    fit = joint = num_drawn = 0.0
    for turn in range(size):

        def draw_cell(block: int, turn: int = turn) -> tuple[float, float, int]:
            group = (block + turn) % size
            return draw_tokens(seed, cells, counts, weights, omega, scratch[block], block, group)

        for sums in threads.run(draw_cell, size):
            fit, joint, num_drawn = fit + sums[0], joint + sums[1], num_drawn + sums[2]
    return Likelihood(fit / max(num_drawn, 1), joint / max(num_drawn, 1))


def draw_omega(random: np.random.Generator, shapes: np.ndarray) -> np.ndarray:
    """A Dirichlet draw for each column, in logs, since a small shape would underflow."""
    if len(shapes) == 1:
        return np.ones(shapes.shape, np.float32)
    logs = np.log(random.standard_gamma(shapes + 1))
    logs -= random.standard_exponential(shapes.shape) / shapes
    masses = np.exp(logs - logs.max(axis=0))
    masses[masses < NEGLIGIBLE] = 0
    return np.asarray(masses / masses.sum(axis=0), np.float32)


@kernel
def draw_tokens(
    seed: int,
    cells: Cells,
    counts: Counts,
    weights: Weights,
    omega: np.ndarray,
    scratch: np.ndarray,
    block: int,
    group: int,
) -> tuple[float, float, int]:
    """Those of one cell. It gives the sums for `Likelihood`, and the number that it drew."""
    group_prior = np.float32(weights.eta * (cells.groups[group + 1] - cells.groups[group]))
    weigh_group(scratch[0], omega[group], group_prior, counts.by_group[group])
    fit = joint = (0.0, 1.0)
    num_drawn = 0
    for doc in range(np.uintp(cells.blocks[block]), np.uintp(cells.blocks[block + 1])):
        first, end = np.uintp(cells.starts[doc, group]), np.uintp(cells.starts[doc, group + 1])
        if first == end:
            continue
        visit = Visit(
            counts.by_doc[doc],
            counts.by_group[group],
            weights.scales[weights.classes[doc]],
            weights.prior,
            omega[group],
            group_prior,
            scratch[0],
            scratch[1],
        )
        normalizer = 1 / weigh_document(visit, weights.switches, doc)
        for token in range(first, end):
            old, of_word = np.uint32(counts.topics[token]), counts.by_word[cells.words[token]]
            if visit.scales[old] == 0:
                continue
            ahead = counts.by_word[cells.words[min(token + np.uintp(1), end - np.uintp(1))]]
            add_token(visit, of_word, old, -1)
            new, total = draw_topic(
                uniform(seed, token), visit.factors, of_word, weights.eta, old, ahead, scratch[2]
            )
            add_token(visit, of_word, new, 1)
            counts.topics[token] = new
            fit = times(fit, total * normalizer)
            joint = times(joint, typical_weight(visit, of_word, weights.eta, new) * normalizer)
            num_drawn += 1
    return log_of(fit), log_of(joint), num_drawn


@inlined
def weigh_group(
    group_factors: np.ndarray, omega: np.ndarray, group_prior: np.float32, in_group: np.ndarray
) -> None:
    for k in range(0, len(omega), WIDTH):
        store(group_factors, k, load(omega, k) / (group_prior + load(in_group, k)))


@inlined
def weigh_document(visit: Visit, switches: np.ndarray, doc: int) -> np.float32:
    """Set the factors, and give the sum over the topics of the first."""
    sums = filled(0)
    for row in range(len(switches)):
        k = row * WIDTH
        first = load(visit.scales, k) * (load(visit.prior, k) + load(visit.in_doc, k))
        first = vectors.where(switches[row, doc], first, filled(0))
        store(visit.factors, k, first * load(visit.group_factors, k))
        sums = sums + first
    return vectors.total(sums)


@inlined
def add_token(visit: Visit, of_word: np.ndarray, k: int, change: int) -> None:
    """To the counts and the factors of a topic that is switched on."""
    in_doc, in_group = np.int32(visit.in_doc[k] + change), np.int32(visit.in_group[k] + change)
    visit.in_doc[k], visit.in_group[k] = in_doc, in_group
    of_word[k] += change
    group_factor = visit.omega[k] / (visit.group_prior + np.float32(in_group))
    visit.group_factors[k] = group_factor
    visit.factors[k] = visit.scales[k] * (visit.prior[k] + np.float32(in_doc)) * group_factor


@inlined
def draw_topic(
    chance: float,
    factors: np.ndarray,
    of_word: np.ndarray,
    eta: np.float32,
    old: int,
    ahead: np.ndarray,
    partial_sums: np.ndarray,
) -> tuple[int, np.float32]:
    """A topic in proportion to its weight, and the sum of the weights.

    The topics stand in rows of WIDTH. It picks a lane by the lanes' sums, and then a row in that
    lane. `ahead` is the next token's row of counts, which is fetched meanwhile.
    """
    sums = filled(0)
    for k in range(0, len(factors), WIDTH):
        vectors.prefetch(ahead, k)
        store(partial_sums, k, sums)
        sums = sums + load(factors, k) * (eta + load(of_word, k))
    running = vectors.running_sums(sums)
    total = vectors.lane(running, WIDTH - 1)
    target = filled(total) * chance
    lane = vectors.count_at_most(running, target) % WIDTH
    within_lane, topic = target - (running - sums), lane
    for k in range(WIDTH, len(factors), WIDTH):
        topic += (vectors.at_most(load(partial_sums, k), within_lane) >> lane & 1) * WIDTH
    # Rounding can land on a topic of no weight.
    if factors[np.uint32(topic)] == 0:
        return old, total
    return np.uint32(topic), total


@inlined
def typical_weight(visit: Visit, of_word: np.ndarray, eta: np.float32, k: int) -> np.float32:
    """The weight of a token that is in the counts. Gamma(a) has a mean log near log(a - 1/2)."""
    half = np.float32(0.5)
    use = visit.scales[k] * (visit.prior[k] + np.float32(visit.in_doc[k]) - half)
    return use * visit.group_factors[k] * (eta + np.float32(of_word[k]) - half)


@inlined
def times(product: tuple[float, float], factor: np.float32) -> tuple[float, float]:
    """A long product is a log and a number, so that a log is seldom taken."""
    log, number = product[0], product[1] * max(factor, np.float32(1e-35))
    return (log, number) if 1e-200 < number < 1e200 else (log + math.log(number), 1.0)


@inlined
def log_of(product: tuple[float, float]) -> float:
    return product[0] + math.log(product[1])
