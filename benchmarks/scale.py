"""Time and peak memory of default fits: a million documents, and a tenth of that.

Each fit runs in a new process. The corpora have 100 planted topics and 50,000 words. Each document
mixes four topics, and four links in five join documents with the same largest one.
"""

import argparse
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks.output import print_header, print_row
from benchmarks.processes import in_new_process
from jaxnrt import NRT, Corpus

WORDS, TOPICS, TOKENS_PER_DOCUMENT, LINKS_PER_DOCUMENT = 50_000, 100, 100, 5
TOPICS_PER_DOCUMENT, WORD_CONCENTRATION, LINKS_WITHIN_TOPICS = 4, 0.01, 0.8
TABLE_SIZE, BLOCK_DOCUMENTS = 2**16, 50_000


def write_corpus(folder: Path, num_documents: int) -> None:
    """Each document mixes a few topics, and most links join documents with the same largest one."""
    random = np.random.default_rng(0)
    # A topic is a table of words, from which its tokens pick evenly.
    topics = random.dirichlet(np.full(WORDS, WORD_CONCENTRATION), TOPICS)
    tables = np.array([random.choice(WORDS, TABLE_SIZE, p=topic) for topic in topics], np.int32)
    own = random.integers(TOPICS, size=(num_documents, TOPICS_PER_DOCUMENT))
    blocks = []
    for block in np.array_split(own, -(-num_documents // BLOCK_DOCUMENTS)):
        shares = -np.sort(-random.dirichlet(np.ones(TOPICS_PER_DOCUMENT), len(block)))
        lengths = random.poisson(TOKENS_PER_DOCUMENT, len(block))
        token_topics = np.repeat(block.ravel(), random.multinomial(lengths, shares).ravel())
        words = tables[token_topics, random.integers(TABLE_SIZE, size=len(token_topics))]
        entries = np.ones_like(words), words, np.append(0, lengths.cumsum())
        blocks.append(Corpus(sparse.csr_array(entries, (len(block), WORDS))).counts)
    sparse.save_npz(folder / "counts.npz", sparse.vstack(blocks), compressed=False)

    by_topic, sizes = np.argsort(own[:, 0]), np.bincount(own[:, 0], minlength=TOPICS)
    sources, anywhere = random.integers(num_documents, size=(2, LINKS_PER_DOCUMENT * num_documents))
    topic = own[sources, 0]
    alike = by_topic[(sizes.cumsum() - sizes)[topic] + random.integers(sizes[topic])]
    targets = np.where(random.random(len(sources)) < LINKS_WITHIN_TOPICS, alike, anywhere)
    np.save(folder / "links.npy", np.column_stack([sources, targets]))


def read_corpus(folder: Path) -> Corpus:
    return Corpus(sparse.load_npz(folder / "counts.npz"), np.load(folder / "links.npy"))


def measure(folder: Path) -> tuple[str, int, int, float, float]:
    """The corpus, the topics, the kept sweeps, the fit's seconds and the process's peak GB."""
    corpus = read_corpus(folder)
    start = time.perf_counter()
    model = NRT(random_state=0, progress=sys.stderr.isatty()).fit(corpus)
    seconds, unit = time.perf_counter() - start, 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    return str(corpus), model.num_topics_, model.trace_["active_topics"].shape[1], seconds, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, nargs="+", default=[10**5, 10**6])
    print_header("Corpus", f"Topics found of {TOPICS}", "Kept sweeps", "Fit", "Peak memory")
    for num_documents in parser.parse_args().documents:
        # Processes of their own, as a peak of memory never falls.
        with tempfile.TemporaryDirectory() as folder:
            in_new_process(write_corpus, Path(folder), num_documents)
            *facts, seconds, peak = in_new_process(measure, Path(folder))
        print_row(*facts, f"{seconds:.0f} s", f"{peak:.1f} GB")


if __name__ == "__main__":
    main()
