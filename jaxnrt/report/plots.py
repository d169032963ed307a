"""The report's charts as matplotlib figures for print. They leave pyplot alone."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from jaxnrt.corpus.names import as_ordered_list
from jaxnrt.metrics.convergence import count_histogram
from jaxnrt.models.fitted import Fitted, fitted_of
from jaxnrt.report import captions
from jaxnrt.report.arguments import Model, Names, chosen_themes, topic_names
from jaxnrt.report.drawings import Named, Series, draw_links, draw_sizes, draw_trends
from jaxnrt.report.printing import COLUMN, PAGE, TEXT, add_axes, new_figure
from jaxnrt.report.tables import Ties, clearest_first, documents_about, shown_of, topic_trend
from jaxnrt.themes.themes import Themes
from jaxnrt.themes.topic_words import LEAST_SHARE_ABOUT
from jaxnrt.themes.trends import find_groups
from jaxnrt.utils.checks import is_whole
from jaxnrt.utils.wording import counted

Topics = Iterable[int] | None


def plot_themes(model: Model, trend: Any = None, *, themes: Themes | int | None = None) -> Figure:
    """The themes' shares of the documents; with a `trend`, of each group, with 90% intervals."""
    fitted = fitted_of(model)
    chosen = chosen_themes(fitted, themes)
    named, own = _named_themes(fitted, chosen), chosen.statistics
    if trend is None:
        table, total = chosen.table, counted(int((chosen.labels >= 0).sum()), "document")
        amounts = [f"{size:,}" for size in table["documents"]]
        words = f"Themes of {total}", "Share of the documents (%)", "Beside each bar is its count."
        return draw_sizes(named, table["share"].to_numpy(), amounts, *words)
    found = own.trend(find_groups(*own.catalogue.one_column(trend, "trend"), chosen.labels >= 0))
    series = Series._make(table[:, named.numbers] for table in (found.shares, *found.intervals()))
    called = found.directions()
    directions = [called[theme] for theme in named.numbers if found.groups.is_ordered]
    return draw_trends(named, found.groups, found.totals, series, "documents", directions)


def plot_flows(model: Model, time: Any = None, *, themes: Themes | int | None = None) -> Figure:
    """The citations from each theme to each, against chance, as in `themes.flows(time)`."""
    fitted = _with_links(model)
    chosen = chosen_themes(fitted, themes)
    flows = chosen.flows(time)
    counts, expected, stands_out = (
        flows[column].to_numpy().reshape(len(chosen), -1)
        for column in ("citations", "expected", "above_chance")
    )
    note = captions.on_flows(any(one.is_time for one in chosen.statistics.groups(time, "time")))
    named, ratios = _named_themes(fitted, chosen), (counts + 1) / (expected + 1)
    return draw_links(named, ratios, "Citations between themes", note, counts, stands_out)


def plot_topics(model: Model, *, topics: Topics = None, names: Names = None) -> Figure:
    """The shares of `topics`, by default the 30 largest; with several chains, their stability."""
    fitted = fitted_of(model)
    largest = shown_of(fitted, np.arange(fitted.chain.num_topics))[:30]
    named = _named_topics(fitted, largest if topics is None else topics, names)
    shares = fitted.chain.shares[named.numbers]
    title = f"Sizes of {_some_topics(fitted, named)}"
    amounts = [f"{100 * share:.1f}" for share in shares]
    return draw_sizes(named, shares, amounts, title, "Share of the words (%)")


def plot_links(model: Model, *, topics: Topics = None, names: Names = None) -> Figure:
    """The links between `topics`, by default the 30 clearest subjects, against chance."""
    fitted = _with_links(model)
    ties = Ties.of(fitted)
    chosen = ties.side_by_side(clearest_first(fitted)[:30]) if topics is None else topics
    named = _named_topics(fitted, chosen, names)
    note = (
        "Each link is shared among the topics of its two documents. Chance is the mean if all "
        "links swapped their targets at random. For the shades, one link is added to both."
    )
    ratios = 2 ** ties.shades()[np.ix_(named.numbers, named.numbers)]
    return draw_links(named, ratios, f"Links between {_some_topics(fitted, named)}", note)


def plot_trends(model: Model, trend: Any, *, topics: Topics = None, names: Names = None) -> Figure:
    """The shares of `topics`, by default the 12 clearest subjects, as in `trend_table`.

    A topic is drawn at 0 in a group in which no document is about it.
    """
    fitted = fitted_of(model)
    named = _named_topics(fitted, clearest_first(fitted)[:12] if topics is None else topics, names)
    groups, documents, shares = topic_trend(fitted, trend)
    if groups.labels:
        shares = shares * (documents_about(fitted, groups) > 0)
    note = f"A share is 0 unless a document has {LEAST_SHARE_ABOUT:.0%} of its words in the topic."
    series = Series(shares[:, named.numbers])
    return draw_trends(named, groups, documents, series, "words", note=note)


def plot_evidence(model: Model) -> Figure:
    """Each chain's log-likelihood and, for NRT, the trace and histogram of the topic count."""
    fitted = fitted_of(model)
    measures = {"log_likelihood": "Log-likelihood per word (nats)"}
    if fitted.learns_count:
        measures["active_topics"] = "Number of topics"
    panels, r_hats = 3 if fitted.learns_count else 1, fitted.diagnostics()["r_hat"]
    colours, entries = captions.chain_key(len(fitted.chains), "chain")
    key = [Patch(facecolor=colour, label=words) for words, colour in entries]
    step = "Kept sweep" if fitted.is_sampled else "Iteration"
    note = "R-hat is near 1 if the draws agree, within chains and between them."
    notes = [note] if r_hats[list(measures)].notna().any() else []
    title = f"Convergence of {fitted.kind}, in {counted(len(fitted.chains), 'chain')}"
    figure = new_figure(PAGE if panels > 1 else COLUMN, 2.1, title, notes, key)
    for panel, (name, measure) in enumerate(measures.items(), 1):
        axes = add_axes(figure, 1, panels, panel)
        for draws, colour in zip(fitted.trace[name], colours, strict=True):
            axes.plot(np.arange(len(draws)) + 1, draws, linewidth=0.8, color=colour)
        axes.set_title("" if np.isnan(r_hats[name]) else f"R-hat {r_hats[name]:.2f}", **TEXT)
        axes.set_xlabel(step, **TEXT)
        axes.set_ylabel(measure, **TEXT)
        axes.ticklabel_format(useOffset=False)
    if fitted.learns_count:
        axes.locator_params("y", integer=True, min_n_ticks=1)
        axes = add_axes(figure, 1, panels, panels)
        counts, shares = count_histogram(fitted.trace["active_topics"])
        heights = 100 * shares / len(shares)
        for own, top, colour in zip(heights, heights.cumsum(axis=0), colours, strict=True):
            axes.bar(counts, own, bottom=top - own, color=colour)
        axes.set_xlabel(measures["active_topics"], **TEXT)
        axes.set_ylabel("Share of the kept sweeps (%)", **TEXT)
        axes.locator_params("x", nbins=6, integer=True, min_n_ticks=1)
    return figure


def _with_links(model: Model) -> Fitted:
    if (fitted := fitted_of(model)).corpus.num_links == 0:
        raise ValueError("the model was fitted without links; fit it with links to map them")
    return fitted


def _named_themes(fitted: Fitted, themes: Themes) -> Named:
    table = themes.table
    columns = table.index.tolist(), table["name"].tolist(), table["stability"].to_numpy()
    return Named("theme", *columns, len(fitted.chains))


def _named_topics(fitted: Fitted, topics: Iterable[int], names: Names) -> Named:
    every, chosen = topic_names(fitted, names), as_ordered_list(topics, "topics")
    if not chosen or not all(is_whole(topic, 0) and topic < len(every) for topic in chosen):
        raise ValueError(f"topics must list topic numbers from 0 to {len(every) - 1}")
    stability = fitted.matching.stability[chosen]
    return Named("topic", chosen, [every[topic] for topic in chosen], stability, len(fitted.chains))


def _some_topics(fitted: Fitted, named: Named) -> str:
    shown, every = len(named.numbers), fitted.chain.num_topics
    return f"{shown} of {every} topics" if shown < every else f"the {counted(every, 'topic')}"
