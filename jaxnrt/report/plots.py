"""The report's charts as matplotlib figures. They leave pyplot alone."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from jaxnrt.corpus.names import as_ordered_list
from jaxnrt.models.base import TopicModel
from jaxnrt.report.choices import Names, check_model, topic_names
from jaxnrt.report.documents import clearest_first, documents_about, shown_of, topic_trend
from jaxnrt.report.evidence import GRADES, grade, learns_count, takes_chains
from jaxnrt.report.ties import DEEPEST_SHADE, Ties
from jaxnrt.themes.groups import Groups
from jaxnrt.utils.checks import is_whole
from jaxnrt.utils.text import one_line

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Topics = Iterable[int] | None
FEW_DOCUMENTS = 10  # a smaller group is drawn pale
BLUE = "#2563a8"
_GRADE_COLOURS = dict(zip(GRADES, ("#b5432e", "#d9a03a", BLUE), strict=True))
AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}  # "$5 or $6" is no formula


def plot_topics(model: TopicModel, *, topics: Topics = None, names: Names = None) -> "Figure":
    """The shares of `topics`, by default the 30 largest; with several chains, their stability."""
    labels = _labels(model, names)
    chosen = (
        shown_of(model, np.arange(model.num_topics_))[:30]
        if topics is None
        else _checked(model, topics)
    )
    figure, places = new_figure(9, 1.2 + 0.25 * len(chosen)), np.arange(len(chosen))
    has_stability = len(model.topic_matches_) > 1
    axes = figure.subplots(1, 1 + has_stability, sharey=True, squeeze=False)[0]
    axes[0].barh(places, 100 * model.topic_shares_[chosen], color=BLUE)
    axes[0].set_yticks(places, labels[chosen], **AS_TEXT)
    axes[0].set(xlabel="% of the text", ylim=(len(chosen) - 0.4, -0.6))
    if has_stability:
        colours = [_GRADE_COLOURS[grade(score)] for score in model.topic_stability_[chosen]]
        axes[1].barh(places, model.topic_stability_[chosen], color=colours)
        axes[1].set(xlabel="stability", xlim=(0, 1))
    return figure


def plot_links(model: TopicModel, *, topics: Topics = None, names: Names = None) -> "Figure":
    """The links between `topics`, by default the 30 clearest subjects, against chance."""
    labels = _labels(model, names)
    if model._fitted.corpus.num_links == 0:
        raise ValueError("the model was fitted without links; fit it with links to map them")
    ties = Ties.of(model)
    chosen = (
        ties.side_by_side(clearest_first(model)[:30]) if topics is None else _checked(model, topics)
    )
    figure = new_figure(6.5 + 0.2 * len(chosen), 3 + 0.2 * len(chosen))
    axes, places = figure.subplots(), np.arange(len(chosen))
    shades = ties.shades()[np.ix_(chosen, chosen)]
    image = axes.imshow(shades, "RdBu", vmin=-DEEPEST_SHADE, vmax=DEEPEST_SHADE, aspect="auto")
    axes.set_yticks(places, labels[chosen], **AS_TEXT)
    axes.set_xticks(places, map(str, chosen), rotation=90)
    axes.set(ylabel="links from", xlabel="links to")
    scale = figure.colorbar(image, label="links, as a multiple of chance", shrink=0.7)
    powers = range(-DEEPEST_SHADE, DEEPEST_SHADE + 1)
    scale.set_ticks(powers, labels=[f"{2**n}" if n >= 0 else f"1/{2**-n}" for n in powers])
    return figure


def plot_trends(
    model: TopicModel, trend: Any, *, topics: Topics = None, names: Names = None
) -> "Figure":
    """The shares of `topics`, by default the 12 clearest subjects, as in `trend_table`.

    A topic has no bar in a group in which no document is about it.
    """
    labels = _labels(model, names)
    chosen = clearest_first(model)[:12] if topics is None else _checked(model, topics)
    groups, documents, shares = topic_trend(model, trend)
    if groups.labels:
        shares = shares * (documents_about(model, groups) > 0)
    return draw_groups(groups, documents, list(labels[chosen]), shares[:, chosen], "% of the text")


def draw_groups(
    groups: Groups,
    sizes: np.ndarray,
    titles: list[str],
    shares: np.ndarray,
    measure: str,
    intervals: tuple[np.ndarray, np.ndarray] | None = None,
) -> "Figure":
    """A panel for each title. `shares` and `intervals` are of groups by panels."""
    if not groups.labels:
        raise ValueError("trend is empty for every document; give years, dates or categories")
    columns, places = min(len(titles), 3), np.arange(len(groups.labels))
    rows = -(-len(titles) // columns)
    figure = new_figure(4 * columns, 0.6 + (1.8 if groups.is_ordered else 2.6) * rows)
    ticks = places[:: -(-len(places) // 5)] if groups.is_ordered else places
    tick_labels = [one_line(groups.labels[tick], 20) for tick in ticks]
    colours = [(BLUE, 0.35 if size < FEW_DOCUMENTS else 1) for size in sizes]
    for panel, title in enumerate(titles):
        axes = figure.add_subplot(rows, columns, panel + 1)
        axes.bar(places, 100 * shares[:, panel], color=colours)
        if intervals:
            low, high = (100 * bound[:, panel] for bound in intervals)
            axes.vlines(places, low, high, color="black", alpha=0.4, linewidth=1)
        axes.set_title(title, loc="left", fontsize="medium", **AS_TEXT)
        is_crowded = sum(map(len, tick_labels)) > 36
        axes.set_xticks(ticks, tick_labels, rotation=90 * is_crowded, **AS_TEXT)
    figure.supxlabel(one_line(groups.name, 60), **AS_TEXT)
    figure.supylabel(measure)
    return figure


def plot_evidence(model: TopicModel) -> "Figure":
    """Each chain's log-likelihood and, for NRT, the trace and histogram of the topic count."""
    check_model(model)
    names = ["log_likelihood", "active_topics"][: 1 + learns_count(model)]
    panels, r_hats = 3 if learns_count(model) else 1, model.diagnostics()["r_hat"]
    figure = new_figure(2 + 3.2 * panels, 3.2)
    axes = figure.subplots(1, panels, squeeze=False)[0]
    for panel, name in zip(axes, names, strict=False):
        for chain, draws in enumerate(model.trace_[name]):
            panel.plot(np.arange(len(draws)) + 1, draws, linewidth=1, label=f"chain {chain}")
        title = "" if np.isnan(r_hats[name]) else f"R-hat {r_hats[name]:.3g}"
        step = "kept sweep" if takes_chains(model) else "iteration"
        panel.set(xlabel=step, ylabel=name.replace("_", " "), title=title)
    if len(model.topic_matches_) > 1:
        axes[0].legend(fontsize="small")
    if learns_count(model):
        histogram = model.topic_count_histogram()
        heights = 100 * histogram.to_numpy().T / histogram.shape[1]
        for own, top in zip(heights, heights.cumsum(axis=0), strict=True):
            axes[2].bar(histogram.index, own, bottom=top - own)
        axes[2].set(xlabel="active topics", ylabel="% of kept sweeps")
        axes[1].locator_params("y", integer=True, min_n_ticks=1)
        axes[2].locator_params("x", integer=True, min_n_ticks=1)
    return figure


def new_figure(width: float, height: float) -> "Figure":
    # Importing matplotlib takes a while, and the command line does not need it.
    from jaxnrt.report.figure import NotebookFigure

    return NotebookFigure((width, height), layout="constrained")


def _checked(model: TopicModel, topics: Topics) -> np.ndarray:
    chosen = as_ordered_list(topics, "topics")
    if not chosen or not all(is_whole(topic, 0) and topic < model.num_topics_ for topic in chosen):
        raise ValueError(f"topics must list topic numbers from 0 to {model.num_topics_ - 1}")
    return np.array(chosen)


def _labels(model: TopicModel, names: Names) -> np.ndarray:
    named = enumerate(topic_names(model, names))
    return np.array([f"{topic}  {one_line(name, 40)}" for topic, name in named], object)
