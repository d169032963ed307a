"""The phrases that set each theme apart, and the names made of them."""

from itertools import product

import numpy as np
from scipy import sparse

from jaxnrt.corpus import Corpus
from jaxnrt.predict.explanations import joining_matrix
from jaxnrt.utils.arrays import largest

PHRASES, IN_NAME, CANDIDATES = 12, 3, 80
# A phrase stands in for one of its words if it has this share of the word's score.
PHRASE_SHARE = 0.3
STEM, SHORTEST_ROOT = 8, 4  # letters
# At 1, "method" and "user" get into names; at 2, rare abbreviations do.
LIFT_POWER = 1.5


def distinctive_phrases(corpus: Corpus, labels: np.ndarray, number: int) -> list[list[str]]:
    """A word or phrase scores its share of a theme's text, times a power of its log lift.

    Repeats count by their logarithm, and every document has the same say whatever its length.
    """
    weights, terms = _term_counts(corpus)
    weights.data = 1 + np.log(weights.data)
    rows = np.flatnonzero(labels >= 0)
    scales = 1 / np.maximum(weights.sum(axis=1)[rows], 1)
    members = sparse.csr_array((scales, (labels[rows], rows)), (number, len(labels)))
    inside = (members @ weights).toarray()
    overall = inside.sum(axis=0) / inside.sum()
    inside /= np.maximum(inside.sum(axis=1, keepdims=True), 1e-30)
    lifts = (inside + 1e-12) / (overall + 1e-12)
    # The small addend ranks the terms of a lone theme, which are all as common as overall.
    scores = inside * (np.maximum(np.log(lifts), 0) ** LIFT_POWER + 1e-6) * (lifts >= 0.999)
    return [
        _without_repeats({terms[t]: row[t] for t in largest(row, CANDIDATES) if row[t] > 0})
        for row in scores
    ]


def _term_counts(corpus: Corpus) -> tuple[sparse.csr_array, list[str]]:
    """Documents by words in all their forms, and by phrases."""
    terms, phrases = corpus.terms(), corpus.details.phrases
    counts = sparse.hstack(
        [corpus.counts @ joining_matrix(terms), phrases.counts], "csr", np.float32
    )
    return counts, [*terms.words, *phrases.names]


def _without_repeats(scores: dict[str, float]) -> list[str]:
    chosen: list[str] = []
    for term, score in scores.items():
        if not any(_is_within(term, other) for other in chosen):
            longer = (
                other
                for other in scores
                if other != term
                and _is_within(term, other)
                and scores[other] >= PHRASE_SHARE * score
            )
            chosen.append(next(longer, term))
    return chosen[:PHRASES]


def _is_within(term: str, phrase: str) -> bool:
    return _stems(term) <= _stems(phrase)


def _stems(phrase: str) -> set[str]:
    """Roughly, so that "fields" repeats "field", and "dimensional" repeats "dimension"."""
    return {word.removesuffix("s")[:STEM] for word in phrase.split()}


def names_from(phrases: list[list[str]]) -> list[str]:
    """The leading phrases that share no word. The themes take turns, and no phrase is in two names.

    Names differ, since equal ones merge themes.
    """
    chosen: list[list[str]] = [[] for _ in phrases]
    taken: set[str] = set()
    for _ in range(IN_NAME):
        for parts, candidates in zip(chosen, phrases, strict=True):
            free = (one for one in candidates if one.casefold() not in taken)
            if best := next((one for one in free if not _echoes(one, " ".join(parts))), None):
                parts.append(best)
                taken.add(best.casefold())
    return [
        ", ".join(parts) or f"{', '.join(candidates[:IN_NAME])} (theme {theme})".lstrip()
        for theme, (parts, candidates) in enumerate(zip(chosen, phrases, strict=True))
    ]


def _echoes(phrase: str, name: str) -> bool:
    """Whether they share a word, or one has "design" and the other "designers"."""
    pairs = (sorted(pair, key=len) for pair in product(_stems(phrase), _stems(name)))
    return any(
        longer == shorter or (len(shorter) >= SHORTEST_ROOT and longer.startswith(shorter))
        for shorter, longer in pairs
    )
