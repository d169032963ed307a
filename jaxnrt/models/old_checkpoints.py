"""Bring the arrays of a checkpoint of format 1 into today's. Its fits all ran on JAX."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from jaxnrt.chain.interface import Arrays, under, within
from jaxnrt.corpus import Corpus

# What `num_samples` was by default. Such a file may be resumed with "auto".
FIRST_NUM_SAMPLES = {"NRT": 800, "LDA": 3000, "RTM": 300}


def from_version_1(description: Mapping[str, Any], old: Arrays, corpus: Corpus) -> Arrays:
    convert = {"NRT": _nrt, "CTM": _ctm}.get(description["checkpoint_of"], _lda)
    kept = {name: old[name] for name in ("key", "doc_rows")}
    return kept | convert(description["options"], old, corpus)


def _nrt(options: Mapping[str, Any], old: Arrays, corpus: Corpus) -> Arrays:
    if not (run := within("run", old)):
        return _searches(options["num_chains"], old, corpus)
    num_warmup, chains = options["num_warmup"], within("chains", run)
    if num_warmup == "auto":
        num_warmup = 200 if options["search"] and corpus.num_tokens >= 5000 else 1000
    settings = within("config", chains) | {"smoothing": run["smoothing"]}
    length = num_warmup, options["num_samples"]
    return under("settings", settings) | _run(chains, within("trace", run), *length)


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


def _lda(options: Mapping[str, Any], old: Arrays, corpus: Corpus) -> Arrays:
    length = options["num_warmup"], options["num_samples"]
    new: Arrays = {}
    for chain in range(options["num_chains"]):
        if finished := within(f"chain{chain}", old):
            sums = within("sums", finished)
            sums["proportions"] = sums["proportions"][old["doc_rows"]]
            result = under("sums", sums) | under("parameters", within("config", finished))
            common = under("trace", within("trace", finished)) | {"length": np.array([*length, 0])}
            new |= under(f"chain{chain}", under(chain, result) | common)
    if run := within("run/run", old):
        trace = within("trace", run)
        done = trace["active_topics"].shape[1]
        discarded = min(done, options["num_warmup"])
        state = {name: run[name] for name in run if not name.startswith("trace/")}
        state |= under("state", within("run/state", old))
        state |= {"num_discarded": np.array(discarded), "num_kept": np.array(done - discarded)}
        new |= _run(state, trace, *length)
    return new


def _ctm(options: Mapping[str, Any], old: Arrays, corpus: Corpus) -> Arrays:
    state = within("em/0", old)
    return state and _run(state, within("em/1", old), 0, options["num_iterations"])


def _run(state: Mapping[str, Any], trace: Arrays, num_warmup: int, num_samples: int) -> Arrays:
    own = {"length": np.array([num_warmup, num_samples, 0]), "reading": np.zeros(0, np.float32)}
    return under("run", own | under("chain", state) | under("trace", trace))
