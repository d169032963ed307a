"""Run any chain: warm-up, kept draws until they settle, progress, Ctrl-C and checkpoints."""

from collections.abc import Callable
from typing import Self

import numpy as np
from scipy import sparse
from tqdm.auto import tqdm

from jaxnrt.fitting.checkpoint import Checkpoint
from jaxnrt.fitting.lengths import FIXED, Length, Rule
from jaxnrt.fitting.memory import in_gigabytes
from jaxnrt.posterior.chain import Chain
from jaxnrt.posterior.trace import Trace, count_sweeps, joined
from jaxnrt.utils.archive import Arrays, under, within, without

# In nats for a token. `benchmarks.held_out --studies lengths` shows what longer runs gain.
SETTLED = 7.5e-4
PROBED_DOCS, PROBED_WORDS = 256, 512


class Probe:
    """Word probabilities in some documents, which do not depend on how topics are numbered."""

    def __init__(self, counts: sparse.csr_array) -> None:
        random, totals = np.random.default_rng(0), counts.sum(axis=0)
        lengths = counts.sum(axis=1)
        self._docs = random.choice(len(lengths), PROBED_DOCS, p=lengths / lengths.sum())
        self._words = random.choice(len(totals), PROBED_WORDS, p=totals / totals.sum())
        self._word_shares = totals[self._words] / totals.sum()

    def read(self, chain: Chain) -> np.ndarray:
        """(chains, documents, words), as multiples of each word's share of the corpus."""
        probabilities = [
            proportions @ topics.T / np.maximum(proportions.sum(axis=1, keepdims=True), 1e-30)
            for proportions, topics in chain.averages(self._docs, self._words)
        ]
        return np.maximum(probabilities / self._word_shares, 1e-30).astype(np.float32)


def divergence(later: np.ndarray, earlier: np.ndarray) -> float:
    """Kullback and Leibler's, between two readings of a probe, as a mean over the chains."""
    return float(np.mean(later * np.log(later / earlier) - later + earlier, dtype=np.float64))


class Progress:
    """It counts the sweeps of warm-up and sampling, and names the work that comes before them."""

    def __init__(self, backend: str, *, shown: bool) -> None:
        self._backend, self._memory, self._news = backend, "", ""
        # Until the sweeps begin there is nothing to count.
        waiting = {"desc": f"starting ({backend}): ", "bar_format": "{desc}[{elapsed}{postfix}]"}
        self._bar = tqdm(**waiting, unit="sweep", disable=not shown)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._bar.close()

    def preparing(self, stage: str, figures: str = "") -> None:
        self._show(stage, figures)
        self._bar.update(0)  # which draws the bar, unless it has just done so

    def needs(self, num_bytes: int) -> None:
        self._memory = f"memory: about {in_gigabytes(num_bytes)}"

    def begin(self, num_done: int, num_sweeps: int) -> None:
        """The clock starts again, since the work before would inflate the time left."""
        self._show("starting", self._memory)
        self._bar.initial, self._bar.bar_format = 0, None
        self._bar.reset(num_sweeps)
        self._bar.n = self._bar.last_print_n = self._bar.initial = num_done

    def end_at(self, num_sweeps: int, news: str = "") -> None:
        self._bar.total, self._news = num_sweeps, news or self._news

    def swept(self, stage: str, trace: Trace) -> None:
        topics, log_likelihood = trace["active_topics"][:, -1], trace["log_likelihood"][:, -1]
        shown = "-".join(map(str, sorted({topics.min(), topics.max()})))
        figure = self._news or f"log-likelihood={log_likelihood.mean():.3f}"
        self._show(stage, f"topics={shown}, {figure}")
        self._bar.update(count_sweeps(trace))

    def _show(self, stage: str, figures: str) -> None:
        self._bar.set_description(f"{stage} ({self._backend})", refresh=False)
        self._bar.set_postfix_str(figures, refresh=False)


STAGES = "warm-up", "sampling"


def run_chain(
    chain: Chain,
    find_starts: Callable[[], list[Arrays]],
    length: Length,
    probe: Probe,
    progress: Progress,
    checkpoint: Checkpoint,
    stages: tuple[str, str] = STAGES,
    rule: Rule = FIXED,
) -> tuple[Trace, Length]:
    """From the checkpoint, or else from `find_starts()`. It gives the length that it came to."""
    if saved := checkpoint.take("run"):
        traces, reading = [within("trace", saved)], saved["reading"]
        length, done = Length(*saved["length"].tolist()), count_sweeps(traces[0])
        num_chains = len(traces[0]["log_likelihood"])
        chain.start([within(number, saved) for number in range(num_chains)], done)
        del saved  # its arrays are as large as the chain
    else:
        traces, reading, done = [], np.zeros(0, np.float32), 0
        chain.start(find_starts(), done)
        checkpoint.drop("start")

    def snapshot() -> Arrays:
        arrays = {"length": np.array(length), "reading": reading}
        for number, state in enumerate(chain.states()):
            arrays |= under(number, state)
        return arrays | under("trace", joined(traces))

    def revise(ask: Callable[[Length, Trace], tuple[Length, str]]) -> None:
        nonlocal length, reading
        earlier, (length, news) = length, ask(length, joined(traces))
        if earlier.num_warmup < done <= length.num_warmup:
            chain.start([without("sums", state) for state in chain.states()], done)
            reading = np.zeros(0, np.float32)
        progress.end_at(done if done == length.num_sweeps else rule.last_sweep(length), news)

    progress.begin(done, rule.last_sweep(length))
    if done:
        revise(rule.resumed)
    with checkpoint.holding_interrupts():
        while done < length.num_sweeps:
            keep = done >= length.num_warmup
            stage = (length.num_warmup, length.num_sweeps) if keep else (0, length.num_warmup)
            # Back in step first, if an earlier run had shorter chunks.
            count = chain.chunk_sweeps - (done - stage[0]) % chain.chunk_sweeps
            traces.append(chain.advance(min(count, stage[1] - done), keep=keep))
            done += count_sweeps(traces[-1])
            if length.is_time_to_check(done):
                earlier, reading = reading, probe.read(chain)
                is_settled = earlier.size > 0 and divergence(reading, earlier) < SETTLED
                if checkpoint.hosts.gather(is_settled).all():
                    length = length.ending_at(done)
            if done in (length.num_warmup, length.num_sweeps):
                revise(rule.revised)
            progress.swept(stages[keep], traces[-1])
            checkpoint.offer("run", snapshot, at_once=done == length.num_sweeps)
    return joined(traces), length.ending_at(done)
