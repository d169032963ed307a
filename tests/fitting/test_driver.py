"""The length of a run, with a chain whose averages are known."""

import numpy as np
import pytest
from scipy import sparse

from jaxnrt.fitting.checkpoint import Checkpoint
from jaxnrt.fitting.driver import Probe, Progress, divergence, run_chain
from jaxnrt.fitting.lengths import FEWEST_CHECKS, MOST_CHECKS, Length, UntilAgreed, UntilLevel
from jaxnrt.posterior.trace import ESSENTIAL, count_sweeps, trace_of
from jaxnrt.utils.archive import under

PROBE = Probe(sparse.csr_array([[3, 1]]))


class Drifting:
    """One topic of two words. The chance of the first swings until so many draws are kept."""

    chunk_sweeps = 5

    def __init__(self, settles_at):
        self.settles_at = settles_at

    def start(self, states, num_done):
        self.num_kept = num_done

    def advance(self, num_sweeps, *, keep):
        self.num_kept += num_sweeps * keep
        return trace_of(np.full((1, num_sweeps), float(keep)), np.ones((1, num_sweeps, 1)))

    def averages(self, docs, words):
        first = 0.5 + 0.3 * (-1) ** (min(self.num_kept, self.settles_at) // 25)
        return [(np.full((len(docs), 1), self.num_kept), np.array([[first], [1 - first]])[words])]


@pytest.mark.parametrize(
    ("length", "settles_at", "num_kept"),
    [
        (Length.until_settled(7, 25), 0, 25 * FEWEST_CHECKS),
        (Length.until_settled(7, 25), 300, 325),
        (Length.until_settled(7, 75), 300, 375),
        (Length.until_settled(7, 25), 10**6, 25 * MOST_CHECKS),
        (Length(7, 333), 0, 333),
    ],
)
def test_a_run_ends_once_its_averages_settle_unless_its_length_is_given(
    length, settles_at, num_kept, capsys
):
    with Progress("toy", shown=True) as progress:
        trace, came_to = run_chain(
            Drifting(settles_at), list, length, PROBE, progress, Checkpoint()
        )
    assert came_to == Length(7, num_kept)
    assert trace["log_likelihood"].tolist() == [[0] * 7 + [1] * num_kept]
    assert f"{7 + num_kept}/{7 + num_kept}" in capsys.readouterr().err


class Climbing:
    """Four chains of noise. One quantity rises, or has the chains apart, until some sweep."""

    chunk_sweeps = 25

    def __init__(self, name, until, *, apart=False):
        self.name, self.until, self.apart, self.done, self.num_kept = name, until, apart, 0, 0

    def start(self, states, num_done):
        self.done = num_done
        self.num_kept = int(states[0].get("sums/kept", 0)) if states else 0

    def states(self):
        return [{"sums/kept": np.array(self.num_kept)}] * 4

    def advance(self, num_sweeps, *, keep):
        sweeps, random = self.done + np.arange(num_sweeps), np.random.default_rng(self.done)
        self.done, self.num_kept = self.done + num_sweeps, self.num_kept + num_sweeps * keep
        names = *ESSENTIAL, "topic_entropy"
        trace = {name: random.normal(size=(4, num_sweeps)) for name in names}
        offsets = np.outer(range(4), sweeps < self.until)
        trace[self.name] += offsets if self.apart else np.minimum(sweeps, self.until) / 50
        return trace


def run(chain, length, rule, checkpoint=None, shown=False):
    with Progress("toy", shown=shown) as progress:
        return run_chain(
            chain, list, length, PROBE, progress, checkpoint or Checkpoint(), rule=rule
        )


@pytest.mark.parametrize("name", ESSENTIAL)
@pytest.mark.parametrize(
    ("climbs_until", "least", "most"), [(0, 100, 200), (400, 500, 900), (10**6, 2000, 2000)]
)
def test_a_warmup_that_may_grow_ends_once_it_is_level(name, climbs_until, least, most):
    first = Length(25, 30)
    trace, came_to = run(Climbing(name, climbs_until), first, UntilLevel(first, 25, 2000))
    assert least <= came_to.num_warmup <= most
    assert count_sweeps(trace) == came_to.num_warmup + 30


@pytest.mark.parametrize(("most_warmup", "num_warmup"), [(2000, 400), (399, 100)])
def test_kept_draws_in_which_the_count_falls_become_warmup(most_warmup, num_warmup):
    chain, first = Climbing("active_topics", 0), Length(25, 300)
    advance = chain.advance

    def falling_late(num_sweeps, *, keep):
        counts = np.clip(213 - (chain.done + np.arange(num_sweeps)) / 10, 183, 203)
        trace = advance(num_sweeps, keep=keep)
        return {"active_topics": np.tile(counts, (4, 1)), "log_likelihood": 0 * trace[chain.name]}

    chain.advance = falling_late
    _, came_to = run(chain, first, UntilLevel(first, 25, most_warmup))
    assert (came_to, chain.num_kept) == (Length(num_warmup, 300), 300)


@pytest.mark.parametrize("name", ["active_topics", "topic_entropy"])
@pytest.mark.parametrize(
    ("apart_until", "budget", "length"),
    [
        (0, 9000, (500, 500)),
        (1900, 9000, (2000, 2000)),
        (10**6, 9000, (4000, 5000)),
        (10**6, 1400, (500, 900)),
        (10**6, 1000, (500, 500)),
    ],
)
def test_chains_go_on_until_they_agree_and_keep_only_the_last_draws(
    name, apart_until, budget, length, capsys
):
    chain = Climbing(name, apart_until, apart=True)
    trace, came_to = run(chain, Length(500, 500), UntilAgreed(budget, 1000), shown=True)
    assert came_to == Length(*length)
    assert (count_sweeps(trace), chain.num_kept) == (sum(length), length[1])
    last = capsys.readouterr().err.split("\r")[-1]
    assert f"{sum(length)}/{sum(length)}" in last
    assert "R-hat=1." in last


@pytest.mark.parametrize(
    ("saved_at", "budget", "length"),
    [
        (4000, 9000, (4000, 5000)),
        (3000, 3500, (2000, 1500)),
        (3000, 100, (2000, 1000)),
        (100, 400, (200, 200)),
        (1000, 1000, (1000, 100)),
    ],
)
def test_a_resumed_run_keeps_to_its_new_budget(saved_at, budget, length, monkeypatch):
    saves = {}

    def write(arrays):
        saves[arrays["run/trace/log_likelihood"].shape[1]] = arrays

    monkeypatch.setattr("jaxnrt.fitting.checkpoint.SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr("jaxnrt.fitting.checkpoint.SHARE_FOR_SAVING", np.inf)
    chain, first = Climbing("active_topics", 10**6, apart=True), Length(500, 500)
    run(chain, first, UntilAgreed(4000, 1000), Checkpoint(write))
    _, came_to = run(chain, first, UntilAgreed(budget, 1000), Checkpoint(saved=saves[saved_at]))
    assert (came_to, chain.num_kept) == (Length(*length), length[1])


def test_a_run_that_goes_on_in_longer_chunks_still_checks_its_averages():
    chain = Drifting(0)
    chain.chunk_sweeps = 25
    length, trace = Length.until_settled(0, 25), trace_of(np.ones((1, 5)), np.ones((1, 5, 1)))
    saved = {"length": length, "reading": []} | under("trace", trace)
    with Progress("toy", shown=False) as progress:
        checkpoint = Checkpoint(saved=under("run", saved))
        assert run_chain(chain, list, length, PROBE, progress, checkpoint)[1].num_samples == 100


def test_the_divergence_of_two_readings_is_that_of_the_documents_words():
    chain, readings = Drifting(10**6), []
    for chain.num_kept in (50, 25):
        readings.append(PROBE.read(chain))
    # Its terms differ by a factor of 4, and the probe has 512 of them.
    assert divergence(*readings) == pytest.approx(0.6 * np.log(4), rel=0.1)
