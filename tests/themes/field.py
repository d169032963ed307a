"""An invented field of research, whose subjects, years and citations are known."""

import warnings
from functools import cache
from pickle import dumps, loads
from typing import NamedTuple

import numpy as np

from jaxnrt import LDA, Corpus
from jaxnrt.themes.grouping import Request

SUBJECTS = [
    ["river delta", "boat", "boats", "harbour", "sail", "anchor", "tide"],
    ["string quartet", "violin", "cello", "concert", "piano", "chord", "tempo"],
    ["sour dough", "bread", "flour", "oven", "yeast", "crust", "loaf"],
    ["black hole", "star", "orbit", "comet", "galaxy", "planet", "telescope"],
]
FILLER = ["paper", "present", "approach", "novel", "propose", "show", "result", "method"]
FILLER += ["study", "new", "problem", "technique", "based", "introduce", "work", "provide"]
QUICK = {"num_start_sweeps": 100, "num_samples": 30, "random_state": 0, "progress": False}
YEARS = np.arange(2001, 2011)
# Years by subjects: sailing falls, music is steady, baking rises, and astronomy begins in 2006.
_RISE, _LATE = np.linspace(0.1, 0.25, 10), 0.2 * (YEARS > 2005)
SHARES = np.c_[0.7 - _RISE - _LATE, np.full(10, 0.3), _RISE, _LATE]


class Field(NamedTuple):
    texts: list[str]
    subjects: np.ndarray
    years: np.ndarray
    links: list[tuple[int, int]]

    def corpus(self, size=None):
        """Of the first `size` papers."""
        size = size or len(self.texts)
        links = [(f"p{a}", f"p{b}") for a, b in self.links if a < size]
        corpus = Corpus.from_texts(self.texts[:size], links, ids=[f"p{n}" for n in range(size)])
        corpus.metadata["year"] = self.years[:size].astype(str)
        return corpus


def invent(size=400, seed=0):
    """A paper cites two earlier ones of its subject. Astronomy also cites one on sailing."""
    rng, years = np.random.default_rng(seed), np.repeat(YEARS, size // len(YEARS))
    subjects = np.array([rng.choice(4, p=SHARES[year - YEARS[0]]) for year in years])
    texts = [
        ". ".join(
            rng.permutation([*rng.choice(SUBJECTS[one], 14), *rng.choice(FILLER, rng.integers(14))])
        )
        for one in subjects
    ]
    links = {
        (row, int(rng.choice(earlier)))
        for row, own in enumerate(subjects)
        for subject in [own, own, 0][: 2 + (own == 3)]
        if len(earlier := np.flatnonzero((subjects == subject) & (years < years[row])))
    }
    return Field(texts, subjects, years, sorted(links))


FIELD = invent()


def fit(corpus, **options):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the chains disagree")  # they are short
        return LDA(5, alpha=1, **QUICK, **options).fit(corpus)


@cache
def _pickled(num_chains):
    (model := fit(FIELD.corpus(), num_chains=num_chains)).themes(4)
    model.fitted_.notes.chosen = Request(4)  # as --themes 4 would
    return dumps(model)


def model(num_chains=1):
    """A copy of its own, to edit."""
    return loads(_pickled(num_chains))


def themes_of_subjects(labels, subjects=FIELD.subjects):
    return [int(np.bincount(labels[subjects == subject]).argmax()) for subject in range(4)]
