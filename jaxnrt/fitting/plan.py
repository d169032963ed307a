"""Check an estimator's options and turn them into a sampler's settings."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any

import numpy as np

from jaxnrt.corpus import Corpus
from jaxnrt.fitting.lengths import FIXED, Length, Rule, UntilAgreed, UntilLevel
from jaxnrt.posterior.chain import CHUNK_SWEEPS
from jaxnrt.posterior.priors import (
    LARGEST,
    LEAST,
    SMALLEST,
    Priors,
    as_number,
    check_choices,
    check_devices,
    check_setting,
)
from jaxnrt.utils.checks import check_choice, check_flag, check_number, check_whole, is_whole
from jaxnrt.utils.wording import counted, quoted

SAMPLERS, BACKENDS = ("slice", "truncated"), ("auto", "native", "jax")
MOST_THREADS = 1024
TUNABLE = "eta", "burstiness", "b0", "c0", "mass", "coupling", "smoothing"
DETAIL_RANGE = 0.001, 1000
LARGE_CORPUS_TOKENS = 10**6
# The paper's ten topics for each document would need memory in D squared.
MOST_PAPER_TOPICS = 1024
# Up to so many, a random start is as good as topics grown by splits. It is the usual start.
FEW_TOPICS = 16
# A larger text is searched on a sample of this size.
MOST_TOKENS = 2**21
# JAX's uncollapsed sweeps mix more slowly than the native ones, by about this factor.
JAX_PACE = 3
# By back end: the warm-up after a search, and the sweeps between two checks of the averages.
WARMUP = {"native": 25, "jax": 200}
INTERVALS = {"native": CHUNK_SWEEPS, "jax": JAX_PACE * CHUNK_SWEEPS}
UNSEARCHED_WARMUP = 1000
# Warm-up grows to at most so many intervals. A lone chain may spend so many native draws of a token
# on that, which take a second or two, if they come to enough intervals to level it.
MOST_INTERVALS, CHEAP_DRAWS, FEWEST_INTERVALS = 80, 2**25, 20
# Dispersed chains are first compared on so many draws. The other is their default budget.
FIRST_COMPARED, MOST_SWEEPS = 500, 50_000
DISPERSED_CHAINS = 4
# "auto" pools chains of so many tokens in all, and each keeps draws for so many intervals:
# another chain steadies the themes more than a longer one does.
POOLED_TOKENS, MOST_POOLED, POOLED_INTERVALS = 400_000, 8, 6
# Those intervals between two rounds of splits and merges. A search leaves them little to do.
MOVES_AFTER_SEARCH, MOVES_WITHOUT = 20, 8


@dataclass(frozen=True, kw_only=True)
class Plan:
    """A fit's settings. Those named in `tuned` start from their values here or in `priors`."""

    sampler: str
    priors: Priors
    initial_topics: int
    length: Length
    rule: Rule = FIXED
    dispersed: bool | tuple[int, ...] = False  # or each chain's first number of topics
    num_topics: int | None = None
    max_topics: int | None = None
    truncation: int | None = None  # without a limit, it is set once the start is known
    num_chains: int = 1
    split_merge: int = 0
    search: bool = False
    detail: float = 1.0
    smoothing: float = 0.0
    tuned: frozenset[str] = frozenset()

    @property
    def ceiling(self) -> int | None:
        return None if self.sampler == "truncated" else self.max_topics or self.num_topics

    def held_at(self, num_topics: int) -> "Plan":
        """The search ends there, and the chains find no more."""
        truncation = num_topics if self.sampler == "truncated" else None
        limits: dict[str, Any] = {"max_topics": None, "truncation": truncation, "split_merge": 0}
        limits |= {"num_topics": num_topics, "initial_topics": num_topics, "dispersed": False}
        return replace(self, **limits)


def check_options(options: Mapping[str, Any]) -> None:
    check_choice("sampler", options["sampler"], SAMPLERS)
    check_sweeps("num_warmup", options["num_warmup"], 0)
    check_sweeps("num_samples", options["num_samples"], 1)
    check_sweeps("num_chains", options["num_chains"], 1)
    check_sweeps("split_merge", options["split_merge"], 0)
    check_whole("shared_references", options["shared_references"], 0)
    check_choice("features", options["features"], ("fitted", "text"))
    check_devices(options["devices"])
    check_flag("search", options["search"])
    check_number("detail", options["detail"], *DETAIL_RANGE)
    for name in TUNABLE:
        if not (is_auto(options[name]) or isinstance(as_number(options[name]), Real)):
            raise ValueError(f"{name} must be 'auto' or a number, not {options[name]!r}")
    if "smoothing" not in _left_to_us(options):
        check_number("smoothing", options["smoothing"], 0, 1)
    priors = _priors(options)
    check_choices(priors)
    for name in LEAST:
        check_setting(name, getattr(priors, name))
    check_backend(options)
    initial, wanted, limit = (options[f"{kind}_topics"] for kind in ("initial", "num", "max"))
    if limit is not None:
        check_whole("max_topics", limit, 1)
    if wanted is not None:
        check_whole("num_topics", wanted, 1)
        if not options["search"]:
            raise ValueError("num_topics is the count to search for; set search=True")
        if limit is not None and wanted > limit:
            raise ValueError(f"num_topics ({wanted}) cannot exceed max_topics ({limit})")
    _check_dispersed(options)
    if isinstance(initial, str) and initial in ("auto", "paper"):
        return
    if not is_whole(initial, 1):
        raise ValueError(
            "initial_topics must be 'auto', 'paper' or a whole number of at least 1, "
            f"not {initial!r}"
        )
    if limit is not None and initial > limit:
        raise ValueError(f"initial_topics ({initial}) cannot exceed max_topics ({limit})")


def _check_dispersed(options: Mapping[str, Any]) -> None:
    starts, budget, num_chains = options["dispersed"], options["max_sweeps"], options["num_chains"]
    if not isinstance(starts, bool | np.bool_):
        is_list = isinstance(starts, list | tuple) or (
            isinstance(starts, np.ndarray) and starts.ndim
        )
        if not (is_list and all(is_whole(count, 1) for count in starts)):
            raise ValueError(
                f"dispersed must be True, False or a list of topic counts, not {quoted(starts)}"
            )
        if not is_auto(num_chains) and len(starts) != num_chains:
            raise ValueError(
                f"dispersed has {counted(len(starts), 'start')} for "
                f"{counted(num_chains, 'chain')}; give num_chains, and a start for each"
            )
        if (limit := options["max_topics"]) is not None and max(starts) > limit:
            raise ValueError(f"a start of {max(starts)} topics exceeds max_topics ({limit})")
    is_dispersed = bool(np.any(starts))
    if is_dispersed and count_chains(options, 1) < 2:
        raise ValueError("dispersed chains are compared with each other; set num_chains=4")
    if is_dispersed and options["num_topics"] is not None:
        raise ValueError("dispersed chains find the number of topics; leave out num_topics")
    if budget is None:
        return
    check_whole("max_sweeps", budget, 2)
    if not (is_dispersed and is_auto(options["num_samples"])):
        raise ValueError(
            "max_sweeps limits dispersed chains that run until they agree; "
            "use it with dispersed and without num_samples"
        )
    if not is_auto(options["num_warmup"]) and budget <= options["num_warmup"]:
        raise ValueError(f"max_sweeps ({budget}) must exceed num_warmup ({options['num_warmup']})")


def check_backend(options: Mapping[str, Any]) -> None:
    check_choice("backend", options["backend"], BACKENDS)
    if options["num_threads"] is not None:
        check_whole("num_threads", options["num_threads"], 1)
        check_number("num_threads", options["num_threads"], 1, MOST_THREADS)
    if options["backend"] == "native" and (option := only_in_jax(options)):
        raise ValueError(f"{option} needs JAX; use backend='jax' or 'auto'")


def only_in_jax(options: Mapping[str, Any]) -> str:
    if options.get("field") == "beta":
        return "field='beta'"
    return "" if options.get("devices", 1) == 1 else f"devices={options['devices']!r}"


def plan(options: Mapping[str, Any], corpus: Corpus, backend: str) -> Plan:
    """The settings for checked `options`. NumPy numbers become Python's, to compile only once."""
    priors = _priors(options)
    priors = replace(priors, **{name: float(getattr(priors, name)) for name in LEAST})  # type: ignore[arg-type]
    limit = None if options["max_topics"] is None else min(int(options["max_topics"]), 2**31 - 1)
    wanted = None if options["num_topics"] is None else int(options["num_topics"])
    if wanted and wanted > corpus.num_tokens:
        raise ValueError(f"num_topics ({wanted}) cannot exceed the {corpus.num_tokens:,} tokens")
    search = bool(options["search"])
    initial = _initial_topics(options["initial_topics"], corpus, search)
    tuned = _left_to_us(options) if search else frozenset()
    if corpus.num_links == 0 or priors.coupling == 0:
        tuned -= {"coupling", "smoothing"}
    starts = options["dispersed"]
    dispersed = tuple(map(int, starts)) if np.ndim(starts) else bool(starts)
    if isinstance(dispersed, tuple) and max(dispersed) > corpus.num_tokens:
        raise ValueError(
            f"a start of {max(dispersed)} topics exceeds the {corpus.num_tokens:,} tokens"
        )
    length, rule = (_until_agreed if dispersed else _until_level)(options, corpus, backend)
    return Plan(
        sampler=options["sampler"],
        priors=priors,
        initial_topics=min(initial, limit or initial),
        length=length,
        rule=rule,
        dispersed=dispersed,
        num_topics=wanted,
        max_topics=limit,
        truncation=(limit or wanted) if options["sampler"] == "truncated" else None,
        num_chains=count_chains(options, corpus.num_tokens),
        split_merge=_split_merge(options, search, backend),
        search=search,
        detail=float(options["detail"]),
        smoothing=0.0 if "smoothing" in _left_to_us(options) else float(options["smoothing"]),
        tuned=tuned,
    )


def count_chains(options: Mapping[str, Any], num_tokens: int) -> int:
    """It does not depend on the machine, or the themes would."""
    if not is_auto(asked := options.get("num_chains", 1)):
        return int(asked)
    if np.any(starts := options.get("dispersed", False)):
        return np.size(starts) if np.ndim(starts) else DISPERSED_CHAINS
    # An odd number would leave one of two cores idle.
    return max(min(POOLED_TOKENS // num_tokens, MOST_POOLED) // 2 * 2, 1)


def _until_level(options: Mapping[str, Any], corpus: Corpus, backend: str) -> tuple[Length, Rule]:
    num_warmup, interval = options["num_warmup"], INTERVALS[backend]
    if not is_auto(num_warmup):
        return run_length(num_warmup, options["num_samples"], interval), FIXED
    num_warmup = WARMUP[backend] if options["search"] else UNSEARCHED_WARMUP
    length, most = run_length(num_warmup, options["num_samples"], interval), MOST_INTERVALS
    num_chains = count_chains(options, corpus.num_tokens)
    if is_auto(options["num_chains"]) and num_chains > 1:
        most_kept = POOLED_INTERVALS * interval if length.interval else length.num_samples
        return length._replace(num_samples=most_kept), FIXED
    # Chains are run together to be compared, which means little while they all still move.
    if num_chains == 1:
        most = min(most, CHEAP_DRAWS // (CHUNK_SWEEPS * corpus.num_tokens))
        if most < FEWEST_INTERVALS or _sets_count(options):
            return length, FIXED
    return length, UntilLevel(length, interval, most * interval)


def _until_agreed(options: Mapping[str, Any], corpus: Corpus, backend: str) -> tuple[Length, Rule]:
    num_warmup, num_samples = options["num_warmup"], options["num_samples"]
    if not is_auto(num_samples):
        num_warmup = num_samples if is_auto(num_warmup) else num_warmup
        return Length(int(num_warmup), int(num_samples)), FIXED
    budget = options["max_sweeps"]
    if is_auto(num_warmup):
        num_warmup = min(FIRST_COMPARED, (budget or MOST_SWEEPS) // 2)
    num_warmup, budget = int(num_warmup), int(budget or max(MOST_SWEEPS, 2 * num_warmup))
    num_samples = min(max(num_warmup, FIRST_COMPARED), budget - num_warmup)
    return Length(num_warmup, num_samples), UntilAgreed(budget, corpus.num_tokens)


def _sets_count(options: Mapping[str, Any]) -> bool:
    """If so, moves and a long warm-up would undo the user's choice."""
    is_searched = options["search"] and not np.any(options["dispersed"])
    return bool(options["num_topics"] or (is_searched and options["detail"] != 1))


def _split_merge(options: Mapping[str, Any], search: bool, backend: str) -> int:
    if not is_auto(options["split_merge"]):
        return int(options["split_merge"])
    if _sets_count(options):
        return 0
    return INTERVALS[backend] * (MOVES_AFTER_SEARCH if search else MOVES_WITHOUT)


def run_length(num_warmup: int, num_samples: int | str, interval: int) -> Length:
    if is_auto(num_samples):
        return Length.until_settled(int(num_warmup), interval)
    return Length(int(num_warmup), int(num_samples))


def check_sweeps(name: str, value: object, least: int) -> None:
    if not (is_auto(value) or is_whole(value, least)):
        raise ValueError(f"{name} must be 'auto' or a whole number from {least}, not {value!r}")


def check_prior(name: str, value: object, least: float = SMALLEST, most: float = LARGEST) -> None:
    if not is_auto(value):
        if isinstance(value, str):
            raise ValueError(f"{name} must be 'auto' or a number, not {value!r}")
        check_number(name, value, least, most)


def _priors(options: Mapping[str, Any]) -> Priors:
    """An "auto" starts from the default of `Priors`."""
    names = {field.name for field in fields(Priors)} - _left_to_us(options)
    return Priors(**{name: options[name] for name in names})


def _left_to_us(options: Mapping[str, Any]) -> frozenset[str]:
    return frozenset(name for name in TUNABLE if is_auto(options[name]))


def is_auto(option: object) -> bool:
    return isinstance(option, str) and option == "auto"


def _initial_topics(option: int | str, corpus: Corpus, search: bool) -> int:
    if option == "paper":
        return min(10 * corpus.num_documents, MOST_PAPER_TOPICS)
    if option == "auto" and search:
        return FEW_TOPICS
    if option == "auto":
        # Start with plenty: a chain loses topics far more easily than it gains them.
        plenty = 256 if corpus.num_tokens >= LARGE_CORPUS_TOKENS else 128
        return max(min(plenty, 2 * corpus.num_documents, corpus.num_tokens // 10), 2)
    return int(option)
