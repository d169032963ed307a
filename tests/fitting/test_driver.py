"""The length of a run, with a chain whose averages are known."""

import itertools

import numpy as np
import pytest
from scipy import sparse

from jaxnrt.fitting.checkpoint import Checkpoint
from jaxnrt.fitting.driver import (
    FEWEST_CHECKS,
    MOST_CHECKS,
    Length,
    Probe,
    Progress,
    divergence,
    run_chain,
)
from jaxnrt.posterior.trace import count_sweeps, trace_of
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


@pytest.mark.parametrize(
    ("climbs_until", "least", "most"), [(0, 100, 200), (400, 500, 900), (10**6, 2000, 2000)]
)
def test_a_warmup_that_may_grow_ends_once_the_likelihood_is_level(climbs_until, least, most):
    chain, random, sweeps = Drifting(0), np.random.default_rng(0), itertools.count()

    def advance(num_sweeps, *, keep):
        heights = [min(next(sweeps), climbs_until) / 50 for _ in range(num_sweeps)]
        return trace_of(random.normal(heights, 1, (4, num_sweeps)), np.ones((4, num_sweeps, 1)))

    chain.advance, length = advance, Length(25, 30, warmup_interval=25)
    with Progress("toy", shown=False) as progress:
        trace, came_to = run_chain(chain, list, length, PROBE, progress, Checkpoint())
    assert least <= came_to.num_warmup <= most
    assert count_sweeps(trace) == came_to.num_warmup + 30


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
