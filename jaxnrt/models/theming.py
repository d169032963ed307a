"""What a fitted model shows its readers: themes, and the names of topics and documents."""

from typing import TYPE_CHECKING, Literal

import numpy as np
from scipy import sparse

from jaxnrt.corpus import Corpus
from jaxnrt.corpus.bibliography import METADATA
from jaxnrt.corpus.names import as_name
from jaxnrt.corpus.notices import warn_at_caller
from jaxnrt.models.fitted import Fitted
from jaxnrt.themes.annotations import Annotations
from jaxnrt.themes.catalogue import Catalogue, Columns
from jaxnrt.themes.placing import by_text, with_links
from jaxnrt.themes.subthemes import GENERAL, themes_of_topics, topic_tokens
from jaxnrt.themes.topic_words import TopicWords
from jaxnrt.utils.checks import is_whole

if TYPE_CHECKING:
    from jaxnrt.themes.themes import Themes


MOST_THEMES = 200


class ThemesMixin:
    _fitted: Fitted
    _fitted_options: dict
    _annotations: Annotations

    def themes(self, n: int | Literal["auto"] = "auto") -> "Themes":
        """The documents in `n` named groups, each with its topics. It needs no new fit.

        "auto" is up to 25, by the size of the corpus, or the number last chosen with `--themes`.
        The model keeps each grouping with its edits, also through `save` and `update`.
        """
        from jaxnrt.themes.clustering import automatic_number, find_grouping
        from jaxnrt.themes.themes import Themes

        self._check_fitted()
        fitted, notes, corpus = self._fitted, self._annotations, self._fitted.corpus
        if isinstance(n, str) and n == "auto":
            most = len(fitted.chain.topics) if fitted.has_structure else 1
            is_given = self._fitted_options.get("num_topics") is not None
            searched = 0 if is_given else max(fitted.tuning.get("searched_topics", [0]))
            n = notes.chosen = notes.chosen or automatic_number(len(corpus), most, searched)
        else:
            check_number_of_themes(n, len(corpus))
        if (n := int(n)) not in notes.groupings:
            chains = [one.doc_topics for one in fitted.chains]
            notes.groupings[n] = find_grouping(corpus, chains, n, self._follows_links())
            if (found := len(notes.groupings[n])) < n and n != notes.chosen:
                warn_at_caller(f"the documents fall into only {found} of {n} themes", UserWarning)
        return Themes(
            notes.groupings[n],
            corpus,
            fitted.chain.doc_topics,
            self._catalogue(),
            notes.topic_edits,
        )

    def _check_fitted(self) -> None:
        if not hasattr(self, "_fitted"):
            from sklearn.utils.validation import check_is_fitted

            check_is_fitted(self, "_fitted")

    def _follows_links(self) -> bool:
        """Not if the user switched smoothing off, as `coupling=0` does unless it is given."""
        smoothing, coupling = map(self._fitted_options.get, ("smoothing", "coupling"))
        return bool((coupling if smoothing == "auto" else smoothing) != 0)

    def _topic_words(self) -> TopicWords:
        fitted, corpus = self._fitted, self._fitted.corpus
        if "words" not in fitted.cache:
            tables = corpus.counts, corpus.details.phrases.counts
            fitted.cache["words"] = TopicWords(fitted.chain._asdict(), corpus.terms(), *tables)
        return fitted.cache["words"]

    def _default_topic_names(self) -> list[str]:
        notes = self._annotations
        notes.default_topic_names = notes.default_topic_names or self._topic_words().names()
        return notes.default_topic_names

    def _topic_names(self) -> list[str]:
        given = self._annotations.topic_edits.names
        return [given.get(topic, name) for topic, name in enumerate(self._default_topic_names())]

    def _untold_topics(self) -> list[int]:
        """Those that the user hid, and general wording if the model has themes yet."""
        fitted, notes = self._fitted, self._annotations
        if (grouping := notes.grouping) is None:
            return sorted(notes.topic_edits.hidden)
        lengths = fitted.corpus.counts.sum(axis=1)
        tokens = topic_tokens(fitted.chain.doc_topics, lengths, grouping.labels(), len(grouping))
        general = np.flatnonzero(themes_of_topics(tokens) == GENERAL)
        return sorted({*notes.topic_edits.hidden, *general.tolist()})

    def _new_memberships(
        self, counts: sparse.csr_array, proportions: np.ndarray, linked: sparse.csr_array | None
    ) -> np.ndarray | None:
        """Of the model's themes, if it has any yet."""
        fitted, grouping = self._fitted, self._annotations.grouping
        if grouping is None:
            return None
        known = grouping.memberships, fitted.corpus.counts, fitted.chain.doc_topics
        own = by_text(*known, counts, proportions)
        return own if linked is None else with_links(own, linked, known[0], grouping.onward)

    def _catalogue(self) -> Catalogue:
        corpus, notes = self._fitted.corpus, self._annotations
        fields = _fields_of_export(corpus)
        return Catalogue(corpus.ids, notes.titles or fields.get("title"), fields | notes.metadata)

    def _keep_catalogue(self, titles: object, metadata: Columns) -> None:
        """Less what the corpus holds already."""
        fields, notes = _fields_of_export(self._fitted.corpus), self._annotations
        own = None if titles is None else list(map(as_name, titles))  # type: ignore[call-overload]
        notes.titles = None if own == fields.get("title") else own
        columns = {str(name): list(map(as_name, values)) for name, values in metadata.items()}
        notes.metadata = {name: one for name, one in columns.items() if one != fields.get(name)}


def check_number_of_themes(number: object, num_documents: int) -> None:
    most = min(num_documents, MOST_THEMES)
    if not is_whole(number, 1) or number > most:  # type: ignore[operator]
        raise ValueError(
            f"the number of themes must be a whole number from 1 to {most}, not {number!r}; "
            "leave it out for one that suits the corpus"
        )


def _fields_of_export(corpus: Corpus) -> Columns:
    return (
        {name: getattr(corpus.details.works, name) for name in METADATA}
        if corpus.details.works
        else {}
    )
