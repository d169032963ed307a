"""How often default NRT finds the number of topics that a corpus was drawn from.

The "paper" corpora use the NRT paper's generator, with 100 to 300 linked documents. The others have
3,000 words, no links, and 30 documents of about 100 tokens for each topic, or 1,000 if that is
more. Their topics are even in size, or fall with their rank as in Zipf's law. In the
study of repeats, each of those tokens is a mention that is said 1.4 times on average.
"""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from scipy import sparse

from benchmarks.ledger import Ledger
from benchmarks.output import print_header, print_row
from jaxnrt import NRT, Corpus
from jaxnrt.datasets.synthetic import Planted, make_planted, with_repeats

NUM_WORDS, DOCS_PER_TOPIC, FEWEST_DOCS = 3000, 30, 1000
BURSTINESS = 0.6


def make_sized(num_topics: int, exponent: float, random_state: int) -> Planted:
    """Topics whose sizes go as rank^-exponent, in documents of about 100 tokens and no links."""
    random = np.random.default_rng(random_state)
    num_docs = max(DOCS_PER_TOPIC * num_topics, FEWEST_DOCS)
    sizes = np.arange(1.0, num_topics + 1) ** -exponent
    topics = random.dirichlet(np.full(NUM_WORDS, 0.02), num_topics)
    doc_topics = random.dirichlet(2 * sizes / sizes.sum(), num_docs)
    counts = random.multinomial(random.integers(67, 134, num_docs), doc_topics @ topics)
    return Planted(Corpus(sparse.csr_array(counts)), topics, doc_topics)


GENERATORS: dict[str, Callable[..., Planted]] = {
    "paper, 3": partial(make_planted, 3, 100, 100, 400),
    "paper, 6": partial(make_planted, 6, 200, 100, 600),
    "paper, 12": partial(make_planted, 12, 300, 200, 1000),
} | {
    f"{name}, {count}": partial(make_sized, count, exponent)
    for name, exponent in (("even", 0), ("Zipf", 1))
    for count in (3, 12, 50, 162, 200)
}


def report(
    ledger: Ledger, num_seeds: int, names: Iterable[str] = GENERATORS, backend: str = "native"
) -> None:
    print_header("Generator, true K", "From 1 topic", "From 4 K", "Largest error")
    for name in names:
        truth = int(name.split()[-1])
        jobs = [(name, seed, (1, 4 * truth), backend) for seed in range(num_seeds)]
        found = np.transpose(ledger.results(count_topics, jobs))
        by_start = (" ".join(map(str, counts)) for counts in found)
        print_row(name, *by_start, f"{abs(found / truth - 1).max():.1%}")


def report_repeats(ledger: Ledger, num_seeds: int) -> None:
    print_header("Generator, true K", "Topics", "Burstiness", "Topics with burstiness=0")
    for name in ("paper, 6", "even, 12", "Zipf, 12", "even, 50", "Zipf, 50"):
        fits, plain = (
            ledger.results(fit_repeats, [(name, seed, asked) for seed in range(num_seeds)])
            for asked in ("auto", 0)
        )
        columns = *zip(*fits, strict=True), [count for count, _ in plain]
        print_row(name, *(" ".join(f"{one:.3g}" for one in column) for column in columns))


def fit_repeats(generator: str, seed: int, burstiness: float | str) -> tuple[int, float]:
    corpus = GENERATORS[generator](random_state=seed).corpus
    counts = with_repeats(corpus.counts, BURSTINESS, np.random.default_rng([seed, 1]))
    model = NRT(burstiness=burstiness, num_threads=1, random_state=seed, progress=False)
    model.fit(Corpus(counts, corpus.links))
    return model.num_topics_, model.hyperparameters_["burstiness"]


def count_topics(generator: str, seed: int, starts: tuple[int, ...], backend: str) -> list[int]:
    corpus = GENERATORS[generator](random_state=seed).corpus
    options = {"backend": backend, "num_threads": 1, "random_state": seed, "progress": False}
    models = (NRT(initial_topics=start, **options) for start in starts)
    return [model.fit(corpus).num_topics_ for model in models]
