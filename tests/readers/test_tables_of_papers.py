"""Tables with the usual names of columns, the answers of APIs, PubMed's XML and mailboxes."""

import gzip
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from jaxnrt import read
from jaxnrt.corpus import Corpus
from jaxnrt.corpus.notices import DroppedInputWarning
from jaxnrt.readers.new_documents import read_as_fitted, read_new_documents

FOLDER = Path(__file__).parent / "tables"
TITLES = [
    "Tide tables for small harbours",
    "Mooring ropes under winter storms",
    "Lantern signals along foggy coasts",
]
ABSTRACTS = [
    "Harbour pilots record tides, currents and sandbanks.",
    "Hemp ropes fray when storms strain the moorings.",
    "Keepers flash lanterns to warn boats in fog.",
]
YEARS, DOIS = ["2018", "2019", "2020"], [f"10.5555/tide.{number}" for number in (1, 2, 3)]
LINKS = [[1, 0], [2, 0], [2, 1]]


def assert_clean(corpus, links=LINKS, abstracts=ABSTRACTS):
    expected = Corpus.from_texts(list(map(". ".join, zip(TITLES, abstracts, strict=True))))
    assert corpus.vocabulary == expected.vocabulary
    assert (corpus.counts != expected.counts).nnz == 0
    assert list(corpus.metadata["title"].str.capitalize()) == TITLES
    assert list(corpus.metadata["year"]) == YEARS
    assert sorted(corpus.directed_links.tolist()) == links


def has_notice(corpus, text):
    return any(text in notice for notice in corpus.notices)


def papers(**columns):
    return pd.DataFrame({"Title": TITLES, "Abstract": ABSTRACTS, "Year": YEARS, **columns})


def saved(sample, frame, name="papers.csv"):
    return sample.write(name, frame.to_csv(index=False))


@pytest.mark.parametrize(
    "name",
    [
        *("merged_cr_raw.xlsx", "merged_na_ids.xlsx", "scopus_initials_first.csv"),
        *("scopus_titles_header.csv", "lens_patents.jsonl", "lens_api_page.json", "pubmed.xml"),
        *("semantic_scholar_page.json", "semantic_scholar.jsonl", "openalex_folder"),
    ],
)
def test_papers_with_references(name):
    corpus = read(FOLDER / name)
    assert_clean(corpus)
    assert len(corpus.notices) == 3  # the columns taken, the stop words and the references found


@pytest.mark.parametrize(
    ("name", "first_id", "taken"),
    [
        ("savedrecs.xls", "WOS:000000000000001", "'Article Title' and 'Abstract'"),
        ("zotero.csv", "KEY00000", "ids from 'Key', text from 'Title' and 'Abstract Note'"),
        ("ieee_plain.csv", DOIS[0], "ids from 'DOI', text from 'Document Title'"),
        ("ieee_inner_quotes.csv", DOIS[0], "years from 'Publication Year'"),
        ("arxiv.jsonl", "1801.00000", "years from 'versions.created'"),
        ("openalex_default_columns.csv", "no-id-", "ids made up"),
        ("ebsco_notice.ris", "no-id-", "text from 'T1' and 'AB'"),
    ],
)
def test_papers_without_references(name, first_id, taken):
    corpus = read(FOLDER / name)
    assert_clean(corpus, [])
    assert (corpus.ids[0].startswith(first_id), taken in corpus.notices[0]) == (True, True)


@pytest.mark.parametrize(
    ("name", "column", "value"),
    [
        ("ebsco_notice.ris", "doi", DOIS[0]),
        ("scopus_initials_first.csv", "authors", "Quill, Ada"),
        ("ieee_inner_quotes.csv", "venue", 'Meeting on "Boats and Buoys"'),
        ("lens_api_page.json", "authors", "Quill, Ada"),
        ("lens_api_page.json", "doi", DOIS[0]),
    ],
)
def test_details(name, column, value):
    assert read(FOLDER / name).metadata[column][0] == value


def test_made_up_ids_stay_those_of_earlier_versions():
    assert read(FOLDER / "ebsco_notice.ris").ids[0] == "no-id-69db322178b6"
    assert read(FOLDER / "na_abstract.ris").ids[0] == "no-id-e71bec73b663"


@pytest.mark.parametrize("options", [{}, {"id_column": "DI", "links_column": "CR_raw"}])
def test_a_missing_value_of_r_is_no_id_and_no_reference(options):
    corpus = read(FOLDER / "merged_na_hub.xlsx", **options)
    assert (len(corpus), corpus.directed_links.tolist()) == (4, LINKS)


def test_a_missing_value_of_r_is_no_abstract():
    corpus = read(FOLDER / "na_abstract.ris")
    assert_clean(corpus, [], [""] * 3)
    assert has_notice(corpus, "has no abstracts")


def test_closed_abstracts_are_counted():
    corpus = read(FOLDER / "openalex_closed_abstracts.csv")
    assert_clean(corpus, abstracts=[ABSTRACTS[0], "", ""])
    assert has_notice(corpus, "no abstract in 2 of 3 documents")


def test_a_cell_that_was_cut(sample):
    with pytest.warns(DroppedInputWarning, match="1 cell of references cut at 30,000.*line 4"):
        assert_clean(read(FOLDER / "openalex_cut_cell.csv"), [[1, 0]])
    cut = "x" * (32_767 - len("; 2; 1")) + "; 2; 1"  # perhaps of 17
    with pytest.warns(DroppedInputWarning, match="cut at 32,767"):
        assert_clean(read(papers(id=[1, 2, 3], References=["", "", cut])), [[2, 1]])


def test_the_text_export_of_openalex():
    corpus = read(FOLDER / "openalex_text_export.txt")
    assert_clean(corpus, [], [""] * 3)
    assert has_notice(corpus, "referenced_works from its API")
    assert not has_notice(corpus, "Web of Science")
    assert not has_notice(corpus, "Full Record")


@pytest.mark.parametrize("flatten", [pd.DataFrame, pd.json_normalize])
@pytest.mark.parametrize("pattern", ["openalex_folder/W*", "semantic*.jsonl", "lens_patents*"])
def test_objects_that_went_through_pandas(sample, pattern, flatten):
    texts = [path.read_text() for path in sorted(FOLDER.glob(pattern))]
    frame = flatten(list(map(json.loads, texts if texts[1:] else texts[0].splitlines())))
    assert_clean(read(frame))
    assert_clean(read(saved(sample, frame)))


def test_backslashes_before_quotation_marks():
    abstracts = [f"The old way. {abstract}" for abstract in ABSTRACTS]
    assert_clean(read(FOLDER / "r_backslash_quotes.csv"), abstracts=abstracts)


def test_undoubled_quotation_marks_that_shift_a_row_are_refused(sample, refused):
    with refused("line 2: misplaced quotation mark"):
        read(sample.write("a.csv", 'Title,Abstract\n"On "ebb","flow" and silt","Tides"\n'))


def test_cochrane(refused):
    with refused("not a table but the Cochrane.*export CSV, Excel, RIS or BibTeX"):
        read(FOLDER / "cochrane.txt")


@pytest.mark.parametrize(
    ("header", "first_id"),
    [
        ("key,title,abstract,year,authors,journal,doi,keywords", "k0"),  # Rayyan
        ("Covidence #,Title,Abstract,Published Year,Authors,Journal,DOI,Keywords", "k0"),
        ("Key,Title,Abstract Note,Publication Year,Author,Publication Title,DOI,Manual Tags", "k0"),
        (
            "x,Document.Title,Abstract,Publication.Year,Authors,Source.title,DOI,Author.Keywords",
            DOIS[0],
        ),
        ("id,Título,Resumen,Año,Autores,venue,doi,keywords", "k0"),
        ("paper_id,title,summary,published,authors,journal,doi,keywords", "k0"),
    ],
)
def test_usual_names(sample, header, first_id):
    rows = [
        [f"k{row}", *facts, "Quill, A. and Pen, B.", "Tides", DOIS[row], "silt;neap tide"]
        for row, facts in enumerate(zip(TITLES, ABSTRACTS, YEARS, strict=True))
    ]
    for above in [], [["My search", "1 May"]]:
        corpus = read(sample.write("a.csv", [*above, header.split(","), *rows]))
        assert_clean(corpus, [])
        assert corpus.ids[0] == first_id
        details = ["Quill, A.; Pen, B.", "Tides", DOIS[0], "silt; neap tide"]
        assert list(corpus.metadata.loc[0, ["authors", "venue", "doi", "keywords"]]) == details


@pytest.mark.parametrize("separator", ["; ", ",", ", ", "|", "\n"])
@pytest.mark.parametrize("ids", [["p1", "p2", "p3"], ["tide", "rope", "lamp"], DOIS])
def test_references_that_are_ids(sample, ids, separator):
    cells = ["", ids[0], separator.join(["other", *ids[:2]])]
    assert_clean(read(saved(sample, papers(id=ids, references=cells))))


def test_counts_of_references_are_no_links():
    assert_clean(read(papers(id=[1, 2, 3], References=[2, 0, 1])), [])


def test_a_title_beside_an_unknown_column_is_not_taken_for_the_text(sample, refused):
    with refused("no column 'text'.*'plot'"):
        read(sample.write("a.csv", "id,title,plot\n1,Tides,Pilots record them\n"))


def test_a_row_of_a_plain_table_is_no_header(sample):
    corpus = read(sample.write("a.csv", ",id,text,section\n0,p1,river,abstract\n1,p2,boat,title\n"))
    assert corpus.ids == ("p1", "p2")


def test_a_sum_of_years_is_no_paper(sample):
    path = sample.write("a.csv", papers(Authors="Quill").to_csv(index=False) + ",,6057,Total\n")
    with pytest.warns(DroppedInputWarning, match="1 row without an id, title or year skipped"):
        assert_clean(read(path), [])


@pytest.mark.parametrize("name", ["a.mbox", "a.bib"])
def test_an_empty_file(sample, refused, name):
    with refused("holds no documents"):
        read(sample.write(name, ""))


def test_named_ids_and_texts_keep_a_table_plain(refused):
    options = {"id_column": "Key", "text_columns": ["Title", "Abstract"]}
    corpus = read(papers(Key=["NA", "b", "c"], References=["", "NA", ""]), **options)
    assert (corpus.ids[0], corpus.num_links, corpus.details.works) == ("NA", 0, None)
    with refused("duplicate id 'a'"):
        read(papers(Key=["a", "a", "c"]), **options)


def test_which_rows_are_one_paper(sample):
    twice = pd.concat([papers(Authors="Quill", DOI=DOIS)] * 2)
    assert_clean(read(twice.assign(Key=list("abcdef"))), [])
    assert len(read(twice.assign(id=list("abcdef")))) == 6
    assert len(read(pd.DataFrame({"abstract": [*ABSTRACTS, ABSTRACTS[0]]}))) == 3
    numbered = papers(id=[1, 2, 1])
    files = saved(sample, numbered[:2], "a.csv"), saved(sample, numbered[2:], "b.csv")
    assert read(files).ids == ("1", "2", "1 (2)")


def test_tables_of_papers_beside_an_export_join_it(sample):
    (folder := sample.folder / "search").mkdir()
    for name in "ieee_plain.csv", "savedrecs.xls", "scopus_initials_first.csv":
        shutil.copy(FOLDER / name, folder)
    sample.write("search/terms.csv", "term,hits\nsilt,3\n")
    with pytest.warns(DroppedInputWarning, match="1 file of other kinds skipped: 'terms.csv'"):
        corpus = read(folder)
    assert_clean(corpus)
    assert (corpus.ids[0], has_notice(corpus, "6 repeated records")) == ("2-s2.0-900000", True)


def test_new_papers_cite_those_of_a_fit(sample):
    *old, new = (FOLDER / "semantic_scholar.jsonl").read_text().splitlines()
    known = read(sample.write("old.jsonl", "\n".join(old)))
    line = json.dumps(json.loads(new) | {"authors": [{"authorId": "1", "name": "Cleo Tansy"}]})
    found = read_new_documents(sample.write("new.jsonl", line), known)
    assert found.linked_to.toarray().tolist() == [[1, 1]]
    table, _ = read_as_fitted(
        sample.folder / "new.jsonl", known, False, optional_columns=["authors"]
    )
    assert table.metadata["authors"] == ["Cleo Tansy"]


def test_other_answers_of_semantic_scholar(sample):
    works = list(map(json.loads, (FOLDER / "semantic_scholar.jsonl").read_text().splitlines()))
    works[0] |= {"externalIds": {"MAG": "7", "DOI": DOIS[0]}, "journal": {"name": "Tides"}}
    works[0]["references"] = [{"paperId": None, "title": "Unresolved"}]
    citing = {"offset": 0, "data": [{"citingPaper": work} for work in works]}
    for answer in [None, *works], citing, {"recommendedPapers": works}:
        corpus = read(sample.write("a.json", json.dumps(answer)))
        assert_clean(corpus)
        assert list(corpus.metadata.loc[0, ["doi", "venue"]]) == [DOIS[0], "Tides"]


def test_the_year_of_a_preprint_is_that_of_its_first_version():
    versions = [{"created": "Mon, 1 Jan 2018"}, {"created": "Tue, 1 Jan 2019"}]
    work = {"id": "1801.1", "title": "Tides", "abstract": "Silt", "update_date": "2021-01-01"}
    work |= {"versions": versions, "authors_parsed": [["Quill", "Ada", ""], ["Pen", "B.", ""]]}
    metadata = read(pd.DataFrame([work])).metadata
    assert list(metadata.loc[0, ["year", "authors"]]) == ["2018", "Quill, Ada; Pen, B."]


def test_a_patent_has_its_english_title():
    titles = [{"text": "Gezeiten", "lang": "de"}, {"text": "Tides", "lang": "en"}]
    frame = pd.DataFrame([{"lens_id": "1", "biblio": {"invention_title": titles}}])
    assert read(frame).titles == ("Tides",)


PUBMED = f"""<?xml version="1.0" ?>
<!DOCTYPE PubmedArticleSet PUBLIC "-//NLM//DTD PubMedArticle//EN" "pubmed.dtd">
<PubmedArticleSet><PubmedBookArticle><BookDocument><PMID>1</PMID>
<Book><BookTitle>{TITLES[0]}</BookTitle><PubDate><Year>2018</Year></PubDate></Book>
<AuthorList><Author><LastName>Quill</LastName><Initials>A</Initials></Author></AuthorList>
<Abstract><AbstractText>{ABSTRACTS[0]}</AbstractText></Abstract></BookDocument></PubmedBookArticle>
<PubmedArticle><MedlineCitation><PMID>2</PMID><Article><Journal><JournalIssue><PubDate>
<MedlineDate>2019 Dec-2020 Jan</MedlineDate></PubDate></JournalIssue><Title>Tides</Title></Journal>
<ArticleTitle>Mooring <i>ropes</i> under winter storms.</ArticleTitle>
<ELocationID EIdType="doi">{DOIS[1]}</ELocationID>
<Abstract><AbstractText Label="BACKGROUND">Hemp ropes fray</AbstractText>
<AbstractText Label="RESULTS">when storms strain the moorings.</AbstractText>
<CopyrightInformation>Gannet Press</CopyrightInformation></Abstract>
<AuthorList><Author><CollectiveName>Rope Group</CollectiveName></Author></AuthorList></Article>
<CommentsCorrectionsList><CommentsCorrections><PMID>3</PMID></CommentsCorrections>
</CommentsCorrectionsList><KeywordList><Keyword>hemp</Keyword><Keyword>gales</Keyword></KeywordList>
</MedlineCitation><PubmedData><ReferenceList><Reference>
<Citation>Quill A. {TITLES[0]}. Gannet Press; 2018.</Citation></Reference></ReferenceList>
</PubmedData></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID>3</PMID><Article><Journal><JournalIssue><PubDate>
<Year>2020</Year></PubDate></JournalIssue></Journal><ArticleTitle>{TITLES[2]}</ArticleTitle>
<Abstract><AbstractText>{ABSTRACTS[2]}</AbstractText></Abstract></Article></MedlineCitation>
<PubmedData><ReferenceList><ReferenceList><Reference><Citation>One</Citation><ArticleIdList>
<ArticleId IdType="pubmed">1</ArticleId></ArticleIdList></Reference><Reference><ArticleIdList>
<ArticleId IdType="doi">{DOIS[1]}</ArticleId></ArticleIdList></Reference></ReferenceList>
</ReferenceList></PubmedData></PubmedArticle></PubmedArticleSet>"""


def test_the_xml_of_pubmed(sample):
    (sample.folder / "set").mkdir()
    path = sample.write("set/part.xml.gz", gzip.compress(PUBMED.encode()))
    for corpus in read(path), read(path.parent):
        assert_clean(corpus)
        assert corpus.ids == ("1", "2", "3")
        assert list(corpus.metadata["doi"]) == ["", DOIS[1], ""]
        assert list(corpus.metadata["authors"]) == ["Quill A", "Rope Group", ""]
        assert corpus.metadata["keywords"][1] == "hemp; gales"


def test_a_mailbox():
    corpus = read(FOLDER / "mail.mbox")
    assert_clean(corpus, [[1, 0], [2, 1]], [f"Say mind water. {text}" for text in ABSTRACTS])
    assert corpus.ids[0] == "m0@example.invalid"


def message(number, body, headers=""):
    return (
        f"From ada@example.invalid Mon Jan  1 10:00:00 2018\nFrom: Ada <ada@example.invalid>\n"
        f"Date: {number} Feb 2018 10:00:00 +0000\nMessage-ID: <m{number}@example.invalid>\n"
        f"Subject: {'Re: ' * (number > 1)}[boats] =?utf-8?q?Mar=C3=A9e?=\n{headers}\n{body}\n\n"
    )


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        ("On Monday, Ada Quill\n<ada@example.invalid> wrote:\n> Silt\n\nRope\n> Mud\nfrays", ""),
        ("Rope\n\nFrom here, frays\n-- \nBen Marrow", ""),
        ("Rope frays\n\n-----Original Message-----\nSilt", ""),
        ("Rope frays\n\nFrom: Ada Quill\nSent: Monday\n\nSilt", ""),
        (f"Rope frays\n{'_' * 40}\nBoats mailing list", ""),
        ("Ro=\npe frays", "Content-Transfer-Encoding: quoted-printable\n"),
        ("Rope frays", "Content-Type: text/plain; charset=unknown-8bit\n"),
        ("<p>Rope</p>frays<blockquote>Silt</blockquote>", "Content-Type: text/html\n"),
        (
            "--b\n\nRope frays\n--b\nContent-Disposition: attachment\n\nSilt\n--b--",
            "Content-Type: multipart/mixed; boundary=b\n",
        ),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_reply_has_only_its_own_words(sample, body, headers, line_end):
    thread = "References: <m0@example.invalid>\n <m1@example.invalid>\n"
    mailbox = message(1, "") + message(2, body, thread + headers)
    corpus = read(sample.write("archive", mailbox.replace("\n", line_end)), metadata_columns="date")
    assert corpus.vocabulary == ("frays", "marée", "rope")
    assert corpus.directed_links.tolist() == [[1, 0]]
    assert list(corpus.metadata.loc[1, ["title", "date"]]) == ["Re: [boats] Marée", "2018-02-02"]
    assert "ada" not in corpus.metadata.to_csv().lower()


def test_the_monthly_archives_of_a_list(sample):
    (folder := sample.folder / "list").mkdir()
    sample.write("list/1.txt", message(1, "Silt") + message(2, "Rope"))
    later = message(3, "Fog", "In-Reply-To: <m2@example.invalid>\n") + message(2, "Rope, again")
    sample.write("list/2.txt.gz", gzip.compress(later.encode()))
    corpus = read(folder)
    assert (len(corpus), corpus.directed_links.tolist()) == (3, [[2, 1]])


def test_texts_that_are_a_message_each_stay_texts(sample, refused):
    (folder := sample.folder / "texts").mkdir()
    sample.write("texts/a.txt", message(1, "Silt"))
    assert read(folder).ids == ("a",)
    with refused("does not begin as an mbox"):
        read(sample.write("a.mbox", "Silt"))


@pytest.mark.parametrize("more", [{}, {"journal": "Notes"}], ids=["posts", "papers"])
def test_rows_that_differ_only_in_their_text_are_all_kept(more, sample):
    rows = [["Re: boats", "ann", text, *more.values()] for text in sample.texts]
    corpus = read(sample.write("posts.csv", [["title", "author", "text", *more], *rows, rows[0]]))
    assert corpus.counts.sum(axis=1).tolist() == [5] * 6


def test_one_text_by_two_authors_is_two_documents(sample):
    rows = [["Re: boats", author, "Many thanks"] for author in ("ann", "bob")]
    assert len(read(sample.write("posts.csv", [["title", "author", "text"], *rows]))) == 2


def test_the_longest_vague_column_is_the_text(sample, refused):
    rows = [
        [name, "Report", "Teaser", text]
        for name, text in zip(sample.ids, sample.texts, strict=True)
    ]
    corpus = read(sample.write("a.csv", [["id", "title", "description", "content"], *rows]))
    assert ("violin" in corpus.vocabulary, "teaser" in corpus.vocabulary) == (True, False)
    with refused("no column 'text'"):
        read(sample.write("b.csv", [["id", "title", "author", "review"], *rows]))


def test_an_absurd_date_and_an_empty_workbook(sample, refused):
    mail = "From a Mon Jan  1 00:00:00 2001\nDate: 1 Jan 99999999999999 0:00 +0000\n\nRiver boat\n"
    assert read(sample.write("a.mbox", mail)).vocabulary == ("boat", "river")
    with refused("holds no documents"):
        read(sample.write("empty.xls", b""))
