"""The page is made to be sent, so it holds no path, no text and nothing that was hidden."""

import json
import re
import shutil
from pathlib import Path

import pytest

import jaxnrt
from jaxnrt import report
from jaxnrt.cli import main
from jaxnrt.results.edits import apply_edits
from tests import planted
from tests.report.pages import data_of, documents_of
from tests.themes import field
from tests.themes.field import FIELD

QUICK = ["--model", "lda", "--num-topics", "4", "--num-samples", "10", "--quiet", "--chains", "1"]
TEXTS = [f"Call 555 01{row:02} now. {text}" for row, text in enumerate(FIELD.texts[:300])]
PRIVATE = "alice", "salaries", "diary", "zbigniewski", "555 01", "sabbatical", "secret-id"


@pytest.fixture(autouse=True)
def _in_a_home(tmp_path, monkeypatch):
    (tmp_path / "alice").mkdir()
    monkeypatch.chdir(tmp_path / "alice")


def whole(page="result/report.html"):
    """With its documents unpacked."""
    text = re.sub(r'(?<=application/gzip">)[^<]*', "", Path(page).read_text("utf-8"))
    return (text + json.dumps(documents_of(page))).casefold()


def networks():
    return "".join(path.read_text("utf-8") for path in Path("result").glob("network*")).casefold()


def write_workbook():
    import pandas as pd

    years = ["on sabbatical", *FIELD.years[1:300]]
    table = pd.DataFrame({"id": range(300), "text": TEXTS, "year": years, "cited": "1;secret-id"})
    table.loc[7, "text"] += " Zbigniewski"
    table["id"] = [*map(str, range(299)), "alice@example.org"]
    with pd.ExcelWriter("papers.xlsx") as workbook:
        table.to_excel(workbook, sheet_name="Papers", index=False)
        table.to_excel(workbook, sheet_name="Salaries")
    return str(Path("papers.xlsx").resolve())


def test_the_commands_give_counts_and_quote_nothing(capsys):
    fit = ["fit", write_workbook(), "--links-column", "cited", "--out", "result", *QUICK]
    Path("new.csv").write_text("id,text\nnew,Call 555 0199 about the diary of the boat\n")
    for command in (
        fit,
        ["report", "result"],
        ["update", "result", str(Path("new.csv").resolve())],
    ):
        assert main(command) == 0
        assert [word for word in PRIVATE if word in whole()] == []
        assert "1 word in fewer than 2 documents dropped</li>" in whole()
    said = capsys.readouterr().err.casefold()
    assert all(word in said for word in ("salaries", "zbigniewski", "secret-id", "--title-column"))
    documents = documents_of("result/report.html")
    words = documents["title"][documents["id"].index("9")].removeprefix("9: ").split(", ")
    assert (len(words), all(word in TEXTS[9] for word in words)) == (3, True)


@pytest.mark.filterwarnings("ignore::jaxnrt.corpus.notices.DroppedInputWarning")
def test_a_corpus_gives_counts_and_the_callers_own_remark_stays():
    Path("notes").mkdir()
    for row, text in enumerate(TEXTS):
        Path(f"notes/{row}.txt").write_text(text)
    Path("notes/diary.pdf").write_bytes(b"%PDF")
    corpus = jaxnrt.read(Path("notes").resolve())
    assert "diary" in str(corpus.notices)
    report.write_html(field.fit(corpus), "page.html", notices=[*corpus.notices, "My remark"])
    assert [word for word in PRIVATE if word in whole("page.html")] == []
    assert "my remark" in whole("page.html")


@pytest.mark.parametrize(
    ("header", "option"), [("Title", []), ("line", ["--title-column", "line"])]
)
def test_a_title_or_a_named_column_is_shown(header, option, sample):
    rows = [[row, text, f"On {row}"] for row, text in enumerate(planted.texts())]
    docs = sample.write("docs.csv", [["id", "text", header], *rows])
    new = sample.write("new.csv", [["id", "text", header], ["n", "boat", "On n"]])
    bare = sample.write("bare.csv", [["id", "text"], ["m", "Call 555 0199"]])
    assert main(["fit", str(docs), "--out", "result", *option, *QUICK]) == 0
    for command in (["update", "result", str(new)], ["update", "result", str(bare)]):
        assert (main(command), main(["report", "result"])) == (0, 0)
    titles = {*documents_of("result/report.html")["title"]}
    assert titles == {"", "On n", *(row[2] for row in rows)}


@pytest.mark.parametrize("release", ["result-0.1", "result-0.2"])
def test_an_earlier_result_no_longer_shows_the_starts_of_its_texts(release, sample):
    shutil.copytree(Path(__file__).parents[1] / "results" / release, "result")
    rows = [[f"p{row}", text] for row, text in enumerate(planted.texts())]
    rows[0][1] = "Typed by hand"
    Path("result/doc_info.csv").write_text(sample.as_csv([["id", "title"], *rows]))
    assert main(["report", "result"]) == 0
    assert "typed by hand" in whole()
    assert not any(text in whole() for text in planted.texts())
    assert "alice" not in whole()


def test_a_hidden_theme_takes_its_documents_names_and_topics_along(sample):
    model = field.model()
    themes, titles = model.themes(), [f"Title {row}." for row in range(400)]
    baking, astronomy = field.themes_of_subjects(themes.labels)[2:]
    themes.rename({baking: "Complaints"}).merge(baking, astronomy).hide(baking)
    (topic, *_) = themes.statistics.subthemes()[baking]
    model.fitted_.notes.topic_edits.names[topic] = "Grievances"
    report.write_html(model, "page.html", titles=titles)
    is_shown = [title.casefold() in whole("page.html") for title in titles]
    assert is_shown == (FIELD.subjects < 2).tolist()
    for secret in ("complaints", "grievances", "sour dough", "black hole"):
        assert secret not in whole("page.html")

    # The tables that the page saves lose none of it.
    before = model.fitted_.notes.describe()
    for name, rows in data_of("page.html")["files"].items():
        sample.write(name, rows)
    apply_edits(sample.folder, model.fitted_.notes, model.fitted_.default_topic_names())
    assert model.fitted_.notes.describe() == before


@pytest.mark.parametrize("text", ["content", "text"])
def test_columns_that_nobody_named_show_no_path_or_address(text, sample):
    rows = [
        [f"/home/alice/{row}.doc", own, "/home/alice/diary", "alice@example.org", "Zbigniewski"]
        for row, own in enumerate(planted.texts())
    ]
    header = ["id", text, "source", "author", "title" if text == "content" else "journal"]
    assert (
        main(["fit", str(sample.write("a.csv", [header, *rows])), "--out", "result", *QUICK]) == 0
    )
    shown = [word for word in PRIVATE if word in whole()]
    assert shown == (["zbigniewski"] if "title" in header else [])
    assert [word for word in PRIVATE if word in networks()] == shown


def test_hidden_documents_and_their_category_stay_hidden_in_other_themes(sample):
    clients = ["alice" if subject == 1 else "bob" for subject in planted.SUBJECT_OF_DOCUMENT]
    rows = zip(range(36), planted.texts(), clients, strict=True)
    docs = str(sample.write("docs.csv", [["id", "text", "client"], *rows]))
    assert (
        main(["fit", docs, "--out", "result", "--trend-column", "client", "--themes", "3", *QUICK])
        == 0
    )
    Path("result/themes.csv").write_text("theme,name,hidden\n0,,\n1,Salaries,yes\n2,,\n")
    for options in ([], ["--themes", "5"], ["--themes", "1"]):
        assert main(["report", "result", *options]) == 0
        assert len(documents_of("result/report.html")["id"]) == 25
        assert (networks().count("<node "), networks().count('"description"')) == (25, 25)
        assert [word for word in PRIVATE if word in whole()] == []


def test_groupings_that_hide_every_document_between_them_leave_a_page():
    model, titles = field.model(), [f"Title {row}." for row in range(400)]
    coarse, fine = model.themes(3).hide(1, 2), model.themes(4)
    fine.hide(*set(fine.labels[coarse.labels == 0].tolist()))
    report.write_html(model, "page.html", titles=titles, themes=1)
    assert not any(title.casefold() in whole("page.html") for title in titles)
