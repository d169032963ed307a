"""The figures that the page draws. Their size does not grow with the corpus."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from jaxnrt.metrics.convergence import count_histogram
from jaxnrt.models.fitted import Fitted
from jaxnrt.models.verdict import grade
from jaxnrt.report.cells import Cells, theme_cells, topic_cells
from jaxnrt.report.page_documents import MAP_SCALE
from jaxnrt.report.page_trends import captions_data, flows_data, series_data, trend_data
from jaxnrt.report.tables import documents_about
from jaxnrt.themes.layout import Layout
from jaxnrt.themes.placing import BACKGROUND, themes_of_topics
from jaxnrt.themes.themes import Statistics
from jaxnrt.themes.topic_words import LEAST_SHARE_ABOUT
from jaxnrt.themes.trends import CONFIDENCE, Groups, Trend
from jaxnrt.utils.arrays import rounded
from jaxnrt.utils.text import LONGEST_NAME, LONGEST_TITLE, LONGEST_WORD, WITHHELD, one_line
from jaxnrt.utils.wording import counted

MOST_TRACE_POINTS, WORDS = 400, 20


def summary_data(
    fitted: Fitted,
    themes: Statistics,
    names: list[str],
    groups: list[Groups],
    layout: Layout,
    is_withheld: np.ndarray,
) -> dict[str, Any]:
    corpus, grouping, size = themes.corpus, themes.grouping, len(themes.grouping.shown)
    is_hidden = np.isin(grouping.owners, [*grouping.edits.hidden])
    trends = [themes.trend(one) for one in groups if len(one.labels) > 1]
    timeline = next((trend for trend in trends if trend.groups.is_ordered), None)
    return {
        "heading": f"{counted(size, 'theme')} in {counted(len(corpus), 'document')}",
        "numDocuments": len(corpus),
        "numShown": int((~is_withheld).sum()),
        "numLinks": corpus.num_links,
        "numHidden": len(set(grouping.owners.tolist())) - size,
        "mergedInto": grouping.edits.merged_into,
        "intervalZ": ndtri(0.5 + CONFIDENCE / 2),
        "longestName": LONGEST_NAME,
        "aboutPercent": round(100 * LEAST_SHARE_ABOUT),
        "themes": _themes_data(themes, layout, is_withheld),
        "topics": _topics_data(fitted, themes, names, timeline),
        "generalTopics": themes.subthemes()[BACKGROUND],
        "trends": [trend_data(trend, grouping.shown, is_withheld) for trend in trends],
        "flows": flows_data(themes, groups) if corpus.num_links else None,
        "captions": captions_data(len(fitted.chains)),
        "traces": _traces_data(fitted),
        "files": {
            "themes.csv": _withheld(theme_cells(themes), is_hidden),
            "topics.csv": _withheld(topic_cells(fitted, names), themes.is_topic_hidden()),
        },
    }


def _withheld(cells: Cells, is_hidden: np.ndarray) -> Cells:
    """With no name or word in the rows of hidden themes or topics."""
    header, *rows = cells
    blanks = {"name": WITHHELD, "phrases": "", "words": "", "distinctive_words": ""}
    return [
        header,
        *(list(map(blanks.get, header, row)) if is_hidden[int(row[0])] else row for row in rows),
    ]


def _themes_data(
    themes: Statistics, layout: Layout, is_withheld: np.ndarray
) -> list[dict[str, Any]]:
    discs = MAP_SCALE * np.c_[layout.centres, layout.radii]
    titles = themes.catalogue.titles()
    rows = np.concatenate(themes.leading(1, themes.typicality() * ~is_withheld))
    typical = dict(zip(themes.labels[rows].tolist(), (titles[row] for row in rows), strict=True))
    return [
        {
            "number": row.Index,
            "name": one_line(row.name, LONGEST_NAME),
            "defaultName": one_line(themes.grouping.default_names[row.Index], LONGEST_NAME),
            "share": row.share,
            "documents": row.documents,
            "phrases": _shortened(row.phrases),
            "topics": row.topics,
            "stability": float(np.nan_to_num(row.stability)),
            "grade": grade(row.stability),
            "typical": one_line(typical.get(row.Index, ""), LONGEST_TITLE),
            "disc": rounded(disc),
        }
        for row, disc in zip(themes.table().itertuples(), discs, strict=True)
    ]


def _topics_data(
    fitted: Fitted, themes: Statistics, names: list[str], timeline: Trend | None
) -> list[dict[str, Any]]:
    words, numbers = fitted.words, range(fitted.chain.num_topics)
    columns: dict[str, Any] = {
        "number": numbers,
        "name": names,
        "defaultName": [one_line(name, LONGEST_NAME) for name in fitted.default_topic_names()],
        "share": rounded(fitted.chain.shares),
        "theme": themes_of_topics(themes.topic_tokens()).tolist(),
        "hidden": themes.is_topic_hidden().tolist(),
        "grade": map(grade, fitted.matching.stability),
        "distinctive": map(_shortened, words.distinctive(WORDS)),
        "frequent": [_shortened(words.frequent(topic, WORDS)) for topic in numbers],
    }
    if timeline:
        columns["series"] = series_data(documents_about(fitted, timeline.groups), timeline.totals)
    topics = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    return [
        {"number": one["number"], "name": WITHHELD, "hidden": True} if one["hidden"] else one
        for one in topics
    ]


def _traces_data(fitted: Fitted) -> dict[str, Any]:
    num_sweeps = fitted.trace["active_topics"].shape[1]
    sweeps = np.unique(np.linspace(0, num_sweeps - 1, MOST_TRACE_POINTS).round().astype(int))
    fit = np.nan_to_num(fitted.trace["log_likelihood"][:, sweeps].astype(float))
    data = {"sweeps": (sweeps + 1).tolist(), "fit": [rounded(chain, 7) for chain in fit]}
    if fitted.learns_count:
        counts, shares = count_histogram(fitted.trace["active_topics"])
        data |= {
            "counts": fitted.trace["active_topics"][:, sweeps].tolist(),
            "fewest": counts[0],
            "histogram": list(map(rounded, shares)),
        }
    return data


def _shortened(words: list[str]) -> list[str]:
    return [one_line(word, LONGEST_WORD) for word in words]
