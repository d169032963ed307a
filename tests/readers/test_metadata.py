"""What a corpus keeps beside its counts."""

import numpy as np
import pandas as pd

from jaxnrt import Corpus, read
from jaxnrt.corpus.splits import hold_out_tokens, split_documents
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
