"""Time and memory of `jaxnrt.read` on invented exports, with 40 references a record.

    python -m benchmarks.large_exports write FOLDER 100000     # scopus.csv, wos.txt, openalex.jsonl
    python -m benchmarks.large_exports read FOLDER/scopus.csv

A quarter of the references cite an earlier record. None of Scopus's has a DOI, and half of Web of
Science's do. Surnames and words are as unevenly used as real ones, and some are not ASCII.

An abstract has 180 words. An outside paper is cited about three times and looked up once, so
references that never repeat take longer.
"""

import csv
import json
import resource
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

import jaxnrt

NUM_REFERENCES, NUM_INSIDE, ABSTRACT_LENGTH = 40, 10, 180
SYLLABLES = [first + last for first in "bcdfghklmnprstvz" for last in ("a", "e", "i", "on", "ur")]


class Paper(NamedTuple):
    number: int
    authors: list[str]
    title: str
    venue: str
    year: int
    volume: int
    page: int


def invented_papers(size, rng):
    """The records, and ten times as many papers outside."""

    def draws(num_words, length, shape):
        words = np.array(["".join(row) for row in rng.choice(SYLLABLES, (num_words, length))], "O")
        words[::97] += "\u0161"
        weights = 1 / np.arange(10, num_words + 10)
        return words[rng.choice(num_words, shape, p=weights / weights.sum())]

    total = 11 * size
    names, venues = draws(50_000, 3, (total, 3)), draws(2000, 4, total)
    words = draws(100_000, 3, 10 * total + ABSTRACT_LENGTH * size)
    titles, abstracts = (
        words[: 10 * total].reshape(total, -1),
        words[10 * total :].reshape(size, -1),
    )
    numbers = rng.integers([1995, 1, 1], [2025, 80, 2000], (total, 3)).tolist()
    papers = [
        Paper(at, [name.title() for name in names[at]], " ".join(titles[at]), venues[at], *own)
        for at, own in enumerate(numbers)
    ]
    return papers, abstracts


def write(folder, size):
    rng = np.random.default_rng(0)
    papers, abstracts = invented_papers(size, rng)
    folder.mkdir(parents=True, exist_ok=True)
    with (
        (folder / "scopus.csv").open("w", encoding="utf-8-sig", newline="") as scopus,
        (folder / "wos.txt").open("w", encoding="utf-8-sig") as wos,
        (folder / "openalex.jsonl").open("w", encoding="utf-8") as openalex,
    ):
        table, num_links = csv.writer(scopus), 0
        table.writerow(SCOPUS_HEADER)
        wos.write("FN Clarivate Analytics Web of Science\nVR 1.0\n")
        for paper, words in zip(papers[:size], abstracts, strict=True):
            inside = set(rng.integers(0, paper.number, NUM_INSIDE) if paper.number else ())
            outside = rng.integers(size, len(papers), NUM_REFERENCES - len(inside))
            cited = [papers[number] for number in (*inside, *outside)]
            abstract = " ".join(words) + f". © {paper.year} A Publisher. All rights reserved."
            table.writerow(scopus_row(paper, abstract, cited))
            wos.write(wos_record(paper, abstract, cited))
            openalex.write(openalex_line(paper, abstract, cited))
            num_links += len(inside)
    print(f"{size:,} records with {num_links:,} citations among them")


SCOPUS_HEADER = [
    "Authors",
    "Title",
    "Year",
    "Source title",
    "Volume",
    "Page start",
    "Abstract",
    "References",
    "EID",
]


def scopus_row(paper, abstract, cited):
    references = "; ".join(
        f"{' A.B., '.join(one.authors)} C., {one.title}, Journal of {one.venue}, {one.volume}, 2, "
        f"pp. {one.page}-{one.page + 9}, ({one.year})"
        for one in cited
    )
    facts = paper.title, paper.year, f"Journal of {paper.venue}", paper.volume, paper.page
    authors = f"{' A.B.; '.join(paper.authors)} C."
    return authors, *facts, abstract, references, f"2-s2.0-{paper.number:011}"


def wos_record(paper, abstract, cited):
    references = "\n   ".join(
        f"{one.authors[0]} AB, {one.year}, J {one.venue.upper()}, V{one.volume}, P{one.page}"
        + (f", DOI 10.5555/{one.number}" if one.number % 2 else "")
        for one in cited
    )
    return (
        f"PT J\nAU {paper.authors[0]}, AB\n   {paper.authors[1]}, C\nTI {paper.title}\n"
        f"SO JOURNAL OF {paper.venue.upper()}\nAB {abstract}\nCR {references}\nPY {paper.year}\n"
        f"VL {paper.volume}\nBP {paper.page}\nDI 10.5555/{paper.number}\n"
        f"UT WOS:{paper.number:015}\nER\n\n"
    )


def openalex_line(paper, abstract, cited):
    index = {}
    for place, word in enumerate(abstract.split()):
        index.setdefault(word, []).append(place)
    work = {
        "id": f"https://openalex.org/W{paper.number}",
        "title": paper.title,
        "publication_year": paper.year,
        "authorships": [{"author": {"display_name": f"Ada {name}"}} for name in paper.authors],
        "abstract_inverted_index": index,
        "referenced_works": [f"https://openalex.org/W{one.number}" for one in cited],
    }
    return json.dumps(work) + "\n"


def memory():
    """Of this process and its workers."""
    total, own = 0, psutil.Process()
    for process in own, *own.children():
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total


def read(path):
    len(jaxnrt.Corpus.from_texts(["word"]).metadata)  # imports would flatter the smaller file
    samples, is_done = [], threading.Event()

    def watch():
        while not is_done.wait(0.2):
            samples.append(memory())

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    corpus = jaxnrt.read(path)
    seconds = time.perf_counter() - start
    is_done.set()
    peak = max([*samples, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024])
    size = path.stat().st_size / 1e6
    print(f"{path}, {size:.0f} MB: {corpus}; {seconds:.1f} s, {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write(Path(sys.argv[2]), int(sys.argv[3]))
    else:
        read(Path(sys.argv[2]))
