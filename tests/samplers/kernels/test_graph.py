"""Sums over neighbours, and the order of visits, against dense matrices."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import networkx
import numpy as np
import pytest

from jaxnrt.corpus import Corpus
from jaxnrt.samplers import prepare
from jaxnrt.samplers.data import prepare_on
from jaxnrt.samplers.kernels.draws import exponential
from jaxnrt.samplers.kernels.graph import WHOLE_SHARE, accept_by_colour, sweep_means
from jaxnrt.samplers.kernels.xla import Grid

NODES = 301


def hub_and_random_links():
    """Node 7 is linked to most of the others, and the last ten have no links."""
    pairs = np.random.default_rng(0).integers(NODES - 10, size=(500, 2))
    return [(a, b) for a, b in pairs if a != b] + [(7, node) for node in range(8, NODES - 10)]


GRAPHS = {
    "hub": hub_and_random_links(),
    "clique": [(a, b) for a in range(20) for b in range(a)],
    "no links": None,
}


# The limits on the documents and the links of a block.
LAYOUTS = {"whole colours": (2**14, 2**17), "small blocks": (20, 300), "hub in pieces": (20, 100)}
# As a fit on an accelerator has them: padded, and unrolled unless there are many colours.
LAYOUTS |= {"wide": (2**14, 2**17), "wide, hub in pieces": (2**14, 256)}


def lay_out(graph, layout="small blocks"):
    """The prepared data, and the link matrix in its order of rows."""
    corpus = Corpus(np.ones((NODES, 1), int), GRAPHS[graph])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("jaxnrt.samplers.kernels.graph.MOST_BLOCK_DOCS", LAYOUTS[layout][0])
        patch.setattr("jaxnrt.samplers.kernels.graph.MOST_CHUNK_LINKS", LAYOUTS[layout][1])
        wide = layout.startswith("wide")
        data = prepare_on(None, corpus, Grid(wide, 64, steps=2 * wide))
    # The tests' tables have a row for each node.
    graph = replace(data.graph, block_size=min(data.graph.block_size, NODES))
    data = replace(data, graph=graph, doc_rows=data.doc_rows[:NODES])
    order = np.argsort(data.doc_rows)
    return data, corpus.links.toarray()[order][:, order].astype(float)


def weigh(data, links, normalize):
    scale = np.maximum(links.sum(axis=1), 1) ** (-normalize / 2)
    weights = data.normalized_weights if normalize else data.plain_weights
    return weights, links * scale * scale[:, None]


def one_node_at_a_time(values, links, update):
    values = values.copy()
    for node, row in enumerate(links):
        values[node] = update(values[node], row.sum(), row @ values / max(row.sum(), 1e-30), node)
    return values


@jax.jit
def sweep_reals(values, graph, weights):
    def update(block, old, mean):
        nodes, totals = (
            block.rows(table[:, None]) for table in (jnp.arange(NODES), weights.totals)
        )
        return blend(old, totals, mean, nodes)

    return sweep_means(values, graph, weights, update)


def blend(old, total, mean, node):
    """Depends on all that a block offers, and differs if a node is visited twice."""
    return (old + mean + 1 / (1 + total) + node / NODES) / 4


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_sweep_equals_updating_one_node_at_a_time(layout, graph, normalize):
    data, links = lay_out(graph, layout)
    weights, links = weigh(data, links, normalize)
    values = np.random.default_rng(1).random((NODES, 5), np.float32)
    swept = sweep_reals(values, data.graph, weights)
    np.testing.assert_allclose(swept, one_node_at_a_time(values, links, blend), atol=1e-6)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_boolean_levels(layout):
    data, links = lay_out("hub", layout)
    weights, links = weigh(data, links, normalize=True)
    values = np.random.default_rng(1).random((NODES, 9)) < 0.5

    swept = sweep_means(values, data.graph, weights, lambda _, old, mean: old ^ (mean > 0.437))
    expected = one_node_at_a_time(values, links, lambda old, _, mean, __: old ^ (mean > 0.437))
    np.testing.assert_array_equal(swept, expected)


def test_the_hub_graph_spans_several_blocks_and_chunks():
    data, links = lay_out("hub", "hub in pieces")
    sizes = np.diff(data.graph.block_nodes)
    assert len(sizes) > NODES / 20
    assert sizes[-1] < data.graph.block_size <= 20
    assert links.sum(axis=1).max() > 2 * data.graph.chunk_size


def test_a_small_graph_is_unrolled_and_padded_for_an_accelerator():
    graph = lay_out("hub", "wide")[0].graph
    assert graph.unrolled
    assert not lay_out("clique", "wide")[0].graph.unrolled
    assert np.diff(lay_out("clique", "wide")[0].graph.block_nodes)[-1] == 0
    assert not lay_out("hub", "whole colours")[0].graph.unrolled


def test_blocks_need_no_loop_over_links_unless_a_hub_overflows_a_chunk():
    graph = lay_out("hub")[0].graph
    assert graph.one_chunk
    assert np.diff(graph.block_links).max() == graph.chunk_size <= 300
    assert not lay_out("hub", "hub in pieces")[0].graph.one_chunk


def test_blocks_are_hardly_padded_where_greedy_colours_differ_widely_in_size():
    network = networkx.expected_degree_graph(100 / np.arange(1, 3001) ** 0.5, 0, selfloops=False)
    greedy = np.bincount(list(networkx.greedy_color(network).values()))
    assert greedy.max() > 2 * greedy.mean()
    graph = prepare(Corpus(np.ones((3000, 1), int), list(network.edges))).graph
    assert (len(graph.block_nodes) - 1) * graph.block_size < 1.05 * 3000


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_node_accepts_by_its_links_as_they_stand_at_its_turn(layout, graph):
    data, links = lay_out(graph, layout)
    key, random = jax.random.key(0), np.random.default_rng(1)
    old, new = random.random((2, NODES, 3), np.float32)
    log_ratios = random.normal(size=NODES).astype(np.float32)
    given = *jax.device_put((old, new, log_ratios)), data.graph
    found = np.asarray(accept_by_colour(key, *given, lambda a, b: (a * b).sum(-1)))
    rows, needed = old.copy(), -np.asarray(exponential(key, (NODES,))) - log_ratios
    for node in range(NODES):
        is_taken = links[node] @ rows @ (new[node] - old[node]) > needed[node]
        assert found[node] == is_taken
        rows[node] = new[node] if is_taken else old[node]


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_block_holds_both_ends_of_a_link(layout, graph):
    data, links = lay_out(graph, layout)
    blocks = np.searchsorted(data.graph.block_nodes, np.arange(NODES), side="right")
    sources, targets = links.nonzero()
    assert (blocks[sources] != blocks[targets]).all()


@pytest.mark.parametrize("normalize", [False, True])
def test_the_shares_of_a_node_add_up_to_the_whole(normalize):
    data, links = lay_out("hub")
    weights, _ = weigh(data, links, normalize)
    sums = np.bincount(data.graph.sources, weights.shares)[:NODES]
    np.testing.assert_array_equal(sums, WHOLE_SHARE * links.any(axis=1))
