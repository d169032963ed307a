"""The figures that the page draws. Their size does not grow with the corpus past a limit."""

from typing import Any

import numpy as np

from jaxnrt.models.base import TopicModel
from jaxnrt.report.documents import lengths, own_topics, typical_rows
from jaxnrt.report.evidence import grades, learns_count
from jaxnrt.report.text import one_line
from jaxnrt.report.ties import DEEPEST_SHADE, Ties
from jaxnrt.report.trends import FEW_DOCUMENTS, Trend
from jaxnrt.report.words import distinctive_words, topic_names

MOST_DOCUMENTS, MOST_ON_MAP, MOST_TRACE_POINTS = 20_000, 100, 400
TYPICAL, WORDS, LONGEST_WORD, PARTNERS, STRONGEST, TOPICS_OF_DOCUMENT = 10, 40, 40, 5, 10, 3


def topics_data(model: TopicModel) -> list[dict[str, Any]]:
    columns = {
        "defaultName": topic_names(model),
        "share": _rounded(model.topic_shares_),
        "stability": _rounded(np.nan_to_num(model.topic_stability_)),
        "grade": grades(model),
        "distinctive": _shortened(distinctive_words(model, WORDS)),
        "frequent": _shortened(model.top_words(WORDS)),
        "weights": [_rounded(np.sort(topic)[::-1][:WORDS]) for topic in model.topics_],
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def documents_data(model: TopicModel, titles: list[str], values: list[str] | None) -> dict:
    """Every document, or the most typical ones of a large corpus."""
    is_whole, shares = len(titles) <= MOST_DOCUMENTS, own_topics(model)
    top = TYPICAL if is_whole else max(TYPICAL, MOST_DOCUMENTS // model.num_topics_)
    by_topic = typical_rows(model, top)
    rows = np.arange(len(titles)) if is_whole else np.unique(np.concatenate(by_topic))
    largest = np.argsort(-shares[rows], axis=1, kind="stable")[:, :TOPICS_OF_DOCUMENT]
    has_words = lengths(model) > 0
    return {
        "total": len(titles),
        # Each is [title, id, value of the trend, [topic, share] for its largest topics].
        "held": [
            [
                one_line(titles[row]),
                "" if titles[row] == model.ids_[row] else one_line(model.ids_[row], 100),
                one_line(values[row], 30) if values else "",
                _pairs(topics, shares[row, topics]) if has_words[row] else [],
            ]
            for row, topics in zip(rows, largest, strict=True)
        ],
        "typical": [
            _pairs(np.searchsorted(rows, best[:TYPICAL]), shares[best[:TYPICAL], topic])
            for topic, best in enumerate(by_topic)
        ],
    }


def links_data(model: TopicModel, clearest: np.ndarray) -> dict[str, Any] | None:
    if model._fitted.corpus.num_links == 0 or model.num_topics_ == 1:
        return None
    ties = Ties.of(model)
    surprises, mapped = ties.surprises(), ties.side_by_side(clearest[:MOST_ON_MAP])
    on_map = np.ix_(mapped, mapped)
    cells = np.arange(surprises.size).reshape(surprises.shape)

    def strongest(among: np.ndarray, most: int) -> list[list[float]]:
        """Each is [source, target, lift]."""
        best = among[np.argsort(-surprises.flat[among], kind="stable")[:most]]
        pairs = (divmod(int(cell), len(cells)) for cell in best if surprises.flat[cell] > 0)
        return [[*pair, *_rounded([ties.links[pair] / ties.expected[pair]])] for pair in pairs]

    return {
        "mapped": mapped.tolist(),
        "observed": list(map(_rounded, ties.links[on_map])),
        "expected": list(map(_rounded, ties.expected[on_map])),
        "shades": np.round(ties.shades()[on_map] / DEEPEST_SHADE, 2).tolist(),
        "withinLift": _rounded([ties.links.trace() / max(ties.expected.trace(), 1e-12)])[0],
        "strongest": strongest(cells.ravel(), STRONGEST),
        "outgoing": [strongest(row, PARTNERS) for row in cells],
        "incoming": [strongest(column, PARTNERS) for column in cells.T],
    }


def trend_data(trend: Trend) -> dict[str, Any] | None:
    if len(trend.labels) < 2:
        return None
    data = {
        "name": trend.name,
        "labels": trend.labels,
        "documents": trend.documents.tolist(),
        "few": FEW_DOCUMENTS,
        "shares": list(map(_rounded, trend.shares.T)),
        "halves": None,
    }
    if trend.is_ordered:
        split, early, late = trend.halves()
        spans = [_span(labels) for labels in (trend.labels[:split], trend.labels[split:])]
        data["halves"] = {"spans": spans, "early": _rounded(early), "late": _rounded(late)}
    return data


def traces_data(model: TopicModel) -> dict[str, Any]:
    num_sweeps = model.trace_["active_topics"].shape[1]
    sweeps = np.unique(np.linspace(0, num_sweeps - 1, MOST_TRACE_POINTS).round().astype(int))
    fit = np.nan_to_num(model.trace_["log_likelihood"][:, sweeps].astype(float))
    data = {"sweeps": (sweeps + 1).tolist(), "fit": [_rounded(chain, 7) for chain in fit]}
    if learns_count(model):
        histogram = model.topic_count_histogram()
        data |= {
            "counts": model.trace_["active_topics"][:, sweeps].tolist(),
            "fewest": int(histogram.index[0]),
            "histogram": list(map(_rounded, histogram.to_numpy().T)),
        }
    return data


def _span(labels: list[str]) -> str:
    first, last = labels[0].split(" to ")[0], labels[-1].split(" to ")[-1]
    return first if first == last else f"{first} to {last}"


def _pairs(numbers: np.ndarray, shares: np.ndarray) -> list[tuple[int, float]]:
    return list(zip(numbers.tolist(), _rounded(shares, 3), strict=True))


def _rounded(numbers: Any, digits: int = 4) -> list[float]:
    return [float(f"{number:.{digits}g}") for number in np.asarray(numbers).tolist()]


def _shortened(topics: list[list[str]]) -> list[list[str]]:
    return [[one_line(word, LONGEST_WORD) for word in words] for words in topics]
