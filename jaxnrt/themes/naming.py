"""The phrases that set each theme apart, and the names made of them."""

from collections.abc import Sequence
from itertools import permutations, product

import numpy as np
from scipy import sparse

from jaxnrt.corpus import Corpus
from jaxnrt.themes.mentions import Mentions
from jaxnrt.themes.placing import label_matrix
from jaxnrt.utils.arrays import largest

PHRASES, IN_NAME, CANDIDATES = 12, 3, 80
# A phrase stands in for one of its words, or for a shorter phrase, with this share of its score.
WORD_SHARE, PHRASE_SHARE = 0.3, 0.6
STEM, SHORTEST_ROOT = 8, 4  # letters
# At 1, "method" and "user" get into names; at 2, rare abbreviations do.
LIFT_POWER = 1.5
# A phrase of a name is in this share of the theme's documents, and so many times that of the rest.
LEAST_COVERAGE, LEAST_LIFT = 0.2, 2
KEYWORD_SAY = 0.5  # beside the text's 1


def name_themes(
    corpus: Corpus,
    labels: np.ndarray,
    is_telling: np.ndarray,
    keywords: Sequence[str] | None,
    given: Sequence[str | None],
) -> tuple[list[str], list[list[str]]]:
    """Each theme's name, unless it has a `given` one, and its phrases.

    Phrases are scored in the documents that are telling, and those in a fifth of all of a theme's
    documents come first.
    """
    mentions, number = Mentions(corpus), len(given)
    told = np.where(is_telling, labels, -1)
    scores = _scores(mentions.counts, told, number)
    if keywords is not None and any(keywords):
        scores += KEYWORD_SAY * _scores(mentions.count(keywords), told, number) * (scores > 0)
    inside = (label_matrix(labels, np.ones(len(labels)), number) @ mentions.counts.sign()).toarray()
    sizes = np.bincount(labels[labels >= 0], minlength=number)[:, None]
    coverage = inside / sizes
    elsewhere = (inside.sum(axis=0) - inside) / np.maximum(sizes.sum() - sizes, 1)
    is_common = (coverage >= LEAST_COVERAGE) & (inside >= np.minimum(sizes, 2))
    is_apt = is_common & (coverage >= LEAST_LIFT * elsewhere)
    is_apt = np.where(is_apt.any(axis=1, keepdims=True), is_apt, is_common)

    def leading(row: np.ndarray) -> list[str]:
        best = (term for term in largest(row, CANDIDATES) if row[term] > 0)
        return _without_repeats({mentions.terms[term]: row[term] for term in best})

    for_names, phrases = [], []
    for row, is_open in zip(scores, is_apt, strict=True):
        common, any_kind = leading(row * is_open), leading(row)
        rare = (one for one in any_kind if not any(_is_within(one, other) for other in common))
        phrases.append([*common, *rare][:PHRASES])
        for_names.append(common or any_kind)
    return names_from(for_names, given), phrases


def _scores(counts: sparse.csr_array, labels: np.ndarray, number: int) -> np.ndarray:
    """A word or phrase scores its share of a theme's text, times a power of its log lift.

    Repeats count by their logarithm, and every document has the same say whatever its length.
    """
    weights = counts.astype(np.float32)
    weights.data = 1 + np.log(weights.data)
    inside = (
        label_matrix(labels, 1 / np.maximum(weights.sum(axis=1), 1), number) @ weights
    ).toarray()
    overall = inside.sum(axis=0) / max(inside.sum(), 1e-30)
    inside /= np.maximum(inside.sum(axis=1, keepdims=True), 1e-30)
    lifts = (inside + 1e-12) / (overall + 1e-12)
    # The small addend ranks the terms of a lone theme, which are all as common as overall.
    return np.asarray(
        inside * (np.maximum(np.log(lifts), 0) ** LIFT_POWER + 1e-6) * (lifts >= 0.999)
    )


def _without_repeats(scores: dict[str, float]) -> list[str]:
    chosen: list[str] = []
    for term in scores:
        if len(chosen) < PHRASES and not any(_is_within(term, other) for other in chosen):
            chosen.append(_in_full(term, scores))
    return chosen


def _in_full(term: str, scores: dict[str, float]) -> str:
    """So "disk" may become "disk interface", and that "head disk interface".

    An abbreviation is spelled out. Most phrases have up to three words, so overlapping ones join.
    """
    least = (WORD_SHARE if " " not in term else PHRASE_SHARE) * scores[term]
    rivals = [other for other in scores if scores[other] >= least]
    for other in rivals:
        if _stems(term) < _stems(other) or _abbreviates(term, other):
            return _in_full(other, scores)
    for other in rivals:
        for first, last in permutations((term.split(), other.split())):
            if len(first) == len(last) == 3 and first[1:] == last[:2]:
                return " ".join([*first, last[2]])
    return term


def _abbreviates(word: str, phrase: str) -> bool:
    initials = "".join(one[0] for one in phrase.split())
    return len(initials) > 1 and initials in (word, word.removesuffix("s"))


def _is_within(term: str, phrase: str) -> bool:
    return _stems(term) <= _stems(phrase) or _abbreviates(term, phrase)


def _stems(phrase: str) -> set[str]:
    """Roughly, so that "fields" repeats "field", and "dimensional" repeats "dimension"."""
    return {word.removesuffix("s")[:STEM] for word in phrase.split()}


def names_from(phrases: list[list[str]], given: Sequence[str | None]) -> list[str]:
    """The leading phrases that share no word. The themes take turns, and no phrase is in two names.

    Names differ, since equal ones merge themes.
    """
    chosen = [[name] if name else [] for name in given]
    taken = {name.casefold() for name in given if name}
    for _ in range(IN_NAME):
        for parts, candidates, name in zip(chosen, phrases, given, strict=True):
            free = (one for one in candidates if not name and one.casefold() not in taken)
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
