"""A corpus with three known subjects, which share no word."""

from itertools import pairwise

import numpy as np

from jaxnrt import Corpus

SUBJECTS = [
    ["river", "boat", "harbour", "sail", "anchor", "tide"],
    ["violin", "cello", "concert", "piano", "chord", "tempo"],
    ["bread", "flour", "oven", "yeast", "dough", "crust"],
]
# The subjects differ in size, so that their order is known.
SUBJECT_OF_DOCUMENT = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [18, 11, 7]))
QUICK = {"num_warmup": 300, "num_samples": 100, "eta": 0.5, "random_state": 0, "progress": False}


def texts():
    rng = np.random.default_rng(1)
    return [" ".join(rng.choice(SUBJECTS[subject], 12)) for subject in SUBJECT_OF_DOCUMENT]


def links():
    """A chain through the documents of each subject."""
    members = [np.flatnonzero(subject == SUBJECT_OF_DOCUMENT).tolist() for subject in range(3)]
    return [pair for docs in members for pair in pairwise(docs)]


def corpus():
    return Corpus.from_texts(texts(), links())
