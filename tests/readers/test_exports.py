"""Exports of bibliographic databases, in every form and however they were saved again."""

import csv
import gc
import io
import json
import weakref
import zipfile

import pandas as pd
import pytest

from jaxnrt import read
from jaxnrt.corpus import Corpus
from jaxnrt.corpus.notices import DroppedInputWarning
from tests.corpus import invented_exports as invented
from tests.corpus.invented_exports import LINKS, PAPERS

EXPORTS = {
    "scopus-2021.csv": invented.scopus(PAPERS, 2021),
    "scopus-2023.csv": invented.scopus(PAPERS, 2023),
    "scopus-2025.csv": invented.scopus(PAPERS, 2025),
    "scopus.bib": invented.scopus_bibtex(PAPERS),
    "scopus.ris": invented.scopus_ris(PAPERS),
    "savedrecs.txt": invented.web_of_science(PAPERS),
    "savedrecs-tab.txt": invented.web_of_science_tab(PAPERS),
    "savedrecs.bib": invented.web_of_science_bibtex(PAPERS),
    "works.jsonl": invented.openalex_lines(PAPERS),
    "works.json": json.dumps(invented.openalex_works(PAPERS), indent=1),
    "page.json": json.dumps({"meta": {"count": 4}, "results": invented.openalex_works(PAPERS)}),
    "works.csv": invented.table(invented.openalex_works(PAPERS)),
    "lens.csv": invented.lens(PAPERS),
    "lens.jsonl": invented.lens_lines(PAPERS),
    "dimensions.csv": invented.dimensions(PAPERS),
    "pubmed.txt": invented.pubmed(PAPERS),
}
TABLES = [name for name in EXPORTS if name.endswith(".csv") and name != "dimensions.csv"]


def assert_clean(corpus, links=LINKS):
    expected = Corpus.from_texts([f"{paper.title}. {paper.abstract}" for paper in PAPERS])
    assert corpus.vocabulary == expected.vocabulary
    assert (corpus.counts != expected.counts).nnz == 0
    assert sorted(corpus.directed_links.tolist()) == links
    facts = corpus.metadata.map(str.lower)
    assert [title.lower() for title in corpus.titles] == list(facts["title"])
    assert list(facts["title"]) == [paper.title.lower() for paper in PAPERS]
    assert list(facts["year"]) == [str(paper.year) for paper in PAPERS]
    assert list(facts["doi"]) == [paper.doi.lower() for paper in PAPERS]
    assert set(facts["venue"]) == {invented.VENUE.lower()}
    first, second = facts["authors"][1].split("; ")
    assert ("de la peña" in first, "roe" in second) == (True, True)


RESAVINGS = {
    "as exported": str,
    "CRLF": lambda text: text.replace("\r\n", "\n").replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\r\n", "\n").replace("\n", "\r"),
    "blank lines": lambda text: "\n\n" + text.lstrip("\ufeff").replace("\n", "\n\n") + "\n\n",
    "lower case": str.lower,
    "twice": lambda text: f"{text}\n{text}" if text[:2] != "[\n" else text,
}


@pytest.mark.parametrize("resaving", RESAVINGS)
@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_needs_no_option(sample, name, resaving):
    corpus = read(sample.write(name, RESAVINGS[resaving](EXPORTS[name])))
    assert_clean(corpus, [] if name == "pubmed.txt" else LINKS)


@pytest.mark.parametrize("name", ["scopus.ris", "savedrecs.bib", "works.json", "lens.csv"])
def test_the_content_names_the_format(sample, name):
    assert_clean(read(sample.write("download", EXPORTS[name])))


@pytest.mark.parametrize("name", TABLES)
def test_tables_that_a_spreadsheet_or_pandas_saved_again(tmp_path, name):
    frame = pd.read_csv(io.StringIO(EXPORTS[name]))
    assert_clean(read(frame))
    frame = frame.rename(columns=str.upper).iloc[:, ::-1]
    for separator in ";\t":
        frame.to_csv(tmp_path / "again.csv", sep=separator)
        assert_clean(read(tmp_path / "again.csv"))


def test_years_that_a_spreadsheet_formatted_as_numbers(sample):
    years = "2,001", "2.004", "2\u00a0009", "2.015E+03"
    papers = [paper._replace(year=year) for paper, year in zip(PAPERS, years, strict=True)]
    assert_clean(read(sample.write("a.csv", invented.lens(papers))))


def test_the_table_of_the_site_of_openalex(sample):
    corpus = read(sample.write("works.csv", invented.openalex_site(PAPERS)))
    assert_clean(corpus, [])
    assert corpus.ids[0] == "W1"
    assert "referenced_works from its API" in corpus.notices[1]


def test_workbooks_and_parquet(tmp_path):
    names = {"TI": "Article Title", "SO": "Source Title", "AB": "Abstract", "AU": "Authors"}
    names |= {"CR": "Cited References", "PY": "Publication Year", "VL": "Volume", "DI": "DOI"}
    names |= {"BP": "Start Page", "UT": "UT (Unique WOS ID)"}
    frame = pd.DataFrame(invented.web_of_science_rows(PAPERS)).rename(columns=names)
    frame.to_excel(tmp_path / "savedrecs.xlsx", index=False)
    assert_clean(read(tmp_path / "savedrecs.xlsx"))
    works = pd.DataFrame(invented.openalex_works(PAPERS))
    assert_clean(read(works))
    works.to_parquet(tmp_path / "works.parquet")
    assert_clean(read(tmp_path / "works.parquet"))


def test_the_notices_say_what_was_taken(sample):
    assert read(sample.write("a.csv", EXPORTS["scopus-2023.csv"])).notices[0] == (
        "Scopus export: ids from 'EID', text from 'Title' and 'Abstract', years from 'Year', "
        "references from 'References'"
    )
    notice = read(sample.write("a.txt", EXPORTS["savedrecs.txt"])).notices[-1]
    assert notice.startswith("6 of 10 references cite a document of the set (4 by id or DOI, 2 by")
    assert "has no references" in read(sample.write("a.nbib", EXPORTS["pubmed.txt"])).notices[1]


@pytest.mark.parametrize("abstract", ["", "AB  - Sailing into harbour\n"])
def test_an_export_without_abstracts_gets_a_notice(sample, abstract):
    corpus = read(sample.write("a.ris", f"TY  - JOUR\nTI  - River boats\n{abstract}ER  - \n"))
    assert any("has no abstracts" in notice for notice in corpus.notices) == (not abstract)


def test_options_override_an_export(sample):
    path = sample.write("lens.csv", EXPORTS["lens.csv"])
    corpus = read(path, id_column="doi", text_columns="Abstract", metadata_columns=["Venue"])
    assert corpus.ids[:2] == (PAPERS[0].doi, "000-000-000-000-002")
    assert "apple" not in corpus.vocabulary
    assert sorted(corpus.directed_links.tolist()) == LINKS
    assert corpus.metadata["Venue"][0] == invented.VENUE
    assert read(path, links=[]).num_links == 0


def test_the_usual_columns_come_before_an_export(sample):
    rows = [row | {"text": "pruning"} for row in invented.scopus_rows(PAPERS)]
    assert read(sample.write("a.csv", invented.table(rows))).vocabulary == ("pruning",)
    rows = [row | {"id": f"p{at}"} for at, row in enumerate(invented.scopus_rows(PAPERS))]
    assert read(sample.write("a.csv", invented.table(rows))).ids[0] == "p0"


@pytest.mark.parametrize("is_padded", [False, True])
def test_rows_of_scopus_with_more_or_fewer_funding_texts(sample, is_padded):
    rows = invented.scopus_rows(PAPERS)
    rows = [list(rows[0]), *(list(row.values()) for row in rows)]
    rows[2][9:9] = ["Thanks", "More thanks"]
    del rows[3][8]
    assert_clean(
        read(sample.write("a.csv", [row + [""] * (13 - len(row)) * is_padded for row in rows]))
    )


def test_rows_of_scopus_that_were_shifted_and_then_edited_are_refused(sample, refused):
    rows = [{**row, "Remarks": "x"} for row in invented.scopus_rows(PAPERS)]
    rows[1] |= {"EID": "x", "Remarks": rows[1]["EID"]}
    with refused("line 3 has its EID in another column"):
        read(sample.write("a.csv", invented.table(rows)))


def test_a_row_of_totals_is_no_document(sample):
    with pytest.warns(DroppedInputWarning, match="1 row without an id, title or year skipped"):
        assert_clean(read(sample.write("a.csv", EXPORTS["scopus-2023.csv"] + "Total,,,,53,,,,,,")))


def test_dimensions_with_semicolons(sample):
    rows = list(csv.reader(io.StringIO(EXPORTS["dimensions.csv"])))
    assert_clean(read(sample.write("a.csv", sample.as_csv(rows, delimiter=";"))))


def test_batches_that_overlap(sample, tmp_path):
    (tmp_path / "batches").mkdir()
    batches = {"savedrecs.txt": PAPERS[:2], "savedrecs (2).txt": PAPERS[1:3]}
    batches["savedrecs (10).txt"] = PAPERS[3:]
    paths = [
        sample.write(f"batches/{name}", invented.web_of_science(batches[name])) for name in batches
    ]
    with zipfile.ZipFile(tmp_path / "batches.zip", "w") as archive:
        for path in paths:
            archive.write(path, f"inner/{path.name}")
    for source in (paths, tmp_path / "batches", tmp_path / "batches.zip"):
        corpus = read(source)
        assert_clean(corpus)
        assert "1 repeated record counted once: 'WOS:000000000000002'" in corpus.notices
    sample.write("batches/search terms.txt", "apples or pears")
    with pytest.warns(DroppedInputWarning, match="1 file of other kinds skipped: 'search terms"):
        assert_clean(read(tmp_path / "batches"))


def test_exports_of_several_databases(sample):
    first = sample.write("a.txt", invented.pubmed(PAPERS[:3]))
    corpus = read([first, sample.write("b.csv", invented.lens(PAPERS))])
    assert_clean(corpus)
    assert corpus.ids == ("1", "2", "3", "000-000-000-000-004")


@pytest.mark.parametrize(
    ("changes", "size"),
    [
        ({"title": f"RETRACTED: {PAPERS[0].title}"}, 1),
        ({"doi": "", "surname": "", "initial": ""}, 1),
        ({"doi": "", "surname": "Other"}, 2),
        ({"doi": "10.5555/journal"}, 2),
        ({"title": "Another chapter of the book", "surname": "Other"}, 2),
    ],
)
def test_a_paper_that_two_databases_describe_differently(sample, changes, size):
    other = invented.lens([PAPERS[0]._replace(**changes)]).replace("; J Roe", "")
    files = sample.write("a.csv", invented.scopus(PAPERS[:1])), sample.write("b.csv", other)
    assert len(read(files)) == size


def test_two_ids_of_one_database_are_two_documents(sample):
    twins = [PAPERS[0], PAPERS[0]._replace(number=7), PAPERS[1]]
    corpus = read(sample.write("a.csv", invented.scopus(twins)), id_column="DOI")
    assert corpus.ids[:2] == ("10.5555/orc.1", "10.5555/orc.1 (2)")
    assert corpus.num_links == 0
    assert corpus.notices[-1].startswith("1 ambiguous reference left out")


def test_bibtex_as_people_write_it(sample):
    corpus = read(
        sample.write(
            "own.bib",
            '@string{pom = "Pomology"}\n@comment{no entry}\n'
            '@article{key,\n title = "The {DNA} of {\\"A}pfel",\n journal = pom, year = 1999,\n'
            "% note = {half,\n abstract = {Yields rose 5\\% in \\emph{cold}\n years}}\n"
            "@book{key, title = {Cider}, date = {2003-05}}\n",
        )
    )
    assert corpus.ids == ("key", "key (2)")
    assert corpus.titles == ("The DNA of Äpfel", "Cider")
    assert corpus.metadata[["year", "venue"]].to_numpy().tolist() == [
        ["1999", "Pomology"],
        ["2003", ""],
    ]
    assert corpus.vocabulary == ("cider", "cold", "dna", "rose", "years", "yields", "äpfel")


def test_bibtex_that_was_wrapped_inside_an_escape(sample):
    entry = "@article{a,\n title = {Cider \\\n   { and perry},\n year = {1999}}\n"
    assert read(sample.write("a.bib", entry)).vocabulary == ("cider", "perry")


def test_an_address_that_is_glued_to_the_line_before(sample):
    assert "\nUR  - http" in EXPORTS["scopus.ris"]
    corpus = read(sample.write("a.ris", EXPORTS["scopus.ris"].replace("\nUR  - ", "UR  - ")))
    assert corpus.ids == read(sample.write("b.ris", EXPORTS["scopus.ris"])).ids
    assert_clean(corpus)


def test_a_file_that_was_cut_short_warns(sample):
    with pytest.warns(DroppedInputWarning, match="ends inside the record of line"):
        assert len(read(sample.write("a.txt", EXPORTS["savedrecs.txt"][:-40]))) == 4


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.bib", EXPORTS["savedrecs.bib"][:-30], r"line \d+: the entry cannot be read"),
        ("scopus.txt", "Scopus\nEXPORT DATE: 1 May 2023\n\nRoe J.\n", "plain text.*export CSV"),
        ("a.xml", '<?xml version="1.0"?>\n<PubmedArticleSet>', "as PubMed's XML.*download it"),
        ("a.xml", '<?xml version="1.0"?>\n<xml><records>', "not a table but XML"),
        ("a.ris", "Nothing here", "no record that begins with the tag TY"),
        ("a.json", EXPORTS["works.json"][:-30], r"line \d\d+: invalid JSON"),
        ("a.json", '{"id": 1, "abstract_inverted_index": {"a": [null]}}', "list of positions"),
        ("a.csv", "EID,Title\n2-s2.0-1,\n", "no titles or abstracts"),
        ("a.txt", EXPORTS["savedrecs.txt"].encode("utf-16"), "encoding="),
    ],
    ids=lambda value: value[:8] if isinstance(value, str) else "bytes",
)
def test_refusals(sample, refused, name, content, message):
    with refused(message):
        read(sample.write(name, content))


def test_an_export_is_not_joined_to_a_plain_table(sample, refused):
    files = (
        sample.write("a.csv", EXPORTS["lens.csv"]),
        sample.write("b.csv", sample.document_rows()),
    )
    with refused("b.csv is no export"):
        read(files)


def test_the_garbage_collector_is_left_as_it_was_after_an_error(tmp_path):
    usual = gc.get_threshold()
    with pytest.raises(FileNotFoundError):
        read(tmp_path / "absent.csv")
    assert gc.get_threshold() == usual


def test_the_cycles_that_a_parser_leaves_are_freed_while_reading(tmp_path, monkeypatch):
    nodes, alive = weakref.WeakSet(), []

    class Node:
        def __init__(self):
            self.parent = self

    def parse(text):
        nodes.update(Node() for _ in range(5000))
        alive.append(len(nodes))
        return text

    monkeypatch.setattr("jaxnrt.readers.export_files.latex_text", parse)
    entries = (rf"@article{{k{n}, title={{\emph{{Tides}} of {'ab'[n % 2]}ay}}}}" for n in range(20))
    (tmp_path / "papers.bib").write_text("\n".join(entries))
    read(tmp_path / "papers.bib")
    assert len(alive) == 20
    assert max(alive) < 50_000
