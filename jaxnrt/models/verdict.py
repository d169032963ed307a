"""Whether a fit's chains have settled and agree, and what to do if not, in plain words."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from jaxnrt.metrics.convergence import (
    AGREED_R_HAT,
    FEWEST_EFFECTIVE,
    have_agreed,
    similarity_agreement,
    steady_changes,
    steady_shift,
    worst_r_hat,
)
from jaxnrt.metrics.graph import LEAST_LIKENESS
from jaxnrt.models.fitted import Fitted
from jaxnrt.posterior.trace import count_sweeps
from jaxnrt.utils.wording import counted

if TYPE_CHECKING:
    import pandas as pd

LARGEST_R_HAT, LARGEST_DRIFT = 1.1, 0.5
# Starts are far apart if the most topics are this many times the fewest.
FAR_APART = 4
# Less than a thousandth of the perplexity is no cause for doubt.
LEAST_GAIN, FEWEST_STEPS = 0.001, 10
# The warm-up that is advised is this many times the run so far.
LONGER = 4
STABLE, PARTLY_STABLE = 0.8, 0.5
GRADES = "unstable", "partly stable", "stable"


class Finding(NamedTuple):
    mood: str  # good, caution or plain
    headline: str
    detail: str

    def __str__(self) -> str:
        return f"{self.headline} {self.detail}"


def grade(stability: float) -> str:
    """In a word; empty for one chain."""
    if np.isnan(stability):
        return ""
    return GRADES[int(stability >= PARTLY_STABLE) + int(stability >= STABLE)]


def as_keyword(option: str, value: object) -> str:
    return f"{option}={value}"


def as_flag(option: str, value: object) -> str:
    flag = f"--{option.replace('_', '-')}"
    return flag if value is True else f"{flag} {value}"


@dataclass(frozen=True)
class Verdict:
    """`spell` writes an option and its value as the reader would give them."""

    fitted: Fitted
    spell: Callable[[str, object], str] = as_keyword

    def findings(self) -> list[Finding]:
        if caution := self.on_structure():
            return [caution]
        found = [self.on_settling(), self.on_count(), self.on_links(), self.on_agreement()]
        if self.fitted.is_pooled and not self.has_agreed:
            found = [self._on_pooling(), *found[1:-1]]
        return [finding for finding in found if finding]

    def warnings(self) -> list[str]:
        """What a user must hear at the end of a fit."""
        said, asked = [], self.fitted.options.get("num_topics") or 0
        if (kept := self.fitted.chain.num_topics) < asked:
            said.append(
                f"the data kept {kept} of the {asked} topics that num_topics asks for; "
                "for a fixed number, use LDA or RTM"
            )
        if caution := self.on_structure():
            said.append(str(caution))
        if len(self.fitted.chains) == 1 or self.fitted.is_pooled or self.has_agreed:
            return said
        if self.fitted.is_dispersed:
            return [*said, f"the chains have not agreed: {self._figures}; {self._remedy}"]
        if self._r_hat > LARGEST_R_HAT:
            return [*said, f"the chains disagree: {self._figures}; {self._remedy}"]
        return said

    @property
    def has_agreed(self) -> bool:
        return len(self.fitted.chains) > 1 and have_agreed(self._table)

    @property
    def can_go_on(self) -> bool:
        """Whether dispersed chains spent their budget before they agreed."""
        has_budget = self.fitted.is_dispersed and self.fitted.options["num_samples"] == "auto"
        return has_budget and not self.has_agreed

    @property
    def is_posterior(self) -> bool:
        """Whether chains agree on a count that they came to freely, from far below and above."""
        starts = self.fitted.tuning.get("start_topics", [1])
        is_between = min(starts) <= np.median(self._counts) < max(starts)
        is_free = self._counts.max() < (self.fitted.options.get("max_topics") or np.inf)
        is_far = max(starts) >= FAR_APART * min(starts)
        return bool(is_between and is_free and is_far and self.has_agreed)

    def on_structure(self) -> Finding | None:
        if self.fitted.has_structure:
            return None
        return Finding(
            "caution",
            "No subjects were found: words occur together no more than in shuffled texts.",
            "The documents have no subjects in common, or are too few or too short to show them. "
            "So they make one theme, and any further topics or themes are accidents. Check that "
            "the right text was read, or add documents.",
        )

    def on_settling(self) -> Finding:
        likelihoods, drifts = self._likelihoods, self._table["drift"].dropna()
        drifts = drifts[drifts.abs() > LARGEST_DRIFT] if self.fitted.is_sampled else drifts[:0]
        if not self.fitted.is_sampled:  # EM climbs by design, so only a late rise counts
            ending = likelihoods[:, -max(likelihoods.shape[1] // 4, 3) :]
            gain = steady_changes(ending).max(initial=0)
        else:
            gain = max(steady_changes(likelihoods), key=abs) * ("log_likelihood" in drifts)
        advice = f"The topics may still shift. To let them settle, fit again with {self._longer}."
        if "active_topics" in drifts and (shift := steady_shift(self._counts)):
            way, amount = "rising" if shift > 0 else "falling", f"{shift:+.0f}"
            if (steady_changes(self._counts) * shift < 0).any():
                way, amount = "rising in some runs and falling in others", f"{abs(shift):.0f}"
            headline = f"The number of topics was still {way} when the fit stopped."
            detail = f"It moved by about {amount} over the kept steps. {advice}"
            return Finding("caution", headline, detail)
        if gain >= LEAST_GAIN:
            detail = f"Its log-likelihood rose by {gain:.3f} per word over the last steps. {advice}"
            return Finding("caution", "The fit was still improving when it stopped.", detail)
        if gain <= -LEAST_GAIN:
            detail = f"Its log-likelihood fell by {-gain:.3f} per word in the kept steps. {advice}"
            return Finding(
                "caution", "The fit was still leaving its start when it stopped.", detail
            )
        if likelihoods.shape[1] < FEWEST_STEPS:
            headline = "The fit was too short to tell whether it had settled."
            return Finding("caution", headline, advice)
        if len(drifts):
            name = drifts.abs().idxmax()
            return Finding(
                "plain",
                "The fit was still wandering a little when it stopped.",
                f"The drift of {name} is {drifts[name]:+.2f} standard deviations, but neither the "
                "likelihood nor the number of topics made a large, steady change.",
            )
        detail = "Its likelihood had stopped rising."
        if self.fitted.is_sampled:
            detail = f"Nothing in its trace drifts by over {LARGEST_DRIFT} standard deviations."
        return Finding("good", "The fit had settled when it stopped.", detail)

    def on_count(self) -> Finding:
        counts = [chain.num_topics for chain in self.fitted.chains]
        if (asked := self.fitted.options.get("num_topics")) is not None:
            kept = self.fitted.chain.num_topics
            return Finding(
                "plain",
                f"The number of topics, {asked}, was set beforehand"
                + ("." if kept == asked else f"; the data kept {kept}."),
                "Another number would split or merge these topics.",
            )
        headline = f"The runs found from {min(counts)} to {max(counts)} topics."
        if len(counts) == 1:
            headline = (
                f"This run found {counted(counts[0], 'topic')}; another may find more or fewer."
            )
        elif min(counts) == max(counts):
            headline = f"Every run found {counted(counts[0], 'topic')}."
        detail = f"{self._on_starts()}{self._on_interval()}"
        meaning = "Real text has no one true number, so read it as a level of detail."
        return Finding("plain", headline, f"{detail} {meaning}")

    def _on_starts(self) -> str:
        starts, searched = map(self.fitted.tuning.get, ("start_topics", "searched_topics"))
        if starts and (self.fitted.is_dispersed or not searched):
            return f"Sampling began from {_span(min(starts), max(starts))}, at random. "
        if not searched:
            return ""
        own = _span(min(searched), max(searched))
        # In a model of an earlier release.
        moved = "" if starts or min(searched) == max(searched) else ", and all took the median"
        return f"A search chose {own} by how much topics help to predict words{moved}. "

    def _on_interval(self) -> str:
        interval = _span(*np.quantile(self._counts, [0.05, 0.95], method="nearest"))
        counting = "Counting transient topics of a few words,"
        if self.is_posterior:
            return (
                f"{counting} the 90% posterior interval under these priors is {interval}: runs "
                "from far-apart starts agree on it."
            )
        drawn, means = f"nine draws of ten had {interval}", self._counts.mean(axis=1)
        if len(means) > 1:
            drawn += f", and the runs averaged {_span(f'{means.min():.1f}', f'{means.max():.1f}')}"
        said = f"{counting} {drawn}. That is local to the start, and no posterior interval"
        if not self.fitted.is_dispersed:
            return f"{said}; for one, run several chains with {self.spell('dispersed', True)}."
        if self.has_agreed:
            return f"{said}; for one, start far below and above it, with no limit that binds."
        return f"{said}, since the runs have not agreed."

    def on_links(self) -> Finding | None:
        tuning = self.fitted.tuning
        links = "The links" + " and shared references" * self.fitted.has_shared_references
        if tuning.get("link_likeness", np.inf) < LEAST_LIKENESS:
            detail = (
                "Linked documents were no more alike than chance would make them. One topic or a "
                "handful of links cannot show more; otherwise, check that they join the right ids."
            )
            if any(self.fitted.hyperparameters[name] for name in ("coupling", "smoothing")):
                headline = f"{links} were used only because an option asked for it."
                return Finding("caution", headline, detail)
            return Finding("plain", f"{links} were left out of the topics.", detail)
        if "field_gain" not in tuning:
            return None
        field, smoothing = tuning["field_gain"], tuning["smoothing_gain"]
        return Finding(
            "plain",
            f"{links} lowered the perplexity of hidden words by about {field + smoothing:.1%}.",
            f"Of that, {field:.1%} came from linked documents keeping the same topics, and "
            f"{smoothing:.1%} from their borrowing proportions. These are rough figures, from the "
            "short trials that chose the coupling and the smoothing.",
        )

    def _on_pooling(self) -> Finding:
        """Short chains drift and differ by design, so neither is a caution."""
        return Finding(
            "plain",
            f"The {len(self.fitted.chains)} runs were kept short, to be pooled.",
            f"They are not meant to settle or to agree draw by draw ({self._figures}). What "
            "counts is whether a theme or topic comes back in each, which is its stability. For "
            "runs that are long enough to compare, give the number of chains yourself.",
        )

    def on_agreement(self) -> Finding | None:
        if len(self.fitted.chains) == 1:
            return None
        alike = similarity_agreement([chain.doc_topics for chain in self.fitted.chains])
        meaning = (
            f"R-hat compares the runs: they agree up to {AGREED_R_HAT}, given {FEWEST_EFFECTIVE} "
            f"effective draws, and above {LARGEST_R_HAT} they differ."
        )
        if not np.isnan(alike):
            meaning += f" On which documents are alike, they correlate at {alike:.2f}."
        if self.has_agreed:
            return Finding("good", f"The runs agree overall ({self._figures}).", meaning)
        meaning += f" {self._remedy[0].upper()}{self._remedy[1:]}."
        if np.isnan(self._r_hat):
            return Finding("caution", "The runs were too short to compare.", meaning)
        if self._r_hat <= LARGEST_R_HAT:
            headline = f"The runs are close, but too short to show agreement ({self._figures})."
            return Finding("plain", headline, meaning)
        headline = f"The runs ended with different answers ({self._figures})."
        return Finding("caution", headline, meaning)

    @cached_property
    def _table(self) -> "pd.DataFrame":
        return self.fitted.diagnostics()

    @property
    def _r_hat(self) -> float:
        return worst_r_hat(self._table)

    @property
    def _figures(self) -> str:
        """Of the quantities that do worst."""
        if np.isnan(self._r_hat):
            return "they are too short to compare"
        if np.isinf(self._r_hat):
            return f"each stands still, apart, in {self._table['r_hat'].idxmax()}"
        effective = counted(int(self._table["ess_bulk"].min()), "effective draw")
        return f"R-hat {self._r_hat:.2f}, {effective}"

    @property
    def _remedy(self) -> str:
        rely = "rely only on the themes and topics that are rated stable, and on predictions"
        if self.fitted.is_dispersed:
            return f"{'go on' if self.can_go_on else 'fit again'} with {self._longer}, or {rely}"
        if self._r_hat > LARGEST_R_HAT and self.on_settling().mood != "caution":
            return f"that is usual for real text, where many sets of topics fit as well, so {rely}"
        num_samples = self.spell("num_samples", LONGER * count_sweeps(self.fitted.trace))
        return f"fit again with {self._longer} and {num_samples}, or {rely}"

    @property
    def _counts(self) -> np.ndarray:
        return self.fitted.trace["active_topics"]

    @property
    def _likelihoods(self) -> np.ndarray:
        return self.fitted.trace["log_likelihood"]

    @property
    def _longer(self) -> str:
        num_sweeps = count_sweeps(self.fitted.trace) + count_sweeps(self.fitted.warmup_trace)
        option = "num_warmup" if self.fitted.is_sampled else "num_iterations"
        if self.fitted.is_dispersed:
            option = "max_sweeps" if self.fitted.options["num_samples"] == "auto" else "num_samples"
        return self.spell(option, LONGER * num_sweeps)


def _span(low: object, high: object) -> str:
    return f"{low}" if low == high else f"{low} to {high}"
