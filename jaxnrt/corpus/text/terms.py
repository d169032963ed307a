"""Words as people read them: a plural with its singular, and frequent phrases whole.

It needs only NumPy.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence

import numpy as np

JOINER = "_"  # of a phrase that is counted as one word
# "graphics" and "analytics" are not shown as their rare singulars.
_PLURAL_ADVANTAGE = 3
# A phrase stands in for a word when it makes up this share of the word's uses in a topic.
_LEAST_SHARE = 0.4
Share = Callable[[int, int], float]  # of a term's uses in a topic, that of a phrase


class Terms:
    """The terms of a vocabulary. A term is a word in all its forms, or a phrase.

    `frequencies` are the uses in the corpus. `forms` gives a word's dictionary form; without it,
    English plurals are joined.

    Attributes
    ----------
    words : list of str
        The terms that are words.
    term_of_word : numpy.ndarray
        For each word of the vocabulary, its place in `words`.
    """

    def __init__(
        self,
        vocabulary: Sequence[str],
        frequencies: np.ndarray,
        phrases: Sequence[str] = (),
        forms: Mapping[str, str] | None = None,
    ) -> None:
        self._forms = singulars(vocabulary, set(vocabulary)) if forms is None else forms
        heads = [self._forms.get(word, word) for word in vocabulary]
        self._places = {head: term for term, head in enumerate(dict.fromkeys(heads))}
        self.term_of_word = np.array([self._places[head] for head in heads])
        is_head = np.array([word not in self._forms for word in vocabulary])
        claims = (frequencies + 0.5) * np.where(is_head, _PLURAL_ADVANTAGE, 1)
        shown = {self.term_of_word[word]: vocabulary[word] for word in np.argsort(claims)}
        self.words = [shown[term] for term in range(len(shown))]

        self._phrases = phrases
        self._parts = [self.parts(phrase) for phrase in phrases]
        self._phrases_with = defaultdict(list)
        for phrase, parts in enumerate(self._parts):
            for term in parts:
                self._phrases_with[term].append(phrase)
        for name in phrases:
            if (whole := self._places.get(name.replace(" ", JOINER))) is not None:
                self.words[whole] = self.words[whole].replace(JOINER, " ")

    def joined(self, weights: np.ndarray) -> np.ndarray:
        """Weights over the vocabulary, summed into weights over `words`."""
        return np.bincount(self.term_of_word, weights, len(self.words))

    def parts(self, phrase: str) -> list[int]:
        """The places in `words` of a phrase's words, if the vocabulary counts them apart."""
        if phrase.replace(" ", JOINER) in self._places:
            return []
        heads = (self._forms.get(word, word) for word in phrase.split(" "))
        return [self._places[head] for head in heads if head in self._places]

    def leading(
        self, weights: np.ndarray, number: int, share: Share, scores: np.ndarray | None = None
    ) -> list[str]:
        """The first `number` terms of a topic, which has `weights` over the vocabulary.

        With `scores` over `words`, those give the order. A score of zero is never shown.
        """
        weights = self.joined(weights)
        scores = weights if scores is None else scores
        shown: list[tuple[str, set[int]]] = []
        for term in np.argsort(-scores, kind="stable"):
            if len(shown) == number or scores[term] <= 0:
                break
            if any(term in parts for _, parts in shown):
                continue
            name, parts = self._as_shown(term, weights, share)
            inside = [at for at, (_, other) in enumerate(shown) if other <= parts]
            if any(len(shown[at][1]) > 1 for at in inside):
                continue  # "direct volume rendering" adds little to "volume rendering"
            # The phrase takes the place of its words that stand alone higher up.
            shown = [entry for at, entry in enumerate(shown) if at not in inside]
            shown.insert(inside[0] if inside else len(shown), (name, parts))
        return [name for name, _ in shown]

    def _as_shown(self, term: int, weights: np.ndarray, share: Share) -> tuple[str, set[int]]:
        options = [
            (part, -phrase)
            for phrase in self._phrases_with.get(term, ())
            if weights[self._parts[phrase]].min() >= _LEAST_SHARE * weights[term]
            and (part := share(phrase, term)) >= _LEAST_SHARE
        ]
        if not options:
            return self.words[term], {term}
        phrase = -max(options)[1]
        return self._phrases[phrase], set(self._parts[phrase])


_ENDINGS = (
    ("s", ""),
    ("ies", "y"),
    *((f"{end}es", end) for end in ("s", "x", "z", "ch", "sh", "o")),
    ("ses", "sis"),
    ("ices", "ix"),
    ("ices", "ex"),
    ("lves", "lf"),
    ("ae", "a"),
    ("men", "man"),
)
_PLURAL_ENDS = "s", "ae", "men"
_IRREGULAR_PAIRS = """automata:automaton axes:axis bacteria:bacterium children:child corpora:corpus
    criteria:criterion curricula:curriculum equilibria:equilibrium extrema:extremum feet:foot
    foci:focus fungi:fungus geese:goose genera:genus knives:knife leaves:leaf lives:life
    loci:locus maxima:maximum mice:mouse minima:minimum nuclei:nucleus phenomena:phenomenon
    polyhedra:polyhedron radii:radius spectra:spectrum stimuli:stimulus strata:stratum taxa:taxon
    teeth:tooth tetrahedra:tetrahedron wives:wife"""
_IRREGULAR = dict(pair.split(":") for pair in _IRREGULAR_PAIRS.split())
_NOT_PLURALS = {"aids", "corps", "goods", "lens", "mars", "news", "sars", "series", "species"}
_SHORTEST_SINGULAR = 3  # or "gps" and "gas" would be plurals


def singulars(words: Iterable[str], known: Container[str]) -> dict[str, str]:
    """The English plurals among `words` whose singular is `known`."""
    found = {
        word: singular
        for word in words
        if (word.endswith(_PLURAL_ENDS) or word in _IRREGULAR)
        and (singular := next(filter(known.__contains__, _possible_singulars(word)), None))
    }
    return _without_chains(found)


def lemmas(words: Collection[str], code: str) -> dict[str, str]:
    """The words that differ from their dictionary form, which in English is the singular."""
    from simplemma import lemmatize

    if code == "en":
        plurals = (word for word in words if any(_possible_singulars(word)))
        return singulars(words, {*words, *(lemmatize(word, code) for word in plurals)})
    spelled = str.capitalize if code == "de" else str  # its nouns are known by their capital
    found = {word: lemmatize(spelled(word), code).lower() for word in words}
    return _without_chains({word: lemma for word, lemma in found.items() if word != lemma})


def has_lemmas(code: str) -> bool:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    return code in SUPPORTED_LANGUAGES


def _possible_singulars(word: str) -> Iterator[str]:
    if word in _IRREGULAR:
        yield _IRREGULAR[word]
    if word.endswith(_PLURAL_ENDS) and not word.endswith("ss") and word not in _NOT_PLURALS:
        for plural, singular in _ENDINGS:
            stem = word.removesuffix(plural)
            if stem != word and len(stem + singular) >= _SHORTEST_SINGULAR:
                yield stem + singular


def _without_chains(forms: dict[str, str]) -> dict[str, str]:
    """A word that others are forms of stays itself."""
    heads = set(forms.values())
    return {word: head for word, head in forms.items() if word not in heads}
