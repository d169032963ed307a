"""The folder of results, and `jaxnrt report`."""

import csv
import errno
import json
import re
from pathlib import Path

import pytest

from jaxnrt import NRT, report
from jaxnrt.cli import main
from jaxnrt.report import page_data, page_documents
from jaxnrt.results import files
from jaxnrt.results import folder as results
from tests.report import by_hand
from tests.report.by_hand import DOCUMENTS, NASTY
from tests.report.pages import data_of, documents_of
from tests.themes import field


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "result"


@pytest.fixture
def fit(sample, folder, monkeypatch):
    """`jaxnrt fit` with the sampling replaced by a model made by hand."""

    def adopt(self, corpus, **_):
        self.fitted_ = by_hand.small().fitted_
        self.fitted_.keep_catalogue(corpus.titles, corpus.metadata)
        self.fitted_.options = self.get_params()
        return self

    monkeypatch.setattr(NRT, "fit", adopt)

    def run(*options, years="YEAR"):
        columns = DOCUMENTS.id, sample.texts, DOCUMENTS.title, DOCUMENTS.year, "xxyyy=", [""] * 6
        header = ["id", "text", "heading", years, "venue", "blank"]
        docs = sample.write("docs.csv", [header, *zip(*columns, strict=True)])
        return main(["fit", str(docs), "--out", str(folder), *options])

    return run


def test_years_need_no_option(fit, folder):
    assert fit() == 0
    documents = documents_of(folder / "report.html")
    row = documents["id"].index("a")
    assert (documents["title"][row], documents["year"][row]) == ("a: study", "2001")
    assert data_of(folder / "report.html")["trends"][0]["labels"] == ["2001", "2002", "2003"]
    assert fit(years="published") == 0
    assert data_of(folder / "report.html")["trends"] == []


def test_the_folder_alone_gives_the_same_report(fit, folder, tmp_path):
    assert fit("--title-column", "heading", "--trend-column", "venue") == 0
    (trend,), before = data_of(folder / "report.html")["trends"], contents(folder)
    assert set(documents_of(folder / "report.html")["title"]) == set(DOCUMENTS.title)
    assert (trend["name"], trend["labels"]) == ("venue", ["y", "x"])
    (tmp_path / "docs.csv").unlink()
    (folder / "report.html").unlink()
    assert main(["report", str(folder)]) == 0
    assert contents(folder) == before


@pytest.mark.parametrize("flag", ["--title-column", "--trend-column"])
@pytest.mark.parametrize(("column", "cause"), [("date", "no column 'date'"), ("blank", "is empty")])
def test_a_bad_column_is_refused_before_the_fit(fit, folder, flag, column, cause, capsys):
    assert fit(flag, column) == 2
    assert re.fullmatch(f"error: .*{cause}.*\n", capsys.readouterr().err)
    assert not folder.exists()


@pytest.mark.parametrize(
    ("encoding", "delimiter", "options"),
    [("utf-8-sig", ",", []), ("cp1252", ";", ["--encoding", "cp1252"])],
)
def test_names_come_back_from_a_spreadsheet(fit, folder, encoding, delimiter, options):
    fit()
    with open(folder / "topics.csv", encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    for row, name in zip(rows, ["Côtes; mers, îles", "", "'=bread"], strict=True):
        row[header.index("name")] = name
    with open(folder / "topics.csv", "w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([header, *rows[::-1], [""] * len(header)])
    edited = (folder / "topics.csv").read_bytes().decode(encoding)
    for flags in (options, options, []):  # the first leaves it as UTF-8
        assert main(["report", str(folder), *flags]) == 0
        names = [topic["name"] for topic in data_of(folder / "report.html")["topics"]]
        assert names == ["Côtes; mers, îles", "cello, piano, study", "=bread"]
        assert (folder / "topics.csv").read_bytes().decode("utf-8-sig") == edited


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("topics.csv", b"topic,name\n3,Maps\n", "from 0 to 2"),
        ("topics.csv", b"topic,name\n1,Maps\n1,Charts\n", "at most once"),
        ("topics.csv", b"number,name\n1,Maps\n", "no column 'topic'"),
        ("topics.csv", b"topic,name\n1,C\xf4tes\n", "--encoding"),
        ("doc_info.csv", b"id,title\nb,Boats\n", "in order"),
        ("doc_info.csv", b"", "not a UTF-8 table"),
        ("summary.json", b"{", "damaged"),
    ],
)
def test_a_bad_edit_leaves_the_report_as_it_was(fit, folder, name, content, cause, capsys):
    fit()
    (folder / name).write_bytes(content)
    before, _ = contents(folder), capsys.readouterr()
    assert main(["report", str(folder)]) == 2
    assert re.fullmatch(f"error: .*{name}.*{cause}.*\n", capsys.readouterr().err)
    assert contents(folder) == before


def test_the_model_file_alone_is_enough(tmp_path):
    by_hand.small().save(tmp_path / "model.npz")
    assert main(["report", str(tmp_path)]) == 0
    assert sorted(documents_of(tmp_path / "report.html")["id"]) == list("abcdef")


def test_users_text_survives_the_folder_and_is_no_formula(tmp_path):
    model = by_hand.nasty()
    titles, trend = NASTY[::-1], DOCUMENTS.year.replace("2001", "@x").rename("+year")
    model.fitted_.keep_catalogue(titles, {"+year": trend, "title": titles})
    model.themes().rename({0: "=A1"})
    results.write_results(tmp_path, model.fitted_, [], ["+year"], None)
    results.write_report(tmp_path, model.fitted_)
    for path in tmp_path.glob("*.csv"):
        with open(path, encoding="utf-8", newline="") as file:
            assert not [c for row in csv.reader(file) for c in row if c.startswith(tuple("=+@"))]
    report.write_html(model, tmp_path / "direct.html", titles=titles, trend=trend)
    for part in (data_of, documents_of):
        assert part(tmp_path / "report.html") == part(tmp_path / "direct.html")


def test_a_full_disk_leaves_the_earlier_result_whole(fit, folder, monkeypatch, capsys):
    fit()
    before, room = contents(folder), iter(range(4))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", fsync)
    assert fit("--seed", "1", "--title-column", "heading") == 2
    assert "No space left" in capsys.readouterr().err
    assert contents(folder) == before


@pytest.mark.long
@pytest.mark.parametrize("name", [*files.KEPT, files.REPORT, files.THEMES])
def test_a_locked_file_leaves_the_earlier_result_whole(fit, folder, name, monkeypatch, capsys):
    fit()
    before, replace = contents(folder), Path.replace

    def replace_unless_locked(source, target):
        if name in (source.name, target.name):
            raise PermissionError(errno.EACCES, "Permission denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_unless_locked)
    assert fit("--seed", "1", "--title-column", "heading") == 2
    assert f"{name}: Permission denied" in capsys.readouterr().err
    assert contents(folder) == before


def test_a_failed_report_keeps_the_fit_and_no_stale_page(fit, folder, monkeypatch, capsys):
    fit()
    monkeypatch.setattr(page_data, "flows_data", lambda *_: 1 / 0)
    assert fit("--seed", "1") == 0
    assert "the fit is saved, but its report failed (ZeroDivisionError" in capsys.readouterr().err
    assert json.loads((folder / "summary.json").read_text())["options"]["random_state"] == 1
    assert set(contents(folder)) == {*files.KEPT, files.RECORD}


def test_a_page_that_would_be_too_large_holds_the_most_typical_documents(tmp_path, monkeypatch):
    monkeypatch.setattr(page_documents, "MOST_BYTES", 5000)
    report.write_html(model := field.model(), tmp_path / "page")
    held = documents_of(tmp_path / "page")["id"]
    assert 100 < len(held) < 400
    for order in ("typical", "cited"):
        assert set(model.themes().documents(3, by=order).id) <= set(held)
    assert sum(theme["documents"] for theme in data_of(tmp_path / "page")["themes"]) == 400
