"""Whether a fit's chains have settled and agree, and what to do if not, in plain words."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jaxnrt.fitting.estimate import shared_count
from jaxnrt.metrics.convergence import similarity_agreement, steady_changes, summarize
from jaxnrt.metrics.graph import LEAST_LIKENESS
from jaxnrt.models.fitted import Fitted
from jaxnrt.posterior.trace import ESSENTIAL
from jaxnrt.utils.wording import counted

LARGEST_R_HAT = 1.1
# Less than a thousandth of the perplexity, or a fiftieth of the topics, is no cause for doubt.
LEAST_GAIN, LEAST_SHIFT, FEWEST_STEPS = 0.001, 0.02, 10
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
    return f"--{option.replace('_', '-')} {value}"


@dataclass(frozen=True)
class Verdict:
    """`spell` writes an option and its value as the reader would give them."""

    fitted: Fitted
    spell: Callable[[str, object], str] = as_keyword

    def findings(self) -> list[Finding]:
        if caution := self.on_structure():
            return [caution]
        found = self.on_settling(), self.on_count(), self.on_links(), self.on_agreement()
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
        if len(self.fitted.chains) == 1 or not (r_hat := self.worst_r_hat()) > LARGEST_R_HAT:
            return said
        figure = f"R-hat is {r_hat:.3g}" if r_hat < np.inf else "each stands still"
        remedy = "raise num_warmup and num_samples, or "
        # More sweeps do not bring together settled chains whose searches ended apart.
        if "searched_topics" in self.fitted.tuning and self.on_settling().mood == "good":
            remedy = "that is usual for real text, so "
        return [
            *said,
            f"the chains disagree: {figure}; {remedy}rely on the topics of high stability, and on "
            "the themes and predictions, which pool the chains",
        ]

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
        likelihoods, counts = self._likelihoods, self._counts
        if not self.fitted.is_sampled:  # EM climbs by design, so only a late rise counts
            ending = likelihoods[:, -max(likelihoods.shape[1] // 4, 3) :]
            gain = steady_changes(ending).max(initial=0)
        else:
            gain = max(steady_changes(likelihoods), key=abs)
        # Transient topics come and go in any one chain.
        shift = steady_changes(counts).mean()
        advice = f"The topics may still shift. To let them settle, fit again with {self._longer}."
        if gain >= LEAST_GAIN:
            detail = f"Its log-likelihood rose by {gain:.3f} per word over the last steps. {advice}"
            return Finding("caution", "The fit was still improving when it stopped.", detail)
        if gain <= -LEAST_GAIN:
            detail = f"Its log-likelihood fell by {-gain:.3f} per word in the kept steps. {advice}"
            return Finding(
                "caution", "The fit was still leaving its start when it stopped.", detail
            )
        if abs(shift) >= max(LEAST_SHIFT * counts.mean(), 1):
            headline = "The number of topics was still moving when the fit stopped."
            detail = f"It moved by about {shift:+.0f} over the kept steps. {advice}"
            return Finding("caution", headline, detail)
        if likelihoods.shape[1] < FEWEST_STEPS:
            headline = "The fit was too short to tell whether it had settled."
            return Finding("caution", headline, advice)
        detail = "Neither its likelihood nor its number of topics shows a steady drift at the end."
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
        low, high = np.quantile(self._counts, [0.05, 0.95], method="nearest")
        detail = (
            f"The posterior count, with transient topics of a few words, was {_span(low, high)} in "
            "nine draws of ten. Real text has no one true number, so read it as a level of detail."
        )
        if searched := self.fitted.tuning.get("searched_topics"):
            own = _span(min(searched), max(searched))
            chosen = f"A search chose {own} by how much topics help to predict words"
            if min(searched) < max(searched):
                chosen += f", and all runs went on from the median, {shared_count(searched)}"
            detail = f"{chosen}. {detail}"
        return Finding("plain", headline, detail)

    def on_links(self) -> Finding | None:
        tuning = self.fitted.tuning
        if tuning.get("link_likeness", np.inf) < LEAST_LIKENESS:
            detail = (
                "Linked documents were no more alike than chance would make them. One topic or a "
                "handful of links cannot show more; otherwise, check that they join the right ids."
            )
            if any(self.fitted.hyperparameters[name] for name in ("coupling", "smoothing")):
                headline = "The links were used only because an option asked for it."
                return Finding("caution", headline, detail)
            return Finding("plain", "The links were left out of the topics.", detail)
        if "field_gain" not in tuning:
            return None
        field, smoothing = tuning["field_gain"], tuning["smoothing_gain"]
        return Finding(
            "plain",
            f"The links lowered the perplexity of hidden words by about {field + smoothing:.1%}.",
            f"Of that, {field:.1%} came from linked documents keeping the same topics, and "
            f"{smoothing:.1%} from their borrowing proportions. These are rough figures, from the "
            "short trials that chose the coupling and the smoothing.",
        )

    def on_agreement(self) -> Finding | None:
        if len(self.fitted.chains) == 1:
            return None
        r_hat, means = self.worst_r_hat(), self._counts.mean(axis=1)
        alike = similarity_agreement([chain.doc_topics for chain in self.fitted.chains])
        meaning = (
            f"R-hat compares the runs: 1 is full agreement, and above {LARGEST_R_HAT} they differ."
        )
        if not np.isnan(alike):
            meaning += f" On which documents are alike, they correlate at {alike:.2f}."
        if np.isnan(r_hat):
            return Finding("caution", "The runs were too short to compare.", meaning)
        figure = f"R-hat {r_hat:.2f}" if r_hat < np.inf else "each stands still, apart"
        if r_hat <= LARGEST_R_HAT:
            return Finding("good", f"The runs agree overall ({figure}).", meaning)
        span = _span(*(f"{mean:.1f}" for mean in (means.min(), means.max())))
        return Finding(
            "caution",
            f"The runs ended with different answers ({figure}).",
            f"{meaning} They average {span} topics. That is usual for real text, where many sets "
            "of topics fit about equally well, and longer runs seldom meet. Rely on the stable "
            "topics, and on the themes and predictions, which pool all runs.",
        )

    def worst_r_hat(self) -> float:
        """1 for chains that stand still together, and infinite if they do so apart."""
        if self._counts.shape[1] < 4:
            return np.nan
        r_hats = summarize({name: self.fitted.trace[name] for name in ESSENTIAL})["r_hat"].fillna(1)
        # Collapsed chains with the same topics can stand still, a fraction of a nat apart.
        if np.ptp(self._likelihoods.mean(axis=1)) * self.fitted.corpus.num_tokens < 1:
            r_hats["log_likelihood"] = 1
        return float(r_hats.max())

    @property
    def _counts(self) -> np.ndarray:
        return self.fitted.trace["active_topics"]

    @property
    def _likelihoods(self) -> np.ndarray:
        return self.fitted.trace["log_likelihood"]

    @property
    def _longer(self) -> str:
        num_sweeps = self._counts.shape[1] + self.fitted.warmup_trace["active_topics"].shape[1]
        option = "num_warmup" if self.fitted.is_sampled else "num_iterations"
        return self.spell(option, LONGER * num_sweeps)


def _span(low: object, high: object) -> str:
    return f"{low}" if low == high else f"{low} to {high}"
