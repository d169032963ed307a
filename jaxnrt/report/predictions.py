"""Documents' topics and suggested links as text."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from jaxnrt.models.base import TopicModel
from jaxnrt.report.text import printable

MOST_TOPICS, WORDS_OF_A_TOPIC, SMALLEST_SHARE = 3, 6, 0.05


def predictions_text(
    model: TopicModel, ids: Sequence[str], proportions: np.ndarray, links: pd.DataFrame
) -> str:
    """For each document, its largest topics and its suggested links, with their shares."""
    names = [printable(" ".join(words)) for words in model.top_words(WORDS_OF_A_TOPIC)]
    link_lines = defaultdict(list)
    for source, _, target, score in links[links["source"].isin(ids)].itertuples(index=False):
        link_lines[source].append(f"  {np.exp(score):6.1%}  link to {printable(target)}")
    lines = []
    for name, shares in zip(ids, proportions, strict=True):
        first, *others = np.argsort(-shares, kind="stable")[:MOST_TOPICS]
        topics = [first, *(topic for topic in others if shares[topic] >= SMALLEST_SHARE)]
        lines.append(printable(name))
        lines += [f"  {shares[topic]:6.1%}  topic {topic}: {names[topic]}" for topic in topics]
        lines += link_lines[name]
    return "\n".join(lines)
