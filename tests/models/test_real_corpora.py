"""Default fits of published corpora."""

import pytest

from jaxnrt import NRT, datasets
from jaxnrt.corpus import hold_out_tokens
from jaxnrt.metrics.perplexity import perplexity

# tomotopy with 50 topics on the same split; see docs/benchmarks.md.
LDA_PERPLEXITY = 511.4
pytestmark = pytest.mark.usefixtures("_real_data")


def test_coras_links_improve_held_out_perplexity():
    train, hidden = hold_out_tokens(datasets.load_cora(), random_state=0)

    def score(**options):
        model = NRT(**options, random_state=0, progress=False).fit(train)
        return perplexity(model.doc_topics_, model.topics_, hidden)

    with_links = score()
    assert with_links < 0.985 * score(coupling=0)
    assert with_links < LDA_PERPLEXITY
