"""Which back end runs a fit, by about how long each would take."""

import os
import re
import sys
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any, NamedTuple

from jaxnrt.corpus import Corpus
from jaxnrt.corpus.notices import warn_at_caller
from jaxnrt.fitting.plan import JAX_PACE, MOST_TOKENS, count_chains, only_in_jax
from jaxnrt.utils.checks import is_whole
from jaxnrt.utils.nvidia import UnusedCardWarning, find_card
from jaxnrt.utils.wording import counted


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
# What a default fit comes to.
USUAL_TOPICS, SEARCH_SWEEPS, USUAL_SWEEPS = 200, 500, 350
SHORT_WARMUP, LONG_WARMUP = 50, 1000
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
        is_short = is_searched and options["num_chains"] in (1, "auto")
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


def choose_backend(
    options: Mapping[str, Any], corpus: Corpus, num_threads: int, chain_threads: int
) -> tuple[str, str]:
    """Its name, and the reason if there was a device to weigh against the CPU.

    One chain can use `chain_threads`. A model with no such option has only JAX.
    """
    if (asked := options.get("backend", "jax")) != "auto":
        return str(asked), ""
    if only_in_jax(options):
        return "jax", ""
    work, num_chains = Work.of(options, corpus.num_tokens), count_chains(options, corpus.num_tokens)
    busy = min(num_threads, num_chains * chain_threads)
    on_cpu = native_seconds(work, num_chains, busy, SPEEDS)
    # JAX is slow to load, and so is asked only if its answer matters, or the user named a device.
    platforms = os.environ.get("JAX_PLATFORMS", "")
    if "jax" not in sys.modules and platforms in ("", "cpu"):
        if platforms or not any(map(find_spec, ("jax_plugins", "libtpu"))):
            return "native", ""
        if on_cpu < SPEEDS.compile_seconds:
            return "native", "done before JAX would have compiled"
    if not (device := find_accelerator()):
        return "native", ""
    from jaxnrt.fitting.backends.jax.backend import would_fit
    from jaxnrt.fitting.backends.jax.memory import pool_bytes

    card, pool = device.device_kind, pool_bytes(device)
    if pool and not would_fit(corpus, options, work.num_topics, pool):
        return "native", f"too large for the {card}"
    if on_cpu < device_seconds(work, num_chains, card, SPEEDS):
        return "native", f"sooner than the {card}"
    return "jax", f"sooner than {counted(busy, 'thread')}"


def find_accelerator() -> Any:
    """JAX's default device, unless that is a CPU."""
    from jaxnrt.samplers.kernels.xla import default_device

    try:
        device = default_device()
    except RuntimeError as error:  # a plugin that cannot start need not stop a native fit
        warn_at_caller(
            f"this fit runs on the CPU: {' '.join(str(error).split())}", UnusedCardWarning
        )
        return None
    return None if device.platform == "cpu" else device


def warn_of_unused_card(options: Mapping[str, Any], backend: str) -> None:
    """Unless the user chose the CPU. JAX uses NVIDIA's cards only on Linux."""
    if options.get("backend") == "native" or sys.platform != "linux" or _is_cpu_chosen():
        return
    if (backend == "jax" and find_accelerator()) or not (card := find_card()):
        return
    remedy = "JAX needs driver 525 and compute capability 5.2, or later"
    if card.jax_build:
        remedy = f"run pip install --upgrade '{card.jax_build}'"
        if find_spec("jax_plugins"):
            remedy = f"see why with python -c 'import jax; jax.devices()', or {remedy}"
    warn_at_caller(
        f"this fit runs on the CPU, since JAX cannot use the {card}; {remedy}. "
        "To keep to the CPU in silence, set JAX_PLATFORMS=cpu",
        UnusedCardWarning,
    )


def _is_cpu_chosen() -> bool:
    chosen = os.environ.get("JAX_PLATFORMS")
    if jax := sys.modules.get("jax"):
        chosen = jax.default_device.value or jax.config.jax_platforms
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return is_hidden or str(getattr(chosen, "platform", chosen)).startswith("cpu")
