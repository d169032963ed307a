"""The checkpoint file, and whether it belongs to a fit."""

import hashlib
import json
import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from jaxnrt.corpus import Corpus
from jaxnrt.runner.checkpoint import Checkpoint
from jaxnrt.runner.checkpoint_format_1 import FIRST_NUM_SAMPLES, from_version_1
from jaxnrt.runner.hosts import Hosts
from jaxnrt.utils.archive import read_archive, to_json, write_archive
from jaxnrt.utils.files import FilePath, remove_unfinished, replacing
from jaxnrt.utils.wording import quoted

CHECKPOINT_VERSION = 2
_AFRESH = "or delete it to start again"


def open_checkpoint(
    path: FilePath,
    kind: str,
    options: Mapping[str, Any],
    corpus: Corpus,
    hosts: Hosts,
    seed: np.ndarray,
) -> tuple[Checkpoint, np.ndarray]:
    """The work in the file, or a new file, and the seed that the fit began with."""
    path = _as_path(path)
    description = {
        "format_version": CHECKPOINT_VERSION,
        "checkpoint_of": kind,
        "options": _settings(options),
        "corpus": {"size": str(corpus), "digest": _corpus_digest(corpus)},
        "rules": corpus.tokenizer and corpus.tokenizer.rules,
    }
    has_work = hosts.gather(holds_work(path))
    if has_work.any() != has_work.all():
        raise ValueError(f"only some processes find {path}; put it in a folder that all share")
    is_writer = hosts.rank == 0
    write = partial(write_archive, path, description) if is_writer else lambda _: None
    saved = {"key": seed}
    with hosts.failing_together():
        if has_work[0]:
            saved = _read(path, json.loads(to_json(description)), corpus)
        elif is_writer:
            with replacing(path):  # an unwritable place is an error now, not a warning later
                pass
        if is_writer:
            remove_unfinished(path)
    return Checkpoint(write, saved, hosts), saved["key"]


def shared_seed(
    seed: np.ndarray, options: Mapping[str, Any], corpus: Corpus, hosts: Hosts
) -> np.ndarray:
    """The first process's seed. Processes that began different fits would wait for ever."""
    if len(seeds := hosts.gather(seed)) > 1:
        fit = hashlib.sha256(f"{to_json(_settings(options))}{_corpus_digest(corpus)}".encode())
        fits = hosts.gather(np.frombuffer(fit.digest(), np.uint32))
        if (fits != fits[0]).any():
            raise ValueError(
                "the processes differ in their corpus, options or checkpoint; match them"
            )
    return np.asarray(seeds[0])


def _as_path(path: FilePath) -> Path:
    if not isinstance(path, str | os.PathLike) or Path(path).expanduser().is_dir():
        raise ValueError(f"checkpoint must be the path of a file, not {quoted(path)}")
    return Path(path).expanduser()


def rules_of(description: Mapping[str, Any]) -> int | None:
    """Those that counted its texts. A file that does not say had those of its format's number."""
    return description.get("rules", description["format_version"])


def holds_work(path: Path) -> bool:
    """The file is empty until the first save."""
    return path.exists() and path.stat().st_size > 0


def _read(path: Path, wanted: dict[str, Any], corpus: Corpus) -> dict[str, np.ndarray]:
    with path.open("rb") as file:
        # zipfile, NumPy and json report damage with a dozen unrelated types.
        try:
            found, arrays = read_archive(file)
            reason = _mismatch(found, wanted)
            if not reason and found["format_version"] == 1:
                arrays = from_version_1(found, arrays, corpus)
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
        own = rules_of(found)
        rules = (
            f" (its texts need Tokenizer(rules={own}))" if own != wanted["rules"] and own else ""
        )
        return f"is of a corpus with other counts or links ({size}); use that one{rules}, {_AFRESH}"
    begun, asked = found["options"], wanted["options"]
    if found["format_version"] == 1 and asked.get("num_samples") == "auto":
        asked = asked | {"num_samples": FIRST_NUM_SAMPLES[kind]}
    if changes := [
        f"{name}={begun.get(name)!r}, not {asked.get(name)!r}"
        for name in begun  # an earlier release lacked some options
        if begun.get(name) != asked.get(name)
    ]:
        return f"has other settings ({'; '.join(changes)}); use those, {_AFRESH}"
    return ""


def _settings(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that must match. A fit may go on with another back end, and on other devices."""
    free = "progress", "devices", "backend", "num_threads", "features"
    return {name: value for name, value in options.items() if name not in free}


def _corpus_digest(corpus: Corpus) -> str:
    counts, links = corpus.counts, corpus.links
    whole = hashlib.sha256()
    for table in (
        counts.shape,
        counts.indptr,
        counts.indices,
        counts.data,
        links.indptr,
        links.indices,
    ):
        whole.update(np.ascontiguousarray(table, "<u4").data)
    return whole.hexdigest()
