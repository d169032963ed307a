"""The tables of a folder of results."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from jaxnrt.corpus.bibliography import AUTHORS, DOI, VENUE, YEAR
from jaxnrt.models.base import TopicModel
from jaxnrt.report import files
from jaxnrt.report.choices import topic_names
from jaxnrt.report.csv_files import write_csv
from jaxnrt.report.frames import distinctive_words
from jaxnrt.themes.catalogue import Columns
from jaxnrt.themes.grouping import mark_of
from jaxnrt.themes.groups import Groups
from jaxnrt.themes.subthemes import GENERAL
from jaxnrt.themes.themes import Themes
from jaxnrt.utils.text import LONGEST_TITLE, as_text_cell, one_line, printable

WORDS_IN_CSV = 20
_FIELDS = YEAR, AUTHORS, VENUE, DOI
_OF_THEME_TOPICS = ["theme", "name", "topic", "topic_name"]
Cells = list[list[str]]  # a header and rows


def topic_cells(model: TopicModel, names: list[str] | None = None) -> Cells:
    """topics.csv. A topic is hidden by having no row."""

    def as_cells(topics: list[list[str]]) -> list[str]:
        return [as_text_cell(printable(" ".join(words))) for words in topics]

    columns = {
        "topic": list(map(str, range(model.num_topics_))),
        "share": [f"{share:.6g}" for share in model.topic_shares_],
        "words": as_cells(model.top_words(WORDS_IN_CSV)),
        "stability": list(map(_stability_cell, model.topic_stability_)),
        "name": list(map(as_text_cell, names or topic_names(model))),
        "distinctive_words": as_cells(distinctive_words(model, WORDS_IN_CSV)),
        "fit": [mark_of(model._default_topic_names())] * model.num_topics_,
    }
    rows, hidden = zip(*columns.values(), strict=True), model._annotations.topic_edits.hidden
    return [list(columns), *(list(row) for topic, row in enumerate(rows) if topic not in hidden)]


def theme_cells(themes: Themes) -> Cells:
    """themes.csv. Merged and hidden themes come last, so that the edit can be undone there."""
    grouping, edits = themes._grouping, themes._grouping.edits
    header = "theme name share documents phrases topics stability merge_into hidden grouping"
    cells = [header.split()]
    for row in themes.table.itertuples():
        phrases, topics = "; ".join(row.phrases), " ".join(map(str, row.topics))
        figures = f"{row.share:.6g}", row.documents, phrases, topics, _stability_cell(row.stability)
        cells.append(list(map(_cell, (row.Index, row.name, *figures, "", "", grouping.mark))))
    for theme in sorted({*range(len(grouping))} - {*grouping.shown}):
        default, owner = grouping.default_names[theme], edits.merged_into.get(theme)
        name = grouping.own_name(theme)
        # Equal names merge, so clearing merge_into would not undo this one.
        if owner is not None and name.casefold() == grouping.own_name(owner).casefold():
            name = default if default.casefold() != name.casefold() else f"{name} (theme {theme})"
        into, phrases = edits.merged_into.get(theme, ""), "; ".join(grouping.default_phrases[theme])
        row = theme, name, "", "", phrases, "", "", into, "" if into != "" else "yes", grouping.mark
        cells.append(list(map(_cell, row)))
    return cells


def write_cells(path: Path, cells: Cells) -> None:
    write_csv(path, cells[0], cells[1:])


def write_theme_tables(
    folder: Path, themes: Themes, names: list[str], groups: list[Groups]
) -> None:
    """`names` are the topics'. A table with nothing to hold still gets its header."""
    write_cells(folder / files.THEMES, theme_cells(themes))
    leading = (themes.documents(by=order).assign(order=order) for order in ("typical", "cited"))
    flows = themes._flow_table(groups)
    tables = {
        files.DOC_THEMES: _doc_themes(themes),
        files.THEME_TOPICS: pd.DataFrame(_theme_topics(themes, names), columns=_OF_THEME_TOPICS),
        files.THEME_DOCUMENTS: pd.concat(leading),
        files.THEME_TRENDS: themes._trend_table(groups),
        files.THEME_FLOWS: flows if themes._corpus.num_links else flows[:0],
        files.BRIDGES: themes.bridges(),
    }
    for name, table in tables.items():
        rows = ([*map(_cell, row)] for row in table.itertuples(index=False, name=None))
        write_csv(folder / name, list(table), rows)


def _theme_topics(themes: Themes, names: list[str]) -> Iterator[tuple[object, ...]]:
    subthemes = themes._subthemes()
    for theme in themes._grouping.shown:
        name = themes._grouping.names[theme]
        yield from ((theme, name, topic, names[topic]) for topic in subthemes[theme])
    yield from (("", "general wording", topic, names[topic]) for topic in subthemes[GENERAL])


def _doc_themes(themes: Themes) -> pd.DataFrame:
    """Every document keeps its row, and a hidden theme its number."""
    labels, shares, catalogue = themes.labels, themes.doc_themes, themes._catalogue
    names, fields = (
        themes._grouping.names_by_label(),
        {name: catalogue.field(name) for name in _FIELDS},
    )
    texts = {
        "id": catalogue.ids,
        "theme": labels.tolist(),
        "name": [names[label] for label in labels.tolist()],
        "title": catalogue.titles(),
        **{name: column for name, column in fields.items() if column},
    }
    columns = {name: pd.Series(column, dtype=object) for name, column in texts.items()}
    kept = np.unique(themes._grouping.owners)
    numbers = {f"theme_{theme}": shares[:, theme] for theme in kept}
    return pd.DataFrame(columns | {"cited_by": themes._times_cited} | numbers)


def write_doc_info(
    ids: Sequence[str], titles: Sequence[str] | None, trends: Columns, path: Path
) -> None:
    header = ["id", "title", *(as_text_cell(one_line(name)) for name in trends)]
    cells = (
        [as_text_cell(name), *(as_text_cell(one_line(text, LONGEST_TITLE)) for text in texts)]
        for name, *texts in zip(ids, titles or [""] * len(ids), *trends.values(), strict=True)
    )
    write_csv(path, header, cells)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if value != value else f"{value:.7g}"
    return as_text_cell(value) if isinstance(value, str) else str(value)


def _stability_cell(score: float) -> str:
    return "" if np.isnan(score) else f"{score:.3f}"
