"""Tables and figures as the docs show them."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURES = Path("docs/figures")
# Fits and other results, which are not repeated while they lie here.
RESULTS = Path("build/benchmarks")


def print_header(*names: str, num_left: int = 1) -> None:
    print()
    print_row(*names)
    print(f"|{'---|' * num_left}{'--:|' * (len(names) - num_left)}")


def print_row(*cells: object, digits: int = 1) -> None:
    texts = (f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def save_figure(figure: "Figure", name: str) -> None:
    FIGURES.mkdir(parents=True, exist_ok=True)
    figure.savefig(FIGURES / name, dpi=80)
