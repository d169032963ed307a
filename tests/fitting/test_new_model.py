"""A model that the driver has never heard of gets progress, Ctrl-C and checkpoints."""

import signal

import numpy as np
import pytest

from jaxnrt.fitting.driver import Length
from jaxnrt.fitting.estimate import Outcome, largest_first
from jaxnrt.models.base import TopicModel
from jaxnrt.posterior.trace import trace_of
from tests import planted


class UnigramChain:
    """One topic, whose words are drawn from their Dirichlet posterior."""

    chunk_sweeps = 5

    def __init__(self, seed, totals, after_chunk):
        self.seed, self.totals, self.after_chunk = seed, totals, after_chunk

    def start(self, states, num_done):
        self.sums, self.num_done = states[0]["sums/theta"], num_done

    def advance(self, num_sweeps, *, keep):
        random = np.random.default_rng([*self.seed, self.num_done])
        draws = random.dirichlet(self.totals + 1, num_sweeps)
        self.sums = self.sums + keep * draws.sum(axis=0)
        self.num_done += num_sweeps
        self.after_chunk(self.num_done)
        fits = np.log(draws) @ self.totals / self.totals.sum()
        return trace_of(fits[None], np.full((1, num_sweeps, 1), self.totals.sum()))

    def states(self):
        return [{"sums/theta": self.sums}]


class Unigram(TopicModel):
    kind = "Unigram"

    def __init__(self, *, backend="native", random_state=None, progress=True):
        self.backend, self.random_state, self.progress = backend, random_state, progress

    def after_chunk(self, num_done):
        pass

    def _fit(self, job):
        totals = job.corpus.counts.sum(axis=0)
        chain = UnigramChain(job.chain_seed, totals, self.after_chunk)
        trace, length = job.run(chain, lambda: [{"sums/theta": 0.0 * totals}], Length(10, 30))
        estimate = largest_first(chain.sums[None], np.ones((len(job.corpus), 1)), [1], {})
        return Outcome((estimate,), {}, trace, length.num_warmup)


@pytest.mark.usefixtures("_usual_control_c")
def test_it_shows_progress_stops_at_control_c_and_resumes(tmp_path, capsys):
    path, corpus, stopped = tmp_path / "fit.npz", planted.corpus(), Unigram(random_state=0)
    unbroken = Unigram(random_state=0).fit(corpus)
    shown = capsys.readouterr().err
    assert "sampling" in shown
    assert "40/40" in shown

    stopped.after_chunk = lambda num_done: num_done == 25 and signal.raise_signal(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        stopped.fit(corpus, checkpoint=path)
    resumed, reached = Unigram(random_state=0), []
    resumed.after_chunk = reached.append
    resumed.fit(corpus, checkpoint=path)
    assert reached == [30, 35, 40]
    np.testing.assert_array_equal(resumed.topics_, unbroken.topics_)
    np.testing.assert_equal(resumed.trace_, unbroken.trace_)
