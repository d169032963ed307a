"""Which documents use each word and phrase."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from jaxnrt.corpus import Corpus
from jaxnrt.corpus.tokenizer import Tokenizer, count_phrases
from jaxnrt.predict.explanations import joining_matrix


class Mentions:
    """The `terms` are a corpus's words, each in all its forms, and then its phrases."""

    def __init__(self, corpus: Corpus) -> None:
        terms, phrases = corpus.terms(), corpus.details.phrases
        self.terms = [*terms.words, *phrases.names]
        tables = [corpus.counts @ joining_matrix(terms), phrases.counts]
        self.counts: sparse.csr_array = sparse.hstack(tables, "csr", np.float32)
        rules = corpus.tokenizer or Tokenizer(split="spaces")
        # A user's own splitting is not kept with a model.
        self.tokenizer = rules if rules.split == "words" else replace(rules, split="spaces")

    def count(self, texts: Sequence[str]) -> sparse.csr_array:
        """The terms in other texts, such as keywords."""
        return count_phrases(texts, self.tokenizer, self.terms).counts
