"""Plots, notebooks, GraphML and pyLDAvis."""

import io
import json
from pathlib import Path

import networkx
import numpy as np
import pytest
import sklearn

import jaxnrt
from jaxnrt import report
from tests.report import by_hand
from tests.report.by_hand import DOCUMENTS, NASTY

FORMATS = Path(__file__).parents[1] / "models" / "formats"


def texts(labels):
    return [label.get_text() for label in labels]


def test_the_plots_show_the_figures_under_the_topics_numbers():
    model = by_hand.small(counts=[[3] * 30 + [4] * 10, [4] * 40])
    (shares,) = report.plot_topics(model, topics=[2, 0], names={2: "Baking"}).axes
    assert texts(shares.get_yticklabels()) == ["2  Baking", "0  boat, river, study"]
    assert [bar.get_width() for bar in shares.patches] == [20, 50]
    assert texts(shares.child_axes[0].get_yticklabels()) == ["0.00", "1.00"]

    links = report.plot_links(by_hand.citing(), topics=[2, 1]).axes[0]
    assert texts(links.get_xticklabels()) == ["2", "1"]
    assert links.collections[0].get_array()[0, 1] == pytest.approx(11 / (10 / 3 + 1))

    (trend,) = report.plot_trends(model, DOCUMENTS.year, topics=[1]).axes
    points = sorted(tuple(point) for line in trend.lines for point in line.get_xydata())
    np.testing.assert_allclose(points, [(0, 100 / 12), (1, 50), (2, 75)])

    _, trace, histogram = report.plot_evidence(model).axes
    assert trace.lines[1].get_ydata().tolist() == [4] * 40
    assert [bar.get_height() for bar in histogram.patches] == [37.5, 12.5, 0, 50]


def test_a_topic_is_at_zero_before_any_document_is_about_it():
    model = by_hand.small()
    (trend,) = report.plot_trends(model, DOCUMENTS.year, topics=[1]).axes
    assert trend.lines[0].get_ydata()[0] > 0
    model.fitted_.chain.doc_topics[0] = [0.97, 0.03, 0]
    (trend,) = report.plot_trends(model, DOCUMENTS.year, topics=[1]).axes
    assert trend.lines[0].get_ydata()[0] == 0


def test_plots_draw_any_text_without_pyplot():
    model, trend = by_hand.nasty(), DOCUMENTS.id.rename(NASTY[3]).replace("a", NASTY[3])
    chosen = {"topics": [0, 1], "names": {0: NASTY[3], 1: NASTY[4]}}
    figures = [report.plot_topics(model, **chosen), report.plot_links(model, **chosen)]
    model.themes().rename({0: NASTY[3]})
    figures += [report.plot_themes(model), report.plot_themes(model, trend)]
    for figure in [*figures, report.plot_trends(model, trend, **chosen)]:
        assert figure._repr_png_().startswith(b"\x89PNG")
        assert figure.canvas.manager is None


@pytest.mark.parametrize("path", sorted(FORMATS.glob("version-*.npz")), ids=lambda path: path.stem)
def test_only_nrt_has_a_topic_count_to_plot(path):
    model = jaxnrt.load(path)
    assert len(report.plot_evidence(model).axes) == (3 if isinstance(model, jaxnrt.NRT) else 1)


def test_a_notebook_shows_the_topics_of_a_fitted_model():
    model = by_hand.nasty()
    page = model._repr_mimebundle_()["text/html"]
    assert page == model._repr_html_()
    assert "<th>1</th><td>30.0%</td><td>0.60</td>" in page
    assert "&lt;/script&gt;" in page
    assert b"<script" not in page.encode()
    assert "And 5 smaller topics" in by_hand.large(25, 25, 10)._repr_html_()
    assert "sk-estimator" in jaxnrt.NRT()._repr_mimebundle_()["text/html"]
    with sklearn.config_context(display="text"):
        assert model._repr_mimebundle_() == {"text/plain": "NRT(num_chains=2)"}


def test_the_graph_of_topics(tmp_path):
    report.write_graphml(by_hand.citing(), tmp_path / "graph", names={0: NASTY[1]})
    graph = networkx.read_graphml(tmp_path / "graph")
    assert graph.nodes["0"] == {"label": NASTY[1], "share": 0.5}
    assert sorted(graph.edges) == [("2", "1")]
    assert graph.edges["2", "1"] == pytest.approx({"links": 10, "expected": 10 / 3, "lift": 3})
    report.write_graphml(by_hand.small(), tmp_path / "graph")
    assert networkx.read_graphml(tmp_path / "graph").nodes["2"]["stability"] == 0


def test_the_graph_of_documents(tmp_path):
    report.write_graphml(by_hand.nasty(), tmp_path / "graph", "documents", titles=DOCUMENTS.title)
    graph = networkx.read_graphml(tmp_path / "graph")
    assert sorted(graph.edges) == sorted((str(a), str(b)) for a, b in by_hand.LINKS)
    ids = [*NASTY[:4], r"bell\x07 nul\x00 \ud800 \uffff", NASTY[5]]
    assert [name for _, name in graph.nodes("document")] == ids
    assert [topic for _, topic in graph.nodes("topic")] == [0, 0, 0, 1, 2, 0]
    assert graph.nodes["0"]["label"] == "Sailing the Rhône"


@pytest.mark.filterwarnings("ignore")  # pyLDAvis takes logs of these topics' exact zeros
def test_pyldavis_keeps_the_numbers_and_the_text(refused):
    pyldavis = pytest.importorskip("pyLDAvis")
    prepared = report.to_pyldavis(by_hand.nasty())
    data = json.loads(prepared.to_json())
    assert data["mdsDat"]["topics"] == [0, 1, 2]
    assert data["mdsDat"]["Freq"] == pytest.approx([50, 30, 20])
    assert prepared.sorted_terms(2, 0.6).Term.tolist()[:2] == ["oven", "yeast"]
    assert prepared.token_table.query("Term == 'oven'").Topic.tolist() == [3]  # the third circle
    assert NASTY[0] in data["tinfo"]["Term"]
    pyldavis.save_html(prepared, page := io.StringIO())
    assert page.getvalue().count("</script>") == 1
    with refused("two topics or more"):
        report.to_pyldavis(by_hand.one_topic())
