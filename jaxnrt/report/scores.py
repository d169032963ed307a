"""The scores of cross-validation as text."""

import pandas as pd

_HIGHER, _LOWER = "higher", "lower"
_BETTER = {"num_topics": "", "completion_perplexity": _LOWER, "perplexity_from_links": _LOWER}


def scores_text(scores: pd.DataFrame) -> str:
    """A line for each measure, with its mean and standard deviation over the folds."""
    lines = [f"{'measure':22} {'mean':>12} {'sd':>12}  better"]
    for name, values in scores.items():
        digits = 3 if abs(values.mean()) < 2 else 1 if abs(values.mean()) < 10_000 else 0
        figures = " ".join(f"{value:12.{digits}f}" for value in (values.mean(), values.std()))
        lines.append(f"{name:22} {figures}  {_BETTER.get(name, _HIGHER)}".rstrip())
    return "\n".join(lines)
