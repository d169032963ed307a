"""Default fits of published corpora."""

import numpy as np
import pytest

from jaxnrt import LDA, NRT, datasets
from jaxnrt.corpus import hold_out_tokens
from jaxnrt.metrics.graph import smooth
from jaxnrt.metrics.perplexity import perplexity

pytestmark = pytest.mark.usefixtures("_real_data")

OPTIONS = {"num_threads": 1, "random_state": 0, "progress": False}


@pytest.mark.long
def test_on_cora_nrt_beats_lda_with_its_best_count_and_smoothing():
    train, hidden = hold_out_tokens(datasets.load_cora(), random_state=0)
    model = NRT(**OPTIONS).fit(train)
    peers = [LDA(count, **OPTIONS).fit(train) for count in (50, 100, 200, 400)]
    best = min(
        perplexity(smooth(peer.doc_topics_, train.links, amount), peer.topics_, hidden)
        for peer in peers
        for amount in np.linspace(0, 1, 21)
    )
    assert perplexity(model.doc_topics_, model.topics_, hidden) < best
    assert model.hyperparameters_["smoothing"] > 0
