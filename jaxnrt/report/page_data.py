"""The figures that the page draws. Their size does not grow with the corpus."""

from typing import Any

import numpy as np

from jaxnrt.corpus.notices import summaries
from jaxnrt.metrics.convergence import count_histogram
from jaxnrt.models.fitted import Fitted
from jaxnrt.models.verdict import grade
from jaxnrt.report.cells import Cells, theme_cells, topic_cells
from jaxnrt.report.page_documents import MAP_SCALE
from jaxnrt.report.tables import documents_about
from jaxnrt.themes.layout import Layout
from jaxnrt.themes.placing import BACKGROUND, themes_of_topics
from jaxnrt.themes.themes import Statistics
from jaxnrt.themes.topic_words import LEAST_SHARE_ABOUT
from jaxnrt.themes.trends import Groups, Trend, wilson_intervals
from jaxnrt.utils.text import LONGEST_NAME, LONGEST_TITLE, WITHHELD, one_line
from jaxnrt.utils.wording import counted

MOST_TRACE_POINTS, WORDS, LONGEST_WORD = 400, 20, 60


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
        "longestName": LONGEST_NAME,
        "aboutPercent": round(100 * LEAST_SHARE_ABOUT),
        "themes": _themes_data(themes, layout, is_withheld),
        "topics": _topics_data(fitted, themes, names, timeline),
        "generalTopics": themes.subthemes()[BACKGROUND],
        "trends": [_trend_data(trend, grouping.shown, is_withheld) for trend in trends],
        "flows": _flows_data(themes, groups) if corpus.num_links else None,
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
            "disc": _rounded(disc),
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
        "share": _rounded(fitted.chain.shares),
        "theme": themes_of_topics(themes.topic_tokens()).tolist(),
        "hidden": themes.is_topic_hidden().tolist(),
        "grade": map(grade, fitted.matching.stability),
        "distinctive": map(_shortened, words.distinctive(WORDS)),
        "frequent": [_shortened(words.frequent(topic, WORDS)) for topic in numbers],
    }
    if timeline:
        columns["series"] = _series(documents_about(fitted, timeline.groups), timeline.totals)
    topics = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    return [
        {"number": one["number"], "name": WITHHELD, "hidden": True} if one["hidden"] else one
        for one in topics
    ]


def _series(counts: np.ndarray, totals: np.ndarray) -> list[dict[str, Any]]:
    """For each column of `counts`, which is of groups by themes or topics."""
    tables = (table.T for table in (counts, *wilson_intervals(counts, totals)))
    return [
        {
            "counts": own.tolist(),
            "shares": _rounded(shares),
            "low": _rounded(low),
            "high": _rounded(high),
        }
        for own, shares, low, high in zip(*tables, strict=True)
    ]


def _trend_data(trend: Trend, shown: list[int], is_withheld: np.ndarray) -> dict[str, Any]:
    labels = [one_line(label, LONGEST_WORD) for label in trend.groups.labels]
    if not trend.groups.is_ordered:  # a category may be of hidden documents alone
        is_shown = np.isin(np.arange(len(labels)), trend.groups.codes[~is_withheld])
        labels = [label if own else WITHHELD for label, own in zip(labels, is_shown, strict=True)]
    series, directions = _series(trend.counts, trend.totals), trend.directions()
    split, early, late = trend.halves()
    return {
        "name": one_line(trend.groups.name, LONGEST_WORD),
        "labels": labels,
        "totals": trend.totals.tolist(),
        "isOrdered": trend.groups.is_ordered,
        "isTime": trend.groups.is_time,
        "notices": summaries(trend.groups.notices),
        "spans": [_span(labels[:split]), _span(labels[split:])],
        "themes": {
            theme: series[theme]
            | {"direction": directions[theme], "early": early[theme], "late": late[theme]}
            for theme in shown
        },
    }


def _flows_data(themes: Statistics, groups: list[Groups]) -> dict[str, Any]:
    pairs: dict[int, dict[int, Any]] = {}
    for flow in themes.flow_table(groups).itertuples():
        pairs.setdefault(flow.source, {})[flow.target] = {
            "citations": flow.citations,
            "expected": round(flow.expected, 6),
            "lift": None if np.isnan(flow.lift) else round(flow.lift, 6),
            "standsOut": flow.above_chance,
        }
    ends = themes.labels[themes.corpus.directed_links]
    return {
        "pairs": pairs,
        "within": float((ends[:, 0] == ends[:, 1]).mean()),
        "isTimed": any(one.is_time for one in groups),
        "shapedThemes": themes.grouping.damping > 0,
    }


def _traces_data(fitted: Fitted) -> dict[str, Any]:
    num_sweeps = fitted.trace["active_topics"].shape[1]
    sweeps = np.unique(np.linspace(0, num_sweeps - 1, MOST_TRACE_POINTS).round().astype(int))
    fit = np.nan_to_num(fitted.trace["log_likelihood"][:, sweeps].astype(float))
    data = {"sweeps": (sweeps + 1).tolist(), "fit": [_rounded(chain, 7) for chain in fit]}
    if fitted.learns_count:
        counts, shares = count_histogram(fitted.trace["active_topics"])
        data |= {
            "counts": fitted.trace["active_topics"][:, sweeps].tolist(),
            "fewest": counts[0],
            "histogram": list(map(_rounded, shares)),
        }
    return data


def _span(labels: list[str]) -> str:
    first, last = labels[0].split(" to ")[0], labels[-1].split(" to ")[-1]
    return first if first == last else f"{first} to {last}"


def _rounded(numbers: Any, digits: int = 6) -> list[float]:
    return [float(f"{number:.{digits}g}") for number in np.asarray(numbers).tolist()]


def _shortened(words: list[str]) -> list[str]:
    return [one_line(word, LONGEST_WORD) for word in words]
