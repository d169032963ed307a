"""What a fit found, with what its user has added since. It needs neither pandas nor sklearn."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, BinaryIO, Self

import numpy as np
from scipy import sparse

from jaxnrt.corpus import Corpus
from jaxnrt.corpus.bibliography import KEYWORDS, METADATA
from jaxnrt.corpus.inputs import NewDocuments, as_new_documents
from jaxnrt.corpus.links import RowPairs, canonical_links
from jaxnrt.corpus.names import as_name
from jaxnrt.corpus.notices import warn_at_caller
from jaxnrt.corpus.packing import pack_corpus, unpack_corpus
from jaxnrt.fitting.estimate import Estimate
from jaxnrt.metrics.convergence import Matching, match_topics, summarize_run
from jaxnrt.metrics.graph import smooth
from jaxnrt.metrics.shared_references import with_shared_references
from jaxnrt.models.model_file import (
    FORMAT_VERSION,
    installed_version,
    pack_chains,
    read_chains,
    reading_model,
)
from jaxnrt.posterior.trace import ESSENTIAL, Trace
from jaxnrt.predict.ranker import Learned
from jaxnrt.themes.catalogue import Catalogue, Columns
from jaxnrt.themes.grouping import Annotations, Grouping, Request, Seeds, as_seeds
from jaxnrt.themes.topic_words import TopicWords
from jaxnrt.utils.archive import Arrays, write_archive
from jaxnrt.utils.arrays import largest
from jaxnrt.utils.checks import check_whole, is_whole
from jaxnrt.utils.files import FilePath
from jaxnrt.utils.wording import counted

if TYPE_CHECKING:
    import pandas as pd

    from jaxnrt.themes.themes import Themes

MOST_THEMES = 200
_TRACES = "trace", "warmup_trace"


@dataclass(eq=False)
class Fitted:
    """The corpus is kept because link prediction needs its words and links."""

    kind: str  # NRT, LDA, RTM or CTM
    options: dict[str, Any]  # as they were at the fit, whatever `set_params` does later
    corpus: Corpus
    chains: tuple[Estimate, ...]
    representative: int  # the chain whose topics are shown
    hyperparameters: dict[str, float]
    trace: Trace
    warmup_trace: Trace
    backend: str
    tuning: dict[str, Any] = field(default_factory=dict)
    learned: Learned = field(default_factory=Learned)
    notes: Annotations = field(default_factory=Annotations)
    version: str = field(default_factory=installed_version)  # that fitted it; empty if unknown
    num_added: int = 0  # documents, by updates
    # The rows of `diagnostics`, once asked for. They are saved, since ArviZ is slow to load.
    diagnosed: dict[str, dict[str, float]] = field(default_factory=dict)

    @property
    def chain(self) -> Estimate:
        return self.chains[self.representative]

    @property
    def has_structure(self) -> bool:
        """Earlier releases did not test it."""
        return bool(self.tuning.get("has_structure", True))

    @property
    def burstiness(self) -> float:
        return self.hyperparameters.get("burstiness", 0.0)

    @property
    def learns_count(self) -> bool:
        return self.options.get("num_topics") is None

    @property
    def is_sampled(self) -> bool:
        """Or else optimised, by EM."""
        return "num_iterations" not in self.options

    @cached_property
    def doc_topics(self) -> np.ndarray:
        return self.smoothed(self.chain.doc_topics)

    @property
    def is_dispersed(self) -> bool:
        return bool(np.any(self.options.get("dispersed")))

    @property
    def is_pooled(self) -> bool:
        """Whether its chains are short ones, run to be pooled and not to be compared."""
        # LDA and RTM have no automatic warm-up.
        ours = ["num_chains", "num_samples", *(["num_warmup"] if self.kind == "NRT" else [])]
        is_auto = all(self.options.get(name) == "auto" for name in ours)
        return is_auto and len(self.chains) > 1 and not self.is_dispersed

    def diagnostics(self) -> "pd.DataFrame":
        import pandas as pd

        if not self.diagnosed:
            starts = self.tuning.get("start_topics", ()) if self.is_dispersed else ()
            table: Any = summarize_run(self.trace, self.corpus.num_tokens, starts)
            self.diagnosed = table.to_dict("index")
        return pd.DataFrame.from_dict(self.diagnosed, orient="index")

    @cached_property
    def matching(self) -> Matching:
        return match_topics([chain.topics for chain in self.chains], self.representative)

    @cached_property
    def words(self) -> TopicWords:
        tables = self.corpus.counts, self.corpus.details.phrases.counts
        return TopicWords(self.chain, self.corpus.terms(), *tables)

    @cached_property
    def ties(self) -> sparse.csr_array:
        """What coupling and smoothing follow: the links, and any shared references."""
        return with_shared_references(self.corpus, self.options.get("shared_references", 0))

    @property
    def has_shared_references(self) -> bool:
        return self.ties.nnz > self.corpus.links.nnz

    def smoothed(self, proportions: np.ndarray) -> np.ndarray:
        amount = self.hyperparameters.get("smoothing", 0)
        return smooth(proportions, self.ties, amount) if amount else proportions

    def pooled_proportions(self) -> np.ndarray:
        """Before any smoothing."""
        return pooled([chain.doc_topics for chain in self.chains])

    def pooled_doc_topics(self) -> np.ndarray:
        is_alone = len(self.chains) == 1
        return self.doc_topics if is_alone else self.smoothed(self.pooled_proportions())

    def pooled_topics(self) -> np.ndarray:
        """With pooled proportions, they give the mean of the chains' word probabilities."""
        topics = [chain.topics for chain in self.chains]
        return topics[0] if len(topics) == 1 else np.vstack(topics)

    def top_words(self, num_words: int) -> list[list[str]]:
        check_whole("num_words", num_words, 1)
        words = self.corpus.vocabulary
        return [[words[word] for word in largest(topic, num_words)] for topic in self.chain.topics]

    def count(self, documents: Any, ids: Any = None) -> NewDocuments:
        """Texts, counts or a Corpus, in the model's words."""
        new = as_new_documents(documents, self.corpus.vocabulary, self.corpus.tokenizer)
        return new if ids is None else new.named(ids)

    def only(self, chain: int) -> Self:
        """The same fit, as if it had run this chain alone. The arrays are shared."""
        alone = {"dispersed": False, "max_sweeps": None} if self.is_dispersed else {}
        return replace(
            self,
            options=self.options | {"num_chains": 1} | alone,
            chains=(self.chains[chain],),
            representative=0,
            trace={name: draws[chain, None] for name, draws in self.trace.items()},
            warmup_trace={name: draws[chain, None] for name, draws in self.warmup_trace.items()},
            learned=Learned(),
            diagnosed={},
            notes=Annotations(titles=self.notes.titles, metadata=self.notes.metadata),
        )

    def themes(self, number: int | str = "auto", seeds: Any = None) -> "Themes":
        from jaxnrt.models.predictor import Predictor
        from jaxnrt.themes.themes import Statistics, Themes  # it loads pandas

        asked, notes = self.request(number, seeds), self.notes
        is_new, grouping = asked not in notes.groupings, self.grouping(asked)
        if number == "auto" and not asked.seeds:
            notes.chosen = notes.chosen or asked
        elif is_new and number != "auto" and len(grouping) < asked.number:
            message = f"the documents fall into only {len(grouping)} of {asked.number} themes"
            warn_at_caller(message, UserWarning)
        known = self.corpus, self.chain.doc_topics, self.catalogue(), notes.topic_edits
        return Themes(Statistics(grouping, *known, Predictor(self).themes_of_texts))

    def request(self, number: int | str = "auto", seeds: Any = None) -> Request:
        """What a user's arguments stand for."""
        chosen = self.notes.chosen
        seeds = (chosen.seeds if chosen else ()) if seeds is None else as_seeds(seeds)
        if not (isinstance(number, str) and number == "auto"):
            check_number_of_themes(number, len(self.corpus), len(seeds))
            return Request(int(number), seeds)
        if chosen and chosen.seeds == seeds:
            return chosen
        # Or an update, which changes the suitable number, would lose the themes and their edits.
        earlier = (one for one in self.notes.groupings if seeds and one.seeds == seeds)
        return next(earlier, None) or Request(self._suitable_number(seeds), seeds)

    def grouping(self, asked: Request) -> Grouping:
        """Each is found once, and then kept in the notes."""
        notes, corpus = self.notes, self.corpus
        if asked not in notes.groupings:
            from jaxnrt.themes.clustering import find_grouping  # it loads scikit-learn

            # Links are not followed if the user switched smoothing off, as `coupling=0` does.
            smoothing, coupling = map(self.options.get, ("smoothing", "coupling"))
            follows_links = bool((coupling if smoothing == "auto" else smoothing) != 0)
            chains = [chain.doc_topics for chain in self.chains]
            keywords = self.catalogue().field(KEYWORDS)
            notes.groupings[asked] = find_grouping(
                corpus, self.ties, chains, asked, follows_links, keywords
            )
        return notes.groupings[asked]

    def _suitable_number(self, seeds: Seeds) -> int:
        from jaxnrt.themes.seeds import Seeding
        from jaxnrt.themes.themes import automatic_number

        most = self.chain.num_topics if self.has_structure else 1
        searched = max(self.tuning.get("searched_topics", [0])) if self.learns_count else 0
        number = automatic_number(len(self.corpus), most, searched)
        if seeds:
            number = Seeding.of(self.corpus, seeds).suitable_number(number)
        return min(number, len(self.corpus), MOST_THEMES)

    def default_topic_names(self) -> list[str]:
        self.notes.default_topic_names = self.notes.default_topic_names or self.words.names()
        return self.notes.default_topic_names

    def topic_names(self) -> list[str]:
        given = self.notes.topic_edits.names
        return [given.get(topic, name) for topic, name in enumerate(self.default_topic_names())]

    def catalogue(self) -> Catalogue:
        fields, notes = self._fields_of_export(), self.notes
        titles = notes.titles or fields.get("title")
        return Catalogue(self.corpus.ids, titles, fields | notes.metadata)

    def keep_catalogue(self, titles: Iterable[object] | None, metadata: Mapping[Any, Any]) -> None:
        """Less what the corpus holds already."""
        fields, notes = self._fields_of_export(), self.notes
        own = None if titles is None else list(map(as_name, titles))
        notes.titles = None if own == fields.get("title") else own
        columns = {str(name): list(map(as_name, values)) for name, values in metadata.items()}
        notes.metadata = {name: one for name, one in columns.items() if one != fields.get(name)}

    def _fields_of_export(self) -> Columns:
        works = self.corpus.details.works
        return {name: getattr(works, name) for name in METADATA} if works else {}

    def save(self, path: FilePath) -> None:
        write_archive(path, *self.pack())

    def pack(self) -> tuple[dict[str, Any], Arrays]:
        """The description and the arrays of its file."""
        of_corpus, corpus_arrays = pack_corpus(self.corpus)
        of_notes, notes_arrays = self.notes.pack()
        description = {
            "format_version": FORMAT_VERSION,
            "model": self.kind,
            "options": self.options,
            "num_chains": len(self.chains),
            "representative": self.representative,
            "backend": self.backend,
            "hyperparameters": self.hyperparameters,
            "tuning": self.tuning,
            "learned": self.learned.pack(),
            "version": self.version,
            "num_added": self.num_added,
            "diagnostics": {  # as text, since JSON has no NaN or infinity
                name: {column: str(value) for column, value in row.items()}
                for name, row in self.diagnosed.items()
            },
        }
        traces = {
            f"{stage}.{name}": draws
            for stage in _TRACES
            for name, draws in getattr(self, stage).items()
        }
        arrays = pack_chains(self.chains) | traces | corpus_arrays | notes_arrays
        if self.has_shared_references:  # in a large corpus they take seconds to find
            arrays["ties"] = np.column_stack(sparse.triu(self.ties).nonzero())
        return description | of_corpus | of_notes, arrays

    @classmethod
    def load(cls, source: FilePath | BinaryIO) -> Self:
        with reading_model(source) as (description, arrays):
            trace, warmup_trace = (_read_trace(arrays, stage) for stage in _TRACES)
            has_learned = description["format_version"] >= 2
            # Earlier releases had no repeats.
            used = description["hyperparameters"]
            lacks_it = description["model"] in ("NRT", "LDA") and "burstiness" not in used
            plain = {"burstiness": 0.0} if lacks_it else {}
            fitted = cls(
                kind=description["model"],
                options=plain | description["options"],
                corpus=unpack_corpus(description, arrays),
                chains=read_chains(description, arrays),
                representative=description["representative"],
                hyperparameters=used | plain,
                trace=trace,
                warmup_trace=warmup_trace,
                backend=description.get("backend", "jax"),
                tuning=dict(description.get("tuning", {})),
                learned=Learned.unpack(description["learned"]) if has_learned else Learned(),
                notes=Annotations.unpack(description, arrays),
                version=description.get("version", ""),
                num_added=description.get("num_added", 0),
                diagnosed={
                    name: {column: float(value) for column, value in row.items()}
                    for name, row in description.get("diagnostics", {}).items()
                },
            )
            if "ties" in arrays:
                fitted.ties = canonical_links(RowPairs(arrays["ties"]), len(fitted.corpus))[0]
            return fitted


def _read_trace(arrays: Arrays, stage: str) -> Trace:
    """Earlier releases recorded only the essential quantities."""
    saved = (name.removeprefix("trace.") for name in arrays if name.startswith("trace."))
    return {name: arrays[f"{stage}.{name}"] for name in (*ESSENTIAL, *saved)}


def fitted_of(model: Any) -> Fitted:
    """That of an estimator, which a function was given as `model`."""
    if isinstance(fitted := getattr(model, "fitted_", model), Fitted):
        return fitted
    name = type(model).__name__
    if hasattr(model, "check_options"):
        raise ValueError(f"this {name} is not fitted yet; call fit first")
    raise ValueError(
        f"model must be a fitted NRT, LDA, RTM or CTM, not a {name}; "
        "fit one, or open one with jaxnrt.load"
    )


def pooled(by_chain: list[np.ndarray]) -> np.ndarray:
    """Proportions of several chains side by side, each with an equal share."""
    return by_chain[0] if len(by_chain) == 1 else np.hstack(by_chain) / len(by_chain)


def check_number_of_themes(number: Any, num_documents: int, num_seeded: int = 0) -> None:
    most = min(num_documents, MOST_THEMES)
    if not is_whole(number, 1) or number > most:
        raise ValueError(
            f"the number of themes must be a whole number from 1 to {most}, not {number!r}; "
            "leave it out for one that suits the corpus"
        )
    if number < num_seeded:
        raise ValueError(
            f"the seeds name {num_seeded} subjects, so there cannot be only "
            f"{counted(number, 'theme')}; ask for more, or leave the number out"
        )
