"""Themes on the command line: the files, their edits, regrouping and `update`."""

import csv
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import jaxnrt
from jaxnrt.cli import main
from jaxnrt.results import files
from tests.report.pages import data_of, documents_of
from tests.themes.field import FIELD

OF_THE_RELEASE = Path(__file__).parent / "results" / "result-0.1"
HEADER = ["key", "abstract", "heading", "year", "venue", "cited"]
ROWS = [
    [
        f"p{row}",
        text,
        f"Q&amp;A {row}",
        FIELD.years[row],
        "AB"[row % 2],
        ";".join(f"p{b}" for a, b in FIELD.links if a == row),
    ]
    for row, text in enumerate(FIELD.texts)
]
FIT = """--id-column key --text-column abstract --title-column heading --links-column cited
    --trend-column year --trend-column venue --themes 4 --model lda --num-topics 5
    --num-samples 30 --chains 1 --quiet"""


def write(path, rows, encoding="utf-8", **dialect):
    with open(path, "w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)


def rows_of(name):
    with open(f"result/{name}", encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def table(name):
    return pd.read_csv(f"result/{name}", keep_default_na=False)


def edit(name, changes, without=()):
    """`changes` has new cells by number and column."""
    header, *rows = rows_of(name)
    for (number, column), cell in changes.items():
        next(row for row in rows if row[0] == str(number))[header.index(column)] = cell
    write(f"result/{name}", [header, *(row for row in rows if int(row[0]) not in without)])


def contents():
    return {path.name: path.read_bytes() for path in Path("result").iterdir()}


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    write(folder / "docs.csv", [HEADER, *ROWS[:360]])
    assert (
        main(["fit", str(folder / "docs.csv"), "--out", str(folder / "result"), *FIT.split()]) == 0
    )
    return folder / "result"


@pytest.fixture(autouse=True)
def _result(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(fitted, "result")
    write("new.csv", [HEADER, *ROWS[355:]])


def test_the_files_and_the_page_hold_what_python_gives():
    themes, data = jaxnrt.load("result/model.npz").themes(), data_of("result/report.html")
    assert set(contents()) == {*files.FILES, files.RECORD}
    assert table("themes.csv").name.tolist() == themes.table.name.tolist()
    by_document = table("doc_themes.csv")
    assert (by_document.theme == themes.labels).all()
    assert by_document.filter(like="theme_").to_numpy() == pytest.approx(
        themes.doc_themes, abs=1e-6
    )
    assert by_document.title[1] == "Q&A 1"
    assert table("theme_trends.csv").groupby("column").size().to_dict() == {"venue": 8, "year": 36}
    assert [trend["name"] for trend in data["trends"]] == ["year", "venue"]
    assert sorted(table("theme_topics.csv").topic) == [0, 1, 2, 3, 4]
    for flow, row in zip(
        themes.flows().itertuples(), table("theme_flows.csv").itertuples(), strict=True
    ):
        shown = data["flows"]["pairs"][str(flow.source)][str(flow.target)]
        assert shown["citations"] == row.citations == flow.citations
        assert [shown["expected"], row.expected] == pytest.approx([flow.expected] * 2, abs=1e-4)


def test_edits_hold_in_every_command_and_can_be_undone(capsys):
    before = contents()
    edit("themes.csv", {(0, "name"): "Côtes", (2, "name"): "côtes"}, without=[3])
    edit("topics.csv", {(topic, "name"): f"T{topic}" for topic in range(5)}, without=[4])
    assert main(["topics", "result"]) == 0
    printed = capsys.readouterr()
    themes, topics = (part.splitlines()[1:] for part in printed.out.split("\n\n"))
    assert [line.split()[0] for line in themes] == ["0", "1"]
    assert "Côtes" in themes[0]
    assert [line.split()[2] for line in topics] == ["T0:", "T1:", "T2:", "T3:"]
    assert "theme 2 merged into 0; 1 theme hidden (3)" in printed.err
    assert "1 topic hidden (4)" in printed.err

    assert main(["predict", "result", "new.csv", "--out", "out", "--top", "1"]) == 0
    assert set(re.findall(r"topic \d: (.*)", capsys.readouterr().out)) <= {"T0", "T1", "T2", "T3"}
    assert {"Côtes", "(hidden)"} < set(pd.read_csv("out/new_doc_themes.csv").name)

    assert main(["report", "result"]) == 0
    data = data_of("result/report.html")
    assert (data["themes"][0]["name"], len(data["themes"])) == ("Côtes", 2)
    assert [topic["hidden"] for topic in data["topics"]] == [False] * 3 + [
        True
    ] * 2  # 3 with its theme
    for name in ("theme_trends.csv", "theme_documents.csv"):
        assert set(table(name).theme) == {0, 1}
    model = jaxnrt.load("result/model.npz")
    assert model.themes().table.name[0] == "Côtes"
    assert jaxnrt.report.topic_table(model).name.tolist() == ["T0", "T1", "T2", "T3"]
    settled = contents()
    assert (main(["report", "result"]), contents()) == (0, settled)

    edit("themes.csv", {(0, "name"): "", (2, "name"): "", (2, "merge_into"): "", (3, "hidden"): ""})
    Path("result/topics.csv").write_bytes(before["topics.csv"])
    assert main(["report", "result"]) == 0
    assert contents()["themes.csv"] == before["themes.csv"]


def test_topics_with_one_name_are_told_of(capsys):
    edit("topics.csv", {(0, "name"): "Same", (2, "name"): "same"})
    assert main(["report", "result"]) == 0
    assert "topics 0, 2 have one name but stay apart" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "encoding", "dialect"),
    [
        (lambda rows: [rows[0], *rows[:0:-1], [""] * 9], "utf-8-sig", {}),
        (lambda rows: [["sep=;"], *rows], "cp1252", {"delimiter": ";"}),
        (lambda rows: [["My themes"], [], *rows], "utf-16", {"delimiter": "\t"}),
        (lambda rows: [[cell.title() for cell in rows[0]], *rows[1:]], "utf-8", {"quoting": 1}),
        (lambda rows: [rows[0], *([f"{row[0]}.0", *row[1:]] for row in rows[1:])], "utf-8", {}),
        (
            lambda rows: [[row[7], row[1], row[0]] for row in rows],
            "utf-8",
            {"lineterminator": "\r"},
        ),
    ],
)
def test_a_spreadsheet_changes_nothing(change, encoding, dialect):
    edit(
        "themes.csv", {(1, "name"): "Côtes; mers, îles", (2, "name"): "'=x", (3, "merge_into"): "2"}
    )
    rows = rows_of("themes.csv")
    write("result/themes.csv", change(rows), encoding, **dialect)
    for _ in range(2):  # the second finds our own UTF-8
        assert main(["report", "result", "--encoding", encoding]) == 0
        names = {one["number"]: one["name"] for one in data_of("result/report.html")["themes"]}
        assert names == {0: rows[1][1], 1: "Côtes; mers, îles", 2: "=x"}


def test_an_encoding_is_not_that_of_earlier_edits():
    edit("topics.csv", {(0, "name"): "Îles"})
    assert main(["report", "result"]) == 0
    edit("themes.csv", {(1, "name"): "Côtes"})
    write("result/themes.csv", rows_of("themes.csv"), "cp1252")
    assert main(["report", "result", "--encoding", "cp1252"]) == 0
    data = data_of("result/report.html")
    assert data["topics"][0]["name"] == "Îles"
    assert "Côtes" in [theme["name"] for theme in data["themes"]]


@pytest.mark.parametrize("own", ["utf-8", "utf-8-sig"])
def test_an_encoding_never_garbles_a_file_of_utf_8(own, capsys):
    for name, encoding in ("themes.csv", own), ("topics.csv", "cp1252"):
        edit(name, {(1, "name"): "Réseaux"})
        write(f"result/{name}", rows_of(name), encoding)
    before = contents()
    assert main(["report", "result", "--encoding", "cp1252"]) == 2
    assert "themes.csv is UTF-8, so --encoding cp1252 would garble it" in capsys.readouterr().err
    assert contents() == before


def test_the_encoding_of_new_documents_is_not_that_of_the_edits():
    edit("themes.csv", {(1, "name"): "Côtes"})
    assert main(["update", "result", "new.csv", "--encoding", "cp1252"]) == 0
    assert "Côtes" in set(table("themes.csv").name)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"theme,name\n4,Maps\n", "from 0 to 3"),
        (b"theme,name\n1,Maps\n1,Charts\n", "at most once"),
        (b"theme,name\n1,Maps, charts\n", "too many cells"),
        (b"theme,title\n1,Maps\n", "no column 'name'"),
        (b"theme,name\n", "hides every theme"),
        (b"theme,name,merge_into\n1,Maps,Charts\n", "merges theme 1 into 'Charts'"),
        (b"theme,name,hidden\n1,Maps,perhaps\n", "write yes"),
        (b"theme,name\n1,C\xf4tes\n", "--encoding"),
    ],
)
def test_a_bad_edit_gets_one_line_and_loses_nothing(content, cause, capsys):
    Path("result/themes.csv").write_bytes(content)
    before = contents()
    for command in (["report", "result"], ["update", "result", "new.csv"]):
        assert main(command) == 2
        assert re.fullmatch(f"error: .*themes.csv.*{cause}.*\n", capsys.readouterr().err)
    assert main(["topics", "result"]) == 0
    assert re.fullmatch(f"warning: .*{cause}.*\n", capsys.readouterr().err)
    assert contents() == before


def test_regrouping_carries_names_over_and_keeps_the_rest(capsys):
    edit("themes.csv", {(theme, "name"): f"N{theme}" for theme in range(4)})
    assert main(["report", "result", "--themes", "3"]) == 0
    names, said = set(table("themes.csv").name), capsys.readouterr().err
    (left,) = {"N0", "N1", "N2", "N3"} - names
    assert len(names) == 3
    assert f"none matches '{left}'" in said
    assert "--themes 4 brings them back" in said
    assert (main(["report", "result"]), set(table("themes.csv").name)) == (0, names)
    assert main(["report", "result", "--themes", "4"]) == 0
    assert table("themes.csv").name.tolist() == ["N0", "N1", "N2", "N3"]


def names_in_page():
    return {theme["number"]: theme["name"] for theme in data_of("result/report.html")["themes"]}


def test_a_file_of_an_earlier_grouping_edits_that_grouping(capsys):
    edit("themes.csv", {(theme, "name"): f"N{theme}" for theme in range(4)})
    in_the_spreadsheet = contents()["themes.csv"]
    edit("themes.csv", {(theme, "name"): "" for theme in range(4)})
    assert main(["report", "result", "--themes", "6"]) == 0
    Path("result/themes.csv").write_bytes(in_the_spreadsheet)
    assert main(["report", "result"]) == 0
    assert "themes.csv is of the earlier 4 themes" in capsys.readouterr().err
    model = jaxnrt.load("result/model.npz")
    earlier, present = model.themes(4), model.themes()
    assert (earlier.table.name.tolist(), len(present)) == (["N0", "N1", "N2", "N3"], 6)
    given = {number: name for number, name in names_in_page().items() if name.startswith("N")}
    assert given
    for number, name in given.items():
        assert set(earlier.labels[present.labels == number]) == {int(name[1])}


def test_a_file_of_the_second_release_is_known_by_its_phrases():
    shutil.rmtree("result")
    shutil.copytree(OF_THE_RELEASE.with_name("result-0.2"), "result")
    in_the_spreadsheet = contents()["themes.csv"]
    assert main(["report", "result", "--themes", "2"]) == 0
    Path("result/themes.csv").write_bytes(in_the_spreadsheet)
    edit("themes.csv", {(2, "name"): "Baking"})
    assert main(["report", "result"]) == 0
    assert jaxnrt.load("result/model.npz").themes(3).table.name[2] == "Baking"


def test_a_file_of_another_fit_of_the_second_release_is_refused(capsys):
    shutil.copy(OF_THE_RELEASE.with_name("result-0.2") / "themes.csv", "result")
    assert main(["report", "result"]) == 2
    assert "themes.csv has rows of another fit" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["themes.csv", "topics.csv"])
def test_a_file_of_an_earlier_fit_is_refused_and_kept(name, capsys):
    edit(name, {(0, "name"): "Mine"})
    in_the_spreadsheet = contents()[name]
    write("docs.csv", [HEADER, *ROWS[200:]])
    assert main(["fit", "docs.csv", "--out", "other", *FIT.split()]) == 0
    Path("other", name).write_bytes(in_the_spreadsheet)
    assert main(["report", "other"]) == 2
    assert f"{name} has rows of another fit" in capsys.readouterr().err
    assert Path("other", name).read_bytes() == in_the_spreadsheet


@pytest.mark.parametrize("kind", ["equal", "the other's", "the part's own"])
def test_clearing_merge_into_undoes_any_merge(kind):
    defaults = names_in_page()
    changes, expected = {
        "equal": ({(0, "name"): "Arts", (2, "name"): "arts"}, {0: "Arts"}),
        "the other's": (
            {(0, "name"): defaults[2]},
            {0: defaults[2], 2: f"{defaults[2]} (theme 2)"},
        ),
        "the part's own": ({(2, "name"): "Arts", (2, "merge_into"): "0"}, {2: "Arts"}),
    }[kind]
    edit("themes.csv", changes)
    in_the_spreadsheet = contents()["themes.csv"]
    for _ in range(2):  # a spreadsheet that stays open saves the same again
        Path("result/themes.csv").write_bytes(in_the_spreadsheet)
        assert (main(["report", "result"]), list(names_in_page())) == (0, [0, 1, 3])
    assert (main(["report", "result"]), list(names_in_page())) == (0, [0, 1, 3])
    edit("themes.csv", {(2, "merge_into"): ""})
    assert (main(["report", "result"]), names_in_page()) == (0, defaults | expected)


def test_update_keeps_edits_and_adds_to_every_file(capsys):
    edit("themes.csv", {(0, "name"): "Sailing"}, without=[3])
    edit("topics.csv", {(1, "name"): "T1"})
    before, topics = contents(), table("topics.csv").name
    assert main(["update", "result", "new.csv", "--out", "other"]) == 0
    assert contents() == before
    said = capsys.readouterr().err
    assert "40 new documents" in said
    assert "5 documents already in the model" in said
    assert "taken as new" not in said
    assert main(["update", "result", "new.csv"]) == 0
    assert table("topics.csv").name.equals(topics)
    themes = table("themes.csv").set_index("theme")
    assert (themes.name[0], themes.hidden[3]) == ("Sailing", "yes")
    assert rows_of("doc_info.csv")[-1] == ["p399", "Q&A 399", "2010", "B"]
    assert len(table("doc_topics.csv")) == len(table("doc_themes.csv")) == 400
    assert table("doc_themes.csv").cited_in_set.sum() == len(FIELD.links)
    updated = contents()
    assert main(["update", "result", "new.csv"]) == 2
    assert "already has all" in capsys.readouterr().err
    assert (main(["report", "result"]), contents()) == (0, updated)


def test_suggested_links_are_explained(capsys):
    write("new.csv", [["key", "abstract"], ["n", "violin cello tempo paper present approach"]])
    assert main(["predict", "result", "new.csv", "--out", "out", "--top", "3"]) == 0
    model, links = jaxnrt.load("result/model.npz"), pd.read_csv("out/suggested_links.csv")
    expected = model.suggest_links(["violin cello tempo paper present approach"], 3, explain=True)
    music = next(topic for topic, words in enumerate(model.top_words(8)) if "cello" in words)
    assert links.target_title.tolist() == [f"Q&A {name[1:]}" for name in expected.target]
    assert expected.shared_topics.tolist() == [[music]] * 3
    assert links.shared_words.tolist() == ["; ".join(words) for words in expected.shared_words]
    assert {"violin", "cello", "tempo"} <= set(expected.shared_words[0])
    assert re.search(rf"link to p\d+: Q&A \d+\n +both have topic {music} ", capsys.readouterr().out)


def test_a_folder_of_the_first_release_opens_whole(capsys):
    shutil.rmtree("result")
    shutil.copytree(OF_THE_RELEASE, "result")
    edit("topics.csv", {(2, "name"): "Baking"})
    assert main(["topics", "result"]) == 0
    assert [":" in line for line in capsys.readouterr().out.splitlines()] == [False] * 3 + [True]
    assert main(["report", "result"]) == 0
    write("new.csv", [["id", "text", "year"], ["n", "oven yeast", "2005"]])
    assert main(["update", "result", "new.csv"]) == 0
    data = data_of("result/report.html")
    assert [theme["documents"] for theme in data["themes"]] == [18, 11, 8]
    assert data["topics"][2]["name"] == "Baking"
    assert data["trends"][0]["totals"] == [9, 9, 9, 9, 1]
    assert "Paper 35" in documents_of("result/report.html")["title"]


@pytest.mark.parametrize(
    ("dates", "labels", "total", "notice"),
    [
        ([*range(2001, 2007), *range(2001, 2006), "2007 Mar"], range(2001, 2008), 12, None),
        ([*range(2001, 2006), "in press"] * 2, range(2001, 2006), 10, "2 documents without a date"),
        (
            ["March"] * 6 + ["January"] * 2 + ["February"] * 4,
            ["January", "February", "March"],
            12,
            None,
        ),
        (["Mar 2015", "Jan 2015", "Feb 2015"] * 4, ["2015-01", "2015-02", "2015-03"], 12, None),
    ],
)
def test_dates_as_people_write_them(dates, labels, total, notice, capsys):
    write("docs.csv", [["id", "text", "year"], *zip(range(12), FIELD.texts, dates, strict=False)])
    assert main(["fit", "docs.csv", "--out", "result", *FIT.split()[-7:]]) == 0
    (trend,), said = data_of("result/report.html")["trends"], capsys.readouterr().err
    assert (trend["labels"], sum(trend["totals"])) == (list(map(str, labels)), total)
    assert [line[:26] for line in trend["notices"]] == [notice] * bool(notice)
    assert notice in said if notice else "without a date" not in said


def test_seeds_steer_a_report_until_they_are_dropped(capsys):
    Path("seeds.txt").write_text("=Sky <b>: comets, black hole\n")
    edit("themes.csv", {(0, "name"): "Mine"})
    assert main(["report", "result", "--seeds", "seeds.txt", "--themes", "4"]) == 0
    shown, said = capsys.readouterr()
    assert "=Sky <b>" in shown
    assert "--themes 4 with --seeds none brings them back" in said
    assert {"Mine", "'=Sky <b>"} < set(table("themes.csv").name)
    for command in (["report", "result", "--themes", "3"], ["update", "result", "new.csv"]):
        assert main(command) == 0
        assert "=Sky <b>" in set(jaxnrt.load("result/model.npz").themes().table.name)
    assert main(["report", "result", "--themes", "4", "--seeds", "none"]) == 0
    assert "Mine" in (names := set(table("themes.csv").name))
    assert "'=Sky <b>" not in names


def test_a_fit_checks_its_seeds_before_it_starts_and_then_follows_them(capsys):
    write("docs.csv", [HEADER, *ROWS[300:]])
    command = ["fit", "docs.csv", "--out", "seeded", *FIT.split(), "--seeds"]
    Path("seeds.txt").write_text("Zoo: zebra")
    for seeds, message in (("seeds.txt", "the seeds of 'Zoo'"), ("7", "use --seed")):
        assert main([*command, seeds]) == 2
        assert message in capsys.readouterr().err
    assert not Path("seeded").exists()
    Path("seeds.txt").write_text("Sky: comet, zebra")
    assert main([*command, "seeds.txt"]) == 0
    assert capsys.readouterr().err.count("warning: the seeds' words 'zebra' are ignored") == 1
    assert "Sky" in set(pd.read_csv("seeded/themes.csv").name)


def test_by_default_a_small_corpus_has_pooled_chains_and_its_stability(capsys):
    write("docs.csv", [HEADER, *ROWS[300:]])
    columns = "--id-column key --text-column abstract --quiet"
    assert main(["fit", "docs.csv", "--out", "pooled", *columns.split()]) == 0
    shown, said = capsys.readouterr()
    assert len(jaxnrt.load("pooled/model.npz").chains_) == 8
    assert "stability" in shown
    assert "ely on" in said
    assert "warning" not in said
    for flags, message in (("x", "--chains takes auto or"), ("1 --dispersed", "compared")):
        assert main(["fit", "docs.csv", "--out", "pooled", "--chains", *flags.split()]) == 2
        assert message in capsys.readouterr().err


def test_regrouping_says_when_it_hides_further_documents(capsys):
    edit("themes.csv", {}, without=[0])
    assert main(["report", "result", "--themes", "2"]) == 0
    before, after = (
        jaxnrt.load("result/model.npz").themes(n).table.documents.sum() for n in (4, 2)
    )
    assert f"with them {before - after} more" in capsys.readouterr().err
