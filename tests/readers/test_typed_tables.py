"""Tables whose cells have types: xlsx, Parquet and DataFrames."""

import datetime
import io

import openpyxl
import pandas as pd
import pyarrow
import pytest
from pyarrow import parquet

from jaxnrt import Tokenizer, read


def xlsx(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet() if number else book.active
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def as_frame(rows):
    return pd.DataFrame(rows[1:], columns=rows[0])


def test_xlsx_ids_stay_as_they_were_typed(sample):
    typed = ["007", 7, 12.0, 1.5, datetime.datetime(2020, 3, 1), "NA"]
    sample.ids = typed
    documents, links = xlsx(sample.document_rows()), xlsx(sample.link_rows()[1:])
    sample.ids = ["007", "7", "12", "1.5", "2020-03-01", "NA"]
    sample.assert_clean(sample.read(documents, name="docs.xlsx"))
    sample.assert_clean(read(sample.folder / "docs.xlsx", sample.write("links.xlsx", links)))


def test_xlsx_with_a_title_a_margin_and_a_second_sheet(sample, refused):
    sample.texts = [text.replace(", ", "_x000D_\n") for text in sample.texts]
    rows = [["My papers"], [], *([None, *row] for row in sample.document_rows())]
    book = xlsx(rows, [["notes"]])
    with refused("row 1 is 'My papers'.*header seems to be row 3"):
        sample.read(book, name="docs.xlsx")
    corpus = sample.read(book, name="docs.xlsx", skip_rows=2)
    sample.assert_clean(corpus)
    assert "only the first sheet" in corpus.notices[0]
    with refused("the first sheet of .*no other is read.* has no column 'id'"):
        sample.read(xlsx([["notes"], ["none"]], sample.document_rows()), name="docs.xlsx")


def test_ids_that_lost_digits_are_refused(sample, refused):
    sample.ids[2] = 1234567890123456789.0
    with refused("row 4: 'id' is.*may have lost digits"):
        sample.read(xlsx(sample.document_rows()), name="docs.xlsx")
    with refused("row 0: 'id' is.*may have lost digits"):
        read(pd.DataFrame({"id": [2.0**60], "text": "sun"}))


def test_parquet_keeps_long_ids_beside_missing_values(sample):
    ids = [2**60 + row for row in range(6)]
    cited = [[ids[b] for a, b in sample.pairs if a == row] or None for row in range(6)]
    columns = {"id": ids, "text": sample.texts, "cites": cited, "parent": [None, *ids[:5]]}
    columns |= {"born": [1999.0, *[None] * 5], "day": [datetime.date(2020, 3, 1)] * 6}
    path = sample.folder / "docs.parquet"
    parquet.write_table(pyarrow.table(columns | {"vector": [[0.5, 1e30]] * 6}), path)
    corpus = read(path, links_column="cites", metadata_columns=["parent", "born", "day"])
    sample.ids = list(map(str, ids))
    sample.assert_clean(corpus)
    assert corpus.metadata.iloc[:2].to_numpy().tolist() == [
        ["", "1999", "2020-03-01"],
        [sample.ids[0], "", "2020-03-01"],
    ]


def test_parquet_with_its_ids_in_the_index(sample):
    documents, links = sample.folder / "docs.parquet", sample.folder / "links.parquet"
    sample.ids = list(range(6))
    as_frame(sample.document_rows()).drop(columns="id").rename_axis("id").to_parquet(documents)
    as_frame([["0", "1"], *sample.pairs]).to_parquet(links)
    sample.ids = list("012345")
    sample.assert_clean(read(documents, links))


def test_parquet_with_too_many_rows(sample, monkeypatch, refused):
    monkeypatch.setattr("jaxnrt.corpus.counts.MAX_DOCUMENTS", 5)
    with refused("claims 6 documents and the limit is 5"):
        sample.read(as_frame(sample.document_rows()).to_parquet(), name="docs.parquet")


@pytest.mark.parametrize("kind", ["xlsx", "Parquet"])
def test_a_file_of_another_kind(sample, kind, refused):
    with refused(f"cannot be read as {kind}.*--format"):
        sample.read(name=f"docs.{kind}")


def test_data_frames(sample):
    frame, links = as_frame(sample.document_rows()), as_frame(sample.link_rows())
    links = links.assign(weight=1)[["weight", "target", "source"]]
    before = frame.copy()
    for form in frame, frame.set_index("id"), frame.set_index("id").rename_axis(None):
        sample.assert_clean(read(form, links))
    sample.assert_clean(read(frame.rename(columns={"id": "key"}), links, id_column="key"))
    assert frame.equals(before)


def test_a_frame_keeps_rows_with_missing_text():
    corpus = read(pd.DataFrame({"text": ["sun", None, pd.NA, float("nan")]}), [(0, 3)])
    assert corpus.ids == ("0", "1", "2", "3")
    assert corpus.counts.sum(axis=1).tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"id": [1, 1], "text": ["sun", "moon"]}, "duplicate id '1' on rows 0 and 1"),
        ({"id": [None, None], "text": "sun"}, "row 0 has no id"),
        ({"body": ["sun"]}, "no column 'text'.*'body'"),
        ({"text": [b"sun"]}, "make it a string"),
        ({"text": []}, "no documents"),
    ],
)
def test_bad_frames(columns, message, refused):
    with refused(message):
        read(pd.DataFrame(columns))


def test_lists_of_tokens_keep_their_spelling():
    frame = pd.DataFrame({"text": [["New York", "a"], ["C++", "New York"], None]})
    corpus = read(frame, tokenizer=Tokenizer(stop_words=None, split="lists"))
    assert corpus.vocabulary == ("C++", "New York", "a")
    assert corpus.counts.toarray().tolist() == [[0, 1, 1], [1, 1, 0], [0, 0, 0]]
