"""The checkpoint file, and whether it belongs to a fit."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from jaxnrt.corpus import Corpus
from jaxnrt.fitting.checkpoint import Checkpoint, Hosts
from jaxnrt.utils.archive import Arrays, read_archive, to_json, under, within, write_archive
from jaxnrt.utils.files import FilePath, remove_unfinished, replacing
from jaxnrt.utils.wording import quoted

CHECKPOINT_VERSION = 3
# The defaults of formats 1 and 2 that have since become "auto".
EARLIER_AUTOS = {"burstiness": 0, "c0": 1.0}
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
        "outside": _outside_digest(corpus, options),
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
        settings = to_json(_settings(options) | {"max_sweeps": options.get("max_sweeps")})
        digests = _corpus_digest(corpus) + _outside_digest(corpus, options)
        fit = hashlib.sha256(f"{settings}{digests}".encode())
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


def saved_choices(path: Path) -> tuple[int | None, int | str | None]:
    """The rules for words and the chains, for a command that resumes with its defaults.

    What is wrong with the file is told when the fit opens it.
    """
    with suppress(Exception), path.open("rb") as file:
        description = read_archive(file)[0]
        return _rules_of(description), description["options"].get("num_chains")
    return None, None


def _rules_of(description: Mapping[str, Any]) -> int | None:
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
            if not reason and found["format_version"] < 3:
                arrays = _from_version_2(arrays)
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
        own = _rules_of(found)
        rules = (
            f" (its texts need Tokenizer(rules={own}))" if own != wanted["rules"] and own else ""
        )
        return f"is of a corpus with other counts or links ({size}); use that one{rules}, {_AFRESH}"
    begun, asked = found["options"], wanted["options"]
    if found["format_version"] == 1 and asked.get("num_samples") == "auto":
        asked = asked | {"num_samples": FIRST_NUM_SAMPLES[kind]}
    if found["format_version"] < 3 and "burstiness" in asked:
        # Such a fit goes on as it began, which "auto" allows.
        begun = begun | {"burstiness": 0}
        asked = asked | {
            name: value for name, value in EARLIER_AUTOS.items() if asked.get(name) == "auto"
        }
    if "dispersed" in asked:
        begun = {"dispersed": False} | begun
    if changes := [
        f"{name}={begun.get(name)!r}, not {asked.get(name)!r}"
        for name in begun  # an earlier release lacked some options
        if begun.get(name) != asked.get(name)
    ]:
        return f"has other settings ({'; '.join(changes)}); use those, {_AFRESH}"
    if found.get("outside", wanted["outside"]) != wanted["outside"]:
        return f"is of a corpus that cites other works outside it; use that one, {_AFRESH}"
    return ""


def _settings(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that must match. A fit may go on with another back end, devices or budget."""
    free = "progress", "devices", "backend", "num_threads", "features", "max_sweeps"
    return {name: value for name, value in options.items() if name not in free}


def _corpus_digest(corpus: Corpus) -> str:
    counts, links = corpus.counts, corpus.links
    of_counts = counts.shape, counts.indptr, counts.indices, counts.data
    return _digest(*of_counts, links.indptr, links.indices)


def _outside_digest(corpus: Corpus, options: Mapping[str, Any]) -> str:
    """Of the references that tie the documents, if any do."""
    outside = corpus.details.outside if options.get("shared_references") else None
    return _digest(outside.cited.indptr, outside.cited.indices) if outside else ""


def _digest(*tables: Any) -> str:
    whole = hashlib.sha256()
    for table in tables:
        whole.update(np.ascontiguousarray(table, "<u4").data)
    return whole.hexdigest()


# What `num_samples` was by default. Such a file may be resumed with "auto".
FIRST_NUM_SAMPLES = {"NRT": 800, "LDA": 3000, "RTM": 300}
# On a CPU, the tokens of so many documents were ordered by word.
TILE_DOCS = 128
_BY_DOCUMENT = "q_logit", "r", "beta", "proportions", "means", "variances"


def _from_version_2(old: Arrays) -> Arrays:
    """Its search took other steps, and its trials had other priors, so those are done again."""
    kept = {name: old[name] for name in old if not re.match(r"start/[^/]*(-steps|trial)", name)}
    # A fourth number was the step by which warm-up grew.
    kept |= {name: kept[name][:3] for name in kept if name.endswith("/length")}
    return kept | {"before_repeats/fit": np.array(True)}


def from_version_1(description: Mapping[str, Any], old: Arrays, corpus: Corpus) -> Arrays:
    convert = {"NRT": _nrt, "CTM": _ctm}.get(description["checkpoint_of"], _lda)
    return {"key": old["key"]} | convert(description, old, corpus)


def _nrt(description: Mapping[str, Any], old: Arrays, corpus: Corpus) -> Arrays:
    options = description["options"]
    if not (run := within("run", old)):
        return _searches(options["num_chains"], old, corpus)
    num_warmup, chains = options["num_warmup"], within("chains", run)
    if num_warmup == "auto":
        num_warmup = 200 if options["search"] and corpus.num_tokens >= 5000 else 1000
    tables = within("state/slots", chains) | under("sums", within("sums", chains))
    tables["topics"] = chains["state/token_topics"]
    has_chains, capacity = tables["pi"].ndim > 1, tables["pi"].shape[-1]
    states = []
    for chain in range(options["num_chains"]):
        own = {name: table[chain] if has_chains else table for name, table in tables.items()}
        states.append(_in_order(own, description, old, corpus))
    settings = within("config", chains) | {"smoothing": run["smoothing"]}
    settings["truncation"] = np.array(capacity * (options["sampler"] == "truncated"))
    length = num_warmup, options["num_samples"]
    return under("settings", settings) | under("run", _run(states, within("trace", run), *length))


def _searches(num_chains: int, old: Arrays, corpus: Corpus) -> Arrays:
    """Their documents were in the order of the rows. One of a sample is run again."""
    rows = np.repeat(old["doc_rows"], corpus.counts.sum(axis=1))
    new: Arrays = {}
    for chain in range(num_chains):
        found = within(f"search{chain}", old)
        if found and len(found["0"]) == len(rows):
            topics = np.empty_like(found["0"])
            topics[np.argsort(rows, kind="stable")] = found["0"]
            search = {"topics": topics, "alpha": found["1"], "eta": found["2"]}
            new |= under(f"start/search{chain}", search)
    return new


def _lda(description: Mapping[str, Any], old: Arrays, corpus: Corpus) -> Arrays:
    """Its chains ran one after another, and a finished one kept only its results."""

    def as_run(chain: Arrays, variables: Arrays) -> Arrays:
        sums, trace = within("sums", chain), within("trace", chain)
        num_kept = max(trace["active_topics"].shape[1] - options["num_warmup"], 0)
        sums["lifetimes"] = np.full(len(sums["sizes"]), num_kept)
        state = variables | within("config", chain) | under("sums", sums)
        state = _in_order(state, description, old, corpus)
        return _run([state], trace, options["num_warmup"], options["num_samples"])

    options, new = description["options"], {"one_by_one/chains": np.array(True)}
    for chain in range(options["num_chains"]):
        if finished := within(f"chain{chain}", old):
            new |= under(f"chain{chain}", as_run(finished, {}))
    if running := within("run/run", old):
        variables = within("run/state", old) | {"topics": old["run/state/tokens/topics"]}
        new |= under("run", as_run(running, variables))
    return new


def _ctm(description: Mapping[str, Any], old: Arrays, corpus: Corpus) -> Arrays:
    if not (state := within("em/0", old)):
        return {}
    state = _in_order(state | within("docs", state), description, old, corpus)
    length = 0, description["options"]["num_iterations"]
    return under("run", _run([state], within("em/1", old), *length))


def _run(states: list[Arrays], trace: Arrays, num_warmup: int, num_samples: int) -> Arrays:
    arrays = {"length": np.array([num_warmup, num_samples, 0]), "reading": np.zeros(0, np.float32)}
    for number, state in enumerate(states):
        arrays |= under(number, state)
    return arrays | under("trace", trace)


def _in_order(state: Arrays, layout: Mapping[str, Any], old: Arrays, corpus: Corpus) -> Arrays:
    """With documents and tokens in the order of the corpus."""
    rows, state = old["doc_rows"], dict(state)
    for name, table in state.items():
        if name.removeprefix("sums/") in _BY_DOCUMENT:
            state[name], shard_rows = table[rows], len(table) // layout["shards"]
    if "topics" in state:
        shards, ranks = rows // shard_rows, np.argsort(np.argsort(rows))
        ranks -= np.searchsorted(np.sort(shards), shards)
        tiles = ranks if layout["wide"] else ranks // TILE_DOCS
        lengths = corpus.counts.sum(axis=1)
        words = np.repeat(corpus.counts.indices, corpus.counts.data)
        ranks, tiles, shards = (np.repeat(by_doc, lengths) for by_doc in (ranks, tiles, shards))
        padded = state["topics"].reshape(layout["shards"], -1)
        sizes = np.bincount(shards, minlength=len(padded))
        state["topics"] = np.empty(len(words), np.int32)
        is_token = np.arange(padded.shape[1]) < sizes[:, None]
        state["topics"][np.lexsort((ranks, words, tiles, shards))] = padded[is_token]
    return state
