"""Which back end runs a fit."""

import os
import sys
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

from jaxnrt.corpus import Corpus
from jaxnrt.corpus.notices import warn_at_caller
from jaxnrt.models.backends.speeds import SPEEDS, Work, device_seconds, native_seconds
from jaxnrt.utils.checks import check_choice, check_number, check_whole
from jaxnrt.utils.nvidia import UnusedCardWarning, find_card
from jaxnrt.utils.wording import counted

BACKENDS = "auto", "native", "jax"
MOST_THREADS = 1024


def check_backend(options: Mapping[str, Any]) -> None:
    check_choice("backend", options["backend"], BACKENDS)
    if options["num_threads"] is not None:
        check_whole("num_threads", options["num_threads"], 1)
        check_number("num_threads", options["num_threads"], 1, MOST_THREADS)
    if options["backend"] == "native" and (option := _only_in_jax(options)):
        raise ValueError(f"{option} needs JAX; use backend='jax' or 'auto'")


def choose_backend(
    options: Mapping[str, Any], corpus: Corpus, num_threads: int, chain_threads: int
) -> tuple[str, str]:
    """Its name, and the reason if there was a device to weigh against the CPU.

    One chain can use `chain_threads`. A model with no such option has only JAX.
    """
    if (asked := options.get("backend", "jax")) != "auto":
        return str(asked), ""
    if _only_in_jax(options):
        return "jax", ""
    work, num_chains = Work.of(options, corpus.num_tokens), int(options["num_chains"])
    is_rtm = "link_function" in options  # whose chains have one thread each
    busy = min(num_threads, num_chains * (1 if is_rtm else chain_threads))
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
    from jaxnrt.models.backends.jax import would_fit
    from jaxnrt.samplers.chains.memory import pool_bytes

    card, pool = device.device_kind, pool_bytes(device)
    if pool and not would_fit(corpus, options, work.num_topics, pool):
        return "native", f"too large for the {card}"
    if on_cpu < device_seconds(work, num_chains, card, SPEEDS):
        return "native", f"sooner than the {card}"
    return "jax", f"sooner than {counted(busy, 'thread')}"


def find_accelerator() -> Any:
    """JAX's default device, unless that is a CPU."""
    from jaxnrt.kernels.xla import default_device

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


def _only_in_jax(options: Mapping[str, Any]) -> str:
    if options.get("field") == "beta":
        return "field='beta'"
    return "" if options.get("devices", 1) == 1 else f"devices={options['devices']!r}"
