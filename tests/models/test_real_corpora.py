"""Default fits of published corpora."""

import pytest

from jaxnrt import NRT, datasets
from jaxnrt.corpus import hold_out_tokens
from jaxnrt.metrics.perplexity import perplexity

pytestmark = pytest.mark.usefixtures("_real_data")

# On the same split, by `python -m benchmarks.held_out`, which refits all three.
LDA_PERPLEXITY = 511.4
PERPLEXITY_WITHOUT_LINKS = 518.6


@pytest.mark.long
def test_cora_beats_lda_and_gains_from_its_links():
    train, hidden = hold_out_tokens(datasets.load_cora(), random_state=0)
    model = NRT(random_state=0, progress=False).fit(train)
    score = perplexity(model.doc_topics_, model.topics_, hidden)
    assert score < LDA_PERPLEXITY
    assert score < 0.985 * PERPLEXITY_WITHOUT_LINKS
