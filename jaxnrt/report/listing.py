"""Themes and topics as lines for a terminal."""

import numpy as np

from jaxnrt.models.overview import Overview
from jaxnrt.themes.grouping import Grouping
from jaxnrt.utils.text import printable

MORE_PHRASES, LINE_WIDTH = 4, 100


def themes_text(grouping: Grouping) -> str:
    """One line for each theme: its name, and as many further phrases as fit."""
    has_stability, sizes, names = grouping.stability is not None, grouping.sizes, grouping.names
    lines = [f"theme   share  documents  {'stability  ' * has_stability}name"]
    for theme in grouping.shown:
        stability = f"{grouping.stability_of(theme):9.2f}  " * has_stability
        figures = f"{theme:5}  {sizes[theme] / sizes.sum():6.1%}  {sizes[theme]:9,}  {stability}"
        line, named = f"{figures}{names[theme]}", names[theme].split(", ")
        more = [phrase for phrase in grouping.phrases(theme) if phrase not in named][:MORE_PHRASES]
        while more and len(f"{line}  ({', '.join(more)})") > LINE_WIDTH:
            more.pop()
        lines.append(printable(line + f"  ({', '.join(more)})" * bool(more)))
    return "\n".join(lines)


def topics_text(overview: Overview) -> str:
    """One line for each topic, with its stability if there are several chains."""
    has_stability, edits = not np.isnan(overview.stability).all(), overview.notes.topic_edits
    # A wider gap sets phrases apart, and a line still splits into plain words.
    separator = "  " if any(" " in word for words in overview.words for word in words) else " "
    lines = [f"topic   share  {'stability  ' * has_stability}words"]
    for topic, words in enumerate(overview.words):
        if topic not in edits.hidden:
            stability = f"{overview.stability[topic]:9.2f}  " * has_stability
            name = f"{edits.names[topic]}: " if topic in edits.names else ""
            figures = f"{topic:5}  {overview.shares[topic]:6.1%}  {stability}"
            lines.append(printable(f"{figures}{name}{separator.join(words)}"))
    return "\n".join(lines)
