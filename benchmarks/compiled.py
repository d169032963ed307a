"""What the real programs would do on an H100 and a T4, read from them as XLA compiles them.

It needs JAX's plugin for CUDA, but no card. The times on a card are estimates.

The large corpus has 1M documents, 100M tokens, 50,000 words under Zipf's law, and 5M links with
degrees under a power law of exponent 2.5. Counts are of one warm-up sweep of the slice sampler,
padding included. A launch is a kernel or a copy, times the turns of its loops. A kernel reads each
operand once at most, and an update in place writes the cells that it is given. An estimate is those
bytes at the card's full bandwidth, plus 4 microseconds a launch.
"""

import argparse
from collections.abc import Iterable

import jax
import numpy as np

from benchmarks.cards import CARDS, Compiled, Module, compile_for
from benchmarks.corpora import CORPORA
from benchmarks.output import print_header, print_row
from benchmarks.programs import Call, as_on_an_accelerator, chunk_arguments, lay_out
from benchmarks.zipf import CORA_SIZES, LARGE_SIZES, zipf_corpus
from jaxnrt import NRT, Corpus
from jaxnrt.fitting.backends.choice import bandwidth
from jaxnrt.fitting.backends.jax.chains import run_chunk
from jaxnrt.fitting.backends.jax.memory import Footprint
from jaxnrt.samplers.data import Data

LAUNCH_SECONDS = 4e-6
# Documents, words, tokens and links; and for each, the kinds of chain, their slots and number.
MEMORY_GRID = {
    CORA_SIZES: [("binary", 128, 1), ("binary", 256, 16), ("lda", 50, 4)],
    (40_000, 20_000, 4 * 10**6, 200_000): [
        ("binary", 256, 16),
        ("binary", 64, 4),
        ("beta", 384, 2),
    ],
    (8000, 30_000, 12 * 10**6, 100_000): [("binary", 256, 1), ("binary", 512, 4), ("rtm", 50, 1)],
    (250_000, 8000, 5 * 10**6, 10**6): [("binary", 192, 1), ("binary", 96, 8), ("ctm", 64, 1)],
    (30_000, 150_000, 3 * 10**6, 50_000): [("binary", 384, 1), ("binary", 128, 8)],
    LARGE_SIZES: [("binary", 128, 1), ("binary", 192, 2), ("binary", 1024, 1)],
}


def compile_chunk(card: str, data: Data, kind: str, capacity: int, num_chains: int) -> Compiled:
    return compile_for(card, run_chunk, *chunk_arguments(data, kind, capacity, num_chains))


def report_sweeps(cards: list[str]) -> None:
    """One warm-up sweep of the slice sampler."""
    print_header(
        *("Corpus", "Card", "K", "Chains", "Launches", "Read, GB", "Written, GB", "Host waits"),
        *("Memory, GB", "Compiling, s", "Estimated ms"),
        num_left=2,
    )
    cases = {"cora": [(128, 1), (128, 16)], "large": [(128, 1), (1024, 1)]}
    for name, sizes in cases.items():
        corpus = zipf_corpus(*LARGE_SIZES) if name == "large" else CORPORA[name]()
        for capacity, num_chains in sizes:
            data = lay_out(corpus, num_chains)
            for card in cards:
                compiled = compile_chunk(card, data, "binary", capacity, num_chains)
                work = Module(compiled.text).turn()
                seconds = (work.read + work.written) / bandwidth(card)
                seconds += work.num_launches * LAUNCH_SECONDS
                read, written = (f"{size / 1e9:.3g}" for size in (work.read, work.written))
                print_row(
                    *(name, card, capacity, num_chains, work.num_launches, read, written),
                    *(work.host_waits, f"{compiled.memory / 1e9:.3g}", compiled.seconds),
                    f"{seconds * 1e3:.3g}",
                )


def report_memory(cards: list[str]) -> None:
    """The estimate that decides what is refused and how chains are grouped, over XLA's count."""
    print_header("Documents, words, tokens", "Kind", "K", "Chains", "Estimate, GB", *cards)
    for sizes, cases in MEMORY_GRID.items():
        corpus = zipf_corpus(*sizes)
        for kind, capacity, num_chains in cases:
            data = lay_out(corpus, num_chains)
            ours = Footprint.of(data, kind, capacity, is_cpu=False).total(num_chains)
            theirs = (compile_chunk(card, data, kind, capacity, num_chains) for card in cards)
            row = ", ".join(f"{size:,}" for size in sizes[:3]), kind, capacity, num_chains
            print_row(*row, f"{ours / 1e9:.3g}", *(ours / one.memory for one in theirs), digits=2)


def report_programs(calls: Iterable[Call], cards: list[str]) -> None:
    print_header("Program", *(f"{card}, CPU seconds" for card in cards))
    totals = np.zeros(len(cards))
    for call in calls:
        given = call.program, *call.arguments
        seconds = [compile_for(card, *given, **call.options).seconds for card in cards]
        totals += seconds
        print_row(call.name, *seconds)
    print_row("All", *totals.tolist())


def programs_of_fit(corpus: Corpus, seed: int) -> dict[str, Call]:
    """A default fit runs on the CPU, in an accelerator's shapes."""
    with as_on_an_accelerator() as calls:
        NRT(backend="jax", random_state=seed, progress=False).fit(corpus)
    return calls


def report_fit(cards: list[str]) -> None:
    """All that a default fit of Cora compiles. benchmarks.host_time has that of a large one."""
    report_programs(programs_of_fit(CORPORA["cora"](), 0).values(), cards)


def report_reuse(_: list[str]) -> None:
    """How often a corpus keeps the shapes of its layout when it loses 1 to 5% of its documents."""
    print_header("Corpus", "Pairs", "Same shapes")
    random = np.random.default_rng(0)
    names = "cora", "cora-abstracts", "vispub", "pubmed"
    corpora = {name: CORPORA[name] for name in names}
    corpora["invented, 40M tokens"] = lambda: zipf_corpus(200_000, 50_000, 4 * 10**7, 10**6)
    for name, load in corpora.items():
        corpus, num_same = load(), 0
        num_pairs = 100 if name in CORPORA else 30
        for _pair in range(num_pairs):
            order = random.permutation(len(corpus))
            size = len(corpus) * random.uniform(0.5, 1)
            sizes = int(size), int(size * random.uniform(0.95, 0.99))
            first, second = (shapes_of(corpus, np.sort(order[:size])) for size in sizes)
            num_same += first == second
        print_row(name, num_pairs, f"{num_same / num_pairs:.0%}")


def shapes_of(corpus: Corpus, docs: np.ndarray) -> object:
    counts = corpus.counts[docs]
    part = Corpus(counts[:, counts.sum(axis=0) > 0], corpus.links[docs][:, docs])
    leaves, tree = jax.tree.flatten(lay_out(part))
    return [leaf.shape for leaf in leaves], tree


STUDIES = {
    "sweeps": report_sweeps,
    "fit": report_fit,
    "memory": report_memory,
    "reuse": report_reuse,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", nargs="+", choices=STUDIES, default=list(STUDIES))
    parser.add_argument("--cards", nargs="+", choices=CARDS, default=list(CARDS))
    arguments = parser.parse_args()
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_compilation_cache", False)
    print(f"jax {jax.__version__}")
    for study in arguments.studies:
        STUDIES[study](arguments.cards)


if __name__ == "__main__":
    main()
