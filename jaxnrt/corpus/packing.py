"""The part of a corpus that a model keeps, and its layout in a saved file."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from scipy import sparse

from jaxnrt.corpus.bibliography import KeptReferences, Works
from jaxnrt.corpus.cited_works import OutsideWorks
from jaxnrt.corpus.corpus import Corpus
from jaxnrt.corpus.links import RowPairs
from jaxnrt.corpus.text.ngrams import Phrases
from jaxnrt.corpus.tokenizer import Tokenizer
from jaxnrt.utils.archive import CSR_PARTS, Arrays


def own_copy(corpus: Corpus) -> Corpus:
    links = RowPairs(corpus.directed_links)
    copy = Corpus(corpus.counts, links, vocabulary=corpus.vocabulary, ids=corpus.ids)
    copy.take_details(corpus)
    return copy


def pack_corpus(corpus: Corpus) -> tuple[dict[str, Any], Arrays]:
    """A description for JSON, and named arrays."""
    description = {
        "tokenizer": corpus.tokenizer and _pack_tokenizer(corpus.tokenizer),
        "vocabulary": corpus.vocabulary,
        "ids": corpus.ids,
        "phrases": corpus.details.phrases.names,
        "forms": corpus.details.forms,
        "columns": corpus.details.columns,
    }
    tables = {"counts": corpus.counts, "phrase_counts": corpus.details.phrases.counts}
    if outside := corpus.details.outside:
        tables["outside"], description["num_outside"] = outside.cited, outside.cited.shape[1]
    arrays = {
        f"{name}.{part}": getattr(table, part)
        for name, table in tables.items()
        for part in CSR_PARTS
    }
    if corpus.details.works:  # not in the description, which even listing the topics has to parse
        arrays["works"] = _as_bytes(corpus.details.works)
    if outside:
        arrays["outside.names"] = _as_bytes(outside.names)
    if corpus.details.references:
        arrays["references"], arrays["references.links"] = corpus.details.references
    return description, arrays | {
        "links": corpus.directed_links,
        "originals": corpus.details.originals,
    }


def unpack_corpus(description: Mapping[str, Any], arrays: Arrays) -> Corpus:
    """Format 2 added phrases, forms, columns and works, and 3 the other details."""
    ids, vocabulary = description["ids"], description["vocabulary"]

    def table(name: str, width: int) -> sparse.csr_array:
        parts = tuple(arrays[f"{name}.{part}"] for part in CSR_PARTS)
        matrix = sparse.csr_array(parts, (len(ids), width))
        matrix.check_format()
        return matrix

    links = RowPairs(arrays["links"])
    corpus = Corpus(table("counts", len(vocabulary)), links, vocabulary=vocabulary, ids=ids)
    if rules := description["tokenizer"]:
        corpus.tokenizer = _unpack_tokenizer(rules)
    if phrases := description.get("phrases"):
        corpus.details.phrases = Phrases(tuple(phrases), table("phrase_counts", len(phrases)))
    if "works" in arrays:
        corpus.details.works = Works._make(json.loads(arrays["works"].tobytes()))
    if "references" in arrays:
        corpus.details.references = KeptReferences(arrays["references"], arrays["references.links"])
    if "outside.names" in arrays:
        cited = table("outside", description["num_outside"])
        corpus.details.outside = OutsideWorks(cited, json.loads(arrays["outside.names"].tobytes()))
    corpus.details.originals = arrays.get("originals", corpus.details.originals)
    corpus.details.forms = description.get("forms")
    corpus.details.columns = description.get("columns")
    return corpus


def _as_bytes(value: object) -> np.ndarray:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def _pack_tokenizer(tokenizer: Tokenizer) -> dict[str, Any]:
    """Plain values. A function is code, so the saved rules ask for its results instead."""
    options = asdict(replace(tokenizer, split="lists") if callable(tokenizer.split) else tokenizer)
    return options | {"language_stop_words": sorted(tokenizer.language_stop_words)}


def _unpack_tokenizer(form: Mapping[str, Any]) -> Tokenizer:
    """A model brings its language's stop list, which spares an import and may have changed."""
    options = {"rules": 1, **form}
    words = options.pop("language_stop_words", None)
    tokenizer = Tokenizer(**options)
    if words is not None:
        vars(tokenizer)["language_stop_words"] = frozenset(words)
    return tokenizer
