"""What is recorded of each sweep. No quantity depends on the topics' labels."""

from collections.abc import Callable, Iterable

import numpy as np

# Arrays of shape (chains, sweeps), by name.
Trace = dict[str, np.ndarray]
# Every trace has these, also that of an earlier release.
ESSENTIAL = "active_topics", "log_likelihood"
LARGE_SHARE = 0.01


def trace_of(
    log_likelihood: np.ndarray, sizes: np.ndarray, shares_on: np.ndarray | None = None
) -> Trace:
    """From each slot's mentions and, for NRT, its share of the documents with r = 1.

    Both have the shape (chains, sweeps, slots). Topics count by their share of the mentions, so
    free slots, which differ between the back ends, add nothing.
    """
    from scipy.special import entr  # opening a model needs no SciPy

    shares = sizes / np.maximum(sizes.sum(axis=-1, keepdims=True, dtype=np.float64), 1)
    trace = {
        "active_topics": np.count_nonzero(sizes, axis=-1).astype(np.int32),
        "log_likelihood": log_likelihood.astype(np.float32),
        "topic_entropy": entr(shares).sum(axis=-1).astype(np.float32),
        "large_topics": (shares > LARGE_SHARE).sum(axis=-1, dtype=np.int32),
    }
    if shares_on is not None:
        trace["indicator_share"] = (shares * shares_on).sum(axis=-1).astype(np.float32)
    return trace


def count_sweeps(trace: Trace) -> int:
    return trace["log_likelihood"].shape[1]


def joined(traces: Iterable[Trace]) -> Trace:
    """One after another."""
    return _combined(list(traces), np.hstack)


def stacked(traces: Iterable[Trace]) -> Trace:
    """Of different chains."""
    return _combined(list(traces), np.vstack)


def _combined(traces: list[Trace], stack: Callable[[list[np.ndarray]], np.ndarray]) -> Trace:
    """The quantities that all have, since a checkpoint of an earlier release has fewer."""
    shared = (name for name in traces[-1] if all(name in trace for trace in traces))
    return {name: stack([trace[name] for trace in traces]) for name in shared}
