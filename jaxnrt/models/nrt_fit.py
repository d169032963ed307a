"""The stages of a fit of NRT: search, trials, warm-up and kept draws."""

import dataclasses
import zlib
from functools import cached_property, partial

import numpy as np

from jaxnrt.chain.interface import Arrays, Stretch
from jaxnrt.chain.settings import Priors, most_slots
from jaxnrt.models.estimate import estimate
from jaxnrt.models.fitted import Fitted
from jaxnrt.models.jobs import HIDING, STARTS, TRIALS, Job
from jaxnrt.models.planning import TUNABLE, Plan
from jaxnrt.tuning.partition import Partition
from jaxnrt.tuning.path import Search
from jaxnrt.tuning.starts import priors_for, spread_starts
from jaxnrt.tuning.validation import COUPLINGS, SMOOTHINGS, Trials, best_settings

BINDING_SHARE = 0.95
# A search that reaches the limit then merges a little way back from it.
BINDING_SHARE_AFTER_SEARCH = 0.8


def fit_nrt(job: Job, plan: Plan) -> Fitted:
    job.backend.check_room(plan, plan.priors, 1 if plan.search else plan.initial_topics)
    if plan.num_topics:
        job.native.check_search(2 * plan.num_topics)
    tuner = _Tuner(job, plan)
    settings = job.checkpoint.once("settings", tuner.settings)
    used = {name: float(settings[name]) for name in TUNABLE}
    chain = job.backend.nrt_chain(job.chain_seed, plan, _with(plan.priors, used))
    trace, length = job.run(chain, tuner.hand_over_starts, plan.length)
    results, word_totals = chain.results(), job.corpus.counts.sum(axis=0)
    del chain  # its counts are as large as the results
    job.cautions.extend(_on_limit(plan, len(results[0].pi), trace, length.num_warmup))
    chains = []
    while results:
        chains.append(estimate(results.pop(0), length.num_samples, word_totals))
    fitted = job.fitted(chains, used, trace, length.num_warmup)
    if (found := len(fitted.chain.topics)) < (plan.num_topics or 0):
        job.cautions.append(
            f"the data kept {found} of the {plan.num_topics} topics that num_topics asks for; "
            "for a fixed number, use LDA or RTM"
        )
    return fitted


def _on_limit(plan: Plan, capacity: int, trace: Stretch, num_warmup: int) -> list[str]:
    """A limit that only `num_topics` sets is meant to bind."""
    is_truncated, most = plan.sampler == "truncated", trace.active_topics[:, num_warmup:].max()
    limit = plan.max_topics or (capacity if is_truncated and not plan.num_topics else None)
    share = BINDING_SHARE_AFTER_SEARCH if plan.search and plan.max_topics else BINDING_SHARE
    if limit is None or most < share * limit:
        return []
    return [
        f"the {'truncation' if is_truncated else 'ceiling'} binds: {most} of at most {limit} "
        "topics were in use, so the data may call for more; raise max_topics"
    ]


def _with(priors: Priors, settings: dict[str, float]) -> Priors:
    own = {name: value for name, value in settings.items() if name != "smoothing"}
    return dataclasses.replace(priors, **own)  # type: ignore[arg-type]


class _Tuner:
    """Each chain searches alone. They then share settings, so as to sample one posterior."""

    def __init__(self, job: Job, plan: Plan) -> None:
        self._job, self._plan = job, plan

    def settings(self) -> dict[str, float]:
        job, plan = self._job, self._plan
        priors, smoothing = plan.priors, plan.smoothing
        if plan.tuned:
            priors = priors_for(self._searches, priors, plan.tuned, job.corpus.counts)
            job.backend.check_room(plan, priors, max(one.num_topics for one in self._searches))
        if plan.tuned & {"coupling", "smoothing"}:
            coupling, smoothing = self._weigh_links(priors)
            priors = dataclasses.replace(priors, coupling=coupling)
        settings = {name: (vars(priors) | {"smoothing": smoothing})[name] for name in TUNABLE}
        self._check_hosts_agree(np.array(list(settings.values())))
        return settings

    def hand_over_starts(self) -> list[np.ndarray]:
        """The tokens' topics in each chain. The tuner keeps nothing of them."""
        if self._plan.search:
            starts = [partition.topics for partition in self._searches]
            del self._searches
        else:
            counts = spread_starts(self._plan.initial_topics, self._plan.num_chains)
            starts = [
                self._random(chain).integers(0, most, len(self._job.text.words), np.int32)
                for chain, most in enumerate(counts)
            ]
        self._check_hosts_agree(*starts)
        return starts

    @cached_property
    def _searches(self) -> list[Partition]:
        job, plan = self._job, self._plan
        found = (
            job.checkpoint.once(f"start/search{chain}", partial(self._search, chain, int(count)))
            for chain, count in enumerate(spread_starts(plan.initial_topics, plan.num_chains))
        )
        return [
            Partition(job.text, one["topics"], one["alpha"], float(one["eta"]), job.threads)
            for one in found
        ]

    def _search(self, chain: int, initial_topics: int) -> Arrays:
        job, plan = self._job, self._plan
        search = Search(
            self._random(chain),
            most_topics=plan.max_topics or most_slots(job.text.num_docs, job.text.num_words) // 2,
            detail=plan.detail,
            eta=plan.priors.eta,
            tune_eta="eta" in plan.tuned,
            threads=job.threads,
            report=lambda count: job.progress.preparing("searching", f"topics={count}"),
        )
        found = search.run(job.text, initial_topics, plan.num_topics)
        return {"topics": found.topics, "alpha": found.alpha, "eta": np.array(found.eta)}

    def _weigh_links(self, priors: Priors) -> tuple[float, float]:
        job, plan = self._job, self._plan
        couplings = COUPLINGS if "coupling" in plan.tuned else [priors.coupling]
        smoothings = SMOOTHINGS if "smoothing" in plan.tuned else [plan.smoothing]
        random = np.random.default_rng([*job.seed, HIDING])
        given = job.text, job.corpus.links, self._searches[0].topics, priors
        trials = Trials(random, *given, partial(job.native.trial_chain, (*job.seed, TRIALS), plan))

        def try_out(coupling: float) -> Arrays:
            job.progress.preparing("weighing the links", f"coupling={coupling:g}")
            return {"scores": trials.scores(coupling, smoothings)}

        scores = [
            job.checkpoint.once(f"start/trial{coupling}", partial(try_out, coupling))["scores"]
            for coupling in couplings
        ]
        return best_settings(scores, couplings, smoothings)

    def _random(self, chain: int) -> np.random.Generator:
        return np.random.default_rng([*self._job.seed, STARTS, chain])

    def _check_hosts_agree(self, *tables: np.ndarray) -> None:
        sums = [zlib.crc32(np.ascontiguousarray(table).data) >> 1 for table in tables]
        outcomes = self._job.backend.hosts.gather(sums)
        if (outcomes != outcomes[0]).any():
            raise ValueError(
                "the processes' searches differ; use machines of one kind, and one num_threads"
            )
