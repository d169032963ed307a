"""How far a fit can be trusted, in plain words."""

import numpy as np

from jaxnrt.models.base import TopicModel
from jaxnrt.models.verdict import Finding, Verdict
from jaxnrt.themes.themes import Themes
from jaxnrt.utils.wording import counted

STABLE, PARTLY_STABLE = 0.8, 0.5
GRADES = "unstable", "partly stable", "stable"


def grade(stability: float) -> str:
    """In a word; empty for one chain."""
    return (
        ""
        if np.isnan(stability)
        else GRADES[int(stability >= PARTLY_STABLE) + int(stability >= STABLE)]
    )


def learns_count(model: TopicModel) -> bool:
    return model._fitted_options.get("num_topics") is None


def takes_chains(model: TopicModel) -> bool:
    return "num_chains" in model._fitted_options


def findings(model: TopicModel, themes: Themes) -> list[Finding]:
    if not model._fitted.has_structure:
        return verdict(model).findings()
    found = [_on_stability(model), *verdict(model).findings()]
    return [_on_themes(themes), *found] if len(model.topic_matches_) > 1 else found


def verdict(model: TopicModel) -> Verdict:
    """With its remedies as flags of the command."""
    return Verdict(
        model._fitted,
        model._fitted_options,
        lambda option, value: f"--{option.replace('_', '-')} {value}",
    )


def _on_themes(themes: Themes) -> Finding:
    stable = themes.table.query(f"stability >= {STABLE}")
    return Finding(
        "good" if len(stable) >= 0.8 * len(themes) else "caution",
        f"{len(stable)} of {counted(len(themes), 'theme')} held much the same documents in "
        "each run.",
        "The themes come from all runs, and were found again from each alone. One that is not "
        "stable may be a real subject whose borders could as well be drawn elsewhere.",
    )


def _on_stability(model: TopicModel) -> Finding:
    if (runs := len(model.topic_matches_)) == 1:
        remedy = "with --chains 4" if takes_chains(model) else "with another --seed and compare"
        return Finding(
            "caution",
            "Not checked: the model was run only once.",
            "A run starts from random guesses, and one run cannot show which themes and topics "
            f"are accidents of its start. To find out, fit again {remedy}.",
        )
    stable = model.topic_stability_ >= STABLE
    unstable = int((model.topic_stability_ < PARTLY_STABLE).sum())
    share = model.topic_shares_[stable].sum() / model.topic_shares_.sum()
    return Finding(
        "good" if share >= 0.8 else "caution",
        f"{stable.sum()} of {counted(model.num_topics_, 'topic')}, with {share:.0%} of the text, "
        "came back much the same when the model was run again.",
        f"The model was run {runs} times from different random starts. Rely on the stable topics, "
        f"which had much the same words each time. Of the rest, {(~stable).sum() - unstable} came "
        f"back in part and {unstable} did not."
        + " Two runs are a thin check; four give a better one."
        * (runs == 2),
    )
