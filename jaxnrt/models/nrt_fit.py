"""The stages of a fit of NRT: search, trials, warm-up and kept draws."""

from dataclasses import replace
from typing import Any

from jaxnrt.chain.interface import Chain, Trace
from jaxnrt.chain.sums import Sums
from jaxnrt.models.estimate import estimate
from jaxnrt.models.fitted import Fitted
from jaxnrt.models.jobs import MOVES, Job
from jaxnrt.models.nrt_tuner import Tuner
from jaxnrt.models.planning import TUNABLE, Plan
from jaxnrt.native.field import Network
from jaxnrt.native.moving_chains import MovingChains
from jaxnrt.native.split_merge import Posterior
from jaxnrt.utils.archive import within

BINDING_SHARE = 0.95
# A search that reaches the limit then merges a little way back from it.
BINDING_SHARE_AFTER_SEARCH = 0.8


def fit_nrt(job: Job, plan: Plan) -> Fitted:
    job.backend.check_room(plan, 1 if plan.search else plan.initial_topics)
    if plan.num_topics:
        job.check_search(job.text, 2 * plan.num_topics)
    tuner = Tuner(job, plan)
    settings = job.checkpoint.once("settings", tuner.settings)
    used = {name: float(settings[name]) for name in TUNABLE}
    priors: dict[str, Any] = {name: used[name] for name in used if name != "smoothing"}
    truncation = int(settings["truncation"]) or None
    plan = replace(plan, priors=replace(plan.priors, **priors), truncation=truncation)
    if held := int(settings.get("held", 0)):  # not in a checkpoint of an earlier release
        plan = plan.held_at(held)
    chain = chains_for(job, plan)
    trace, length = job.run(chain, tuner.hand_over_starts, plan.length)
    results = [Sums(**within("sums", state)) for state in chain.states()]
    del chain  # its counts are as large as the results
    job.cautions.extend(_on_limit(plan, trace, length.num_warmup))
    word_totals = job.corpus.counts.sum(axis=0)
    chains = []
    while results:
        chains.append(estimate(results.pop(0), length.num_samples, word_totals))
    fitted = job.fitted(chains, used, trace, length.num_warmup)
    for name, value in within("tuning", settings).items():
        fitted.tuning[name] = value.tolist()
    if (found := len(fitted.chain.topics)) < (plan.num_topics or 0):
        job.cautions.append(
            f"the data kept {found} of the {plan.num_topics} topics that num_topics asks for; "
            "for a fixed number, use LDA or RTM"
        )
    return fitted


def chains_for(job: Job, plan: Plan) -> Chain:
    chain = job.backend.nrt_chains(job.chain_seed, plan)
    if not plan.split_merge:
        return chain
    network = Network.of(job.corpus.links, job.text.lengths, plan.priors)
    posterior = Posterior(job.text, network, plan.priors, plan.truncation, plan.ceiling)
    return MovingChains(chain, posterior, plan.split_merge, (*job.seed, MOVES))


def _on_limit(plan: Plan, trace: Trace, num_warmup: int) -> list[str]:
    """A limit that only `num_topics` sets is meant to bind."""
    is_truncated, most = plan.sampler == "truncated", trace.active_topics[:, num_warmup:].max()
    limit = plan.max_topics or (None if plan.num_topics else plan.truncation)
    share = BINDING_SHARE_AFTER_SEARCH if plan.search and plan.max_topics else BINDING_SHARE
    if limit is None or most < share * limit:
        return []
    return [
        f"the {'truncation' if is_truncated else 'ceiling'} binds: {most} of at most {limit} "
        "topics were in use, so the data may call for more; raise max_topics"
    ]
