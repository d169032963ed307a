"""The stages of a fit of NRT: search, trials, warm-up and kept draws."""

import itertools
import zlib
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import cached_property, partial
from threading import Event
from typing import Any

import numpy as np

from jaxnrt.fitting.estimate import Outcome, estimate
from jaxnrt.fitting.job import HOLDING_OUT, MOVES, STARTS, TRIALS, Job
from jaxnrt.fitting.moves import MovingChains
from jaxnrt.fitting.partition import Partition
from jaxnrt.fitting.plan import MOST_TOKENS, TUNABLE, Plan
from jaxnrt.fitting.search import Search, Steps
from jaxnrt.fitting.starts import ABOVE_SEARCH, dispersed_starts, priors_for, spread_starts
from jaxnrt.fitting.trials import COUPLINGS, SMOOTHINGS, HeldOut, best_settings, link_gains
from jaxnrt.metrics.graph import LEAST_LIKENESS
from jaxnrt.native.field import Network
from jaxnrt.native.split_merge import Posterior
from jaxnrt.native.threads import Threads
from jaxnrt.posterior.chain import Chain, Sums
from jaxnrt.posterior.priors import most_slots
from jaxnrt.posterior.trace import Trace
from jaxnrt.utils.archive import Arrays, under, within

# Where the fit chooses the count, a topic that is one document is not reported.
LEAST_DOCUMENTS = 1.5
BINDING_SHARE = 0.95
# After a search that ends at the limit, the chain loses some topics.
BINDING_SHARE_AFTER_SEARCH = 0.8


def fit_nrt(job: Job, plan: Plan) -> Outcome:
    if job.checkpoint.has("before_repeats"):  # it goes on with the model that it began with
        plan = replace(plan, tuned=plan.tuned - {"burstiness", "c0"})
    job.backend.check_room(plan, 1 if plan.search else plan.initial_topics)
    if plan.num_topics:
        job.check_search(job.text, 2 * plan.num_topics)
    tuner = Tuner(job, plan)
    settings = job.checkpoint.once("settings", tuner.settings)
    # A checkpoint of an earlier release lacks some, which then had their plain values.
    chosen = vars(plan.priors) | settings
    used = {name: float(np.mean(chosen[name])) for name in TUNABLE}
    priors: dict[str, Any] = {name: used[name] for name in used if name != "smoothing"}
    priors["eta"] = np.asarray(chosen["eta"])[()]
    truncation = int(settings["truncation"]) or None
    plan = replace(plan, priors=replace(plan.priors, **priors), truncation=truncation)
    if held := int(settings.get("held", 0)):  # not in a checkpoint of an earlier release
        plan = plan.held_at(held)
    chain = chains_for(job, plan)
    trace, length = job.run(chain, tuner.hand_over_starts, plan.length, rule=plan.rule)
    results = [
        (Sums(**within("sums", state)), job.text.mentions(state["topics"]))
        for state in chain.states()
    ]
    del chain  # its counts are as large as the results
    job.cautions.extend(_on_limit(plan, trace, length.num_warmup))
    chains, sizes = [], (length.num_samples, job.corpus.num_tokens)
    least_share = LEAST_DOCUMENTS / job.text.num_docs if plan.search and not plan.num_topics else 0
    while results:
        chains.append(estimate(*results.pop(0), *sizes, least_share))
    job.tuning.update({name: value.tolist() for name, value in within("tuning", settings).items()})
    return Outcome(tuple(chains), used, trace, length.num_warmup)


def chains_for(job: Job, plan: Plan) -> Chain:
    chain = job.backend.nrt_chains(job.chain_seed, plan)
    if not plan.split_merge:
        return chain
    network = Network.of(job.corpus.links, job.text.lengths, plan.priors)
    posterior = Posterior(job.text, network, plan.priors, plan.truncation, plan.ceiling)
    return MovingChains(chain, posterior, plan.split_merge, (*job.seed, MOVES), job.threads)


def _on_limit(plan: Plan, trace: Trace, num_warmup: int) -> list[str]:
    """A limit that only `num_topics` sets is meant to bind."""
    is_truncated, most = plan.sampler == "truncated", trace["active_topics"][:, num_warmup:].max()
    limit = plan.max_topics or (None if plan.num_topics else plan.truncation)
    share = BINDING_SHARE_AFTER_SEARCH if plan.search and plan.max_topics else BINDING_SHARE
    if limit is None or most < share * limit:
        return []
    return [
        f"the {'truncation' if is_truncated else 'ceiling'} binds: {most} of at most {limit} "
        "topics were in use, so the data may call for more; raise max_topics"
    ]


# With no limit given, the truncated sampler gets half as many topics again as its start, and these.
SPARE_TOPICS = 24
# With fewer tokens and words together, a search takes seconds, and its steps are not worth saving.
LONG_SEARCH = 2**18


class Tuner:
    """Chains share their settings and nothing else.

    Each starts from a search of its own, or at random. For dispersed ones, one search tunes.
    """

    def __init__(self, job: Job, plan: Plan) -> None:
        # In noise, the search and the chains would both find topics by accident. Whoever gives the
        # priors asks for their posterior, whatever it holds.
        is_ours = bool(plan.tuned & {"eta", "b0"}) and not plan.num_topics
        self._is_held = is_ours and not job.has_structure
        self._job, self._plan = job, plan.held_at(1) if self._is_held else plan
        self._found: dict[str, Any] = {}

    def settings(self) -> dict[str, Any]:
        """Those of TUNABLE, the truncation, any count to hold; under "tuning", what was found."""
        job, plan = self._job, self._plan
        self._found["start_topics"], most = self._start_counts, max(self._start_counts)
        if plan.sampler == "truncated" and not plan.truncation:
            plan = replace(plan, truncation=most + most // 2 + SPARE_TOPICS)
        if plan.tuned:
            priors = priors_for(self._searches, plan.priors, plan.tuned)
            plan = replace(plan, priors=priors)
            job.backend.check_room(plan, most)
        chosen = vars(plan.priors) | {
            "smoothing": plan.smoothing,
            "truncation": plan.truncation or 0,
        }
        if plan.tuned & {"coupling", "smoothing"}:
            chosen["coupling"], chosen["smoothing"] = self._weigh_links(plan)
        settings = {name: chosen[name] for name in (*TUNABLE, "truncation")}
        self._check_hosts_agree(np.hstack(list(settings.values())))
        return settings | {"held": most if self._is_held else 0} | under("tuning", self._found)

    def hand_over_starts(self) -> list[Arrays]:
        """The tokens' topics in each chain. The tuner keeps nothing of them."""
        plan, counts, size = self._plan, self._start_counts, len(self._job.text.words)
        if plan.search and not plan.dispersed:
            starts = [partition.topics for partition in self._searches]
        else:
            # Dispersed chains with one count have one start: they are a superchain.
            streams = map(counts.index, counts) if plan.dispersed else range(len(counts))
            starts = [
                self._random(stream).integers(0, most, size, np.int32)
                for stream, most in zip(streams, counts, strict=True)
            ]
        vars(self).pop("_searches", None)
        self._check_hosts_agree(*starts)
        return [{"topics": topics} for topics in starts]

    @cached_property
    def _start_counts(self) -> list[int]:
        plan, most = self._plan, self._plan.initial_topics
        if isinstance(plan.dispersed, tuple):
            return list(plan.dispersed)
        searched = [one.num_topics for one in self._searches] if plan.search else []
        if not plan.dispersed:
            return searched or spread_starts(most, most / 4, plan.num_chains).tolist()
        most = max(most, ABOVE_SEARCH * max(searched, default=0))
        return list(dispersed_starts(min(most, plan.max_topics or most), plan.num_chains).tolist())

    @cached_property
    def _searches(self) -> list[Partition]:
        job, plan = self._job, self._plan
        starts = spread_starts(plan.initial_topics, 1, 1 if plan.dispersed else plan.num_chains)
        # A small text cannot keep the threads busy, so its searches run side by side.
        is_small = job.backend.name == "native" and not self._is_long
        width, found = min(job.threads.count, len(starts)) if is_small else 1, list[Partition]()
        for first in range(0, len(starts), width):
            found += self._search_together(dict(enumerate(starts[first:][:width].tolist(), first)))
        self._found["searched_topics"] = [one.num_topics for one in found]
        return found

    def _search_together(self, starts: dict[int, int]) -> list[Partition]:
        """`starts` has the initial topics of some chains. Only the first thread saves."""
        job, names = self._job, {chain: f"start/search{chain}" for chain in starts}
        left = [chain for chain in starts if not job.checkpoint.has(names[chain])]
        team = (
            job.threads.team(job.threads.count // len(starts)) if len(starts) > 1 else job.threads
        )

        found, over = dict[int, Arrays](), Event()

        def search(place: int) -> None:
            found[left[place]] = self._search(left[place], starts[left[place]], team, over)

        def result(chain: int) -> Arrays:
            if not found:
                try:
                    job.threads.run(search, len(left))
                finally:  # or Ctrl-C would wait for the other threads' searches
                    over.set()
            return found[chain]

        saved = (job.checkpoint.once(names[one], partial(result, one)) for one in starts)
        return [Partition.unpack(job.text, arrays, job.threads) for arrays in saved]

    @property
    def _is_long(self) -> bool:
        return len(self._job.text.words) + self._job.text.num_words >= LONG_SEARCH

    @cached_property
    def _sample_size(self) -> int:
        """Saved steps and trials belong to their sample, whichever back end goes on from them."""
        checkpoint, most = self._job.checkpoint, self._job.backend.sweeper.most_tokens
        if len(self._job.text.words) <= MOST_TOKENS:
            return most
        # A checkpoint that has steps and names no size is of a search on the host.
        size = MOST_TOKENS if checkpoint.has("start") else most
        return int(checkpoint.once("start/sample", lambda: {"tokens": size})["tokens"])

    def _search(self, chain: int, initial_topics: int, threads: Threads, over: Event) -> Arrays:
        job, plan, sweeps = self._job, self._plan, itertools.count(1)
        name = f"start/search{chain}"

        def report(num_topics: int) -> None:
            if over.is_set():
                raise CancelledError
            job.progress.preparing("searching", f"topics={num_topics}, sweep {next(sweeps)}")

        def once(number: int, step: Callable[[], Arrays]) -> Arrays:
            return job.checkpoint.once(f"{name}-path/{number}", step)

        search = Search(
            self._random(chain),
            most_topics=plan.max_topics or most_slots(job.text.num_docs, job.text.num_words) // 2,
            detail=plan.detail,
            eta=plan.priors.eta,
            burstiness=plan.priors.burstiness,
            tuned=plan.tuned,
            threads=threads,
            sweeper=job.backend.sweeper,
            most_tokens=self._sample_size,
            report=report,
            check_room=job.check_search,
            steps=Steps(once if self._is_long else None),
        )
        found = search.run(job.text, initial_topics=initial_topics, num_topics=plan.num_topics)
        if self._is_long:
            job.checkpoint.drop(f"{name}-path")
        return found.pack()

    def _weigh_links(self, plan: Plan) -> tuple[float, float]:
        job, priors = self._job, plan.priors
        couplings = COUPLINGS if "coupling" in plan.tuned else [priors.coupling]
        smoothings = SMOOTHINGS if "smoothing" in plan.tuned else [plan.smoothing]
        random = np.random.default_rng([*job.seed, HOLDING_OUT])
        given = job.text, job.corpus.links, self._searches[0].topics
        held_out = HeldOut.of(random, *given, self._sample_size)
        likeness = self._found["link_likeness"] = held_out.likeness()
        # Trials alone would not do: any links make a topic's indicators alike, which helps a bit.
        if likeness < LEAST_LIKENESS:
            return couplings[0], smoothings[0]
        start_trial = job.backend.trials((*job.seed, TRIALS), held_out)
        urns = held_out.urns(priors.burstiness)

        def try_out(coupling: float) -> Arrays:
            job.progress.preparing("weighing the links", f"coupling={coupling:g}")
            trial = start_trial(replace(plan, priors=replace(priors, coupling=coupling)))
            return {"scores": trial.scores(held_out, smoothings, urns)}

        # Scores of the two back ends cannot be compared.
        name = "start/trial" if job.backend.name == "native" else f"start/{job.backend.name}-trial"
        scores = [
            job.checkpoint.once(f"{name}{coupling}", partial(try_out, coupling))["scores"]
            for coupling in couplings
        ]
        coupling, smoothing = best_settings(scores, couplings, smoothings)
        if couplings[0] == smoothings[0] == 0:
            gains = link_gains(scores, couplings.index(coupling), smoothings.index(smoothing))
            self._found["field_gain"], self._found["smoothing_gain"] = gains
        return coupling, smoothing

    def _random(self, chain: int) -> np.random.Generator:
        return np.random.default_rng([*self._job.seed, STARTS, chain])

    def _check_hosts_agree(self, *tables: np.ndarray) -> None:
        sums = [zlib.crc32(np.ascontiguousarray(table).data) >> 1 for table in tables]
        outcomes = self._job.backend.hosts.gather(sums)
        if (outcomes != outcomes[0]).any():
            raise ValueError(
                "the processes' searches differ; use machines of one kind, and one num_threads"
            )
