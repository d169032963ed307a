"""Check an estimator's options and turn them into a sampler's settings."""

import dataclasses
from collections.abc import Mapping
from numbers import Real
from typing import Any

import jax
import numpy as np
from jax import Array

from jaxnrt.corpus import Corpus
from jaxnrt.corpus.checks import check_choice, check_flag, check_number, check_whole, is_whole
from jaxnrt.runner.capacities import first_capacity
from jaxnrt.runner.chains import SAMPLERS
from jaxnrt.runner.checkpoint import as_key
from jaxnrt.runner.loop import Plan
from jaxnrt.samplers.buffers import check_capacity
from jaxnrt.samplers.config import LARGEST, SMALLEST, Config, check_config
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.placement import check_devices

MODEL_OPTIONS = (
    *("field", "q_method", "normalize_degree", "exposure"),
    *("a0", "c0", "b0", "eta", "coupling", "mass", "rate"),
)
TUNABLE = "eta", "b0", "mass", "coupling", "smoothing"
# Fewer tokens than this cannot settle a prior.
FEWEST_SEARCHED_TOKENS = 5000
FIRST_SEARCHED_TOPICS = 16
DETAIL_RANGE = 0.001, 1000
LARGE_CORPUS_TOKENS = 10**6
# The paper's ten topics for each document would need memory in D squared.
MOST_PAPER_TOPICS = 1024


def check_options(options: Mapping[str, Any]) -> None:
    check_choice("sampler", options["sampler"], tuple(SAMPLERS))
    if not (is_auto(warmup := options["num_warmup"]) or is_whole(warmup, 0)):
        raise ValueError(f"num_warmup must be 'auto' or a whole number from 0, not {warmup!r}")
    check_whole("num_samples", options["num_samples"], 1)
    check_whole("num_chains", options["num_chains"], 1)
    check_devices(options["devices"])
    check_flag("search", options["search"])
    check_number("detail", options["detail"], *DETAIL_RANGE)
    for name in TUNABLE:
        if not (is_auto(options[name]) or isinstance(options[name], Real | Array)):
            raise ValueError(f"{name} must be 'auto' or a number, not {options[name]!r}")
    if "smoothing" not in _left_to_us(options):
        check_number("smoothing", options["smoothing"], 0, 1)
    check_config(_model_config(options))
    initial, limit = options["initial_topics"], options["max_topics"]
    if limit is not None:
        check_whole("max_topics", limit, 1)
    if isinstance(initial, str) and initial in ("auto", "paper"):
        return
    if not is_whole(initial, 1):
        raise ValueError(
            "initial_topics must be 'auto', 'paper' or a whole number of at least 1, "
            f"not {initial!r}"
        )
    if limit is not None and initial > limit:
        raise ValueError(f"initial_topics ({initial}) cannot exceed max_topics ({limit})")


def plan(options: Mapping[str, Any], corpus: Corpus, data: Data) -> Plan:
    """The settings for checked `options`. NumPy numbers become Python's, to compile only once."""
    config = jax.tree.map(float, _model_config(options))
    limit = None if options["max_topics"] is None else min(int(options["max_topics"]), 2**31 - 1)
    search = bool(options["search"]) and corpus.num_tokens >= FEWEST_SEARCHED_TOKENS
    initial = _initial_topics(options["initial_topics"], corpus, search)
    initial = min(initial, limit or initial)
    truncation = limit if options["sampler"] == "truncated" else None
    check_capacity(data, truncation or first_capacity(data, config, initial))
    tuned = _left_to_us(options) if search else frozenset()
    if corpus.num_links == 0 or config.coupling == 0:
        tuned -= {"coupling", "smoothing"}
    return Plan(
        sampler=options["sampler"],
        config=dataclasses.replace(config, initial_topics=initial),
        max_topics=limit,
        num_warmup=_num_warmup(options["num_warmup"], search),
        num_samples=int(options["num_samples"]),
        num_chains=int(options["num_chains"]),
        search=search,
        detail=float(options["detail"]),
        smoothing=0.0 if "smoothing" in _left_to_us(options) else float(options["smoothing"]),
        tuned=tuned,
        progress=bool(options["progress"]),
    )


def check_prior(name: str, value: object) -> None:
    if not is_auto(value):
        if isinstance(value, str):
            raise ValueError(f"{name} must be 'auto' or a number, not {value!r}")
        check_number(name, value, SMALLEST, LARGEST)


def make_key(random_state: int | None) -> Array:
    """A key from a seed of any size, or from the system's entropy."""
    return as_key(np.random.SeedSequence(random_state).generate_state(2))


def _model_config(options: Mapping[str, Any]) -> Config:
    """An "auto" starts from the default of `Config`."""
    auto = _left_to_us(options)
    return Config(**{name: options[name] for name in MODEL_OPTIONS if name not in auto})


def _left_to_us(options: Mapping[str, Any]) -> frozenset[str]:
    return frozenset(name for name in TUNABLE if is_auto(options[name]))


def is_auto(option: object) -> bool:
    return isinstance(option, str) and option == "auto"


def _num_warmup(option: int | str, search: bool) -> int:
    if is_auto(option):
        return 200 if search else 1000
    return int(option)


def _initial_topics(option: int | str, corpus: Corpus, search: bool) -> int:
    if option == "paper":
        return min(10 * corpus.num_documents, MOST_PAPER_TOPICS)
    if option == "auto" and search:
        return FIRST_SEARCHED_TOPICS
    if option == "auto":
        # Start with plenty: a chain loses topics far more easily than it gains them.
        plenty = 256 if corpus.num_tokens >= LARGE_CORPUS_TOKENS else 128
        return max(min(plenty, 2 * corpus.num_documents, corpus.num_tokens // 10), 2)
    return int(option)
