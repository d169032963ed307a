"""Documents' topics and suggested links as text, a document at a time."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from jaxnrt.metrics.links import Ranking
from jaxnrt.metrics.ranking import largest
from jaxnrt.models.fitted import Fitted
from jaxnrt.models.overview import top_words
from jaxnrt.report.csv_files import Suggestions
from jaxnrt.report.text import printable

MOST_TOPICS, WORDS_OF_A_TOPIC, SMALLEST_SHARE = 3, 6, 0.05


def named_suggestions(
    rankings: Iterable[Ranking], sources: Sequence[str], targets: Sequence[str]
) -> Iterator[Suggestions]:
    rows = (row for ranking in rankings for row in zip(*ranking, strict=True))
    for source, (best, scores) in zip(sources, rows, strict=True):
        links = zip(best.tolist(), scores.tolist(), strict=True)
        yield source, [(targets[target], score) for target, score in links if math.isfinite(score)]


def prediction_texts(
    fitted: Fitted, suggestions: Iterable[Suggestions], proportions: np.ndarray
) -> Iterator[str]:
    """For each document, its largest topics and its suggested links, with their shares."""
    leading = top_words(fitted.chain.topics, fitted.corpus.vocabulary, WORDS_OF_A_TOPIC)
    names = [printable(" ".join(words)) for words in leading]
    for (source, links), shares in zip(suggestions, proportions, strict=True):
        first, *others = largest(shares, MOST_TOPICS)
        topics = [first, *(topic for topic in others if shares[topic] >= SMALLEST_SHARE)]
        lines = [printable(source)]
        lines += [f"  {shares[topic]:6.1%}  topic {topic}: {names[topic]}" for topic in topics]
        lines += [f"  {math.exp(score):6.1%}  link to {printable(to)}" for to, score in links]
        yield "\n".join(lines)
