"""About how long a fit would take on each back end, for `backend="auto"`."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from jaxnrt.tuning.settings import MOST_TOKENS
from jaxnrt.utils.checks import is_whole


class Speeds(NamedTuple):
    """`python -m benchmarks.accelerator` measures these and prints the line to put below."""

    native_token_seconds: float  # for a token in a sweep, on one thread and with few topics
    device_token_bytes: float  # the same, as the device's seconds times its bandwidth
    device_sweep_seconds: float  # for a sweep of any size
    compile_seconds: float  # for starting JAX and compiling a fit


# The first was measured on an AMD EPYC. The others are estimates from compiled programs.
SPEEDS = Speeds(2.6e-8, 600, 3e-4, 20)
# So many topics double the time of a token.
NATIVE_TOPICS, DEVICE_TOPICS = 400, 150
# What a default fit comes to. JAX's uncollapsed sweeps mix more slowly, by the factor JAX_PACE.
USUAL_TOPICS, SEARCH_SWEEPS, USUAL_SWEEPS = 200, 500, 350
SHORT_WARMUP, LONG_WARMUP = 50, 1000
JAX_PACE = 3
# In GB/s, from the makers' figures. Any other card counts as the slowest.
BANDWIDTHS = {"B200": 8000, "H200": 4800, "H100": 3350, "A100": 1555, "V100": 900, "L40S": 864}
BANDWIDTHS |= {"TPU": 819, "A10G?": 600, "T4": 320, "L4": 300}


class Work(NamedTuple):
    """Of one chain."""

    num_tokens: int
    num_topics: int
    start_sweeps: float  # in sweeps of all tokens
    given_sweeps: int  # the same on both back ends
    auto_sweeps: int  # as the native back end would choose them

    @classmethod
    def of(cls, options: Mapping[str, Any], num_tokens: int) -> "Work":
        is_searched = options.get("search")
        start = SEARCH_SWEEPS * min(MOST_TOKENS / num_tokens, 1) if is_searched else 0
        is_short = is_searched and options["num_chains"] == 1
        usual = {
            "num_warmup": SHORT_WARMUP if is_short else LONG_WARMUP,
            "num_samples": USUAL_SWEEPS,
        }
        given = {name: int(options[name]) for name in usual if is_whole(options[name], 0)}
        auto = sum(usual[name] for name in usual.keys() - given)
        start = options.get("num_start_sweeps", start)
        return cls(num_tokens, _expected_topics(options), start, sum(given.values()), auto)


def _expected_topics(options: Mapping[str, Any]) -> int:
    limit, initial = options.get("max_topics"), options.get("initial_topics")
    if limit and options["sampler"] == "truncated":
        return int(limit)
    expected = options["num_topics"] or USUAL_TOPICS
    if is_whole(initial, 1) and not options["search"]:
        expected = initial
    return int(min(expected, limit or expected))


def native_seconds(work: Work, num_chains: int, num_threads: int, speeds: Speeds) -> float:
    """`num_threads` are those that the chains can keep busy."""
    sweep = work.num_tokens * speeds.native_token_seconds * (1 + work.num_topics / NATIVE_TOPICS)
    num_sweeps = work.start_sweeps + work.given_sweeps + work.auto_sweeps
    return num_chains * num_sweeps * sweep / num_threads


def device_seconds(work: Work, num_chains: int, card: str, speeds: Speeds) -> float:
    moved = work.num_tokens * speeds.device_token_bytes * (1 + work.num_topics / DEVICE_TOPICS)
    sweep = num_chains * moved / bandwidth(card) + speeds.device_sweep_seconds
    num_sweeps = work.start_sweeps + work.given_sweeps + JAX_PACE * work.auto_sweeps
    return speeds.compile_seconds + num_sweeps * sweep


def bandwidth(card: str) -> float:
    """In bytes a second."""
    known = (rate for name, rate in BANDWIDTHS.items() if re.search(rf"\b{name}\b", card))
    return 1e9 * next(known, min(BANDWIDTHS.values()))
