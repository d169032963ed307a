"""Notes, replies, graph files, and tables in several parts."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from jaxnrt import read
from jaxnrt.corpus.notices import DroppedInputWarning


def named_links(corpus):
    return {(corpus.ids[source], corpus.ids[target]) for source, target in corpus.directed_links}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_notes(tmp_path, line_end):
    notes = {
        "Apple Trees.md": "---\ntags: secret\nup: '[[Index]]'\n---\n[[pears/Care#Spring|pruning]]",
        "Index.md": "# Orchard\n[[apple trees]] [[Care]] [[Absent]] ![[map.png]] `[[Index]]`",
        "pears/Care.md": "[Grafts](../Apple%20Trees.md#top) [shop](https://x.org/Index.md)",
        "plums/Care.md": "[[Harvest]] and [soil][ref]\n\n[ref]: /Index.md",
        "plums/Harvest.md": "![[Care]]",
    }
    for name, text in notes.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.replace("\n", line_end).encode())
    corpus = read(tmp_path)
    assert named_links(corpus) == {
        ("Apple Trees", "Index"),
        ("Apple Trees", "pears/Care"),
        ("Index", "Apple Trees"),
        ("pears/Care", "Apple Trees"),
        ("plums/Care", "plums/Harvest"),
        ("plums/Care", "Index"),
        ("plums/Harvest", "plums/Care"),
    }
    assert not {"secret", "tags", "spring", "png", "md", "ref", "pears"} & set(corpus.vocabulary)
    assert {"pruning", "grafts", "orchard"} <= set(corpus.vocabulary)
    assert "does not exist: 'Absent'" in corpus.notices[1]
    assert "in several folders: 'Care'" in corpus.notices[2]


def test_replies():
    posts = {"id": ["a", "b", "c", "d"], "text": "cider", "parent_id": ["", "t3_a", "t1_b", "t3_b"]}
    with pytest.warns(DroppedInputWarning, match="'t3_b'"):  # a post, though a comment has its id
        corpus = read(pd.DataFrame(posts), links_column="parent_id")
    assert named_links(corpus) == {("b", "a"), ("c", "b")}


def test_ids_that_pandas_wrote_as_floats(tmp_path):
    frame = pd.DataFrame({"id": [1, 2, 3], "text": "cider", "parent": [None, 1, 2]})
    frame.to_csv(tmp_path / "posts.csv", index=False)
    assert named_links(read(tmp_path / "posts.csv", links_column="parent")) == {
        ("2", "1"),
        ("3", "2"),
    }


@pytest.mark.parametrize("weight", ["0.25", "1.0", "2"])
def test_a_weighted_edge_list(sample, weight):
    sample.ids = list("123456")
    lines = "".join(f"{source} {target} {weight}\n" for source, target in sample.link_rows()[1:])
    sample.assert_clean(sample.read(links=lines))


@pytest.mark.parametrize(
    ("name", "write"),
    [("a.graphml", nx.write_graphml), ("a.gml.gz", nx.write_gml), ("a.net", nx.write_pajek)],
)
def test_graph_files(sample, refused, name, write):
    documents, path = sample.write("docs.csv", sample.document_rows()), sample.folder / name
    write(nx.DiGraph(sample.link_rows()[1:]), path)
    assert named_links(read(documents, path)) == set(map(tuple, sample.link_rows()[1:]))
    with refused("cannot be read as (GraphML|GML|Pajek)"):
        read(documents, sample.write(name.removesuffix(".gz"), "*vertices 2\ngraph [ <"))


GML = """graph [ node [ id 0 label "p2" ] node [ id 1 label "p1" ] node [ id 2 label "p3" ]
edge [ source 0 target 1 ] edge [ source 0 target 1 ] edge [ source 1 target 2 ] ]"""
PAJEK = (
    '% note\r\n*Vertices 3\r\n1 "p2"\r\n2 "p1"\r\n3 "p3"\r\n\r\n*Arcs\r\n1 2 0.5\r\n*Edges\r\n2 3'
)


@pytest.mark.parametrize(("name", "text"), [("a.gml", GML), ("a.net", PAJEK)], ids=["GML", "Pajek"])
def test_graph_files_of_other_programs(sample, name, text):
    corpus = read(sample.write("docs.csv", sample.document_rows()), sample.write(name, text))
    assert named_links(corpus) == {("p2", "p1"), ("p1", "p3")}


def test_a_graph_in_npz(tmp_path, refused):
    tables = {"adj": [[0, 1, 0], [0, 0, 1], [0, 0, 0]], "attr": [[2, 0], [1, 1], [0, 3]]}
    arrays = {
        f"{prefix}_{part}": getattr(sparse.csr_array(np.array(table, "f")), part)
        for prefix, table in tables.items()
        for part in ("data", "indices", "indptr", "shape")
    }
    names = {"attr_names": ["sap", "bark"], "node_names": np.array([{}, {}, {}])}
    np.savez(tmp_path / "graph.npz", **arrays, **names, labels=[0, 1, 1])
    corpus = read(tmp_path / "graph.npz")
    assert corpus.counts.toarray().tolist() == tables["attr"]
    assert corpus.directed_links.tolist() == [[0, 1], [1, 2]]
    assert (corpus.vocabulary, corpus.labels) == (("sap", "bark"), ("0", "1", "1"))
    np.savez(tmp_path / "graph.npz", **{name: arrays[name] for name in arrays if "adj" in name})
    with refused("attr"):
        read(tmp_path / "graph.npz")


def test_a_folder_of_parquet(sample):
    header, *rows = sample.document_rows()
    pd.DataFrame(rows, columns=header).to_parquet(sample.folder / "parts", partition_cols=["year"])
    sample.write("parts/_SUCCESS", "")
    sample.assert_clean(read(sample.folder / "parts", sample.link_rows()[1:]))


def test_several_tables(sample, refused):
    header, *rows = sample.document_rows()
    files = sample.write("a.csv", [header, *rows[:4]]), sample.write("b.csv", [header, *rows[3:]])
    corpus = read(files, sample.link_rows()[1:])
    sample.assert_clean(corpus)
    assert "1 identical row counted once: 'p4'" in corpus.notices
    sample.write("b.csv", [header, ["p4", "other", "2002"]])
    with refused("a.csv: duplicate id 'p4' on line 5, and on line 2 of .*b.csv"):
        read(files)


def test_several_files_of_lines_are_numbered_through(sample):
    files = sample.write("a.txt", "apple\npear"), sample.write("b.txt", "apple\nplum")
    assert read(files, format="lines").ids == ("0", "1", "2", "3")
