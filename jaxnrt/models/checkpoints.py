"""The checkpoint file, and whether it belongs to a fit."""

import hashlib
import json
import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from jaxnrt.corpus import Corpus
from jaxnrt.corpus.files import FilePath
from jaxnrt.corpus.notices import counted, quoted
from jaxnrt.models.archive import read_archive, remove_unfinished, replacing, to_json, write_archive
from jaxnrt.runner.checkpoint import Checkpoint, as_key
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.placement import failing_together, from_each_host, mesh_shape, to_host

CHECKPOINT_VERSION = 1
_AFRESH = "or delete it to start again"


def open_checkpoint(
    path: FilePath, kind: str, options: Mapping[str, Any], corpus: Corpus, data: Data, key: Array
) -> tuple[Checkpoint, Array]:
    """The work in the file, or a new file, and the key that the fit began with."""
    if not isinstance(path, str | os.PathLike) or Path(path).expanduser().is_dir():
        raise ValueError(f"checkpoint must be the path of a file, not {quoted(path)}")
    path = Path(path).expanduser()
    description = {
        "format_version": CHECKPOINT_VERSION,
        "checkpoint_of": kind,
        "options": _settings(options),
        "corpus": {"size": str(corpus), "digest": _corpus_digest(corpus)},
        "wide": data.wide,
        "shards": mesh_shape(data.mesh)[1],
        "order": _digest(data.doc_rows, *to_host(data.tokens)),
    }
    has_work = from_each_host(holds_work(path), data.mesh)
    if has_work.any() != has_work.all():
        raise ValueError(f"only some processes find {path}; put it in a folder that all share")
    is_writer = len(has_work) == 1 or jax.process_index() == 0
    write = partial(write_archive, path, description) if is_writer else lambda _: None
    # The rows let a later release, with another order, put the documents back in theirs.
    saved = {"key": np.asarray(jax.random.key_data(key)), "doc_rows": np.asarray(data.doc_rows)}
    with failing_together(data.mesh):
        if has_work[0]:
            saved = _read(path, json.loads(to_json(description)))
        elif is_writer:
            with replacing(path):  # an unwritable place is an error now, not a warning later
                pass
        if is_writer:
            remove_unfinished(path)
    return Checkpoint(write, saved, data.mesh), as_key(saved["key"])


def shared_key(key: Array, options: Mapping[str, Any], corpus: Corpus, data: Data) -> Array:
    """The first process's key. Processes that began different fits would wait for ever."""
    if data.mesh is None or not data.mesh.is_multi_process:
        return key
    fit = hashlib.sha256(f"{to_json(_settings(options))}{_corpus_digest(corpus)}".encode())
    fits = from_each_host(np.frombuffer(fit.digest(), np.uint32), data.mesh)
    if (fits != fits[0]).any():
        raise ValueError("the processes differ in their corpus, options or checkpoint; match them")
    return as_key(from_each_host(jax.random.key_data(key), data.mesh)[0])


def holds_work(path: Path) -> bool:
    """The file is empty until the first stage ends."""
    return path.exists() and path.stat().st_size > 0


def _read(path: Path, wanted: dict[str, Any]) -> dict[str, np.ndarray]:
    with path.open("rb") as file:
        # zipfile, NumPy and json report damage with a dozen unrelated types.
        try:
            found, arrays = read_archive(file)
            reason = _mismatch(found, wanted)
        except MemoryError:
            raise
        except Exception as error:
            reason = (
                f"is not a checkpoint, or is damaged ({type(error).__name__}: {error}); "
                "to start again, move it away"
            )
    if reason:
        raise ValueError(f"{path} {reason}")
    return arrays


def _mismatch(found: dict[str, Any], wanted: dict[str, Any]) -> str:
    if "model" in found:
        return "is a finished model, not a checkpoint; name another file"
    if found["format_version"] > CHECKPOINT_VERSION:
        return f"has format version {found['format_version']}, which needs a newer jaxnrt"
    if (kind := found["checkpoint_of"]) != wanted["checkpoint_of"]:
        return f"is a checkpoint of {kind}, not of {wanted['checkpoint_of']}; use {kind}, {_AFRESH}"
    if found["corpus"]["digest"] != wanted["corpus"]["digest"]:
        size = found["corpus"]["size"]
        return f"is of a corpus with other counts or links ({size}); use that one, {_AFRESH}"
    begun, asked = found["options"], wanted["options"]
    if changes := [
        f"{name}={begun.get(name)!r}, not {asked.get(name)!r}"
        for name in begun | asked
        if begun.get(name) != asked.get(name)
    ]:
        return f"has other settings ({'; '.join(changes)}); use those, {_AFRESH}"
    if found["wide"] != wanted["wide"]:
        device = "a GPU or TPU" if found["wide"] else "a CPU"
        return f"goes on only on {device}, where it began; use one, {_AFRESH}"
    if found["shards"] != wanted["shards"]:
        shards = f"{counted(found['shards'], 'shard')}, not {wanted['shards']}"
        return f"has its documents in {shards}; use as many devices as before, {_AFRESH}"
    if found["order"] != wanted["order"]:
        return f"has the tokens in another order; use the versions that wrote it, {_AFRESH}"
    return ""


def _settings(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that must match. Of the devices, only the number of shards must."""
    return {name: value for name, value in options.items() if name not in ("progress", "devices")}


def _corpus_digest(corpus: Corpus) -> str:
    counts, links = corpus.counts, corpus.links
    return _digest(
        counts.shape, counts.indptr, counts.indices, counts.data, links.indptr, links.indices
    )


def _digest(*tables: ArrayLike) -> str:
    digest = hashlib.sha256()
    for table in tables:
        digest.update(np.ascontiguousarray(table, "<u4").data)
    return digest.hexdigest()
