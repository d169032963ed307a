"""The conditional of a token's topic, given all other tokens. NRT, LDA and RTM share it.

With the token itself out of the counts, topic k has the weight

    r_dk scale_dk (prior_k + n_dk)  *  omega_kp / (eta_p + n_kp)  *  (eta_v + m_kv)

where p is the group of its word, eta_p the sum of eta over that group, and omega_kp the topic's
mass in it. In NRT the prior is b0, and the scale s_d pi_k / (1 + s_d pi_k). In LDA the prior is
alpha, r is 1, and all topics have one scale. A token with j others of its word before it in its
document may also be a repeat, with the weight j times the burstiness.
"""

import math
from typing import NamedTuple

import numpy as np

from jaxnrt.native import vectors
from jaxnrt.native.cells import Cells, Counts
from jaxnrt.native.compiling import inlined, kernel
from jaxnrt.native.draws import new_seed, two_uniforms
from jaxnrt.native.threads import Threads
from jaxnrt.native.vectors import WIDTH, aligned_zeros, filled, load, store
from jaxnrt.posterior.repeats import REPEAT

# A smaller factor cannot show in a float32 sum, and its products would be slow subnormal numbers.
NEGLIGIBLE = 1e-15
Topic = np.uint32
# A topic's weight as a product: all the rest, prior_k + n_dk, and eta + m_kv.
Terms = tuple[np.float32, np.float32, np.float32]
HALF = np.float32(0.5)
NO_TOTALS, NO_WORD = np.zeros(0, np.float32), np.uint32(2**32 - 1)


class Weights(NamedTuple):
    """What is held fixed while tokens are drawn. A token neither leaves nor joins a scale of 0."""

    scales: np.ndarray  # (classes, K)
    classes: np.ndarray  # (D,); documents of one exposure share a row of scales
    indicators: np.ndarray  # (K / WIDTH, D); r, as a bit for each topic
    prior: np.ndarray  # (K,)
    eta: np.ndarray  # (V,)
    repeats: np.ndarray  # (D,); the burstiness, times the factor that the document's scales have


class Visit(NamedTuple):
    """The rows that a cell's tokens share while they are those of one document."""

    in_doc: np.ndarray  # n_dk
    in_group: np.ndarray  # n_kp
    scales: np.ndarray
    prior: np.ndarray
    omega: np.ndarray
    group_prior: np.float32  # eta_p
    group_factors: np.ndarray  # the middle factor of the weight
    factors: np.ndarray  # the first two, multiplied


def step_tokens(
    random: np.random.Generator,
    cells: Cells,
    counts: Counts,
    weights: Weights,
    threads: Threads,
    totals: np.ndarray = NO_TOTALS,
) -> float:
    """Omega, and then every token. The P cells of each turn run at once.

    It gives about the mean over mentions of log p(topic, word | proportions, theta). Any `totals`
    get each token's sum of the topics' weights.
    """
    size, seed = cells.num_parts, new_seed(random)
    group_priors = np.add.reduceat(weights.eta, cells.groups[:-1], dtype=np.float64)
    omega = draw_omega(random, counts.by_group + group_priors[:, None])
    given = seed, cells, counts, weights, omega, group_priors.astype(np.float32), totals
    scratch = aligned_zeros((size, 4, omega.shape[1]), np.float32)
    sums = []
    for turn in range(size):

        def draw_cell(group: int, turn: int = turn) -> tuple[float, int]:
            return draw_tokens(*given, scratch[group], (group + turn) % size, group)

        sums += threads.run(draw_cell, size)
    score, num_drawn = map(sum, zip(*sums, strict=True))
    return float(score / max(num_drawn, 1))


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
    group_priors: np.ndarray,
    totals: np.ndarray,
    scratch: np.ndarray,
    block: int,
    group: int,
) -> tuple[float, int]:
    """Those of one cell. It gives the sum of the new mentions' scores, and their number.

    A draw is a long chain of steps that wait for each other, so two are kept under way. A token is
    first drawn while the one before it is still out of the counts. That one then comes in, and adds
    to the weight of its own topic alone; `amend_draw` makes up for it, and for repeats.
    """
    last, group_prior = np.uintp(len(cells.words) - 1), group_priors[group]
    weigh_group(scratch[0], omega[group], group_prior, counts.by_group[group])
    score, num_drawn = (0.0, 1.0), 0
    for doc in range(np.uintp(cells.blocks[block]), np.uintp(cells.blocks[block + 1])):
        first, end = np.uintp(cells.starts[doc, group]), np.uintp(cells.starts[doc, group + 1])
        if first == end:
            continue
        rows = counts.by_doc[doc], counts.by_group[group], weights.scales[weights.classes[doc]]
        visit = Visit(*rows, weights.prior, omega[group], group_prior, scratch[0], scratch[1])
        normalizer = np.float32(1) / weigh_document(visit, weights.indicators, doc)
        next_doc = min(doc + np.uintp(1), np.uintp(len(cells.starts) - 1))
        for k in range(0, len(visit.factors), WIDTH):  # another core has most likely changed it
            vectors.prefetch(counts.by_doc[next_doc], k)
        next_visit = min(np.uintp(cells.starts[next_doc, group]), last)
        waiting, its_word, its_eta = np.int32(REPEAT), NO_WORD, np.float32(0)
        word, rank, burstiness = NO_WORD, 0, weights.repeats[doc]
        for token in range(first, end):
            rank, word = (rank + 1) * (cells.words[token] == word), cells.words[token]
            old, of_word, eta = counts.topics[token], counts.by_word[word], weights.eta[word]
            if old != REPEAT:
                if visit.scales[Topic(old)] == 0:
                    continue
                add_token(visit, of_word, eta, Topic(old), -1)
            variate, other_variate = two_uniforms(seed, token)
            following = token + np.uintp(1)
            ahead = counts.by_word[cells.words[following if following < end else next_visit]]
            given = variate, visit.factors, of_word, eta, Topic(old), ahead, scratch[2]
            (new, total), gain = draw_topic(*given), np.float32(0)
            if waiting != REPEAT:
                before = weight_of(visit, of_word, eta, Topic(waiting))
                terms = add_token(visit, counts.by_word[its_word], its_eta, Topic(waiting), 1)
                is_alike = old == waiting
                typical = typical_weight(terms, is_alike, is_alike & (word == its_word))
                score = times(score, typical * normalizer)
                gain = weight_of(visit, of_word, eta, Topic(waiting)) - before
                if gain < 0:
                    (new, total), gain = draw_topic(*given), np.float32(0)
            repeat = burstiness * np.float32(rank)
            waiting = amend_draw(other_variate, np.int32(new), total, waiting, gain, repeat)
            counts.topics[token], its_word, its_eta = waiting, word, eta
            if len(totals):
                totals[token] = total + gain
            num_drawn += waiting != REPEAT
        if waiting != REPEAT:
            terms = add_token(visit, counts.by_word[its_word], its_eta, Topic(waiting), 1)
            score = times(score, typical_weight(terms, False, False) * normalizer)
    return log_of(score), num_drawn


@inlined
def weigh_group(
    group_factors: np.ndarray, omega: np.ndarray, group_prior: np.float32, in_group: np.ndarray
) -> None:
    for k in range(0, len(omega), WIDTH):
        store(group_factors, k, load(omega, k) / (group_prior + load(in_group, k)))


@inlined
def weigh_document(visit: Visit, indicators: np.ndarray, doc: int) -> np.float32:
    """Set the factors, and give the sum over the topics of the first."""
    sums = filled(0)
    for row in range(len(indicators)):
        k = row * WIDTH
        first = load(visit.scales, k) * (load(visit.prior, k) + load(visit.in_doc, k))
        first = vectors.where(indicators[row, doc], first, filled(0))
        store(visit.factors, k, first * load(visit.group_factors, k))
        sums = sums + first
    return vectors.total(sums)


@inlined
def add_token(visit: Visit, of_word: np.ndarray, eta: np.float32, k: Topic, change: int) -> Terms:
    """To the counts and the factors of a topic that has r = 1."""
    in_doc, in_group = np.int32(visit.in_doc[k] + change), np.int32(visit.in_group[k] + change)
    count = np.int32(of_word[k] + change)
    group_factor = visit.omega[k] / (visit.group_prior + np.float32(in_group))
    scale, use = visit.scales[k] * group_factor, visit.prior[k] + np.float32(in_doc)
    visit.in_doc[k], visit.in_group[k], visit.group_factors[k] = in_doc, in_group, group_factor
    vectors.put(of_word, k, count)
    vectors.put(visit.factors, k, scale * use)
    return scale, use, eta + np.float32(count)


@inlined
def typical_weight(terms: Terms, more_in_doc: bool, more_of_word: bool) -> np.float32:
    """Of a token that is in the counts, under a draw of theta and beta.

    The mean log of Gamma(a) is near log(a - 1/2). The flags count a token that is out just now.
    """
    scale, use, count = terms
    use, count = use + np.float32(more_in_doc), count + np.float32(more_of_word)
    return scale * (use - HALF) * (count - HALF)


@inlined
def draw_topic(
    variate: np.float32,
    factors: np.ndarray,
    of_word: np.ndarray,
    eta: np.float32,
    old: Topic,
    ahead: np.ndarray,
    partial_sums: np.ndarray,
) -> tuple[Topic, np.float32]:
    """A topic in proportion to its weight, and the sum of the weights.

    The topics stand in rows of WIDTH. It picks a lane by the lanes' sums, and then a row in that
    lane. `ahead` is the next token's row of counts, which is fetched meanwhile.
    """
    sums, paired = filled(0), len(factors) & -2 * WIDTH
    for k in range(0, paired, 2 * WIDTH):  # by twos, which halves the chain of additions
        vectors.prefetch(ahead, k)
        vectors.prefetch(ahead, k + WIDTH)
        first = load(factors, k) * (eta + load(of_word, k))
        store(partial_sums, k, sums)
        store(partial_sums, k + WIDTH, sums + first)
        sums = sums + (first + load(factors, k + WIDTH) * (eta + load(of_word, k + WIDTH)))
    if paired < len(factors):
        store(partial_sums, paired, sums)
        sums = sums + load(factors, paired) * (eta + load(of_word, paired))
    running = vectors.running_sums(sums)
    total = vectors.lane(running, WIDTH - 1)
    target = filled(total) * variate
    lane = vectors.count_at_most(running, target) % WIDTH
    within_lane, rows_passed, own_bit = target - (running - sums), 0, 1 << lane
    for k in range(WIDTH, len(factors), WIDTH):
        rows_passed += vectors.at_most(load(partial_sums, k), within_lane) & own_bit
    topic = lane + (rows_passed >> lane) * WIDTH
    # Rounding can land on a topic of no weight.
    if factors[np.uint32(topic)] == 0:
        return old, total
    return np.uint32(topic), total


@inlined
def amend_draw(
    variate: np.float32,
    drawn: np.int32,
    total: np.float32,
    topic: np.int32,
    gain: np.float32,
    repeat: np.float32,
) -> np.int32:
    """A draw from the same weights with `gain` more on `topic`, and `repeat` on being one."""
    target = variate * (total + (gain + repeat))
    # Without branches, which would often be mispredicted.
    other = topic | -np.int32(target >= gain)  # REPEAT has all bits set
    return np.int32(drawn ^ (drawn ^ other) & -np.int32(target < gain + repeat))


@inlined
def weight_of(visit: Visit, of_word: np.ndarray, eta: np.float32, k: Topic) -> np.float32:
    return visit.factors[k] * (eta + np.float32(of_word[k]))


@inlined
def times(product: tuple[float, float], factor: np.float32) -> tuple[float, float]:
    """A long product is a log and a number, so that a log is seldom taken."""
    log, number = product[0], product[1] * float(max(factor, np.float32(1e-35)))
    return (log, number) if 1e-200 < number < 1e200 else (log + math.log(number), 1.0)


@inlined
def log_of(product: tuple[float, float]) -> float:
    return product[0] + math.log(product[1])
