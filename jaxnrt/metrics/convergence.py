"""Do several chains tell the same story?"""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

# Only rounding gives more: the chains do not vary, and R-hat divides by their variance.
INFINITE_R_HAT = 1e6
COMPARED_DOCUMENTS = 1000
# Transient topics come and go, so a change by a smaller share of the topics is no cause for doubt.
LEAST_SHIFT = 0.02
# Chains have agreed when every quantity meets both limits. With that many effective draws, a
# converged run seldom has an R-hat above 1.05.
AGREED_R_HAT, FEWEST_EFFECTIVE = 1.05, 100


class Matching(NamedTuple):
    """For each topic of one chain, its partner in every chain."""

    partners: np.ndarray  # (chains, topics); -1 for none
    similarities: np.ndarray  # (chains, topics); 0 for none
    stability: np.ndarray  # (topics,); the mean similarity in the other chains, or NaN


def summarize(trace: Mapping[str, np.ndarray], starts: Sequence[int] = ()) -> "pd.DataFrame":
    """Rank-normalised R-hat, effective sample sizes and drift of traces of shape (chains, draws).

    R-hat is NaN for a lone chain, for under four draws, and for a value that never changes. It is
    infinite for chains that stand still at different values. If the chains' `starts` put them in
    equal groups, or superchains, there is also the nested R-hat of Margossian and others (2024).
    """
    import pandas as pd
    from arviz_stats.base import array_stats

    _, groups, sizes = np.unique(starts, return_inverse=True, return_counts=True)
    rows = {}
    with np.errstate(divide="ignore", invalid="ignore"):
        for name, draws in trace.items():
            rows[name] = _summarize(values := draws.astype(np.float64))
            if len(sizes) > 1 and sizes.min() == sizes.max() > 1:
                rows[name]["nested_r_hat"] = _finite(array_stats.rhat_nested(values, groups))
    return pd.DataFrame.from_dict(rows, orient="index")


def summarize_run(
    trace: Mapping[str, np.ndarray], num_tokens: int, starts: Sequence[int] = ()
) -> "pd.DataFrame":
    """`summarize` for a fit, whose chains can stand still a meaningless part of a nat apart."""
    likelihoods = trace["log_likelihood"].astype(np.float64)
    if np.ptp(np.quantile(likelihoods, [0.25, 0.75], axis=1)) * num_tokens < 1:
        middle = np.median(likelihoods)
        likelihoods = middle + np.round((likelihoods - middle) * num_tokens) / num_tokens
    return summarize({**trace, "log_likelihood": likelihoods}, starts)


def worst_r_hat(table: "pd.DataFrame") -> float:
    """1 for chains that stand still together, and NaN for those too short to compare."""
    return np.nan if table["ess_bulk"].isna().all() else float(table["r_hat"].fillna(1).max())


def have_agreed(table: "pd.DataFrame") -> bool:
    """Whether several chains pass on every quantity of a summary."""
    return worst_r_hat(table) <= AGREED_R_HAT and table["ess_bulk"].min() >= FEWEST_EFFECTIVE


def _finite(r_hat: float) -> float:
    return np.inf if r_hat > INFINITE_R_HAT else float(r_hat)


def _summarize(draws: np.ndarray) -> dict[str, float]:
    from arviz_stats.base import array_stats

    return {
        "mean": float(draws.mean()),
        "sd": float(draws.std()),
        "r_hat": _finite(array_stats.rhat(draws, method="rank")),
        "ess_bulk": float(array_stats.ess(draws, method="bulk")),
        "ess_tail": float(array_stats.ess(draws, method="tail", prob=(0.05, 0.95))),
        "drift": _drift(draws),
    }


def _drift(draws: np.ndarray) -> float:
    """The change from the first halves to the second, in a chain's standard deviations."""
    half = draws.shape[1] // 2
    if not half:
        return np.nan
    if not np.ptp(draws, axis=1).any():
        return 0.0
    changes = draws[:, -half:].mean(axis=1) - draws[:, :half].mean(axis=1)
    return _mean_size(changes) / float(draws.std(axis=1).mean())


def _mean_size(changes: np.ndarray) -> float:
    """With the sign of their sum. Chains from above and below would cancel in a plain mean."""
    return float(np.copysign(np.abs(changes).mean(), changes.sum()))


def count_histogram(draws: np.ndarray) -> tuple[range, np.ndarray]:
    """The counts from the lowest to the highest, and each chain's share of draws with each."""
    counts = range(draws.min(), draws.max() + 1)
    tallies = [np.bincount(chain - counts[0], minlength=len(counts)) for chain in draws]
    return counts, np.array(tallies) / draws.shape[1]


def straight_lines(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each chain's change along a straight line, and its standard deviation about the line."""
    if draws.shape[1] < 3:
        return np.zeros(len(draws)), np.zeros(len(draws))
    times = np.linspace(-0.5, 0.5, draws.shape[1])
    centred = np.nan_to_num(draws - draws.mean(axis=1, keepdims=True, dtype=np.float64))
    changes = centred @ times / (times @ times)
    return changes, (centred - np.outer(changes, times)).std(axis=1)


def steady_changes(draws: np.ndarray) -> np.ndarray:
    """The changes of `straight_lines`; 0 if within twice the scatter."""
    changes, scatters = straight_lines(draws)
    return np.where(np.abs(changes) > 2 * scatters, changes, 0)


def steady_shift(counts: np.ndarray) -> float:
    """The chains' mean steady change in the number of topics, or 0 if that is negligible."""
    shift = _mean_size(steady_changes(counts))
    return shift if abs(shift) >= max(LEAST_SHIFT * counts.mean(), 1) else 0.0


def similarity_agreement(chains: Sequence[np.ndarray]) -> float:
    """The mean correlation, between two chains' proportions, of how alike two documents are.

    It needs no matching of topics. It is NaN if a chain finds all documents equally alike.
    """
    docs = np.random.default_rng(0).permutation(len(chains[0]))[:COMPARED_DOCUMENTS]
    roots, pairs = [np.sqrt(rows[docs]) for rows in chains], np.triu_indices(len(docs), 1)
    similarities = np.array([(rows @ rows.T)[pairs] for rows in roots])
    if len(docs) < 3 or not np.ptp(similarities, axis=1).all():
        return np.nan
    return float(np.corrcoef(similarities)[np.triu_indices(len(chains), 1)].mean())


def match_topics(chains: Sequence[np.ndarray], reference: int) -> Matching:
    """Pair the topics of chain `reference` one to one with each chain's, by the largest cosines."""
    shape = len(chains), len(chains[reference])
    partners, similarities = np.full(shape, -1), np.zeros(shape)
    for chain, topics in enumerate(chains):
        if chain == reference:
            partners[chain], similarities[chain] = np.arange(len(topics)), 1
        else:
            own, theirs, cosines = _pair(chains[reference], topics)
            partners[chain, own], similarities[chain, own] = theirs, cosines
    others = np.delete(similarities, reference, axis=0)
    stability = others.mean(axis=0) if len(others) else np.full(shape[1], np.nan)
    return Matching(partners, similarities, stability)


def _pair(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    from scipy.optimize import linear_sum_assignment

    lengths = np.outer(np.linalg.norm(first, axis=1), np.linalg.norm(second, axis=1))
    cosines = first @ second.T / np.maximum(lengths, np.finfo(lengths.dtype).tiny)
    own, partners = linear_sum_assignment(cosines, maximize=True)
    return own, partners, np.minimum(cosines[own, partners], 1)


def central_chain(chains: Sequence[np.ndarray]) -> int:
    """The chain that agrees best with the rest. A topic without a partner counts against both."""
    from threadpoolctl import threadpool_limits

    agreement = np.zeros(len(chains))
    with threadpool_limits(1, "blas"):  # on small tables, threads mostly wait for each other
        for pair in combinations(range(len(chains)), 2):
            first, second = (chains[chain] for chain in pair)
            agreement[list(pair)] += _pair(first, second)[2].sum() / max(len(first), len(second))
    # Two chains always tie, and rounding must not decide.
    return int(np.argmax(np.round(agreement, 9)))
