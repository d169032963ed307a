"""A matplotlib figure at the size of print, with its title, key and notes. Lengths are inches."""

import io
import re
from collections.abc import Sequence
from typing import Any

from matplotlib import rc_context, rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.textpath import text_to_path

from jaxnrt.utils.text import printable

COLUMN, PAGE = 88 / 25.4, 180 / 25.4  # the usual widths of journals
SIZE, TITLE_SIZE = 7, 9  # points
LINE, MARGIN = 1.25 * SIZE / 72, 0.05
INK, SOFT, GRID, BLUE = "#1c2530", "#47525f", "#e1e5ea", "#2563a8"
# "$5 or $6" is no formula.
TEXT: dict[str, Any] = {"parse_math": False, "usetex": False, "fontsize": SIZE, "color": INK}
_SLACK = 1.05  # for hinting, which widens small letters
_SCREEN_DPI, _PRINT_DPI = 150, 600


class PrintFigure(Figure):
    body_top: float  # beneath the title

    def savefig(self, fname: Any, **options: Any) -> None:
        if rcParams["savefig.dpi"] == "figure":
            options.setdefault("dpi", _PRINT_DPI)
        # Many publishers refuse the default, Type 3 fonts.
        with rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(fname, **options)

    def _repr_png_(self) -> bytes:
        """A notebook shows a plain `Figure` only after pyplot has chosen a backend."""
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=_SCREEN_DPI)
        return image.getvalue()


def width_of(text: str, size: float = SIZE, weight: str = "normal") -> float:
    font = FontProperties(size=size, weight=weight)
    lines = text.split("\n")
    points = max(text_to_path.get_text_width_height_descent(one, font, False)[0] for one in lines)
    return float(_SLACK * points / 72)


def height_of(text: str, size: float = SIZE) -> float:
    return (text.count("\n") + 1) * LINE * size / SIZE if text else 0


def wrapped(text: str, room: float, size: float = SIZE, weight: str = "normal") -> str:
    """All of the text, in lines that fit. Only a word longer than a line is split."""

    def fits(line: str) -> bool:
        return width_of(line, size, weight) <= room

    lines: list[str] = []
    for word in map(printable, re.findall(r"(?:\S|\xa0)+", text)):
        if lines and fits(f"{lines[-1]} {word}"):
            lines[-1] += f" {word}"
        elif fits(word):
            lines.append(word)
        else:
            lines.append(word[0])
            for letter in word[1:]:
                lines += [lines.pop() + letter] if fits(lines[-1] + letter) else [letter]
    return "\n".join(lines)


def numbered(number: int, name: str, room: float) -> str:
    """The name hangs beside its number. In most fonts a space is half as wide as a digit."""
    indent = " " * (2 * len(str(number)) + 2)
    lines = wrapped(name, room - width_of(f"{number}0"))
    return f"{number}  " + lines.replace("\n", f"\n{indent}")


def new_figure(
    width: float, height: float, title: str, notes: Sequence[str], key: Sequence[Artist] = ()
) -> PrintFigure:
    """`height` is that of the axes with their labels. The title, key and notes add to it."""
    room = width - 2 * MARGIN
    title = wrapped(title, room, TITLE_SIZE, "bold")
    note = "\n".join(wrapped(one, room) for one in notes if one)
    entries = [width_of(str(one.get_label())) + 3 * SIZE / 72 for one in key]
    across = next((n for n in range(len(key), 1, -1) if sum(sorted(entries)[-n:]) <= room), 1)
    beneath_key = height_of(note) + 2 * MARGIN
    bottom = beneath_key + -(-len(key) // across) * 1.25 * LINE + MARGIN
    top = height_of(title, TITLE_SIZE) + 2 * MARGIN
    whole = bottom + height + top
    layout = ConstrainedLayoutEngine(rect=(0, bottom / whole, 1, height / whole))
    figure, left = PrintFigure((width, whole), _SCREEN_DPI, layout=layout), MARGIN / width
    figure.body_top = bottom + height
    heading: dict[str, Any] = TEXT | {"fontsize": TITLE_SIZE, "fontweight": "bold"}
    figure.text(left, 1 - MARGIN / whole, title, va="top", **heading)
    figure.text(left, MARGIN / whole, note, va="bottom", **TEXT).set_color(SOFT)
    if key:
        legend = figure.legend(
            handles=key,
            loc="lower left",
            bbox_to_anchor=(left, beneath_key / whole),
            ncols=across,
            fontsize=SIZE,
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            columnspacing=1,
            handlelength=1.5,
            handletextpad=0.5,
        )
        for text in legend.get_texts():
            text.set(**TEXT)
    return figure


def add_axes(figure: Figure, *place: int) -> Axes:
    axes: Axes = figure.add_subplot(*place)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[:].set(linewidth=0.5, color=SOFT)
    axes.tick_params(labelsize=SIZE, length=2, width=0.5, pad=2, color=SOFT, labelcolor=INK)
    axes.yaxis.get_offset_text().set(fontsize=SIZE)
    axes.set_axisbelow(True)
    return axes
