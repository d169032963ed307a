"""The report's charts as matplotlib figures. They leave pyplot alone."""

import io
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from jaxnrt.corpus.names import as_ordered_list
from jaxnrt.metrics.convergence import count_histogram
from jaxnrt.models.fitted import Fitted, fitted_of
from jaxnrt.models.verdict import GRADES, grade
from jaxnrt.report.arguments import Model, Names, chosen_themes, topic_names
from jaxnrt.report.tables import (
    DEEPEST_SHADE,
    Ties,
    clearest_first,
    documents_about,
    shown_of,
    topic_trend,
)
from jaxnrt.themes.themes import Themes
from jaxnrt.themes.trends import Groups, find_groups
from jaxnrt.utils.checks import is_whole
from jaxnrt.utils.text import one_line

Topics = Iterable[int] | None
FEW_DOCUMENTS = 10  # a smaller group is drawn pale
BLUE = "#2563a8"
_GRADE_COLOURS = dict(zip(GRADES, ("#b5432e", "#d9a03a", BLUE), strict=True))
_AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}  # "$5 or $6" is no formula


def plot_topics(model: Model, *, topics: Topics = None, names: Names = None) -> Figure:
    """The shares of `topics`, by default the 30 largest; with several chains, their stability."""
    fitted = fitted_of(model)
    labels = _labels(fitted, names)
    chosen = (
        shown_of(fitted, np.arange(fitted.chain.num_topics))[:30]
        if topics is None
        else _checked(fitted, topics)
    )
    figure, places = _new_figure(9, 1.2 + 0.25 * len(chosen)), np.arange(len(chosen))
    has_stability = len(fitted.chains) > 1
    axes = figure.subplots(1, 1 + has_stability, sharey=True, squeeze=False)[0]
    axes[0].barh(places, 100 * fitted.chain.shares[chosen], color=BLUE)
    axes[0].set_yticks(places, labels[chosen], **_AS_TEXT)
    axes[0].set(xlabel="% of the text", ylim=(len(chosen) - 0.4, -0.6))
    if has_stability:
        colours = [_GRADE_COLOURS[grade(score)] for score in fitted.matching.stability[chosen]]
        axes[1].barh(places, fitted.matching.stability[chosen], color=colours)
        axes[1].set(xlabel="stability", xlim=(0, 1))
    return figure


def plot_links(model: Model, *, topics: Topics = None, names: Names = None) -> Figure:
    """The links between `topics`, by default the 30 clearest subjects, against chance."""
    fitted = fitted_of(model)
    labels = _labels(fitted, names)
    if fitted.corpus.num_links == 0:
        raise ValueError("the model was fitted without links; fit it with links to map them")
    ties = Ties.of(fitted)
    chosen = (
        ties.side_by_side(clearest_first(fitted)[:30])
        if topics is None
        else _checked(fitted, topics)
    )
    figure = _new_figure(6.5 + 0.2 * len(chosen), 3 + 0.2 * len(chosen))
    axes, places = figure.subplots(), np.arange(len(chosen))
    shades = ties.shades()[np.ix_(chosen, chosen)]
    image = axes.imshow(shades, "RdBu", vmin=-DEEPEST_SHADE, vmax=DEEPEST_SHADE, aspect="auto")
    axes.set_yticks(places, labels[chosen], **_AS_TEXT)
    axes.set_xticks(places, map(str, chosen), rotation=90)
    axes.set(ylabel="links from", xlabel="links to")
    scale = figure.colorbar(image, label="links, as a multiple of chance", shrink=0.7)
    powers = range(-DEEPEST_SHADE, DEEPEST_SHADE + 1)
    scale.set_ticks(powers, labels=[f"{2**n}" if n >= 0 else f"1/{2**-n}" for n in powers])
    return figure


def plot_trends(model: Model, trend: Any, *, topics: Topics = None, names: Names = None) -> Figure:
    """The shares of `topics`, by default the 12 clearest subjects, as in `trend_table`.

    A topic has no bar in a group in which no document is about it.
    """
    fitted = fitted_of(model)
    labels = _labels(fitted, names)
    chosen = clearest_first(fitted)[:12] if topics is None else _checked(fitted, topics)
    groups, documents, shares = topic_trend(fitted, trend)
    if groups.labels:
        shares = shares * (documents_about(fitted, groups) > 0)
    return _draw_groups(groups, documents, list(labels[chosen]), shares[:, chosen], "% of the text")


def _draw_groups(
    groups: Groups,
    sizes: np.ndarray,
    titles: list[str],
    shares: np.ndarray,
    measure: str,
    intervals: tuple[np.ndarray, np.ndarray] | None = None,
) -> Figure:
    """A panel for each title. `shares` and `intervals` are of groups by panels."""
    if not groups.labels:
        raise ValueError("trend is empty for every document; give years, dates or categories")
    columns, places = min(len(titles), 3), np.arange(len(groups.labels))
    rows = -(-len(titles) // columns)
    figure = _new_figure(4 * columns, 0.6 + (1.8 if groups.is_ordered else 2.6) * rows)
    ticks = places[:: -(-len(places) // 5)] if groups.is_ordered else places
    tick_labels = [one_line(groups.labels[tick], 20) for tick in ticks]
    colours = [(BLUE, 0.35 if size < FEW_DOCUMENTS else 1) for size in sizes]
    for panel, title in enumerate(titles):
        axes = figure.add_subplot(rows, columns, panel + 1)
        axes.bar(places, 100 * shares[:, panel], color=colours)
        if intervals:
            low, high = (100 * bound[:, panel] for bound in intervals)
            axes.vlines(places, low, high, color="black", alpha=0.4, linewidth=1)
        axes.set_title(title, loc="left", fontsize="medium", **_AS_TEXT)
        is_crowded = sum(map(len, tick_labels)) > 36
        axes.set_xticks(ticks, tick_labels, rotation=90 if is_crowded else 0, **_AS_TEXT)
    figure.supxlabel(one_line(groups.name, 60), **_AS_TEXT)
    figure.supylabel(measure)
    return figure


def plot_evidence(model: Model) -> Figure:
    """Each chain's log-likelihood and, for NRT, the trace and histogram of the topic count."""
    fitted = fitted_of(model)
    names = ["log_likelihood", "active_topics"] if fitted.learns_count else ["log_likelihood"]
    panels, r_hats = 3 if fitted.learns_count else 1, fitted.diagnostics()["r_hat"]
    figure = _new_figure(2 + 3.2 * panels, 3.2)
    axes = figure.subplots(1, panels, squeeze=False)[0]
    for panel, name in zip(axes, names, strict=False):
        for chain, draws in enumerate(fitted.trace[name]):
            panel.plot(np.arange(len(draws)) + 1, draws, linewidth=1, label=f"chain {chain}")
        title = "" if np.isnan(r_hats[name]) else f"R-hat {r_hats[name]:.3g}"
        step = "kept sweep" if fitted.is_sampled else "iteration"
        panel.set(xlabel=step, ylabel=name.replace("_", " "), title=title)
    if len(fitted.chains) > 1:
        axes[0].legend(fontsize="small")
    if fitted.learns_count:
        counts, shares = count_histogram(fitted.trace["active_topics"])
        heights = 100 * shares / len(shares)
        for own, top in zip(heights, heights.cumsum(axis=0), strict=True):
            axes[2].bar(counts, own, bottom=top - own)
        axes[2].set(xlabel="active topics", ylabel="% of kept sweeps")
        axes[1].locator_params("y", integer=True, min_n_ticks=1)
        axes[2].locator_params("x", integer=True, min_n_ticks=1)
    return figure


class NotebookFigure(Figure):
    """A notebook shows a plain `Figure` only after pyplot has chosen a backend."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def _new_figure(width: float, height: float) -> Figure:
    return NotebookFigure((width, height), layout="constrained")


def _checked(fitted: Fitted, topics: Topics) -> np.ndarray:
    chosen = as_ordered_list(topics, "topics")
    if not chosen or not all(
        is_whole(topic, 0) and topic < fitted.chain.num_topics for topic in chosen
    ):
        raise ValueError(f"topics must list topic numbers from 0 to {fitted.chain.num_topics - 1}")
    return np.array(chosen)


def _labels(fitted: Fitted, names: Names) -> np.ndarray:
    named = enumerate(topic_names(fitted, names))
    return np.array([f"{topic}  {one_line(name, 40)}" for topic, name in named], object)


def plot_themes(model: Model, trend: Any = None, *, themes: Themes | int | None = None) -> Figure:
    """The themes' shares of the documents; with a `trend`, of each group, with 90% intervals."""
    fitted = fitted_of(model)
    chosen = chosen_themes(fitted, themes)
    table = chosen.table
    labels = [f"{theme}  {one_line(name, 40)}" for theme, name in table["name"].items()]
    if trend is not None:
        groups = find_groups(
            *chosen.statistics.catalogue.one_column(trend, "trend"), chosen.labels >= 0
        )
        found, shown = chosen.statistics.trend(groups), table.index
        directions = (found.directions()[theme] for theme in shown)
        titles = [f"{label}\n{word}" for label, word in zip(labels, directions, strict=True)]
        low, high = (bound[:, shown] for bound in found.intervals())
        shares, sizes = found.shares[:, shown], found.totals
        return _draw_groups(found.groups, sizes, titles, shares, "% of the documents", (low, high))
    figure, places = _new_figure(9, 1.2 + 0.25 * len(table)), np.arange(len(table))
    axes = figure.subplots()
    axes.barh(places, 100 * table["share"], color=BLUE)
    axes.set_yticks(places, labels, **_AS_TEXT)
    axes.set(xlabel="% of the documents", ylim=(len(table) - 0.4, -0.6))
    return figure
