"""What a corpus keeps beside its counts."""

import numpy as np
import pandas as pd
import pytest

from jaxnrt import LDA, Corpus, load, read
from jaxnrt.cli import main
from jaxnrt.corpus.splits import hold_out_tokens, split_documents
from tests import planted
from tests.conftest import YEARS


def test_columns_are_kept_as_text_under_the_names_asked_for(sample):
    rows = sample.document_rows()
    rows[2][2] = ""
    metadata = sample.read(rows, metadata_columns=["Year", "text"]).metadata
    assert metadata.to_dict("list") == {"Year": ["1999", "", *YEARS[2:]], "text": sample.texts}
    assert isinstance(metadata.index, pd.RangeIndex)


def test_a_missing_column_is_refused(sample, refused):
    with refused("no column 'month'.*'year'"):
        sample.read(metadata_columns="month")


def test_other_columns_are_not_kept_and_counts_have_no_titles(sample):
    private = dict.fromkeys(["name", "source", "from", "user", "display_name", "date"], "x 2001")
    frame = pd.DataFrame({"id": sample.ids, "text": sample.texts, **private})
    frame["YEAR"] = list(map(int, YEARS))
    for corpus in (sample.read(), read(frame)):
        assert corpus.metadata.to_dict("list") == {"year": YEARS}
    assert (
        read(frame.drop(columns="YEAR")).metadata.shape
        == Corpus(np.eye(6)).metadata.shape
        == (6, 0)
    )
    assert Corpus(np.eye(6)).titles is None


def test_a_plain_table_keeps_the_columns_with_usual_names(sample):
    frame = pd.DataFrame({"id": sample.ids, "text": sample.texts, "Paper Title": "On <i>tides</i>"})
    frame = frame.assign(Journal="Tides", Author="Quill, A. and Pen, B.", Keywords="silt,neap tide")
    frame = frame.assign(DOI="https://doi.org/10.5555/x", publicationYear=list(map(int, YEARS)))
    path = sample.write("docs.csv", frame.to_csv(index=False))
    for source in frame, path:
        corpus = read(source, sample.write("links.csv", sample.link_rows()))
        sample.assert_clean(corpus)
        assert corpus.details.works is None
        assert corpus.metadata.iloc[0].to_dict() == {
            **{"title": "On tides", "year": "1999", "authors": "Quill, A.; Pen, B."},
            **{"venue": "Tides", "doi": "10.5555/x", "keywords": "silt; neap tide"},
        }
    assert read(path, metadata_columns="Venue").metadata["Venue"][0] == "Tides"
    assert "venue" not in read(path, text_columns="journal").metadata


def test_rows_that_differ_only_in_such_columns_count_once(sample):
    first = sample.write("a.csv", "id,text\np1,river\np2,boat\n")
    second = sample.write("b.csv", "id,text,title\np1,river,Rivers\np1,river,Streams\n")
    assert read([first, second]).metadata.to_dict("list") == {"title": ["Rivers", ""]}


def test_titles_are_the_start_of_the_first_text(sample):
    assert sample.read(text_columns=["year", "text"]).titles == tuple(YEARS)
    short, missing, long = Corpus.from_texts([" River\n\tboat ", None, "violin " * 500]).titles
    assert (short, missing, len(long), long[-1]) == ("River boat", "", 160, "…")


def test_splits_keep_titles_and_metadata(sample):
    corpus = sample.read(metadata_columns=["id"])
    hidden = split_documents(corpus, np.arange(6) % 3 == 1).test
    assert hidden.titles == (sample.texts[1], sample.texts[4])
    assert hidden.metadata.to_dict() == {"id": {0: "p2", 1: "p5"}, "year": {0: "2000", 1: "2003"}}
    train, _ = hold_out_tokens(corpus, random_state=0)
    assert train.titles == corpus.titles
    assert train.metadata.equals(corpus.metadata)


def with_columns(sample, **columns):
    return pd.DataFrame({"id": sample.ids, "text": sample.texts, **columns})


def test_authors_and_venues_come_from_the_columns_that_are_named(sample, refused):
    frame = with_columns(sample, Author="Nobody", Journal="Nowhere", who="Quill, A.;Pen, B.")
    frame["held.at"] = "Tides"
    export = frame.drop(columns=["id", "text"]).assign(Title=sample.texts, Abstract="silt")
    for source in frame, export, sample.write("docs.csv", frame.to_csv(index=False)):
        metadata = read(source, author_column="WHO", venue_column="held.at").metadata
        assert list(metadata.loc[0, ["authors", "venue"]]) == ["Quill, A.; Pen, B.", "Tides"]
    with refused("no column 'by'.*--author-column.*'who'"):
        read(frame, author_column="by")


def test_a_conference_is_the_venue_only_in_a_table_of_papers(sample):
    frame = with_columns(sample, Conference="Tides")
    assert "venue" not in read(frame).metadata
    assert read(frame.assign(Title="On silt")).metadata["venue"][0] == "Tides"


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["silt, neap\ntide", "mud, sand"], "silt; neap tide"),
        (["silt, mud", "sand, clay", "rope; hemp"], "silt; mud"),
        (["Tides, neap; silt", "mud; sand"], "Tides, neap; silt"),
        (["Tides, neap\nsilt", "mud\nsand"], "Tides, neap; silt"),
    ],
)
def test_keywords_are_divided_as_most_of_their_column_is(cells, first, sample):
    frame = with_columns(sample, Keywords=(cells + [""] * 6)[:6])
    assert read(frame).metadata["keywords"][0] == first


def test_an_index_gives_keywords_only_to_a_file_without_the_authors_own(sample):
    frame = with_columns(sample, index_keywords="Sediments; Article", author_keywords="")
    assert set(read(frame).metadata["keywords"]) == {"Sediments; Article"}
    frame.loc[0, "author_keywords"] = "silt"
    assert list(read(frame).metadata["keywords"]) == ["silt", *[""] * 5]
    mesh = "PMID- 1\nTI  - Silt\nMH  - *Rivers\nMH  - Sediments/*analysis/toxicity\n"
    assert read(sample.write("a.nbib", mesh)).metadata["keywords"][0] == "Rivers; Sediments"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("scopus.csv", 'Title,EID,Cited by\nSilt,2-s2.0-1,"1,204"\n'),
        ("lens.csv", "Lens ID,Title,Citing Works Count\n0-1,Silt,1204.0\n"),
        ("dimensions.csv", "Publication ID,Title,PubYear,Times cited\npub.1,Silt,2001,1204\n"),
        ("a.jsonl", '{"id":"W1","title":"Silt","referenced_works":[],"cited_by_count":1204}\n'),
        ("a.jsonl", '{"paperId":"1","title":"Silt","abstract":"Mud","citationCount":1204}\n'),
        ("wos.txt", "FN Clarivate\nVR 1.0\nPT J\nTI Silt\nTC 1204\nZ9 1300\nUT WOS:1\nER\n"),
        ("a.ris", "TY  - JOUR\nTI  - Silt\nN1  - Cited By :1204\nN1  - Export Date: 1 May\nER  -"),
        ("a.ris", "TY  - JOUR\nTI  - Silt\nN1  - Export Date: 1 May; Cited By: 1204\nER  -"),
        (
            "a.ris",
            "TY  - JOUR\nTI  - Silt\nN1  - Times Cited in Web of Science Core Collection:  1204\n"
            "Total Times Cited:  1300\nER  -",
        ),
        ("a.bib", "@article{a, title={Silt}, note={cited By 1204}}"),
        ("a.bib", "@article{a, title={Silt}, Times-Cited = {{1204}}}"),
    ],
)
def test_the_databases_own_count_of_citations_is_read(name, content, sample):
    assert list(read(sample.write(name, content)).metadata["database_citations"]) == ["1204"]


def test_citing_documents_and_remarks_are_no_count(sample):
    assert (
        "database_citations" not in read(with_columns(sample, cited_by=["4", "1;2"] * 3)).metadata
    )
    remark = sample.write("a.bib", "@article{a, title={Silt}, note={cited by 3 reviews}}")
    assert "database_citations" not in read(remark).metadata


def test_a_model_keeps_these_columns_and_reads_new_files_in_the_same_way(sample):
    header = ["id", "text", "who", "where", "Keywords", "Times Cited"]
    rows = [[row, text, "Quill", "Tides", "a;b", 3] for row, text in enumerate(planted.texts())]
    docs = sample.write("docs.csv", [header, *rows])
    new = sample.write("new.csv", [header, ["n", "boat", "Pen", "Knots", "c;d", 0]])
    out = sample.folder / "result"
    fit = f"fit {docs} --out {out} --author-column who --venue-column where --model lda --quiet"
    for command in f"{fit} --num-samples 10", f"update {out} {new}", f"report {out}":
        assert main(command.split()) == 0
    corpus = read(docs, author_column="who", venue_column="where")
    LDA(3, num_samples=10, random_state=0).fit(corpus).save(sample.folder / "own.npz")
    for model in load(out / "model.npz"), load(sample.folder / "own.npz").update(new):
        names = "authors", "venue", "keywords", "database_citations"
        assert [model.fitted_.catalogue().field(name)[-2:] for name in names] == [
            *(["Quill", "Pen"], ["Tides", "Knots"], ["a; b", "c; d"], ["3", "0"])
        ]


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["Quill AB, Pen C, Nib D", "Ink E"], "Quill AB; Pen C; Nib D"),
        (["Ada Quill, Bo Pen, Jr. and C. Nib", "Ed Ink"], "Ada Quill; Bo Pen, Jr.; C. Nib"),
        (["van Quill, Ada B.", "Pen, Bo", "Nib, C. D."], "van Quill, Ada B."),
        (["van Quill, Ada B."], "van Quill, Ada B."),
        (["van Quill, Ada B.", "Pen, Bo; Nib, C."], "van Quill, Ada B."),
        (["Quill, A., ada@example.org; Pen, B.", "bo@example.org"], "Quill, A.; Pen, B."),
    ],
)
def test_authors_are_divided_as_most_of_their_column_is(cells, first, sample):
    assert (
        read(with_columns(sample, Authors=(cells + [""] * 6)[:6])).metadata["authors"][0] == first
    )


def test_the_venue_of_a_conference_paper_in_ris(sample):
    paper = "TY  - CONF\nTI  - Silt\nC3  - Proceedings of Ports\nJ2  - Proc. Ports\nER  -"
    assert read(sample.write("a.ris", paper)).metadata["venue"][0] == "Proceedings of Ports"


def test_a_citation_count_is_read_however_a_spreadsheet_writes_it(sample):
    cells = ["1.204E+03", "1\u202f204", "\uff11\uff12\uff10\uff14", "1.204", "0.000E+00", "#N/A"]
    counts = read(with_columns(sample, times_cited=cells)).metadata["database_citations"]
    assert list(counts) == [*["1204"] * 4, "0", ""]
