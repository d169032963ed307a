"""themes.csv and topics.csv as cells of text. The page offers them with its reader's edits."""

import math

import numpy as np
import pandas as pd

from jaxnrt.models.fitted import Fitted
from jaxnrt.report.arguments import topic_names
from jaxnrt.report.tables import distinctive_words
from jaxnrt.themes.grouping import mark_of
from jaxnrt.themes.themes import Statistics
from jaxnrt.utils.text import as_text_cell, printable

WORDS_IN_CSV = 20
Cells = list[list[str]]  # a header and rows


def topic_cells(fitted: Fitted, names: list[str] | None = None) -> Cells:
    """topics.csv. A topic is hidden by having no row."""

    def as_cells(topics: list[list[str]]) -> list[str]:
        return [as_text_cell(printable(" ".join(words))) for words in topics]

    columns = {
        "topic": list(map(str, range(fitted.chain.num_topics))),
        "share": [f"{share:.6g}" for share in fitted.chain.shares],
        "words": as_cells(fitted.top_words(WORDS_IN_CSV)),
        "stability": list(map(_stability_cell, fitted.matching.stability)),
        "name": list(map(as_text_cell, names or topic_names(fitted))),
        "distinctive_words": as_cells(distinctive_words(fitted, WORDS_IN_CSV)),
        "fit": [mark_of(fitted.default_topic_names())] * fitted.chain.num_topics,
    }
    rows, hidden = zip(*columns.values(), strict=True), fitted.notes.topic_edits.hidden
    return [list(columns), *(list(row) for topic, row in enumerate(rows) if topic not in hidden)]


def theme_cells(themes: Statistics) -> Cells:
    """themes.csv. Merged and hidden themes come last, so that the edit can be undone there."""
    grouping, edits = themes.grouping, themes.grouping.edits
    header = "theme name share documents phrases topics stability merge_into hidden grouping"
    cells = [header.split()]
    for row in themes.table().itertuples():
        phrases, topics = "; ".join(row.phrases), " ".join(map(str, row.topics))
        figures = f"{row.share:.6g}", row.documents, phrases, topics, _stability_cell(row.stability)
        cells.append(list(map(as_cell, (row.Index, row.name, *figures, "", "", grouping.mark))))
    for theme in sorted({*range(len(grouping))} - {*grouping.shown}):
        default, owner = grouping.default_names[theme], edits.merged_into.get(theme)
        name = grouping.own_name(theme)
        # Equal names merge, so clearing merge_into would not undo this one.
        if owner is not None and name.casefold() == grouping.own_name(owner).casefold():
            name = default if default.casefold() != name.casefold() else f"{name} (theme {theme})"
        into, phrases = edits.merged_into.get(theme, ""), "; ".join(grouping.default_phrases[theme])
        row = theme, name, "", "", phrases, "", "", into, "" if into != "" else "yes", grouping.mark
        cells.append(list(map(as_cell, row)))
    return cells


def as_cell(value: object) -> str:
    if isinstance(value, str):
        return as_text_cell(value)
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.7g}"
    return "" if pd.isna(value) else str(value)


def _stability_cell(score: float) -> str:
    return "" if np.isnan(score) else f"{score:.3f}"
