"""What a figure says about itself, in the same words in the page and in matplotlib."""

from string import ascii_uppercase
from typing import NamedTuple, Self

import numpy as np

from jaxnrt.models.verdict import PARTLY_STABLE, STABLE
from jaxnrt.themes import periods
from jaxnrt.themes.trends import CONFIDENCE, FALSE_CALLS, Groups, fewest_for_scale
from jaxnrt.utils.text import LONGEST_TITLE, one_line
from jaxnrt.utils.wording import counted

INTERVAL = f"{CONFIDENCE:.0%} interval (Wilson)"
OFF_SCALE = "beyond the scale"
DIRECTIONS = (
    "A theme is called rising or falling if a Cochran-Armitage test over the whole span is "
    f"significant at {FALSE_CALLS:.0%}, with Holm's correction, and the later half of the "
    "documents does not show the opposite."
)
OWN_SCALES, BOXED = "Each panel has its own scale.", "above chance by a test"
# The palette of Okabe and Ito, which colour-blind readers can tell apart.
_CHAIN_COLOURS = "#0072b2 #e69f00 #000000 #56b4e9 #009e73 #d55e00 #cc79a7 #f0e442"
_ROOM_FOR_LABELS = 40  # letters, beneath one panel


class Shade(NamedTuple):
    least: float  # ratio to chance
    words: str
    fill: str  # it darkens also in grey
    ink: str = "#1c2530"


SHADES = [
    Shade(0, "under 1.2 times chance", "#ffffff"),
    Shade(1.2, "1.2 to 2", "#dbe6f3"),
    Shade(2, "2 to 4", "#a3c0e2"),
    Shade(4, "4 to 8", "#3f73b2", "#ffffff"),
    Shade(8, "8 or more", "#14365f", "#ffffff"),
]


def on_stability(noun: str, num_chains: int) -> str:
    if num_chains == 1:
        return f"The stability of the {noun}s is not known, since the model was run once."
    what = "documents stay together" if noun == "theme" else "words come back"
    return (
        f"Stability, from 0 to 1, is how far a {noun}'s {what} in {num_chains} separate runs of "
        f"the model: stable from {STABLE}, partly stable from {PARTLY_STABLE}."
    )


def on_flows(is_timed: bool) -> str:
    swapped = "the citations made in each period" if is_timed else "all citations"
    return (
        f"Numbers are citations within the collection. Chance is the mean count if {swapped} "
        "swapped their targets at random. For the shades, 1 is added to both counts. Boxed numbers "
        f"are above chance by a Poisson test at {FALSE_CALLS:.0%}, with Holm's correction, also "
        "when documents are given their themes by words alone."
    )


def chain_key(num_chains: int, noun: str) -> tuple[list[str], list[tuple[str, str]]]:
    """Each chain's colour, and the key's words with their colours."""
    colours = _CHAIN_COLOURS.split()[:num_chains]
    if num_chains > len(colours):
        return colours[:1] * num_chains, [(f"{num_chains} {noun}s", colours[0])]
    return colours, [(f"{noun} {n}", one) for n, one in enumerate(colours) if num_chains > 1]


class GroupAxis(NamedTuple):
    """An axis of years or other groups."""

    title: str
    scope: str  # ends a figure's title
    marks: list[str]  # each group's label on the axis
    ticks: dict[int, list[int]]  # as `periods.ticks` gives them
    breaks: list[int]
    runs: list[list[int]]  # the groups that are large enough to set the scale, as lines join them
    few: str  # the key's words for the others, if there are any
    note: str
    legend: str  # of categories: the name and size of each

    @classmethod
    def of(cls, groups: Groups, totals: np.ndarray) -> Self:
        name, fewest = groups.name or "group", fewest_for_scale(totals)
        labels = [one_line(label, LONGEST_TITLE) for label in groups.labels]
        if groups.unit and groups.unit not in name.casefold():
            name = groups.unit if name == "group" else f"{name} ({groups.unit})"
        title = name[0].upper() + name[1:] if name.islower() else name
        large, breaks = np.flatnonzero(totals >= fewest), periods.breaks(groups.steps)
        is_joined = (np.diff(large) == 1) & ~np.isin(large[1:], breaks) & groups.is_ordered
        runs = [run.tolist() for run in np.split(large, np.flatnonzero(~is_joined) + 1)]
        few = f"{groups.unit or 'group'} with under {fewest} documents"
        few *= int(np.count_nonzero(totals)) > len(large)
        note = f"Based on {counted(int(totals.sum()), 'document')}."
        if few:
            note += " Open marks rest on few documents, have no interval and do not set the scale."
        if not groups.is_ordered:
            is_short = len(labels) * max(map(len, labels)) <= _ROOM_FOR_LABELS
            marks = labels if is_short else list(ascii_uppercase[: len(labels)])
            legend = "; ".join(
                f"{mark}:\xa0" * (not is_short) + f"{label} (n\xa0=\xa0{total:,})"
                for mark, label, total in zip(marks, labels, totals, strict=True)
            )
            every = {1: list(range(len(labels)))}
            return cls(title, f"by {name}", marks, every, [], runs, few, note, f"{legend}.")
        if not totals.all():
            note += f" A {groups.unit or 'value'} without documents has no point."
        if breaks:
            note += " At a dotted line, the axis skips a stretch without documents."
        marks = [label.split(" to ")[0] for label in labels]
        if marks != labels:
            title += ", start of the range"
        ticks = periods.ticks(groups.steps, groups.unit)
        return cls(title, f"by {name}, {span(labels)}", marks, ticks, breaks, runs, few, note, "")


def span(labels: list[str]) -> str:
    first, last = labels[0].split(" to ")[0], labels[-1].split(" to ")[-1]
    return first if first == last else f"{first} to {last}"
