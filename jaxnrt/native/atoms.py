"""The conditionals of the topics' weights pi.

The slice sampler cuts the gamma process at a fixed weight. Finitely many atoms are heavier, so a
sweep can list them all, used or not, and let tokens move among them. A *light* atom keeps its
tokens for that sweep; the next draws its weight afresh.
"""

import math

import numpy as np

from jaxnrt.posterior.priors import Priors

# The cut is where an atom expects this many tokens. It changes mixing, not the posterior.
LIGHT_TOKENS = 0.05


def lightest_weight(priors: Priors, num_docs: int) -> float:
    return LIGHT_TOKENS / (priors.rate + num_docs * priors.b0)


def expected_proposals(priors: Priors, cut: float) -> float:
    return priors.mass * math.log1p(1 / (priors.rate * cut))


def draw_pi(
    random: np.random.Generator, shapes: np.ndarray, exposures: np.ndarray, priors: Priors
) -> np.ndarray:
    """Gamma(shape, rate + B). A shape of 0 gives 0."""
    return np.asarray(random.standard_gamma(shapes) / (priors.rate + exposures))


def propose_atoms(random: np.random.Generator, priors: Priors, cut: float) -> np.ndarray:
    """The weights above `cut` of a gamma process.

    With x = rate pi, they are thinned from the intensity mass / (x (1 + x)), which has an inverse.
    """
    expected = expected_proposals(priors, cut)
    x = 1 / np.expm1((1 - random.random(random.poisson(expected))) * expected / priors.mass)
    return np.asarray(x[random.random(len(x)) < (1 + x) * np.exp(-x)] / priors.rate)


def keep_unused(
    random: np.random.Generator, pi: np.ndarray, exposures: np.ndarray, most: int | None
) -> np.ndarray:
    """`pi` where an atom would have had no token, and else 0: the posterior of the unused atoms."""
    expected_tokens = pi * exposures
    kept = np.where(random.standard_exponential(len(pi)) > expected_tokens, pi, 0)
    if most is not None:
        # The lightest give way, being the least likely to win a token.
        kept[np.argsort(-expected_tokens * (kept > 0), kind="stable")[most:]] = 0
    return kept
