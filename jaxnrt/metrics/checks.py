"""The measures take any library's results, so they check that the tables fit together."""

from typing import Any

import numpy as np
from scipy import sparse

from jaxnrt.corpus.counts import as_numbers

# Wide enough for tables that were rounded on their way through a file.
SUM_TOLERANCE = 0.02


def as_table(name: str, values: Any) -> np.ndarray:
    table = _two_dimensional(name, values)
    return table.toarray() if sparse.issparse(table) else table


def as_sparse(name: str, values: Any, shape: tuple[int | None, int], axes: str) -> sparse.csr_array:
    """`None` in `shape` allows any number of rows. `axes` says what the shape stands for."""
    table = sparse.csr_array(_two_dimensional(name, values))
    wanted = table.shape[0] if shape[0] is None else shape[0], shape[1]
    if table.shape != wanted:
        raise ValueError(f"{name} has shape {table.shape}, and needs {wanted}: {axes}")
    return table


def as_model(doc_topics: Any, topics: Any) -> tuple[np.ndarray, np.ndarray]:
    tables = {
        "doc_topics": as_table("doc_topics", doc_topics),
        "topics": as_table("topics", topics),
    }
    doc_topics, topics = tables.values()
    if doc_topics.shape[1] != len(topics):
        raise ValueError(
            f"doc_topics has shape {doc_topics.shape} and topics {topics.shape}; they must be "
            "documents by topics, and topics by words"
        )
    for name, table in tables.items():
        if (table < 0).any() or (abs(table.sum(axis=1, dtype=float) - 1) > SUM_TOLERANCE).any():
            raise ValueError(f"each row of {name} must hold probabilities; divide it by its sum")
    return doc_topics, topics


def _two_dimensional(name: str, values: Any) -> Any:
    requirement = f"{name} must be a two-dimensional array of numbers"
    table = as_numbers(values, f"{requirement}, not a {type(values).__name__}")
    if table.ndim != 2:
        raise ValueError(f"{requirement}, but has shape {table.shape}")
    return table
