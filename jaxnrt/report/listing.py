"""The topics as lines for a terminal."""

import numpy as np

from jaxnrt.models.overview import Overview
from jaxnrt.report.text import printable


def topics_text(overview: Overview) -> str:
    """One line for each topic, with its stability if there are several chains."""
    has_stability = not np.isnan(overview.stability).all()
    lines = [f"topic   share  {'stability  ' * has_stability}words"]
    for topic, (words, share, score) in enumerate(zip(*overview, strict=True)):
        stability = f"{score:9.2f}  " * has_stability
        lines.append(f"{topic:5}  {share:6.1%}  {stability}{' '.join(map(printable, words))}")
    return "\n".join(lines)
