"""The checkpoint file, and whether it belongs to a fit."""

import hashlib
import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax import Array

from jaxnrt.corpus import Corpus
from jaxnrt.corpus.files import FilePath
from jaxnrt.models.archive import read_archive, remove_unfinished, to_json, write_archive
from jaxnrt.runner.checkpoint import Checkpoint, as_key
from jaxnrt.samplers.data import Data

CHECKPOINT_VERSION = 1
_REMEDY = "delete it to start again, or name another checkpoint"


def open_checkpoint(
    path: FilePath, kind: str, options: Mapping[str, Any], corpus: Corpus, data: Data, key: Array
) -> tuple[Checkpoint, Array]:
    """The work in the file, or a new file, and the key that the fit began with."""
    path = Path(path).expanduser()
    description = {
        "format_version": CHECKPOINT_VERSION,
        "checkpoint_of": kind,
        "options": {name: value for name, value in options.items() if name != "progress"},
        "corpus": {"size": str(corpus), "digest": _digest(corpus)},
        "wide": data.wide,
    }
    start = {"key": np.asarray(jax.random.key_data(key)), "doc_rows": np.asarray(data.doc_rows)}
    write = partial(write_archive, path, description)
    if path.exists():
        saved = _read(path, json.loads(to_json(description)), start["doc_rows"])
    else:
        saved = start
        write(saved)  # a place that cannot be written is an error now, not a warning later
    remove_unfinished(path)
    return Checkpoint(write, saved), as_key(saved["key"])


def _read(path: Path, wanted: dict[str, Any], doc_rows: np.ndarray) -> dict[str, np.ndarray]:
    with path.open("rb") as file:
        # zipfile, NumPy and json report damage with a dozen unrelated types.
        try:
            found, arrays = read_archive(file)
            reason = _mismatch(found, wanted)
            if not reason and not np.array_equal(arrays["doc_rows"], doc_rows):
                reason = "orders the documents as another version of rustworkx does"
        except MemoryError:
            raise
        except Exception as error:
            reason = f"is not a checkpoint, or is damaged ({type(error).__name__}: {error})"
    if reason:
        raise ValueError(f"{path} {reason}; {_REMEDY}")
    return arrays


def _mismatch(found: dict[str, Any], wanted: dict[str, Any]) -> str:
    if "model" in found:
        return "is a finished model, not a checkpoint"
    if found["format_version"] > CHECKPOINT_VERSION:
        return f"has format version {found['format_version']}, which needs a newer jaxnrt"
    if found["checkpoint_of"] != wanted["checkpoint_of"]:
        return f"is a checkpoint of {found['checkpoint_of']}, not of {wanted['checkpoint_of']}"
    if found["corpus"]["digest"] != wanted["corpus"]["digest"]:
        return f"is of a corpus with other counts or links ({found['corpus']['size']})"
    if changes := [
        f"{name}={value!r}, not {wanted['options'][name]!r}"
        for name, value in found["options"].items()
        if value != wanted["options"][name]
    ]:
        return f"has other settings ({'; '.join(changes)})"
    if found["wide"] != wanted["wide"]:
        return f"goes on only on {'a GPU or TPU' if found['wide'] else 'a CPU'}, where it began"
    return ""


def _digest(corpus: Corpus) -> str:
    counts, links, digest = corpus.counts, corpus.links, hashlib.sha256()
    for part in (counts.shape, counts.indptr, counts.indices, counts.data, links.indptr):
        digest.update(np.ascontiguousarray(part, "<u4").data)
    digest.update(np.ascontiguousarray(links.indices, "<u4").data)
    return digest.hexdigest()
