"""The folder of results, and `jaxnrt report`."""

import csv
import errno
import json
import re
from pathlib import Path

import pytest

from jaxnrt import NRT, report
from jaxnrt.cli import main
from jaxnrt.report import folder as results
from jaxnrt.report import page_data
from tests.report import by_hand
from tests.report.by_hand import DOCUMENTS, NASTY


def data_of(page):
    return json.loads(re.search(r'json">(.*?)</script>', page.read_text(encoding="utf-8"))[1])


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "result"


@pytest.fixture
def fit(sample, folder, monkeypatch):
    """`jaxnrt fit` with the sampling replaced by a model made by hand."""
    monkeypatch.setattr(NRT, "fit", lambda self, *_, **__: self._adopt(by_hand.small()._fitted))

    def run(*options, years="YEAR"):
        columns = DOCUMENTS.id, sample.texts, DOCUMENTS.title, DOCUMENTS.year, "xxyyy=", [""] * 6
        header = ["id", "text", "heading", years, "venue", "blank"]
        docs = sample.write("docs.csv", [header, *zip(*columns, strict=True)])
        return main(["fit", str(docs), "--out", str(folder), *options])

    return run


def test_titles_and_years_need_no_options(fit, folder, sample):
    assert fit() == 0
    data = data_of(folder / "report.html")
    assert data["documents"]["held"][0][:3] == [sample.texts[0], "a", "2001"]
    assert data["trend"]["labels"] == ["2001", "2002", "2003"]
    assert fit(years="published") == 0
    assert data_of(folder / "report.html")["trend"] is None


def test_the_folder_alone_gives_the_same_report(fit, folder, tmp_path):
    assert fit("--title-column", "heading", "--trend-column", "venue") == 0
    data, before = data_of(folder / "report.html"), contents(folder)
    assert [fields[0] for fields in data["documents"]["held"]] == [*DOCUMENTS.title[:5], "f"]
    assert (data["trend"]["name"], data["trend"]["labels"]) == ("venue", ["y", "x"])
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
    edited = (folder / "topics.csv").read_bytes()
    assert main(["report", str(folder), *options]) == 0
    names = data_of(folder / "report.html")["names"]
    assert names == ["Côtes; mers, îles", "cello, piano, study", "=bread"]
    assert (folder / "topics.csv").read_bytes() == edited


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
    assert data_of(tmp_path / "report.html")["documents"]["held"][0][0] == "a"


def test_users_text_survives_the_folder_and_is_no_formula(tmp_path):
    model = by_hand.nasty()
    corpus, trend = model._fitted.corpus, DOCUMENTS.year.replace("2001", "@x").rename("+year")
    corpus.titles = NASTY[::-1]
    results.write_results(tmp_path, model, corpus, [], trend)
    for name in ("topics.csv", "doc_info.csv"):
        with open(tmp_path / name, encoding="utf-8", newline="") as file:
            assert not [c for row in csv.reader(file) for c in row if c.startswith(tuple("=+@"))]
    results.write_report(tmp_path, model)
    report.write_html(model, tmp_path / "direct.html", titles=corpus.titles, trend=trend)
    assert data_of(tmp_path / "report.html") == data_of(tmp_path / "direct.html")


def test_a_full_disk_leaves_the_earlier_result_whole(fit, folder, monkeypatch, capsys):
    fit()
    before, room = contents(folder), iter(range(4))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", fsync)
    assert fit("--seed", "1", "--title-column", "heading") == 2
    assert "summary.json: No space left" in capsys.readouterr().err
    assert contents(folder) == before


@pytest.mark.parametrize("name", results.FILES)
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
    monkeypatch.setattr(page_data, "links_data", lambda *_: 1 / 0)
    assert fit("--seed", "1") == 0
    assert "the fit is saved, but its report failed (ZeroDivisionError" in capsys.readouterr().err
    assert json.loads((folder / "summary.json").read_text())["options"]["random_state"] == 1
    assert set(contents(folder)) == set(results.FILES) - {"report.html"}


def test_the_page_does_not_grow_with_the_corpus(tmp_path, monkeypatch):
    monkeypatch.setattr(page_data, "MOST_DOCUMENTS", 200)
    sizes = []
    for num_documents in (1000, 20_000):
        report.write_html(by_hand.large(num_documents, 10), tmp_path / "page")
        sizes.append((tmp_path / "page").stat().st_size)
        held, typical = map(data_of(tmp_path / "page")["documents"].get, ("held", "typical"))
        assert len(held) == 200
        assert [int(held[place][0]) % 10 for place, _ in typical[7]] == [7] * 10
    assert sizes[1] < 1.02 * sizes[0]
