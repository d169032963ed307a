"""One call of `fit`: its corpus, back end, threads, progress bar and checkpoint."""

import copy
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from jaxnrt.corpus import Corpus
from jaxnrt.corpus.structure import has_structure
from jaxnrt.fitting import memory
from jaxnrt.fitting.backends import Backend
from jaxnrt.fitting.backends.choice import choose_backend, warn_of_unused_card
from jaxnrt.fitting.backends.native import NativeBackend
from jaxnrt.fitting.checkpoint import Checkpoint
from jaxnrt.fitting.checkpoint_file import open_checkpoint, shared_seed
from jaxnrt.fitting.driver import STAGES, Probe, Progress, run_chain
from jaxnrt.fitting.lengths import FIXED, Length, Rule
from jaxnrt.fitting.search import search_bytes
from jaxnrt.metrics.shared_references import with_shared_references
from jaxnrt.native.cells import Text, useful_threads
from jaxnrt.native.threads import Threads, start_threads
from jaxnrt.posterior.chain import Chain
from jaxnrt.posterior.trace import Trace
from jaxnrt.utils.archive import Arrays
from jaxnrt.utils.files import FilePath

Seed = tuple[int, ...]
# Each use of random numbers has a stream of its own.
STARTS, HOLDING_OUT, TRIALS, CHAINS, MOVES = 1, 2, 3, 4, 5


@dataclass(frozen=True)
class Job:
    corpus: Corpus  # its `links` include any ties by shared references
    options: Mapping[str, Any]  # as they hold for this fit
    text: Text
    backend: Backend
    seed: Seed
    threads: Threads
    progress: Progress
    checkpoint: Checkpoint
    cautions: list[str] = field(default_factory=list)  # to be warned of after the fit
    tuning: dict[str, Any] = field(default_factory=dict)  # what the search and the trials found

    @property
    def chain_seed(self) -> Seed:
        return *self.seed, CHAINS

    @cached_property
    def has_structure(self) -> bool:
        """A stray copy of a text is no subject, but copies that are a tenth of the corpus are."""
        originals = self.corpus.details.originals
        is_many = np.bincount(originals)[originals] >= len(originals) / 10
        rows = np.flatnonzero(is_many | (originals == np.arange(len(originals))))
        return has_structure(self.corpus.counts, rows)

    def run(
        self,
        chain: Chain,
        find_starts: Callable[[], list[Arrays]],
        length: Length,
        stages: tuple[str, str] = STAGES,
        rule: Rule = FIXED,
    ) -> tuple[Trace, Length]:
        watchers = Probe(self.corpus.counts), self.progress, self.checkpoint
        return run_chain(chain, find_starts, length, *watchers, stages, rule)

    def check_search(self, text: Text, num_topics: int) -> None:
        """The host's memory. `text` is the corpus's, or the search's sample of it."""
        needed = search_bytes(text, num_topics, self.backend.sweeper.most_tokens)
        needed += self.text.words.nbytes + self.corpus.links.indices.nbytes
        memory.check_memory(needed, memory.host_bytes(), 1, num_topics)


@contextmanager
def open_job(
    kind: str, options: Mapping[str, Any], corpus: Corpus, path: FilePath | None
) -> Iterator[Job]:
    """`options` have been checked. A model with no `backend` among them has only JAX."""
    if corpus.num_tokens == 0:
        raise ValueError("the corpus has no tokens: every document is empty")
    with start_threads(options.get("num_threads")) as threads, ExitStack() as stack:
        text, tied = Text.of(corpus.counts), copy.copy(corpus)
        tied.links = with_shared_references(corpus, options.get("shared_references", 0))
        name, reason = choose_backend(
            options, corpus, threads.count, useful_threads(corpus.num_tokens)
        )
        make: Callable[[Corpus], Backend] = partial(NativeBackend, text=text, threads=threads)
        if name == "jax":
            from jaxnrt.fitting.backends.jax.backend import JaxBackend
            from jaxnrt.fitting.backends.jax.compile_cache import keeping_programs
            from jaxnrt.fitting.backends.jax.memory import explaining_exhaustion

            stack.enter_context(explaining_exhaustion())
            stack.enter_context(keeping_programs())
            make = partial(JaxBackend, text=text, options=options)
        backend = make(tied)
        if not reason:
            warn_of_unused_card(options, name)
        seed = np.random.SeedSequence(options["random_state"]).generate_state(2)
        common = {**options, "has_checkpoint": path is not None}
        seed = shared_seed(seed, common, corpus, backend.hosts)
        checkpoint = Checkpoint(hosts=backend.hosts)
        if path is not None:
            checkpoint, seed = open_checkpoint(path, kind, options, corpus, backend.hosts, seed)
        if checkpoint.has("before_repeats") and "shared_references" in options:
            options = {**options, "shared_references": 0}  # it goes on as it began, without ties
            if tied.links is not corpus.links:
                del backend  # its tables must not be held twice
                tied, backend = corpus, make(corpus)
        description = f"{backend.description}; {reason}" if reason else backend.description
        with Progress(description, shown=options["progress"]) as progress:
            backend.report_memory = progress.needs
            key = tuple(seed.tolist())
            yield Job(tied, options, text, backend, key, threads, progress, checkpoint)
