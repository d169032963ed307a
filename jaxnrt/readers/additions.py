"""Further documents for a model, from files or from memory, and the corpus that holds them all."""

import os
from collections.abc import Mapping, Sequence
from itertools import compress, count, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from jaxnrt.corpus.bibliography import References, Works, without_links
from jaxnrt.corpus.corpus import Corpus
from jaxnrt.corpus.counts import by_names
from jaxnrt.corpus.inputs import NewDocuments, as_new_documents, holds_text
from jaxnrt.corpus.links import RowPairs, plain_links
from jaxnrt.corpus.matching import IdIndex, as_id_pairs
from jaxnrt.corpus.names import as_name, as_ordered_list, as_title, is_frame
from jaxnrt.corpus.notices import Notice, warn_dropped
from jaxnrt.corpus.text.ngrams import find_originals
from jaxnrt.corpus.tokenizer import count_phrases, find_words
from jaxnrt.readers.documents import distinct_ids, known_works
from jaxnrt.readers.link_sources import LinkSearch, read_references
from jaxnrt.readers.new_documents import read_as_fitted
from jaxnrt.utils.processes import Workers
from jaxnrt.utils.wording import counted, examples

# Above this share of unknown words, the new documents are likely to hold new subjects.
MANY_UNKNOWN = 0.25
# A text under a known id is a new version if it keeps so many of the known words.
LEAST_SHARED = 0.8


class Incoming(NamedTuple):
    """The documents as they were given, known ones among them."""

    new: NewDocuments
    texts: Any  # or counts, or a Corpus
    references: References
    titles: Sequence[str] | None = None
    metadata: Mapping[str, list[str]] = {}
    works: Works | None = None
    links: np.ndarray = np.zeros((0, 2), int)  # among them, by row
    notices: Sequence[str] = ()


class Additions(NamedTuple):
    corpus: Corpus  # the known documents, and then the new ones
    places: np.ndarray  # the row there of each incoming document
    rows: np.ndarray  # those whose words are new or have changed
    gains: sparse.csr_array  # the words that each of those adds
    titles: Sequence[str] | None  # of the incoming documents, as is the metadata
    metadata: Mapping[str, list[str]]
    notices: list[str]


def as_additions(
    documents: Any, known: Corpus, ids: Any, links: Any, columns: list[str], **reading: Any
) -> Additions:
    """From files, `columns` are read if they are there, and `reading` has options of `read`."""
    is_list = isinstance(documents, list | tuple) and len(documents) > 0
    is_path = (
        isinstance(documents[0], os.PathLike)
        if is_list
        else isinstance(documents, str | os.PathLike)
    )
    if is_path or (is_frame(documents) and holds_text(documents)):
        if ids is not None:
            raise ValueError("a file or table has its own ids; name their column with id_column=")
        reading |= {"optional_columns": columns}
        return _joined(known, _from_files(documents, known, links, reading))
    if reading:
        raise ValueError(
            f"{', '.join(reading)} applies only to files; leave it out, or give a path"
        )
    return _joined(known, _from_memory(documents, known, ids, links))


def filled(
    earlier: Sequence[str] | None, later: Sequence[str] | None, places: np.ndarray, size: int
) -> list[str]:
    """A column for all `size` documents. A known one takes a later value only to fill a gap."""
    column = [*(earlier or ()), *[""] * (size - len(earlier or ()))]
    for place, value in zip(places.tolist(), later or (), strict=False):
        column[place] = column[place] or as_name(value)
    return column


def _from_files(paths: Any, known: Corpus, links: Any, reading: dict[str, Any]) -> Incoming:
    links = Path(links) if isinstance(links, str) else links
    found, encoding = read_as_fitted(paths, known, links is not None, **reading)
    index = IdIndex([*known.ids, *found.ids])
    references, notices = read_references(found, links, encoding, index)
    new = as_new_documents(found.contents, known.vocabulary, known.tokenizer).named(found.ids)
    if found.is_numbered and not any(references):
        new = _numbered_on(new, known, found.contents)
    details = found.titles, found.metadata, found.works
    return Incoming(new, found.contents, references, *details, notices=[*found.notices, *notices])


def _from_memory(documents: Any, known: Corpus, ids: Any, links: Any) -> Incoming:
    if not isinstance(documents, Corpus) and holds_text(documents):
        documents = as_ordered_list(documents, "texts")
    new = as_new_documents(documents, known.vocabulary, known.tokenizer)
    new = _numbered_on(new, known, documents) if ids is None else new.named(ids)
    pairs = [] if links is None else as_id_pairs(plain_links(links))
    if not isinstance(documents, Corpus):
        titles = list(map(as_title, documents)) if holds_text(documents) else None
        return Incoming(new, documents, References(pairs), titles)
    # Its references name its documents by their own ids.
    own, rows = (
        _as_given(documents)
        if new.ids == documents.ids
        else (References(), documents.directed_links)
    )
    metadata = {str(name): list(column) for name, column in documents.metadata.items()}
    references = own._replace(pairs=[*own.pairs, *pairs])
    return Incoming(
        new, documents, references, documents.titles, metadata, documents.details.works, rows
    )


def _as_given(corpus: Corpus) -> tuple[References, np.ndarray]:
    """Its references, and the links that do not come from them."""
    if (kept := corpus.details.references) is None:
        return References(), corpus.directed_links
    return kept.unpacked(), without_links(corpus.directed_links, kept.links)


def _numbered_on(new: NewDocuments, known: Corpus, texts: Any) -> NewDocuments:
    """Mere row numbers go on from the known ones, unless most name the same texts."""
    if new.ids != tuple(map(str, range(len(new.ids)))):
        return new
    index = IdIndex(known.ids)
    rows = np.array([index.row(name) for name in new.ids])
    if 2 * _are_other_texts(new, texts, known, rows).sum() <= (rows >= 0).sum():
        return new
    unused = (name for name in map(str, count(len(known))) if name not in index)
    return new.named(list(islice(unused, len(rows))))


def _are_other_texts(new: NewDocuments, texts: Any, known: Corpus, rows: np.ndarray) -> np.ndarray:
    """Than those of the known `rows`, where these are not -1."""
    ours = known.counts[np.maximum(rows, 0)]
    lengths = ours.sum(axis=1)
    if isinstance(texts, Corpus):  # it has dropped its own rare words
        lengths = np.maximum(ours @ (new.counts.sum(axis=0) > 0), new.counts.sum(axis=1))
    shared = new.counts.minimum(ours).sum(axis=1)
    return np.asarray((rows >= 0) & (shared < LEAST_SHARED * lengths))


def _known_rows(known: Corpus, incoming: Incoming) -> np.ndarray:
    """The known document that each one is, or -1."""
    index, new = IdIndex(known.ids), incoming.new
    by_id = np.array([index.row(name) for name in new.ids])
    is_other = _are_other_texts(new, incoming.texts, known, by_id)
    if known.details.works and incoming.works:  # where another work has its id, it gets a number
        same, titles = known_works(known.details.works, incoming.works), known.details.works.title
        is_other |= [
            titles[row] not in ("", own)
            for row, own in zip(by_id, incoming.works.title, strict=True)
        ]
        return np.where(same >= 0, same, np.where(is_other, -1, by_id))
    if is_other.any():
        raise ValueError(
            f"the model has other texts under the ids {examples(compress(new.ids, is_other), 3)}; "
            "give the new documents ids of their own, or fit again to replace the old ones"
        )
    return by_id


def _joined(known: Corpus, incoming: Incoming) -> Additions:
    """The documents and links that reading everything at once gives, in the model's words."""
    new, places = incoming.new, _known_rows(known, incoming)
    is_fresh = places < 0
    places[is_fresh] = len(known) + np.arange(is_fresh.sum())
    ids, numbered = list(compress(new.ids, is_fresh)), list[str]()
    if incoming.works:
        has_links = any(incoming.references) or known.num_links > 0
        ids, numbered = distinct_ids(ids, incoming.works.only(is_fresh), has_links, known.ids)
    ids = [*known.ids, *ids]
    works = _joined_works(known, incoming.works, places, len(ids))
    earlier, listed = _as_given(known)
    references = earlier.followed_by(_renamed(incoming, known, ids, places), places)
    listed = np.vstack([listed, places[incoming.links]])
    with Workers() as workers:
        search = LinkSearch(references, works, IdIndex(ids), workers, may_all_miss=True)
        links = search.result(listed)

    is_revised = ~is_fresh & _are_revisions(incoming, known.counts[np.where(is_fresh, 0, places)])
    sources, stacked = np.arange(len(ids)), sparse.vstack([known.counts, new.counts], "csr")
    taken = np.flatnonzero(is_fresh | is_revised)
    sources[places[taken]] = len(known) + taken
    whole = Corpus(stacked[sources], RowPairs(links.rows), vocabulary=known.vocabulary, ids=ids)
    whole.take_details(known)
    uses = [known.details.phrases.counts, _phrase_counts(incoming.texts, known, len(places))]
    whole.details.phrases = known.details.phrases._replace(
        counts=sparse.vstack(uses, "csr")[sources]
    )
    originals = places[_originals(incoming.texts, known, len(places))][is_fresh]
    whole.details.originals = np.r_[known.details.originals, len(known) : len(ids)].astype(np.int32)
    whole.details.originals[len(known) :] = whole.details.originals[originals]
    whole.details.works, whole.details.references = works, links.kept
    whole.details.outside = links.outside
    is_as_before = (works, len(references.by_text)) == (known.details.works, len(earlier.by_text))
    if is_as_before and not (len(taken) or without_links(links.rows, known.directed_links).size):
        raise ValueError("the model already has all of these documents; give some with new ids")

    rows = np.flatnonzero(sources >= len(known))
    before = sparse.vstack([known.counts, 0 * new.counts], "csr")[rows]
    gains = sparse.csr_array((whole.counts[rows] - before).maximum(0))
    notices = [*incoming.notices, *numbered, *links.notices]
    notices += whole.duplicate_notices() if (originals != places[is_fresh]).any() else []
    notices += _on_documents(new, is_fresh, is_revised)
    if works and known.num_links and known.details.references is None and is_fresh.any():
        notices.append(
            "the model holds no references of its documents, so none of them cites a new one "
            "unless its file is given again"
        )
    return Additions(whole, places, rows, gains, incoming.titles, incoming.metadata, notices)


def _are_revisions(incoming: Incoming, earlier: sparse.csr_array) -> np.ndarray:
    """A work keeps its longest text, and any other document takes its new version."""
    changes = incoming.new.counts - earlier
    if incoming.works:
        return np.asarray(changes.sum(axis=1) > 0)
    # A Corpus differs by its own limits on words.
    return np.asarray(abs(changes).sum(axis=1) > 0) & (not isinstance(incoming.texts, Corpus))


def _joined_works(
    known: Corpus, later: Works | None, places: np.ndarray, size: int
) -> Works | None:
    if not (known.details.works or later):
        return None
    earlier, later = known.details.works or Works.unknown(0), later or Works.unknown(len(places))
    works = Works(*(filled(*columns, places, size) for columns in zip(earlier, later, strict=True)))
    for place, keys in zip(places.tolist(), later.keys, strict=True):
        works.keys[place] = " ".join(dict.fromkeys(f"{works.keys[place]} {keys}".split()))
    return works


def _renamed(incoming: Incoming, known: Corpus, ids: list[str], places: np.ndarray) -> References:
    """Its links may name a known work by its id in another database."""
    own, old = IdIndex(incoming.new.ids), IdIndex(known.ids)

    def name(given: str) -> str:
        return ids[places[own.row(given)]] if given in own and given not in old else given

    pairs = [(name(source), name(target)) for source, target in incoming.references.pairs]
    return incoming.references._replace(pairs=pairs)


def _on_documents(new: NewDocuments, is_fresh: np.ndarray, is_revised: np.ndarray) -> list[str]:
    notices: list[str] = []
    for chosen, outcome in (
        (~is_fresh & ~is_revised, "and not added again"),
        (is_revised, "now with the new text"),
    ):
        if chosen.any():
            summary = f"{counted(int(chosen.sum()), 'document')} already in the model, {outcome}"
            notices.append(warn_dropped(Notice.of(summary, examples(compress(new.ids, chosen)))))
    unknown = int(new.unknown[is_fresh].sum())
    total = unknown + int(new.counts[is_fresh].sum())
    ignored = f"{unknown:,} of {counted(total, 'word')} ignored as unknown to the model"
    if unknown > MANY_UNKNOWN * total:
        notices.append(warn_dropped(Notice.of(f"{ignored}; to find new subjects, fit again")))
    elif unknown:
        notices.append(Notice.of(ignored))
    return notices


def _originals(texts: Any, known: Corpus, size: int) -> np.ndarray:
    """Among the incoming documents, since a model does not keep the order of its words."""
    if isinstance(texts, Corpus):
        return texts.details.originals
    if known.tokenizer and holds_text(texts):
        words = find_words(texts, known.tokenizer)
        return find_originals(words.tokens, words.is_content(), words.tokens.counts())
    return np.arange(size)


def _phrase_counts(texts: Any, known: Corpus, size: int) -> sparse.csr_array:
    """A Corpus has counted only its own phrases, and counts have none."""
    names = known.details.phrases.names
    if isinstance(texts, Corpus):
        return by_names(texts.details.phrases.counts, texts.details.phrases.names, names)
    if names and known.tokenizer and holds_text(texts):
        return count_phrases(texts, known.tokenizer, names).counts
    return sparse.csr_array((size, len(names)), dtype=np.int32)
