"""What the page says of trust: one verdict on the themes, and the checks of the fit."""

from collections import Counter
from typing import Any

from jaxnrt.models.fitted import Fitted
from jaxnrt.models.verdict import GRADES, PARTLY_STABLE, STABLE, Finding, Verdict, as_flag, grade
from jaxnrt.themes.themes import Themes
from jaxnrt.utils.wording import counted

# The share of the themes, or of the text in topics, that must be stable for a good mark.
ENOUGH_STABLE = 0.8
# For each of GRADES.
_ADVICE = (
    "Draw no conclusion from these, nor from their trends. Merge each into a theme on a like "
    "subject, or hide it.",
    "These have a core that comes back, but borders that move. Read their documents before you "
    "report them, and give their sizes and trends as rough.",
    "Another run would find these again. Before you report one, read its documents: a stable "
    "theme may also be what was left over.",
)


def verdict_data(fitted: Fitted, themes: Themes) -> dict[str, Any]:
    is_rated = len(fitted.chains) > 1 and fitted.has_structure
    return on_themes(fitted, themes)._asdict() | {
        "numThemes": len(themes),
        "advice": list(zip(GRADES, _ADVICE, strict=True))[::-1] if is_rated else [],
        "scale": "Stability is how far a theme's documents stay together in each run alone, from "
        f"0 to 1. A theme is stable from {STABLE}, and partly stable from {PARTLY_STABLE}.",
    }


def on_themes(fitted: Fitted, themes: Themes) -> Finding:
    """By stability alone: chains may differ in R-hat, or still move, and agree on the themes."""
    if caution := Verdict(fitted, as_flag).on_structure():
        return caution
    if (runs := len(fitted.chains)) == 1:
        remedy = "with --chains 4" if fitted.is_sampled else "with another --seed and compare"
        return Finding(
            "caution",
            "Not checked: the model was run only once.",
            f"Before you report the themes, fit again {remedy}. A run starts from random guesses, "
            "and one run cannot show which themes are accidents of its start.",
        )
    tally = Counter(map(grade, themes.table["stability"]))
    unstable, partly, stable = (tally[name] for name in GRADES)
    of_all = f"of the {counted(len(themes), 'theme')}"
    if stable == len(themes):
        headline = f"You can rely on the themes: each was stable over {runs} runs."
    elif stable:
        headline = f"Rely on {stable} {of_all}, and not yet on the other {len(themes) - stable}."
    else:
        headline = f"Do not rely on the themes yet: none was stable over {runs} runs."
    steps = {
        f"Report the {counted(stable, 'stable theme')}.": stable,
        f"Check the {counted(partly, 'partly stable theme')} by reading the documents.": partly,
        f"Draw no conclusion from the {counted(unstable, 'unstable theme')}.": unstable,
        "Merging themes on like subjects may make them stable, and so may asking for fewer "
        "with --themes.": partly + unstable,
        "Two runs are a thin check; --chains 4 gives a better one.": runs == 2,
    }
    mood = "good" if stable >= ENOUGH_STABLE * len(themes) and not unstable else "caution"
    return Finding(mood, headline, " ".join(step for step, applies in steps.items() if applies))


def findings(fitted: Fitted) -> list[Finding]:
    """On the topics and the sampler, with the remedies as flags of the command."""
    if not fitted.has_structure:
        return []
    found = Verdict(fitted, as_flag).findings()
    return [_on_topics(fitted), *found] if len(fitted.chains) > 1 else found


def _on_topics(fitted: Fitted) -> Finding:
    stable = fitted.matching.stability >= STABLE
    unstable = int((fitted.matching.stability < PARTLY_STABLE).sum())
    share = fitted.chain.shares[stable].sum() / fitted.chain.shares.sum()
    return Finding(
        "good" if share >= ENOUGH_STABLE else "caution",
        f"{stable.sum()} of {counted(len(stable), 'topic')}, with {share:.0%} of the text, "
        "came back much the same when the model was run again.",
        f"The model was run {len(fitted.chains)} times from different random starts. The stable "
        f"topics had much the same words each time. Of the rest, {(~stable).sum() - unstable} came "
        f"back in part and {unstable} did not.",
    )
