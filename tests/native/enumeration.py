"""NRT's posterior over all partitions of six tokens, for the binary field."""

import itertools
import math
from functools import cache

import numpy as np
from scipy import integrate, special

from tests.samplers.exact_cases import COUNTS, LINKS, OPTIONS, TRUNCATION

DOCS, WORDS = np.repeat(np.nonzero(COUNTS["B"]), [2, 1, 1, 2], axis=1)
PAIRS = np.triu_indices(len(DOCS), 1)
# With a0 = c0, the fields of free slots are also mirrored.
CASES = {
    "B": OPTIONS["B"],
    "even": OPTIONS["B"] | {"c0": 1.0, "b0": 1.2, "eta": 0.3, "coupling": 2.0, "mass": 1.5},
    "plain": OPTIONS["B"] | {"normalize_degree": False, "exposure": False, "rate": 2.0},
}


def statistics(topics):
    """For rows of tokens' topics: whether 1 to 4 are used, and whether each pair shares one."""
    topics = np.atleast_2d(topics)
    num_used = 1 + np.count_nonzero(np.diff(np.sort(topics)), axis=1)
    is_shared = topics[:, PAIRS[0]] == topics[:, PAIRS[1]]
    return np.hstack([num_used[:, None] == np.arange(1, 5), is_shared])


@cache
def exact_means(sampler, case):
    labels = [
        row
        for row in itertools.product(*map(range, range(1, 7)))
        if all(row[place] <= max(row[:place]) + 1 for place in range(1, 6))
    ]
    weights = []
    for row in labels:
        blocks = [tuple(np.flatnonzero(np.equal(row, topic))) for topic in set(row)]
        weight = math.prod(_topic_weight(sampler, case, block) for block in blocks)
        if sampler == "truncated":
            weight *= math.perm(TRUNCATION, len(blocks))
            weight /= _topic_weight(sampler, case, ()) ** len(blocks)
        weights.append(weight)
    return np.average(statistics(labels), axis=0, weights=weights)


@cache
def _topic_weight(sampler, case, tokens):
    """Of one topic with these tokens, with its words, indicators, betas and weight summed out."""
    options, tokens = CASES[case], list(tokens)
    b0, eta, mass, rate = (options[name] for name in ("b0", "eta", "mass", "rate"))
    n, m = (np.bincount(owners[tokens], minlength=3) for owners in (DOCS, WORDS))
    s = np.bincount(DOCS) / 2 if options["exposure"] else np.ones(3)
    r = np.array(list(itertools.product([0, 1], repeat=3)))
    strength = options["coupling"] / (math.sqrt(2) if options["normalize_degree"] else 1)
    energy = strength * sum(r[:, first] != r[:, second] for first, second in LINKS)
    field = (options["a0"] / options["c0"]) ** r.sum(axis=1) * np.exp(-energy)

    def given_pi(pi):
        on = (s * pi) ** n * special.poch(b0, n) * (1 + s * pi) ** -(b0 + n)
        return np.average(np.where(r, on, n == 0).prod(axis=1), weights=field)

    shape = mass / TRUNCATION if sampler == "truncated" else 0
    scale = rate**shape / math.gamma(shape) if shape else mass
    weight, _ = integrate.quad(
        lambda pi: given_pi(pi) * pi ** (shape - 1) * math.exp(-rate * pi), 0, np.inf
    )
    return scale * weight * special.poch(eta, m).prod() / special.poch(3 * eta, len(tokens))
