import bz2
import csv
import gzip
import io
import json
import lzma
import re
import unicodedata
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from jaxnrt import read
from jaxnrt.corpus import Corpus

ENGLISH = "river boat harbour sail anchor violin cello concert piano"
HINDI = "नदी नाव बंदरगाह पाल लंगर वायलिन सारंगी संगीत पियानो"
FRENCH = "rivière péniche jetée mât écluse mélodie chœur récital flûte"
CHINESE = "河流 船 港口 帆 锚 小提琴 大提琴 音乐会 钢琴"


def translate(sample, language):
    words = dict(zip(ENGLISH.split(), language.split(), strict=True))
    sample.texts = [re.sub(r"\w+", lambda word: words[word[0].lower()], t) for t in sample.texts]
    return words


def zipped(data, *names):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in names or ("docs.csv", "__MACOSX/._docs.csv"):
            archive.writestr(name, data)
    return packed.getvalue()


def test_clean_files(sample):
    corpus = sample.read()
    sample.assert_clean(corpus)
    assert corpus.notices == ()


@pytest.mark.parametrize("prefix", ["", "\ufeff", "\n\n", "# exported today\n", "sep=;\n"])
@pytest.mark.parametrize(
    "dialect",
    [
        {"delimiter": ";"},
        {"delimiter": "\t"},
        {"lineterminator": "\r\n", "quoting": csv.QUOTE_ALL},
        {"lineterminator": "\r"},
    ],
)
def test_dialects(sample, prefix, dialect):
    documents = prefix + sample.as_csv(sample.document_rows(), **dialect)
    sample.assert_clean(
        sample.read(documents, prefix + sample.as_csv(sample.link_rows(), **dialect))
    )


@pytest.mark.parametrize(
    ("suffix", "compress"),
    [("gz", gzip.compress), ("bz2", bz2.compress), ("xz", lzma.compress), ("zip", zipped)],
)
def test_compressed(sample, suffix, compress, refused):
    packed = compress(sample.as_csv(sample.document_rows()).encode())
    sample.assert_clean(sample.read(packed, name=f"docs.csv.{suffix}"))
    with refused("cannot unpack", OSError):
        sample.read(packed[:-20], name=f"docs.csv.{suffix}")


def test_json_lines(sample):
    sample.ids = ["1", "1.0", "1e5", "9007199254740993", "9007199254740992", "0.10"]
    lines = [
        f'{{"id": {name}, "text": {json.dumps(text)}, "year": {year}}}\n'
        for name, text, year in sample.document_rows()[1:]
    ]
    corpus = sample.read("".join(lines), name="docs.jsonl")
    sample.assert_clean(corpus)
    assert list(corpus.metadata) == ["year"]


def test_bars_as_the_delimiter(sample):
    sample.assert_clean(sample.read(sample.as_csv(sample.document_rows(), delimiter="|")))


@pytest.mark.parametrize("indent", [None, 1])
def test_a_json_array(sample, indent):
    header, *rows = sample.document_rows()
    objects = [dict(zip(header, row, strict=True)) for row in rows]
    sample.assert_clean(sample.read(json.dumps(objects, indent=indent), name="docs.json"))


@pytest.mark.parametrize(
    "ids", ["007 7 NA 12.0 12 null", "1e5 100000 9007199254740993 9007199254740992 True true"]
)
def test_ids_stay_text(sample, ids):
    sample.ids = ids.split()
    sample.assert_clean(sample.read())


def test_markup(sample):
    sample.ids[:2] = ["=2+2", "<i>p2</i>"]
    sample.texts[0] = "=<b>River</b> boat &amp; harbour, sail boat."
    sample.assert_clean(sample.read())


def test_line_breaks_inside_text(sample):
    sample.texts = [text.replace(", ", ",\n\n") for text in sample.texts]
    sample.assert_clean(sample.read())


def test_quotation_marks_in_unquoted_tsv(sample):
    rows = [row[:2] for row in sample.document_rows()]
    rows[1][1], rows[3][1] = '"' + rows[1][1], rows[3][1] + '"'
    sample.assert_clean(sample.read("\n".join(map("\t".join, rows))))
    rows[2][1] = '"Harbour" river anchor, anchor sail.'
    sample.assert_clean(sample.read("\n".join(map("\t".join, rows))))


def test_blank_rows(sample):
    rows = sample.document_rows()
    sample.assert_clean(sample.read([*rows[:3], [], ["", "", ""], *rows[3:], [" ", ""]]))


def test_long_text(sample):
    sample.texts[0] = "river " * 30_000
    assert sample.read().num_tokens == 30_025


def test_named_columns_are_joined(sample):
    rows = [[name, *text.split(",")] for name, text, _ in sample.document_rows()[1:]]
    table = [["Key", "Title", "Body"], *rows]
    sample.assert_clean(sample.read(table, id_column="key", text_columns=["Title", "body"]))


def test_header_may_differ_in_case_and_repeat(sample):
    header, rows = ["ID", " Text", "Year"], sample.document_rows()[1:]
    sample.assert_clean(sample.read([header, *rows[:3], header, *rows[3:]]))


def test_empty_text(sample):
    sample.texts[3] = ""
    corpus = sample.read()
    assert (corpus.ids, corpus.num_tokens, corpus.num_links) == (tuple(sample.ids), 25, 7)
    assert corpus.notices == ("1 empty document kept: 'p4'",)


def test_duplicate_id_names_physical_lines(sample, refused):
    sample.texts[0] = "river\nboat"
    with refused("duplicate id 'p3' on lines 5 and 9"):
        sample.read([*sample.document_rows(), ["p3", "sail", "2000"]])


@pytest.mark.parametrize("title", ["My papers,,", "My papers", "My papers, 2020"])
def test_title_row(sample, title, refused):
    documents = f"{title}\n" + sample.as_csv(sample.document_rows())
    with refused("line 1 is 'My papers'.*header seems to be line 2.*--skip-rows 1"):
        sample.read(documents)
    sample.assert_clean(sample.read(documents, skip_rows=1))


def test_hindi(sample):
    words = translate(sample, HINDI)
    sample.texts = [text.replace(".", "।") for text in sample.texts]
    sample.assert_clean(sample.read(), words)


def test_chinese(sample, refused):
    words = translate(sample, CHINESE)
    sample.assert_clean(sample.read(), words)
    sample.texts = [text.replace(" ", "") for text in sample.texts]
    with refused("word segmentation"):
        sample.read()


def test_decomposed_accents(sample):
    words = translate(sample, FRENCH)
    sample.texts[::2] = [unicodedata.normalize("NFD", text) for text in sample.texts[::2]]
    sample.assert_clean(sample.read(), words)


def test_other_encoding(sample, refused):
    words = translate(sample, FRENCH)
    documents = sample.as_csv(sample.document_rows()).encode("cp1252")
    with refused(r"line 2.*not valid utf-8.*encoding= \(--encoding\).*cp1252"):
        sample.read(documents)
    sample.assert_clean(sample.read(documents, encoding="cp1252"), words)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("id,sun,moon,sky\np1,0.5,0,0.25\n", {}, "look like weights.*whole counts are needed"),
        ("id,sun,moon,sky\np1,5,0,2\n", {}, "table of numbers"),
        ("id,body\np1,sun\n", {}, "no column 'text'.*--text-column.*'id', 'body'"),
        ("key,text\np1,sun\n", {}, "no column 'id'.*--id-column.*'key', 'text'"),
        ("id,text\np1,sun\n", {"links_column": "refs"}, "no column 'refs'.*--links-column"),
        ("id,text,text\np1,sun,moon\n", {}, "2 columns named 'text'"),
        ("id,text,year\np1,sun,1\n,,2\n", {}, "line 3 has no id"),
        ("id,text\np1,sun, moon\np2,sky\n", {}, "line 2 has 3 fields, not 2"),
        ("id,text,year\np1,sun\nmoon,1999\n", {}, "line 2 has 2 fields, not 3"),
        ('id,text\np1,"sun\np2,moon\n', {}, "line 2: misplaced quotation mark"),
        ("id,text\n", {}, "no documents"),
        ("", {}, "no documents"),
        ("id,text\n".encode("utf-16-le"), {}, "not utf-8 text.*--encoding"),
        ("id,text\np1,sun\n", {"encoding": "utf-9"}, "unknown encoding"),
        ("id,text\np1,sun\n", {"skip_rows": -1}, "--skip-rows"),
        ('{"id": "p1", "text": "sun"}\n{"id"\n', {}, "line 2: invalid JSON"),
        ('{"id": "p1", "text": {"en": "sun"}}\n', {}, "line 1: 'text' is"),
        ("[]", {"name": "docs.json"}, "no documents"),
        ("PK", {"name": "docs.ods"}, "save it as CSV"),
        ("PK", {"name": "docs.xls"}, "cannot be read as xls.*--format"),
        pytest.param(zipped(b"", "a", "b"), {"name": "docs.csv.zip"}, "holds 2 files", id="zip"),
    ],
)
def test_refusals(sample, content, options, message, refused):
    with refused(message):
        sample.read(content, **options)


def test_paths_that_are_not_files(tmp_path, refused):
    with refused("absent.csv does not exist", FileNotFoundError):
        read(tmp_path / "absent.csv")
    with refused("is a folder", OSError):
        read(tmp_path, format="csv")
    with refused("from_texts"):
        read(["some text"])


@settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    texts=st.lists(st.text('ab é,;\t"\n#\u2028', max_size=20), min_size=1, max_size=5),
    delimiter=st.sampled_from(",;\t"),
)
def test_any_well_formed_table_reads_as_its_texts(sample, texts, delimiter):
    texts = [*texts, "river"]
    rows = [["id", "text"], *enumerate(texts)]
    corpus = read(sample.write("docs.csv", sample.as_csv(rows, delimiter=delimiter)))
    expected = Corpus.from_texts(texts)
    assert (corpus.ids, corpus.vocabulary) == (expected.ids, expected.vocabulary)
    assert (corpus.counts != expected.counts).nnz == 0


def test_labels_stay_text_and_may_be_blank(sample):
    labels = ["007", "7", "NA", "", "a", "a"]
    rows = [["id", "text", "Class"], *zip(sample.ids, sample.texts, labels, strict=True)]
    assert sample.read(rows, labels_column="class").labels == tuple(labels)
    assert sample.read(rows).labels is None
