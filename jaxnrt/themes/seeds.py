"""Steer themes to subjects that the user names by a few words."""

from collections.abc import Collection, Sequence
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import linear_sum_assignment

from jaxnrt.corpus import Corpus
from jaxnrt.corpus.notices import warn_at_caller
from jaxnrt.corpus.tokenizer import count_phrases, find_words
from jaxnrt.themes.features import unit_rows
from jaxnrt.themes.grouping import Seeds
from jaxnrt.themes.mentions import Mentions
from jaxnrt.utils.wording import examples, quoted

# What the strongest use of a subject's words adds to a document's cosine with its theme.
PULL = 0.5
MOST_ROUNDS = 30
_UNKNOWN = "a model leaves out stop words, rare words and those in most documents"


class Seeding(NamedTuple):
    names: Sequence[str]
    evidence: np.ndarray  # documents by subjects: the use of its words, from 0 to 1
    ignored: list[str]  # words that the model lacks

    @classmethod
    def of(cls, corpus: Corpus, seeds: Seeds) -> Self:
        mentions, columns, ignored = Mentions(corpus), [], []
        counts = mentions.counts.tocsc()
        for name, entries in seeds:
            evidence = np.zeros(len(corpus))
            for entry in entries:
                terms = mentions.count([entry]).indices
                ignored += _unknown_words(entry, [mentions.terms[t] for t in terms], mentions)
                # A phrase that was not counted as one is taken to be where all its words are.
                uses = counts[:, terms].toarray().min(axis=1) if len(terms) else 0 * evidence
                evidence += np.log1p(uses) * np.log1p(len(uses) / ((uses > 0).sum() or 1))
            if not evidence.any():
                raise ValueError(
                    f"no document has the seeds of {quoted(name)} ({examples(entries)}); give "
                    f"other words, since {_UNKNOWN}"
                )
            columns.append(np.minimum(evidence / np.quantile(evidence[evidence > 0], 0.75), 1))
        names = [name for name, _ in seeds]
        return cls(names, np.column_stack(columns), list(dict.fromkeys(ignored)))

    def warn(self, found: Collection[str | None]) -> None:
        """`found` has the subjects that became themes."""
        if self.ignored:
            message = f"the seeds' words {examples(self.ignored)} are ignored, since {_UNKNOWN}"
            warn_at_caller(message, UserWarning)
        if lost := [name for name in self.names if name not in found]:
            message = f"no theme is left for {examples(lost)}: others fit its documents better"
            warn_at_caller(message, UserWarning)

    def name_of(self, column: int) -> str | None:
        return self.names[column] if column < len(self.names) else None

    def suitable_number(self, usual: int) -> int:
        """The documents without any seed keep their part of the `usual` number of themes."""
        return max(usual, len(self.names) + int(usual * (~self.evidence.any(axis=1)).mean()))

    def scores(
        self,
        points: np.ndarray,
        sample: np.ndarray,
        labels: np.ndarray,
        number: int,
        originals: np.ndarray,
    ) -> np.ndarray:
        """Documents by the seeded themes and then the others. `labels` group the `sample`.

        A seeded centre stays where its words are, or it would drift to the nearest large subject.
        It replaces the closest group, and the other groups adjust to it.
        """
        evidence, seen = self.evidence[originals], points[sample]
        seeded, free = unit_rows(self.evidence.T @ points), _centres(seen, labels, labels.max() + 1)
        likeness = seeded @ free.T
        replaced = linear_sum_assignment(likeness, maximize=True)
        closest = replaced[1][np.argsort(-likeness[replaced], kind="stable")]
        free = np.delete(free, closest[: max(len(seeded) + len(free) - number, 0)], axis=0)
        fixed = points @ seeded.T + PULL * evidence
        for _ in range(MOST_ROUNDS):
            moved = np.c_[fixed[sample], seen @ free.T].argmax(axis=1) - len(seeded)
            if (moved == labels).all():
                break
            labels, free = moved, _centres(seen, moved, len(free))
        return np.asarray(np.c_[fixed, points @ free.T])


def _centres(points: np.ndarray, labels: np.ndarray, number: int) -> np.ndarray:
    return unit_rows((labels == np.arange(number)[:, None]) @ points)


def _unknown_words(entry: str, terms: list[str], mentions: Mentions) -> list[str]:
    """Those of `entry` that are in none of the `terms` that were found in it."""
    if not terms:
        return [entry]
    words = find_words([entry], mentions.tokenizer)
    own = list(compress(words.tokens.runs, words.is_content()))
    found = count_phrases(terms, mentions.tokenizer, own).counts.sum(axis=0)
    return [word for word, uses in zip(own, found, strict=True) if not uses]
