"""The trends and the citations between themes that the page draws, and its figures' captions."""

from typing import Any

import numpy as np

from jaxnrt.corpus.notices import summaries
from jaxnrt.report import captions
from jaxnrt.themes.themes import Statistics
from jaxnrt.themes.trends import Groups, Trend, wilson_intervals
from jaxnrt.utils.arrays import rounded
from jaxnrt.utils.text import LONGEST_TITLE, LONGEST_WORD, WITHHELD, one_line


def series_data(counts: np.ndarray, totals: np.ndarray) -> list[dict[str, Any]]:
    """For each column of `counts`, which is of groups by themes or topics. Empty groups have 0."""
    tables = (np.nan_to_num(table.T) for table in (counts, *wilson_intervals(counts, totals)))
    return [
        {
            "counts": own.tolist(),
            "shares": rounded(shares),
            "low": rounded(low),
            "high": rounded(high),
        }
        for own, shares, low, high in zip(*tables, strict=True)
    ]


def trend_data(trend: Trend, shown: list[int], is_withheld: np.ndarray) -> dict[str, Any]:
    labels = [one_line(label, LONGEST_TITLE) for label in trend.groups.labels]
    if not trend.groups.is_ordered:  # a category may be of hidden documents alone
        is_shown = np.isin(np.arange(len(labels)), trend.groups.codes[~is_withheld])
        labels = [label if own else WITHHELD for label, own in zip(labels, is_shown, strict=True)]
    series, directions = series_data(trend.counts, trend.totals), trend.directions()
    split, early, late = trend.halves()
    groups = trend.groups._replace(name=one_line(trend.groups.name, LONGEST_WORD), labels=labels)
    return {
        "name": groups.name,
        "axis": captions.GroupAxis.of(groups, trend.totals)._asdict(),
        "labels": labels,
        "totals": trend.totals.tolist(),
        "isOrdered": trend.groups.is_ordered,
        "isTime": trend.groups.is_time,
        "notices": summaries(trend.groups.notices),
        "spans": [captions.span(labels[:split]), captions.span(labels[split:])],
        "themes": {
            theme: series[theme]
            | {"direction": directions[theme], "early": early[theme], "late": late[theme]}
            for theme in shown
        },
    }


def flows_data(themes: Statistics, groups: list[Groups]) -> dict[str, Any]:
    pairs: dict[int, dict[int, Any]] = {}
    for flow in themes.flow_table(groups).itertuples():
        pairs.setdefault(flow.source, {})[flow.target] = {
            "citations": flow.citations,
            "expected": round(flow.expected, 6),
            "lift": None if np.isnan(flow.lift) else round(flow.lift, 6),
            "standsOut": flow.above_chance,
        }
    ends = themes.labels[themes.corpus.directed_links]
    is_timed = any(one.is_time for one in groups)
    return {
        "pairs": pairs,
        "within": float((ends[:, 0] == ends[:, 1]).mean()),
        "isTimed": is_timed,
        "note": captions.on_flows(is_timed),
        "shapedThemes": themes.grouping.damping > 0,
    }


def captions_data(num_chains: int) -> dict[str, Any]:
    colours, key = captions.chain_key(num_chains, "run")
    return {
        "interval": captions.INTERVAL,
        "offScale": captions.OFF_SCALE,
        "ownScales": captions.OWN_SCALES,
        "directions": captions.DIRECTIONS,
        "stability": {noun: captions.on_stability(noun, num_chains) for noun in ("theme", "topic")},
        "shades": [shade._asdict() for shade in captions.SHADES],
        "boxed": captions.BOXED,
        "runColours": colours,
        "runKey": key,
    }
