"""An invented Scopus export whose words, authors and references follow planted subjects."""

import csv
from pathlib import Path

import numpy as np

from benchmarks.large_exports import SCOPUS_HEADER, SYLLABLES, invented_papers, scopus_row

SUBJECTS, SUBJECTS_OF_A_PAPER, WORDS, OWN_WORDS = 40, 3, 30_000, 1500
SENTENCES, SENTENCE_LENGTH, TITLE_LENGTH, KEYWORDS = 8, 15, 8, 4
INSIDE, OUTSIDE, WITHIN_SUBJECT = 5, 15, 0.8
STOP_WORDS, STOP_SHARE = ["the", "of", "and", "in", "to", "a", "we", "is", "for", "with"], 0.35


def write_papers(known: Path, new: Path, size: int) -> None:
    """`size` papers, and a tenth as many later ones that cite them."""
    random, total = np.random.default_rng(0), size + size // 10
    papers, _ = invented_papers(total, random)
    subjects = random.integers(SUBJECTS, size=(total, SUBJECTS_OF_A_PAPER))
    words = _words(random, subjects, TITLE_LENGTH + KEYWORDS + SENTENCES * SENTENCE_LENGTH)
    titles, keywords, abstracts = np.split(words, [TITLE_LENGTH, TITLE_LENGTH + KEYWORDS], axis=1)
    is_stop = random.random(abstracts.shape) < STOP_SHARE
    abstracts[is_stop] = random.choice(STOP_WORDS, is_stop.sum())
    for number, title in enumerate(titles):
        year = 1995 + 30 * number // total
        papers[number] = papers[number]._replace(title=" ".join(title).capitalize(), year=year)

    rows, earlier = [], [[] for _ in range(SUBJECTS)]
    for number, subject in enumerate(subjects[:, 0]):
        pools = (
            earlier[subject] if is_alike else range(number)
            for is_alike in random.random(INSIDE) < WITHIN_SUBJECT
        )
        inside = {pool[random.integers(len(pool))] for pool in pools if pool}
        outside = total + subject + SUBJECTS * _ranks(random, 10 * total // SUBJECTS, OUTSIDE)
        cited = [papers[one] for one in (*inside, *set(outside))]
        sentences = abstracts[number].reshape(SENTENCES, -1)
        abstract = " ".join(f"{' '.join(one).capitalize()}." for one in sentences)
        more = "; ".join(keywords[number]), random.geometric(0.05)
        rows.append([*scopus_row(papers[number], abstract, cited), *more])
        earlier[subject].append(number)
    for path, part in (known, rows[:size]), (new, rows[size:]):
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows([[*SCOPUS_HEADER, "Author Keywords", "Cited by"], *part])


def _words(random: np.random.Generator, subjects: np.ndarray, length: int) -> np.ndarray:
    """Each paper's first subject is its largest."""
    vocabulary = np.array(["".join(row) for row in random.choice(SYLLABLES, (WORDS, 3))], object)
    own = random.integers(WORDS, size=(SUBJECTS, OWN_WORDS))
    shares = -np.sort(-random.dirichlet(np.ones(SUBJECTS_OF_A_PAPER), len(subjects)))
    topics = np.repeat(subjects.ravel(), random.multinomial(length, shares).ravel())
    topics = random.permuted(topics.reshape(-1, length), axis=1)
    return vocabulary[own[topics, _ranks(random, OWN_WORDS, topics.shape)]]


def _ranks(random: np.random.Generator, size: int, shape: int | tuple[int, ...]) -> np.ndarray:
    """Below `size`, and about as uneven as Zipf's law has them."""
    return (size ** random.random(shape)).astype(int) - 1
