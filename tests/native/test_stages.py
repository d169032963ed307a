"""RTM's threads never hold the two ends of a link."""

import numpy as np
import pytest

from jaxnrt import Corpus
from jaxnrt.native.cells import Text
from jaxnrt.native.rtm import RTMChain
from jaxnrt.native.stages import deal_stages
from jaxnrt.native.threads import Threads, start_threads
from jaxnrt.posterior.link_weights import LinkModel
from tests.native.test_threads import LARGER

SIZE = 300
GRAPHS = {
    "random": np.random.default_rng(0).integers(SIZE, size=(2 * SIZE, 2)),
    "star": [(0, doc) for doc in range(1, SIZE)],
    "path": [(doc - 1, doc) for doc in range(1, SIZE)],
    "complete": np.transpose(np.triu_indices(SIZE, 1)),
}


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("num_blocks", [1, 2, 5])
def test_stages_hold_every_document_once_and_split_no_link(graph, num_blocks):
    lengths = np.random.default_rng(0).integers(20, size=SIZE)
    links = Corpus(lengths[:, None], GRAPHS[graph]).links
    stages = deal_stages(links, lengths, num_blocks)
    assert sorted(np.concatenate([docs for blocks in stages for docs in blocks])) == [*range(SIZE)]
    for blocks in stages:
        docs = np.concatenate(blocks)
        assert links[docs][:, docs].nnz == sum(links[own][:, own].nnz for own in blocks)
    longest = sum(max(lengths[docs].sum() for docs in blocks) for blocks in stages)
    assert graph == "complete" or longest < 1.2 * lengths.sum() / num_blocks


@pytest.mark.parametrize("function", ["logistic", "exponential"])
@pytest.mark.parametrize("count", [2, 5])
def test_threads_at_once_draw_what_they_draw_in_turn(function, count):
    text, model = Text.of(LARGER.counts), LinkModel(LARGER.links, function, 10.0)
    topics = np.random.default_rng(0).integers(20, size=LARGER.num_tokens)

    def run(threads):
        chain = RTMChain([0], text, threads, 0.1, model)
        chain.start({"topics": topics, "alpha": np.full(20, 0.1)})
        assert len(chain.stages[0]) == count
        return chain.advance(10, keep=False), chain.advance(10, keep=True), chain.state()

    with start_threads(count) as threads:
        np.testing.assert_equal(run(threads), run(Threads(count)))
