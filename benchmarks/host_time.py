"""The CPU seconds that a default fit on an accelerator leaves to the host's own code.

The fit runs on the CPU in an accelerator's shapes, with one thread for the host. The search is
whole. The chains' sweeps are cut short, since the host does not take part in them.

The corpus is the million documents of `benchmarks.scale`. It needs JAX's plugin for CUDA.
"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest import mock

import jax

from benchmarks.cards import CARDS
from benchmarks.compiled import report_programs
from benchmarks.output import print_header, print_row
from benchmarks.processes import in_new_process
from benchmarks.programs import Call, as_on_an_accelerator
from benchmarks.scale import read_corpus, write_corpus
from jaxnrt import NRT
from jaxnrt.fitting.backends.jax.backend import JaxBackend
from jaxnrt.fitting.backends.jax.chains import JaxChains
from jaxnrt.fitting.job import Job
from jaxnrt.fitting.nrt import Tuner

STAGES = {
    "Colouring and layout": (JaxBackend, "__init__"),
    "Search": (Tuner, "_search"),
    "Trials of the links": (Tuner, "_weigh_links"),
    "Start and sampling": (Job, "run"),
}


class Clock:
    """This thread's CPU seconds by stage. XLA's own, in calls of programs, stand apart."""

    def __init__(self) -> None:
        self.seconds: Counter[str] = Counter()
        self._stage, self._since = "Priors and results", time.thread_time()

    def switch(self, stage: str) -> str:
        now, before = time.thread_time(), self._stage
        self.seconds[before] += now - self._since
        self._stage, self._since = stage, now
        return before

    def timing(self, stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any, **options: Any) -> Any:
            before = self.switch(stage)
            try:
                return function(*arguments, **options)
            finally:
                self.switch(before)

        return run


def tracing_seconds(calls: list[Call]) -> float:
    """Python's share of compiling, which the clock leaves with XLA's."""
    jax.clear_caches()
    start = time.thread_time()
    for call in calls:
        call.program.lower(*call.arguments, **call.options)
    return time.thread_time() - start


def one_sweep(
    chains: JaxChains, num_sweeps: int, *, keep: bool, advance: Any = JaxChains.advance
) -> Any:
    trace = advance(chains, 1, keep=keep)
    return {name: draws.repeat(num_sweeps, axis=1) for name, draws in trace.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=10**6)
    parser.add_argument(
        "--cards", nargs="*", choices=CARDS, default=["H100"], help="to compile for"
    )
    arguments = parser.parse_args()
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_compilation_cache", False)
    with tempfile.TemporaryDirectory() as folder:
        in_new_process(write_corpus, Path(folder), arguments.documents)
        corpus = read_corpus(Path(folder))
    clock = Clock()
    with ExitStack() as stack:
        calls = stack.enter_context(as_on_an_accelerator(lambda call: clock.timing("XLA", call)))
        for stage, (owner, name) in STAGES.items():
            timed = clock.timing(stage, getattr(owner, name))
            stack.enter_context(mock.patch.object(owner, name, timed))
        stack.enter_context(mock.patch.object(JaxChains, "advance", one_sweep))
        stack.enter_context(mock.patch("jaxnrt.fitting.backends.jax.backend.JAX_PACE", 1))
        stack.enter_context(mock.patch("jaxnrt.samplers.nrt.FIELD_BURN_IN", 2))
        options = {"num_warmup": 25, "num_samples": 25, "num_threads": 1, "random_state": 0}
        model = NRT(backend="jax", **options).fit(corpus)
    clock.switch("")
    del clock.seconds["XLA"]
    clock.seconds["Tracing"] = tracing_seconds(list(calls.values()))
    print(f"{corpus}; the search found {model.tuning_['searched_topics'][0]} topics")
    print_header(*clock.seconds, "Together", num_left=0)
    print_row(*clock.seconds.values(), clock.seconds.total())
    if arguments.cards:
        report_programs(calls.values(), arguments.cards)


if __name__ == "__main__":
    main()
