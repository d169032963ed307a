"""The size of the report of a large corpus, and how soon it answers in headless Chromium.

python -m benchmarks.large_report [DOCUMENTS]

The model is made up, since only its size matters. The titles draw their words from vispub's, and
each document has a DOI, three authors, a venue, a year and ten citations.
"""

import argparse
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy import sparse
from selenium import webdriver

from benchmarks.output import print_header, print_row
from jaxnrt import LDA, Corpus, datasets, report
from jaxnrt.corpus.links import RowPairs
from jaxnrt.fitting.estimate import Estimate
from jaxnrt.models.fitted import Fitted

NUM_TOPICS, NUM_FIELDS, NUM_WORDS, LENGTH, CITATIONS = 200, 25, 20_000, 80, 10
VIEWS = (
    "theme/0",
    "map",
    "citations/0/0",
    "document/2-s2.0-85000000999",
    "search/volume",
    "search/flow",
    "search/hierarchical edge bundling of the paralel coordinates",
)
WHEN_DRAWN = """
const done = arguments[0], view = document.getElementById("view");
const wait = () => view.dataset.address === location.hash
  ? requestAnimationFrame(() => setTimeout(done)) : setTimeout(wait, 5);
wait();
"""


def made_up_model(size: int) -> LDA:
    rng, rows = np.random.default_rng(0), np.arange(size)
    doc_topics = rng.gamma(0.03, size=(size, NUM_TOPICS)) + 1e-6
    doc_topics[rows, rows % NUM_FIELDS] += 2
    doc_topics /= doc_topics.sum(axis=1, keepdims=True)
    sources = np.repeat(rows, LENGTH)
    words = (sources % NUM_FIELDS * 700 + rng.zipf(1.2, len(sources))) % NUM_WORDS
    counts = sparse.csr_array((np.ones(len(words), int), (sources, words)), (size, NUM_WORDS))
    citing = np.repeat(rows, CITATIONS)
    cited = rng.integers(citing + 1)
    cited -= (cited - citing) % NUM_FIELDS * (rng.random(len(cited)) < 0.6)
    ids = [f"2-s2.0-{85_000_000_000 + row}" for row in rows]
    corpus = Corpus(counts, RowPairs(np.c_[citing, cited.clip(0)]), ids=ids)
    topics = rng.dirichlet(np.full(NUM_WORDS, 0.05), NUM_TOPICS)
    chain = Estimate(topics, doc_topics, doc_topics.mean(axis=0), {"alpha": np.ones(NUM_TOPICS)})
    trace = {"active_topics": np.full((1, 50), NUM_TOPICS), "log_likelihood": rng.random((1, 50))}
    model = LDA(NUM_TOPICS)
    model.fitted_ = Fitted(
        "LDA", model.get_params(), corpus, (chain,), 0, {"eta": 0.05}, trace, trace, "native"
    )
    pool = np.array(" ".join(datasets.load_vispub().titles).split(), object)
    people = np.array(
        ["".join(name).title() for name in rng.choice([*"aeioubdklmnrst"], (size, 7))]
    )
    metadata = {
        "title": [" ".join(title) for title in rng.choice(pool, (size, 10))],
        "authors": [" A.; ".join(names) for names in rng.choice(people, (size, 3))],
        "venue": [f"Journal of {word}" for word in rng.choice(pool[:1000], size)],
        "year": 1996 + 30 * rows // size,
        "doi": [f"10.1016/j.{number}" for number in rng.integers(10**10, size=size)],
    }
    model.fitted_.keep_catalogue(None, metadata)
    return model


def open_browser() -> webdriver.Chrome:
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = "--headless --disable-gpu --disable-background-networking --window-size=1280,900"
    for flag in (*flags.split(), *["--no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(flag)
    os.environ |= {"SE_OFFLINE": "true", "SE_AVOID_STATS": "true"}
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("documents", nargs="?", type=int, default=100_000)
    model = made_up_model(parser.parse_args().documents)
    with tempfile.TemporaryDirectory() as folder, open_browser() as browser:
        page = Path(folder, "report.html")
        print_header("Step", "Seconds")

        def timed(name: str, step: Callable[[], object]) -> None:
            start = time.perf_counter()
            step()
            print_row(name, time.perf_counter() - start, digits=2)

        def visit(address: str) -> None:
            browser.get(f"{page.as_uri()}#/{address}")
            browser.execute_async_script(WHEN_DRAWN)

        timed("Finding the themes", model.themes)
        timed("Writing the page", lambda: report.write_html(model, page))
        timed("Opening it", lambda: visit(""))
        for address in VIEWS:
            timed(f"Going to {address}", lambda address=address: visit(address))
        visit("theme/0")
        is_whole = "To stay small" not in browser.find_element("id", "view").text
        print(f"\n{page.stat().st_size / 1e6:.1f} MB; it lists every document: {is_whole}")


if __name__ == "__main__":
    main()
