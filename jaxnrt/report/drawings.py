"""Three kinds of matplotlib chart, each of themes or of topics: sizes, trends and links."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.transforms import Bbox

from jaxnrt.models.verdict import GRADES, grade
from jaxnrt.report import captions
from jaxnrt.report.captions import SHADES, GroupAxis
from jaxnrt.report.printing import (
    BLUE,
    COLUMN,
    GRID,
    INK,
    LINE,
    MARGIN,
    PAGE,
    SOFT,
    TEXT,
    add_axes,
    height_of,
    new_figure,
    numbered,
    width_of,
    wrapped,
)
from jaxnrt.themes.trends import Groups

_GRADE_FILLS = dict(zip(GRADES, ("white", "#a3c0e2", BLUE), strict=True))
_BAND = "#b4cbe7"
_DOT: dict[str, Any] = {"color": INK, "marker": "o", "markersize": 2, "linewidth": 0.7}
_RING: dict[str, Any] = _DOT | {
    "linestyle": "",
    "markersize": 2.8,
    "mfc": "white",
    "mew": 0.5,
    "zorder": 3,
}
_ARROW: dict[str, Any] = _RING | {"marker": "^", "markersize": 3.4}
_BOXED: dict[str, Any] = {"fill": False, "edgecolor": "black", "linewidth": 1.1}
_NARROWEST_PANEL, _PANEL_HEIGHT, _AXIS_ROOM = 1.65, 0.68, 0.27


class Named(NamedTuple):
    """The themes or the topics of a figure, in its order."""

    noun: str
    numbers: list[int]
    names: list[str]
    stability: np.ndarray
    num_chains: int

    @property
    def is_graded(self) -> bool:
        return self.num_chains > 1

    @property
    def note(self) -> str:
        return captions.on_stability(self.noun, self.num_chains)

    def labels(self, room: float) -> list[str]:
        return [numbered(*one, room) for one in zip(self.numbers, self.names, strict=True)]


def _row_edges(labels: list[str], least: float) -> np.ndarray:
    """Each row is as tall as its label needs."""
    return np.cumsum([0, *(max(height_of(label) + LINE / 3, least) for label in labels)])


def _score(stability: float) -> str:
    """Not rounded up into a better grade."""
    shown = round(stability, 2)
    return f"{shown if grade(shown) == grade(stability) else shown - 0.01:.2f}"


def _label_rows(axes: Axes, named: Named, labels: list[str], edges: np.ndarray) -> np.ndarray:
    """Names to the left and stability to the right. Gives the middles of the rows."""
    middles = (edges[:-1] + edges[1:]) / 2
    axes.set_yticks(middles, labels, ha="left", va="center", **TEXT)
    axes.tick_params("y", length=0, pad=72 * max(map(width_of, labels)) + 2)
    axes.set_ylim(edges[-1], 0)
    if named.is_graded:
        right = axes.secondary_yaxis("right")
        right.set_yticks(middles, map(_score, named.stability), **TEXT)
        right.tick_params(length=0)
        right.spines[:].set_visible(False)
        axes.set_title(" ", pad=0, **TEXT)  # makes room for the heading
        end = 72 * width_of("0.00") + 2
        axes.annotate(
            "Stability", (1, 1), (end, 2), "axes fraction", "offset points", ha="right", **TEXT
        )
    return np.asarray(middles)


def draw_sizes(
    named: Named, shares: np.ndarray, amounts: list[str], title: str, measure: str, note: str = ""
) -> Figure:
    """A bar for each, with its entry of `amounts` at the end."""
    labels, grades = named.labels(0.54 * COLUMN), list(map(grade, named.stability))
    edges = _row_edges(labels, 1.6 * LINE)
    looks: dict[str, Any] = {"edgecolor": BLUE, "linewidth": 0.6}
    key = [Patch(fc=_GRADE_FILLS[one], label=one, **looks) for one in GRADES[::-1] if one in grades]
    figure = new_figure(COLUMN, edges[-1] + 0.6, title, [f"{note} {named.note}"], key)
    axes = add_axes(figure)
    middles = _label_rows(axes, named, labels, edges)
    fills = [_GRADE_FILLS.get(one, BLUE) for one in grades]
    axes.bar_label(
        axes.barh(middles, 100 * shares, LINE, color=fills, **looks), amounts, padding=2, **TEXT
    )
    room = 0.44 * COLUMN - 0.4 * named.is_graded
    axes.set_xlim(0, 100 * (shares.max() or 1) / (1 - (max(map(width_of, amounts)) + 0.04) / room))
    axes.locator_params("x", nbins=4, steps=[1, 2, 5, 10])
    axes.set_xlabel(measure, loc="right", **TEXT)
    return figure


class Series(NamedTuple):
    """Tables of groups by panels. They are NaN for a group without documents."""

    shares: np.ndarray
    low: np.ndarray | None = None
    high: np.ndarray | None = None


def draw_trends(
    named: Named,
    groups: Groups,
    totals: np.ndarray,
    series: Series,
    whole: str,
    directions: Sequence[str] = (),
    note: str = "",
) -> Figure:
    """A panel for each, with its share of `whole` in each group."""
    if not groups.labels:
        raise ValueError("trend is empty for every document; give years, dates or categories")
    axis, size = GroupAxis.of(groups, totals), len(named.numbers)
    mark_width = max(map(width_of, axis.marks))
    needed = (2.5 if groups.is_ordered else len(axis.marks)) * mark_width + _AXIS_ROOM + 0.05
    across = int(np.clip((PAGE - 0.2) // max(needed, _NARROWEST_PANEL), 1, size))
    width = COLUMN if across == 1 and needed < COLUMN - 0.2 else PAGE
    pitch, overhang = (width - 0.2) / across, (mark_width / 2 if groups.is_ordered else 0) + 0.03
    room, tall = pitch - _AXIS_ROOM - overhang, _PANEL_HEIGHT * (1 if size > 2 * across else 1.9)
    headings, axis_title = named.labels(pitch - 0.1), wrapped(axis.title, room)
    verdicts = _verdicts(named, directions, pitch - 0.1)
    rows = [range(first, min(first + across, size)) for first in range(0, size, across)]
    above = [
        max(height_of(headings[n]) + height_of(verdicts[n]) for n in row) + 0.07 for row in rows
    ]
    # The last panel of each column has the axis title, whichever row it is in.
    beneath = [0.24 + height_of(axis_title) * (row[-1] + across >= size) for row in rows]
    bottoms = np.cumsum(np.add(above, beneath) + tall) - beneath

    large = np.concatenate(axis.runs)
    highest = (series.shares if series.high is None else series.high)[large].max(axis=0)
    tops = 1.05 * np.where(highest > 0, highest, np.nanmax(series.shares, axis=0).clip(0.01))
    notes = [axis.note, note, captions.OWN_SCALES * (size > 1)]
    notes += [captions.DIRECTIONS * bool(directions), named.note]
    title = f"Each {named.noun}'s share of the {whole}, {axis.scope}"
    key = _trend_key(axis, series, groups.is_ordered, bool((series.shares > tops).any()))
    height = bottoms[-1] + beneath[-1]
    figure = new_figure(width, height, title, [axis.legend, " ".join(notes)], key)
    figure.set_layout_engine("none")  # it would not let a heading reach over the scale
    inches = figure.dpi_scale_trans
    ticks = _fitting_ticks(axis, room / len(totals), mark_width + 0.05 * groups.is_ordered)
    for panel in range(size):
        row, left = panel // across, 0.2 + pitch * (panel % across)
        bottom = figure.body_top - bottoms[row]
        axes = add_axes(figure, len(rows), across, panel + 1)
        box = Bbox.from_bounds(left + _AXIS_ROOM, bottom, room, tall)
        axes.set_position(box.transformed(inches - figure.transFigure))
        own = Series._make(None if table is None else 100 * table[:, panel] for table in series)
        _draw_series(axes, own, 100 * tops[panel], axis)
        axes.set_xticks(ticks, [axis.marks[tick] for tick in ticks], **TEXT)
        x, y = (0.05 - _AXIS_ROOM) / room, 1 + above[row] / tall
        axes.set_title(headings[panel], loc="left", x=x, y=y, pad=0, va="top", **TEXT)
        y -= height_of(headings[panel]) / tall
        verdict = axes.text(x, y, verdicts[panel], transform=axes.transAxes, va="top", **TEXT)
        verdict.set(**{"weight": "bold"} if directions and directions[panel] else {"color": SOFT})
        if panel + across >= size:
            axes.set_xlabel(axis_title, labelpad=2, **TEXT)
    middle = (figure.body_top - (above[0] + bottoms[-1]) / 2) / figure.get_figheight()
    figure.supylabel(f"Share of the {whole} (%)", x=MARGIN / width, y=middle, **TEXT)
    return figure


def _verdicts(named: Named, directions: Sequence[str], room: float) -> list[str]:
    """A grade has its noun, since a bare "stable" would read as a flat trend."""
    verdicts = []
    for place, own in enumerate(map(grade, named.stability)):
        direction = directions[place] if directions else ""
        parts = [direction or "no clear trend"] if directions else []
        parts += [f"{own} {named.noun}"] if own else []
        width = width_of(line := " · ".join(parts), weight="bold" if direction else "normal")
        verdicts.append(line if width <= room else "\n".join(parts))
    return verdicts


def _trend_key(axis: GroupAxis, series: Series, is_ordered: bool, is_off: bool) -> list[Artist]:
    key: list[Artist] = [Line2D([], [], label="share", ls="-" if is_ordered else "", **_DOT)]
    if series.high is not None:
        key.append(Patch(color=_BAND, label=captions.INTERVAL))
    if axis.few:
        key.append(Line2D([], [], label=axis.few, **_RING))
    return [*key, Line2D([], [], label=captions.OFF_SCALE, **_ARROW)] if is_off else key


def _fitting_ticks(axis: GroupAxis, slot: float, needed: float) -> list[int]:
    stride = next((one for one in axis.ticks if one * slot >= needed), max(axis.ticks))
    kept: list[int] = []
    for tick in axis.ticks[stride]:
        if all(abs(tick - other) * slot >= needed for other in kept):
            kept.append(tick)
    return sorted(kept)


def _draw_series(axes: Axes, series: Series, top: float, axis: GroupAxis) -> None:
    (shares, low, high), places = series, np.arange(len(series.shares))
    for run in axis.runs:
        if low is not None and high is not None:
            # A band reaches past its ends, so that a single group has one too.
            ends, edges = [run[0], *run, run[-1]], [run[0] - 0.25, *run, run[-1] + 0.25]
            axes.fill_between(edges, low[ends], high[ends], color=_BAND, linewidth=0.5)
        axes.plot(run, shares[run], clip_on=False, zorder=3, **_DOT)
    is_few = ~np.isin(places, np.concatenate(axis.runs))
    for chosen, looks in ((is_few & (shares <= top), _RING), (shares > top, _ARROW)):
        if chosen.any():
            axes.plot(places[chosen], shares[chosen].clip(max=top), clip_on=False, **looks)
    for place in axis.breaks:
        axes.axvline(place - 0.5, color=SOFT, linestyle=":", linewidth=0.8)
    axes.set(xlim=(-0.5, len(places) - 0.5), ylim=(0, top))
    axes.locator_params("y", nbins=4, steps=[1, 2, 5, 10])
    axes.grid(axis="y", color=GRID, linewidth=0.4)


def draw_links(
    named: Named,
    ratios: np.ndarray,
    title: str,
    note: str,
    counts: np.ndarray | None = None,
    stands_out: np.ndarray | None = None,
) -> Figure:
    """Rows link to columns. `ratios` are to chance."""
    size, most = len(named.numbers), 0 if counts is None else counts.max()
    least = size * max(width_of(str(most)) + 0.035, LINE)
    names = float(np.clip(PAGE - 0.65 - least, 1.3, 2.9))
    labels = named.labels(names)
    edges = _row_edges(labels, 1.7 * LINE)
    width = max(PAGE, 0.65 + names + least)
    looks: dict[str, Any] = {"edgecolor": SOFT, "linewidth": 0.4}
    key = [Patch(facecolor=one.fill, label=one.words, **looks) for one in SHADES]
    key += [] if stands_out is None else [Patch(label=captions.BOXED, **_BOXED)]
    figure = new_figure(width, edges[-1] + 0.6, title, [f"{note} {named.note}"], key)
    axes = add_axes(figure)
    scale = BoundaryNorm([one.least for one in SHADES], len(SHADES), extend="max")
    mesh: dict[str, Any] = {"cmap": ListedColormap([one.fill for one in SHADES]), "norm": scale}
    axes.pcolormesh(np.arange(size + 1), edges, ratios, edgecolor=GRID, linewidth=0.3, **mesh)
    middles = _label_rows(axes, named, labels, edges)
    is_tight = size * (width_of(str(max(named.numbers))) + 0.03) > width - 0.65 - names
    axes.set_xticks(np.arange(size) + 0.5, map(str, named.numbers), rotation=90 * is_tight, **TEXT)
    axes.spines[:].set_visible(False)
    source, target = ("Linking", "Linked") if counts is None else ("Citing", "Cited")
    axes.set_xlabel(f"{target} {named.noun}", **TEXT)
    axes.set_ylabel(f"{source} {named.noun}", **TEXT)
    if counts is not None and stands_out is not None:
        for row, column in np.argwhere(counts):
            ink = TEXT | {"color": SHADES[min(scale(ratios[row, column]), len(SHADES) - 1)].ink}
            count = str(counts[row, column])
            axes.text(column + 0.5, middles[row], count, ha="center", va="center_baseline", **ink)
        for row, column in np.argwhere(stands_out):
            box = (column, edges[row]), 1, edges[row + 1] - edges[row]
            axes.add_patch(Rectangle(*box, clip_on=False, **_BOXED))
    return figure
