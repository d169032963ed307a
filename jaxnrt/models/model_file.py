"""The model file: its chains, its faults in one line, and a glance at it with NumPy alone."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from io import BytesIO
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from jaxnrt.corpus.text.terms import Terms
from jaxnrt.fitting.estimate import Estimate
from jaxnrt.metrics.convergence import Matching, match_topics
from jaxnrt.themes.grouping import Annotations
from jaxnrt.themes.topic_words import TopicWords
from jaxnrt.utils.archive import CSR_PARTS, Arrays, read_archive
from jaxnrt.utils.files import FilePath

FORMAT_VERSION = 3
_TABLES = "topics", "doc_topics", "shares"
# Each model's own arrays and their numbers of axes, which all run over the topics.
_PARAMETERS = {
    "NRT": {"pi": 1, "usage": 1},
    "LDA": {"alpha": 1},
    "RTM": {"alpha": 1, "link_weights": 1, "intercept": 0},
    "CTM": {"mean": 1, "covariance": 2},
}


class Overview(NamedTuple):
    """As much of a `Fitted` as a list of its themes and topics needs."""

    words: TopicWords
    matching: Matching
    notes: Annotations


def installed_version() -> str:
    """Empty for a copy of the source that was never installed."""
    from importlib import metadata  # too slow for a glance

    return next((found.version for found in metadata.distributions(name="jaxnrt")), "")


@contextmanager
def reading_model(source: Any) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """The description and the arrays. An error while they are unpacked is blamed on the file."""
    is_open = isinstance(source, BytesIO)
    name = "the pickled model" if is_open else source
    with nullcontext(source) if is_open else open(source, "rb") as file, blaming(name):
        description, arrays = read_archive(file)
        version = int(description["format_version"])
    if "checkpoint_of" in description:
        raise ValueError(f"{name} is a checkpoint, not a model; resume the fit to finish it")
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{name} has format version {version} and this jaxnrt reads up to {FORMAT_VERSION}; "
            "upgrade jaxnrt"
        )
    with blaming(name):
        yield description, arrays


def pack_chains(chains: Sequence[Estimate]) -> Arrays:
    return {
        f"chain{number}.{name}": table
        for number, (*tables, parameters) in enumerate(chains)
        for name, table in (dict(zip(_TABLES, tables, strict=True)) | parameters).items()
    }


def read_chains(description: Mapping[str, Any], arrays: Arrays) -> tuple[Estimate, ...]:
    num_docs, num_words = len(description["ids"]), len(description["vocabulary"])
    ranks, chains = _PARAMETERS[description["model"]], []
    for number in range(description["num_chains"]):
        own = {name: arrays[f"chain{number}.{name}"] for name in (*_TABLES, *ranks)}
        size = len(own["topics"])
        wanted = [(size, num_words), (num_docs, size), *((size,) * n for n in (1, *ranks.values()))]
        if [table.shape for table in own.values()] != wanted:
            raise ValueError("its arrays disagree in shape")
        chains.append(Estimate._make([*map(own.pop, _TABLES), own]))
    if description["representative"] not in range(len(chains)):
        raise ValueError("it shows a chain that it lacks")
    return tuple(chains)


def read_overview(path: FilePath) -> Overview:
    """Without building the corpus, which would load SciPy."""
    with reading_model(path) as (description, arrays):
        chains, shown = read_chains(description, arrays), description["representative"]
        words, phrases = (
            SimpleNamespace(**{part: arrays.get(f"{table}.{part}") for part in CSR_PARTS})
            for table in ("counts", "phrase_counts")
        )
        vocabulary, names = description["vocabulary"], description.get("phrases", ())
        frequencies = np.bincount(words.indices, words.data, len(vocabulary))
        terms = Terms(vocabulary, frequencies, names, description.get("forms"))
        return Overview(
            TopicWords(chains[shown], terms, words, phrases),
            match_topics([chain.topics for chain in chains], shown),
            Annotations.unpack(description, arrays, documents=False),
        )


@contextmanager
def blaming(name: object) -> Iterator[None]:
    # zipfile, NumPy and json report damage with a dozen unrelated types.
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        raise ValueError(
            f"{name} is not a jaxnrt model, or is damaged ({type(error).__name__}: {error}); "
            "give a file that save or `jaxnrt fit` wrote"
        ) from error
