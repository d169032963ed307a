"""Read a model's file, and say in one line what is wrong with it. It needs only NumPy."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import numpy as np

from jaxnrt.corpus.text.terms import Terms
from jaxnrt.themes.topic_words import TopicWords
from jaxnrt.utils.archive import CSR_PARTS, read_archive
from jaxnrt.utils.files import FilePath

FORMAT_VERSION = 3
CHAIN_TABLES = ("topics", "doc_topics", "shares")


@contextmanager
def reading_model(path: FilePath) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
    """The description and the arrays. An error while they are unpacked is blamed on the file."""
    with open(path, "rb") as file, _blaming(path):
        description, arrays = read_archive(file)
        version = int(description["format_version"])
    if "checkpoint_of" in description:
        raise ValueError(f"{path} is a checkpoint, not a model; resume the fit to finish it")
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {version} and this jaxnrt reads up to {FORMAT_VERSION}; "
            "upgrade jaxnrt"
        )
    with _blaming(path):
        yield description, arrays


def read_chains(
    description: Mapping[str, Any],
    arrays: Mapping[str, np.ndarray],
    parameter_ranks: Mapping[str, int],
) -> list[dict[str, np.ndarray]]:
    """`parameter_ranks` names the model's own arrays, whose every axis runs over topics."""
    num_docs, num_words = len(description["ids"]), len(description["vocabulary"])
    chains = [
        {name: arrays[f"chain{number}.{name}"] for name in (*CHAIN_TABLES, *parameter_ranks)}
        for number in range(description["num_chains"])
    ]
    for chain in chains:
        size = len(chain["topics"])
        own = [(size,) * rank for rank in parameter_ranks.values()]
        wanted = [(size, num_words), (num_docs, size), (size,), *own]
        if [table.shape for table in chain.values()] != wanted:
            raise ValueError("its arrays disagree in shape")
    return chains


def read_topic_words(
    description: Mapping[str, Any], arrays: Mapping[str, np.ndarray], chain: Mapping[str, Any]
) -> TopicWords:
    """The model's words as they are shown, without building its corpus."""
    words, phrases = (
        SimpleNamespace(**{part: arrays.get(f"{table}.{part}") for part in CSR_PARTS})
        for table in ("counts", "phrase_counts")
    )
    vocabulary, names = description["vocabulary"], description.get("phrases", ())
    frequencies = np.bincount(words.indices, words.data, len(vocabulary))
    terms = Terms(vocabulary, frequencies, names, description.get("forms"))
    return TopicWords(chain, terms, words, phrases)


@contextmanager
def _blaming(path: FilePath) -> Iterator[None]:
    # zipfile, NumPy and json report damage with a dozen unrelated types.
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        raise ValueError(
            f"{path} is not a jaxnrt model, or is damaged ({type(error).__name__}: {error}); "
            "give a file that save or `jaxnrt fit` wrote"
        ) from error
