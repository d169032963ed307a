import json
import re

import pandas as pd
import pytest

from jaxnrt import read
from jaxnrt.corpus.notices import DroppedInputWarning


def references(sample):
    return [[sample.ids[b] for a, b in sample.pairs if a == row] for row in range(6)]


def with_references(sample, join):
    cells = ["references", *map(join, references(sample))]
    rows = [[*row, cell] for row, cell in zip(sample.document_rows(), cells, strict=True)]
    return sample.write("docs.csv", rows)


def test_no_header(sample):
    sample.assert_clean(sample.read(links=sample.link_rows()[1:]))


def test_no_header_and_a_column_of_weights(sample):
    sample.assert_clean(sample.read(links=[[*row, "0.5"] for row in sample.link_rows()[1:]]))


def test_unknown_first_link_is_not_a_header(sample):
    with pytest.warns(DroppedInputWarning, match="'P98', 'p99'"):
        sample.assert_clean(sample.read(links=[["P98", "p99"], *sample.link_rows()[1:]]))


def test_unfamiliar_header_is_noticed(sample):
    corpus = sample.read(links=[["paper", "reference"], *sample.link_rows()[1:]])
    sample.assert_clean(corpus)
    assert re.match("'paper', 'reference' in .* header, of the source and the t", corpus.notices[0])


@pytest.mark.parametrize(
    "header",
    [
        ["cited_paper_id", "citing_paper_id"],
        ["Cited paper", "Citing paper"],
        ["ToNodeID", "FromNodeID"],
        ["id_target", "id_source"],
    ],
)
def test_longer_names_give_the_direction(sample, header):
    rows = [row[::-1] for row in sample.link_rows()[1:]]
    sample.assert_clean(sample.read(links=[header, *rows]))
    frame = pd.DataFrame(rows, columns=header)
    sample.assert_clean(read(sample.folder / "docs.csv", frame))


@pytest.mark.parametrize("tail", ["", " 0.5", " {}", " {'weight': 2, 'kind': 'a b'}"])
def test_spaces_as_the_delimiter(sample, tail):
    sample.assert_clean(
        sample.read(links="".join(f"{a} {b}{tail}\n" for a, b in sample.link_rows()[1:]))
    )


def test_weights_that_could_be_neighbours_need_a_header(sample, refused):
    sample.ids = list("123456")
    rows = [[*row, "1"] for row in sample.link_rows()[1:]]
    sample.assert_clean(sample.read(links=[["node1", "node2", "Weight"], *rows]))
    sample.assert_clean(sample.read(links=rows))
    with refused("3 fields"):  # each document with two neighbours, or weights
        sample.read(links=[["1", "2", "3"], ["2", "3", "4"], ["3", "4", "1"]])


def test_what_may_be_the_header_of_pandas_is_noticed(sample):
    sample.ids = list("012345")
    corpus = sample.read(links=pd.DataFrame(sample.pairs).to_csv(index=False))
    assert "if it is pandas' header" in corpus.notices[-1]


def test_a_table_numbered_from_0_doubts_links_that_never_name_0(sample):
    with pytest.warns(DroppedInputWarning, match="numbered from 0 and no link names 0"):
        read(pd.DataFrame({"text": sample.texts}), [(1, 2), (2, 3)])


def test_header_chooses_the_columns(sample):
    rows = [[number, b, a] for number, (a, b) in enumerate(sample.link_rows()[1:])]
    sample.assert_clean(sample.read(links=[["My links"], ["", "Cited_ID", "Citing_ID"], *rows]))


def test_redundant_links(sample):
    extra = [["p2", "p1"], ["p2", "p1"], ["p1", "p2"], ["p4", "p5"], ["p3", "p3"]]
    corpus = sample.read(links=sample.link_rows() + extra)
    assert (corpus.num_links, len(corpus.directed_links)) == (7, 9)
    assert corpus.notices == (
        "2 repeated links counted once",
        "2 reversed links merged with the other direction",
        "1 self link dropped",
    )


def test_unknown_ids(sample):
    with pytest.warns(DroppedInputWarning):
        corpus = sample.read(links=[*sample.link_rows(), ["p1", "x"], ["y", "p2"], ["x", "y"]])
    sample.assert_clean(corpus)
    assert corpus.notices == ("3 links dropped for naming 2 unknown ids: 'x', 'y'",)


def test_incomplete_link(sample):
    with pytest.warns(DroppedInputWarning, match="1 link dropped for lacking.*line 9"):
        sample.assert_clean(sample.read(links=[*sample.link_rows(), ["p1", ""]]))


def test_dois_ignore_case_and_the_resolver(sample):
    sample.ids = [f"10.1234/ABC.{number}" for number in range(6)]
    links = [[f"https://doi.org/{a}", b.lower()] for a, b in sample.link_rows()[1:]]
    sample.assert_clean(sample.read(links=links))


def test_other_ids_keep_their_case(sample):
    sample.ids = ["a", "A", "b", "B", "c", "C"]
    sample.assert_clean(sample.read())


@pytest.mark.parametrize(
    ("first", "shift", "message"),
    [
        (0, 1, "6 is unknown and 0 is never used.*look 1-based"),
        (1, -1, "0 is unknown and 6 is never used.*look 0-based"),
    ],
)
def test_links_that_are_off_by_one(sample, first, shift, message, refused):
    sample.ids = [str(first + row) for row in range(6)]
    sample.assert_clean(sample.read())
    with refused(message):
        sample.read(links=[[first + shift + end for end in pair] for pair in sample.pairs])


@pytest.mark.parametrize(
    ("links", "message"),
    [
        ("source,target\nq1,q2\n", "0 of 1 link match.*'q1', 'q2'.*ids look like 'p1'"),
        ("p1\n", "line 1 has 1 field"),
        ("p1 p2 p3\n", "line 1 has 3 fields"),
        ("p1,p2,p3\n", "line 1 has 3 fields"),
        ("source,target\np1,p2\np2,p3,p4\n", "line 3 has 3 fields"),
        ("source,target\n", "holds no links"),
        ("", "holds no links"),
    ],
)
def test_refusals(sample, links, message, refused):
    with refused(message):
        sample.read(links=links)


@pytest.mark.parametrize(
    "join",
    [
        *(mark.join for mark in ("; ", ",", "|", "\n", " ")),
        *(str, json.dumps, lambda ids: f"[{'; '.join(ids)}]"),
    ],
)
def test_references_column(sample, join):
    corpus = read(with_references(sample, join), links_column="references")
    sample.assert_clean(corpus)
    assert corpus.notices == ()


def test_references_to_ids_that_hold_the_separator(sample):
    sample.ids = [f"10.1234/(SICI){number}.0.CO;2-X" for number in range(6)]
    sample.assert_clean(read(with_references(sample, ";".join), links_column="references"))


def test_references_mostly_to_other_documents(sample):
    path = with_references(sample, lambda ids: ";".join([*ids, *map(str, range(100))]))
    with pytest.warns(DroppedInputWarning, match="600 links dropped"):
        sample.assert_clean(read(path, links_column="references"))


def test_references_as_json_lists(sample):
    rows = zip(sample.ids, sample.texts, references(sample), strict=True)
    lines = [json.dumps({"id": i, "text": text, "cites": cites or None}) for i, text, cites in rows]
    sample.assert_clean(read(sample.write("docs.jsonl", "\n".join(lines)), links_column="cites"))


def test_an_empty_references_column_is_noticed(sample):
    corpus = read(with_references(sample, lambda _: ""), links_column="references")
    assert "(--links-column) is empty" in corpus.notices[0]


def test_unused_references_column_is_noticed(sample):
    corpus = read(with_references(sample, ";".join))
    assert corpus.num_links == 0
    assert "'references', set links_column= (--links-column)" in corpus.notices[0]
