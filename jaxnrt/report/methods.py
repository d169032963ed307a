"""The methods paragraph of a paper, from what a fit records. It quotes none of the user's text."""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from jaxnrt.corpus.notices import DroppedInputWarning
from jaxnrt.corpus.text.words import ENGLISH
from jaxnrt.metrics.convergence import have_agreed, worst_r_hat
from jaxnrt.models.fitted import Fitted, fitted_of
from jaxnrt.models.model_file import installed_version
from jaxnrt.models.verdict import PARTLY_STABLE, STABLE
from jaxnrt.posterior.trace import count_sweeps
from jaxnrt.report.arguments import Model, chosen_themes
from jaxnrt.themes.themes import Statistics, Themes
from jaxnrt.themes.trends import CONFIDENCE, FALSE_CALLS, Groups
from jaxnrt.utils.wording import counted

# By the words with which the paragraph cites each.
REFERENCES = {
    "Armitage, 1955": "Armitage, P. (1955). Tests for linear trends in proportions and "
    "frequencies. Biometrics, 11(3), 375-386.",
    "Blei and Lafferty, 2006": "Blei, D. M., & Lafferty, J. D. (2006). Correlated topic models. "
    "Advances in Neural Information Processing Systems, 18.",
    "Blei et al., 2003": "Blei, D. M., Ng, A. Y., & Jordan, M. I. (2003). Latent Dirichlet "
    "allocation. Journal of Machine Learning Research, 3, 993-1022.",
    "Chang and Blei, 2009": "Chang, J., & Blei, D. M. (2009). Relational topic models for document "
    "networks. Proceedings of the 12th International Conference on Artificial Intelligence and "
    "Statistics, 81-88.",
    "Deerwester et al., 1990": "Deerwester, S., Dumais, S. T., Furnas, G. W., Landauer, T. K., & "
    "Harshman, R. (1990). Indexing by latent semantic analysis. Journal of the American Society "
    "for Information Science, 41(6), 391-407.",
    "Dice, 1945": "Dice, L. R. (1945). Measures of the amount of ecologic association between "
    "species. Ecology, 26(3), 297-302.",
    "Holm, 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics, 6(2), 65-70.",
    "Kessler, 1963": "Kessler, M. M. (1963). Bibliographic coupling between scientific papers. "
    "American Documentation, 14(1), 10-25.",
    "Strehl and Ghosh, 2002": "Strehl, A., & Ghosh, J. (2002). Cluster ensembles: A knowledge "
    "reuse framework for combining multiple partitions. Journal of Machine Learning Research, 3, "
    "583-617.",
    "Wilson, 1927": "Wilson, E. B. (1927). Probable inference, the law of succession, and "
    "statistical inference. Journal of the American Statistical Association, 22(158), 209-212.",
    "Xuan et al., 2017": "Xuan, J., Lu, J., Zhang, G., Xu, R. Y. D., & Luo, X. (2017). Bayesian "
    "nonparametric relational topic model through dependent gamma processes. IEEE Transactions on "
    "Knowledge and Data Engineering, 29(7), 1357-1369.",
    "Zhou, 2018": "Zhou, M. (2018). Nonparametric Bayesian negative binomial factor analysis. "
    "Bayesian Analysis, 13(4), 1065-1093.",
}
_MODELS = {
    "NRT": "jaxnrt's variant of the nonparametric relational topic model (Xuan et al., 2017)",
    "LDA": "latent Dirichlet allocation (Blei et al., 2003)",
    "RTM": "the relational topic model (Chang and Blei, 2009)",
    "CTM": "jaxnrt's variant of the correlated topic model (Blei and Lafferty, 2006)",
}


class Methods(NamedTuple):
    paragraph: str
    references: list[str]
    settings: list[str]

    def __str__(self) -> str:
        parts = [self.paragraph], ["References", *self.references], ["Settings", *self.settings]
        return "\n\n".join(map("\n".join, parts)) + "\n"


def methods_text(model: Model, *, trend: Any = None, themes: Themes | int | None = None) -> str:
    """A methods paragraph with the fit's numbers, followed by its references and all settings.

    `trend` and `themes` are as for `write_html`.
    """
    fitted = fitted_of(model)
    own = chosen_themes(fitted, themes).statistics
    return str(methods_of(fitted, own, own.groups(trend, "trend")))


def methods_of(fitted: Fitted, themes: Statistics, groups: list[Groups]) -> Methods:
    sentences = (
        *_on_documents(fitted, themes),
        *_on_titles(fitted),
        _on_words(fitted),
        *_on_model(fitted),
        *_on_run(fitted),
        *_on_themes(fitted, themes),
        *_on_edits(themes),
        _on_stability(themes),
        *_on_trends(groups),
    )
    paragraph = " ".join(sentences)
    cited = [full for short, full in REFERENCES.items() if f"{short})" in paragraph]
    return Methods(paragraph, cited, list(_settings(fitted)))


def _link(fitted: Fitted) -> str:
    return "citation" if fitted.corpus.details.works else "link"


def _on_documents(fitted: Fitted, themes: Statistics) -> Iterator[str]:
    corpus, years, now = fitted.corpus, themes.catalogue.years(), installed_version()
    years = years[np.isfinite(years)]
    span = f" from {_range(years.min(), years.max(), '.0f')}" if len(years) else ""
    if fitted.version == now:
        program = f"jaxnrt {now}".strip()
    else:
        earlier = f"version {fitted.version}" if fitted.version else "an earlier version"
        program = f"jaxnrt ({earlier} for the fit, and {now or 'a later one'} for the tables)"
    yield f"We analysed {counted(len(corpus), 'document')}{span} with {program}."
    if corpus.num_links:
        alone = int((np.diff(corpus.links.indptr) == 0).sum())
        yield (
            f"Within the set, {_link(fitted)}s joined {counted(corpus.num_links, 'pair')} of "
            f"documents{f', and {alone:,} of the documents had none' if alone else ''}."
        )


def _on_titles(fitted: Fitted) -> Iterator[str]:
    """An export may lack abstracts. The model keeps no texts, so this goes by the counts."""
    corpus = fitted.corpus
    if not (works := corpus.details.works) or corpus.tokenizer is None:
        return
    is_short = corpus.counts.sum(axis=1) <= [(len(title) + 1) // 2 for title in works.title]
    if not len(rows := np.flatnonzero(is_short)):
        return
    try:
        with warnings.catch_warnings(action="ignore", category=DroppedInputWarning):  # said before
            others = corpus.counts[rows] != fitted.count([works.title[row] for row in rows]).counts
    except ValueError:  # these few titles are unsegmented, though little of the corpus is
        return
    if (bare := int((others.sum(axis=1) == 0).sum())) == len(corpus):
        yield "The only text was the documents' titles."
    elif bare:
        yield f"For {counted(bare, 'document')}, the only text was the title."


def _on_words(fitted: Fitted) -> str:
    corpus, rules = fitted.corpus, fitted.corpus.tokenizer
    size = f"{counted(corpus.num_tokens, 'token')} of {counted(corpus.num_words, 'distinct word')}"
    if rules is None:
        return f"They were given as word counts, with {size}."
    has_own = rules.extra_stop_words or rules.stop_words not in (ENGLISH, None)
    steps = {
        f"{rules.language.title()} stop words were removed": rules.language_stop_words,
        "a list of our own stop words was removed": has_own,
        "words were lemmatised": rules.lemmatize,
        "frequent phrases were counted as words": rules.phrases,
    }
    documents = np.bincount(corpus.counts.indices, minlength=corpus.num_words)
    spread = f"each in {_range(documents.min(), documents.max(), ',')} documents"
    done = _listed([step for step, is_done in steps.items() if is_done])
    return f"{f'After {done}, the' if done else 'The'} model kept {size}, {spread}."


def _on_model(fitted: Fitted) -> Iterator[str]:
    repeats = ", with negative binomial counts for repeated words (Zhou, 2018)"
    yield f"We fitted {_MODELS[fitted.kind]}{repeats if fitted.burstiness else ''}."
    is_coupled = fitted.kind == "RTM" or fitted.hyperparameters.get("coupling")
    effect = "informed" if is_coupled else "were not used in fitting"
    if fitted.corpus.num_links:
        yield f"The {_link(fitted)}s {effect} the topics."
    if fitted.has_shared_references:
        others = counted(fitted.options["shared_references"], "other")
        yield (
            f"Each document was tied to up to {others} with the most similar "
            "references outside the set (bibliographic coupling; Kessler, 1963). "
            f"These ties {effect} the topics, and were not counted as citations."
        )
    if not fitted.has_structure:
        yield "Words occurred together no more than in shuffled texts, so any topics are accidents."


def _on_run(fitted: Fitted) -> Iterator[str]:
    counts, seed = [chain.num_topics for chain in fitted.chains], fitted.options.get("random_state")
    found = f"{_range(min(counts), max(counts), ',')} topic{'s' * (max(counts) > 1)}"
    if not fitted.learns_count:
        origin = f"for the {fitted.options['num_topics']:,} that we asked for"
        origin = "a number that we chose" if {*counts} == {fitted.options["num_topics"]} else origin
    elif fitted.options.get("search") and not fitted.is_dispersed:
        origin = "starting from a number that a search chose"
    else:
        origin = "a number that was free to change"
    sweeps, warmup = map(count_sweeps, (fitted.trace, fitted.warmup_trace))
    if fitted.is_sampled:
        run = (
            f"{counted(len(counts), 'Markov chain')} of {counted(warmup, 'warm-up sweep')} and "
            f"{counted(sweeps, 'kept sweep')}"
        )
    else:
        run = f"{counted(sweeps, 'iteration')} of variational EM"
    yield f"We ran {run} (random seed {seed}), which gave {found}, {origin}."
    if len(counts) > 1 and np.isfinite(r_hat := worst_r_hat(table := fitted.diagnostics())):
        outcome = "passed" if have_agreed(table) else "did not pass"
        chains = "The chains, kept short to be pooled," if fitted.is_pooled else "The chains"
        yield (
            f"{chains} {outcome} the checks of convergence (largest R-hat {r_hat:.2f}, smallest "
            f"effective sample size {int(table['ess_bulk'].min()):,}), and we report the "
            "topics of the most central one."
        )
    if fitted.num_added:
        yield (
            f"Of the documents, {fitted.num_added:,} came after the fit, and changed the topics "
            "only by incremental EM."
        )


def _on_themes(fitted: Fitted, themes: Statistics) -> Iterator[str]:
    grouping = themes.grouping
    ties = " and ties" if fitted.has_shared_references else ""
    spread = f", smoothed over the {_link(fitted)}s{ties}" if grouping.damping else ""
    yield (
        "Each document was described by its topic proportions and by a latent semantic analysis "
        f"of its words (Deerwester et al., 1990){spread}."
    )
    number = counted(len(grouping), "theme")
    if fitted.version:
        scope = "For each chain, the" if len(fitted.chains) > 1 else "The"
        yield (
            f"{scope} documents were clustered by k-means many times, with different numbers of "
            f"clusters, and k-means on the pooled memberships gave {number} as their consensus "
            "(Strehl and Ghosh, 2002)."
        )
    else:  # its themes may be of an earlier release
        yield f"Clustering by k-means gave {number}."
    originals = fitted.corpus.details.originals
    if fitted.version and (copies := len(originals) - len(np.unique(originals))):
        yield f"We kept {counted(copies, 'near-duplicate')}, each in the theme of its original."
    if unplaced := int((themes.labels < 0).sum()):
        yield f"No theme was given to {counted(unplaced, 'document')} without words or links."
    asked = next((one for one, own in fitted.notes.groupings.items() if own is grouping), None)
    if seeded := asked and len({*dict(asked.seeds)} & {*grouping.default_names}):
        yield f"We steered {seeded} of them to subjects that we had named, by seed words."
    yield (
        f"{'The others' if seeded else 'Themes'} were named by phrases that are frequent in them "
        "and rare elsewhere."
    )


def _on_edits(themes: Statistics) -> Iterator[str]:
    grouping, edits = themes.grouping, themes.grouping.edits
    hidden, renamed = edits.hidden - edits.merged_into.keys(), edits.names.keys()
    left_out = counted(int(grouping.is_hidden.sum()), "document")
    steps = {
        f"renamed {counted(len(renamed), 'theme')}": renamed,
        f"merged {counted(len(edits.merged_into), 'theme')} into others": edits.merged_into,
        f"set aside {counted(len(hidden), 'theme')} of {left_out}": hidden,
    }
    if done := _listed([step for step, is_done in steps.items() if is_done]):
        is_fewer = len(grouping.shown) < len(grouping)
        yield f"We {done}{f', which left {len(grouping.shown)}' if is_fewer else ''}."


def _on_stability(themes: Statistics) -> str:
    scores = np.array(list(map(themes.grouping.stability_of, themes.grouping.shown)))
    if np.isnan(scores).any():
        return "The model was run once, so the stability of the themes was not assessed."
    stable, unstable = (scores >= STABLE).sum(), (scores < PARTLY_STABLE).sum()
    return (
        "A theme's stability is its mean overlap (Dice, 1945) with the closest theme found from "
        f"each chain alone: {stable} of {len(scores)} reached {STABLE} and {unstable or 'none'} "
        f"fell below {PARTLY_STABLE} (median {np.median(scores):.2f})."
    )


def _on_trends(groups: list[Groups]) -> Iterator[str]:
    compared = [one for one in groups if len(one.labels) > 1]
    if compared:
        yield f"The themes' shares of the documents have {CONFIDENCE:.0%} intervals (Wilson, 1927)."
    if any(one.is_ordered for one in compared):
        yield (
            "A theme is called rising or falling if a Cochran-Armitage test on ranks (Armitage, "
            f"1955) was significant at {FALSE_CALLS:.0%} after correcting for the number of themes "
            "(Holm, 1979), unless the trend had clearly reversed in the later half of the "
            "documents."
        )


def _settings(fitted: Fitted) -> Iterator[str]:
    """Defaults too, since a later version may have others."""
    options = {name: value for name, value in fitted.options.items() if name != "progress"}
    yield f"{fitted.kind}: {_assignments(options)}"
    used = {name: float(f"{value:.3g}") for name, value in fitted.hyperparameters.items()}
    yield f"Values used: {_assignments(used | {'backend': fitted.backend})}"
    if rules := fitted.corpus.tokenizer:
        own = {name: getattr(rules, name) for name in rules.__dataclass_fields__}
        for name, value in own.items():
            if callable(value) or (isinstance(value, tuple) and value):
                own[name] = "a function" if callable(value) else counted(len(value), "word")
        yield f"Tokenizer: {_assignments(own)}"


def _assignments(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in values.items())


def _range(low: float, high: float, layout: str) -> str:
    return f"{low:{layout}}" if low == high else f"{low:{layout}} to {high:{layout}}"


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))
