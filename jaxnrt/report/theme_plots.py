"""The themes as a matplotlib figure."""

from typing import TYPE_CHECKING, Any

import numpy as np

from jaxnrt.models.base import TopicModel
from jaxnrt.report.choices import chosen_themes
from jaxnrt.report.plots import AS_TEXT, BLUE, draw_groups, new_figure
from jaxnrt.themes.groups import find_groups
from jaxnrt.themes.themes import Themes
from jaxnrt.utils.text import one_line

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_themes(
    model: TopicModel, trend: Any = None, *, themes: Themes | int | None = None
) -> "Figure":
    """The themes' shares of the documents; with a `trend`, of each group, with 90% intervals."""
    chosen = chosen_themes(model, themes)
    table = chosen.table
    labels = [f"{theme}  {one_line(name, 40)}" for theme, name in table["name"].items()]
    if trend is not None:
        groups = find_groups(*chosen._catalogue.one_column(trend, "trend"), chosen.labels >= 0)
        found, shown = chosen._trend(groups), table.index
        directions = (found.directions()[theme] for theme in shown)
        titles = [f"{label}\n{word}" for label, word in zip(labels, directions, strict=True)]
        low, high = (bound[:, shown] for bound in found.intervals())
        shares, sizes = found.shares[:, shown], found.totals
        return draw_groups(found.groups, sizes, titles, shares, "% of the documents", (low, high))
    figure, places = new_figure(9, 1.2 + 0.25 * len(table)), np.arange(len(table))
    axes = figure.subplots()
    axes.barh(places, 100 * table["share"], color=BLUE)
    axes.set_yticks(places, labels, **AS_TEXT)
    axes.set(xlabel="% of the documents", ylim=(len(table) - 0.4, -0.6))
    return figure
