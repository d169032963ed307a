"""What a review prints: who and what leads each theme, the methods, and the network."""

import json
from importlib.metadata import version
from pathlib import Path

import networkx
import numpy as np
import pandas as pd
import pytest

import jaxnrt
from jaxnrt import report
from jaxnrt.cli import main
from jaxnrt.report.methods import REFERENCES
from jaxnrt.results import folder
from tests.report import by_hand, reviewed
from tests.report.pages import data_of
from tests.report.reviewed import VENUES, WORKS, led_by
from tests.themes import field
from tests.themes.field import FIELD

FORMATS = Path(__file__).parents[1] / "models" / "formats"


def first(table, theme):
    return table[table.theme == theme].iloc[0]


def test_each_theme_has_its_leaders_under_one_spelling():
    _, themes, numbers = reviewed.model()
    authors, venues, keywords, works = map(
        themes.leading, ("authors", "venues", "keywords", "outside_works")
    )
    for subject, theme in enumerate(numbers):
        count, size = led_by(subject), (FIELD.subjects == subject).sum()
        assert first(authors, theme).author in reviewed.AUTHORS[subject]
        assert first(venues, theme).venue == VENUES[subject]
        work = first(works, theme)
        assert (work.work, work.doi) == (WORKS[subject], f"10.5555/old{subject}")
        for table in authors, venues, keywords, works:
            figures = first(table, theme)[["rank", "documents", "share", "documents_in_set"]]
            assert figures.tolist() == [1, count, round(count / size, 3), count]
    # Names in one document are left out, and of equals the more specific comes first.
    assert (len(authors), len(venues), len(works)) == (8, 4, 4)
    assert keywords.query(f"theme == {numbers[3]}")[["rank", "keyword"]].to_numpy().tolist() == [
        *([1, "mRNA"], [1, "All"])
    ]
    assert len(themes.leading("authors", 1)) == 4


def test_leaders_follow_merging_and_hiding():
    _, themes, (sailing, music, baking, astronomy) = reviewed.model()
    venues = themes.merge(sailing, music).hide(baking).leading("venues")
    assert venues[["theme", "venue"]].to_numpy().tolist() == [
        *([sailing, VENUES[0]], [sailing, VENUES[1]], [astronomy, VENUES[3]])
    ]
    assert themes.profiles().index.tolist() == [sailing, astronomy]


def test_the_databases_count_stands_apart_from_that_within_the_set():
    _, themes, numbers = reviewed.model()
    best = first(themes.documents(by="cited_in_database"), numbers[3])
    row = np.flatnonzero(FIELD.subjects == 3)[-1]
    assert (best.title, best.cited_in_database, best.cited_in_set) == (
        f"Paper {row}",
        1000 + row,
        0,
    )
    profile = themes.profiles(1).loc[numbers[3]]
    assert profile.most_cited_in_database.endswith(f"(2010) [{1000 + row:,}]")
    assert profile[["first_year", "last_year", "venues", "outside_works"]].tolist() == [
        *(2006, 2010, f"Orbits [{led_by(3)}]", f"Old (1990) [{led_by(3)}]")
    ]
    assert (
        "Lone (2010), \u201cPaper 3" in themes.profiles(10).loc[numbers[0]].most_cited_in_database
    )


@pytest.mark.parametrize(
    ("reference", "short"), [("OLD AB, 1990, ANNALS, V1, P2", "Old"), ("WHO, 1990, REPORT", "WHO")]
)
def test_an_outside_work_goes_by_its_first_author_in_a_profile(reference, short):
    model, themes, numbers = reviewed.model()
    model.fitted_.corpus.details.outside.names[:] = [reference] * 4
    assert themes.profiles().outside_works[numbers[0]] == f"{short} (1990) [{led_by(0)}]"


def test_what_a_corpus_does_not_say_is_refused_or_has_no_column(refused):
    themes = field.model().themes()
    assert list(themes.profiles())[-2:] == ["last_year", "most_cited_in_set"]
    assert list(by_hand.small(links=[]).themes().profiles()) == ["name", "documents"]
    for kind in "authors", "outside_works":
        with refused(f"has no {kind.replace('_', ' ')}"):
            themes.leading(kind)
    with refused("kind must be"):
        themes.leading("years")
    with refused("no citation counts of a database"):
        themes.documents(by="cited_in_database")


def test_the_methods_give_the_numbers_of_the_fit_and_its_edits(tmp_path):
    model, themes, numbers = reviewed.model()
    themes.merge(numbers[0], numbers[1]).hide(numbers[3]).rename({numbers[2]: "Secret"})
    text, corpus = report.methods_text(model, themes=themes), model.fitted_.corpus
    for words in (
        f"400 documents from 2001 to 2010 with jaxnrt {version('jaxnrt')}.",
        f"citations joined {len(FIELD.links)} pairs",
        f"{corpus.num_tokens:,} tokens of {corpus.num_words} distinct words",
        "citations were not used in fitting the topics",
        "2 Markov chains of",
        "30 kept sweeps (random seed 0), which gave 5 topics, a number that we chose",
        "gave 4 themes",
        "renamed 1 theme, merged 1 theme into others and set aside 1 theme of "
        f"{(FIELD.subjects == 3).sum()} documents, which left 2.",
        "2 of 2 reached 0.8",
        "Cochran-Armitage",
        "\nLDA: alpha=1,",
    ):
        assert words in text
    assert "Secret" not in text
    new = reviewed.export()[:1].assign(EID="2-s2.0-999", Title="Boat", DOI="")
    model.update(new).save(tmp_path / "model.npz")
    assert "1 came after the fit" in report.methods_text(jaxnrt.load(tmp_path / "model.npz"))


@pytest.mark.parametrize(
    ("lacking", "words"),
    [(0, ""), (7, "For 7 documents, the only text was the title."), (60, "The only text was the")],
)
def test_the_methods_count_bare_titles_and_near_duplicates(lacking, words):
    table = reviewed.export()[:60].assign(Title=FIELD.texts[100:160])
    table.loc[[58, 59], ["Title", "Abstract"]] = table.loc[57, ["Title", "Abstract"]].tolist()
    table.loc[table.index < lacking, "Abstract"] = ""
    text = report.methods_text(field.fit(jaxnrt.read(table)))
    assert words in text
    assert ("only text" in text) == bool(lacking)
    assert "We kept 2 near-duplicates, each in the theme of its original." in text


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("repeats", [1, 30])
def test_the_methods_do_not_object_again_to_an_unsegmented_title(repeats):
    """Beside long abstracts it is the only title to be counted, and so all of that text."""
    table = reviewed.export()[:60].assign(Title=FIELD.texts[100:160])
    table["Abstract"] = (table["Abstract"] + " ") * repeats
    table.loc[0, ["Title", "Abstract"]] = "基于深度学习的磁记录介质研究进展", ""
    with pytest.warns(UserWarning, match="word segmentation"):
        corpus = jaxnrt.read(table)
    text = report.methods_text(field.fit(corpus))
    assert "60 documents" in text
    assert repeats > 1 or "For 1 document, the only text was the title." in text


@pytest.mark.parametrize("path", sorted(FORMATS.glob("version-*.npz")), ids=lambda path: path.stem)
def test_the_methods_cite_what_they_list_and_claim_no_version_for_an_old_fit(path):
    model = jaxnrt.load(path)
    paragraph, references, _ = report.methods_text(model).split("\n\n")
    own = {"NRT": "Xuan", "LDA": "Blei, D. M., Ng", "RTM": "Chang", "CTM": "Blei, D. M., & Laff"}
    assert [kind for kind, start in own.items() if f"\n{start}" in references] == [model.kind]
    cited = sum(short in paragraph for short in REFERENCES)
    assert cited == len(references.splitlines()) - 1
    assert "an earlier version for the fit" in paragraph
    assert ("was not assessed" in paragraph) == (len(model.fitted_.chains) == 1)
    assert ("variational EM" in paragraph) == (model.kind == "CTM")
    assert "rising" not in paragraph


def test_the_network_for_vosviewer_keeps_its_formats_rules(tmp_path):
    model, themes, numbers = reviewed.model()
    themes.hide(numbers[2]).rename({numbers[0]: "<i>Sailing"})
    report.write_vosviewer(model, tmp_path / "a.json", themes=themes)
    network = json.loads((tmp_path / "a.json").read_bytes())["network"]
    items = {item["id"]: item for item in network["items"]}
    assert list(items) == (np.flatnonzero(FIELD.subjects != 2) + 1).tolist()
    graph = networkx.Graph((link["source_id"], link["target_id"]) for link in network["links"])
    wanted = networkx.Graph((a + 1, b + 1) for a, b in FIELD.links).subgraph(items)
    assert networkx.utils.edges_equal(graph.edges, wanted.edges)
    assert {"cluster": numbers[0] + 1, "label": "\u2039i\u203aSailing"} in (network["clusters"])
    for number, item in items.items():
        assert item["cluster"] == themes.labels[number - 1] + 1
        assert item["weights"]["Citations in the database"] == (999 + number) * (number > 1)
        assert item.get("scores") == ({"Year": FIELD.years[number - 1]} if number > 1 else None)
        assert item["url"] == f"https://doi.org/10.5555/p{number - 1}"
        assert "<" not in item["label"] + item["description"].replace("<br>", "")
    assert len({(item["x"], item["y"]) for item in items.values()}) == len(items)


def test_the_command_writes_the_tables_the_methods_and_the_networks(tmp_path):
    reviewed.export().to_csv(tmp_path / "scopus.csv", index=False)
    quick = "--model lda --num-topics 5 --num-samples 10 --chains 1 --themes 4 --quiet"
    out = tmp_path / "out"
    assert main(["fit", str(tmp_path / "scopus.csv"), "--out", str(out), *quick.split()]) == 0
    model = jaxnrt.load(out / "model.npz")
    assert (out / "methods.txt").read_text("utf-8") == report.methods_text(model)
    years = [
        tick.get_text() for tick in report.plot_themes(model, "year").axes[0].get_xticklabels()
    ]
    assert (years[0], years[-1]) == ("2001", "2010")
    for kind in "venues", "keywords":
        saved = pd.read_csv(out / f"theme_{kind}.csv")
        assert saved.to_numpy().tolist() == model.themes().leading(kind).to_numpy().tolist()
    assert "'=Nib, C." in pd.read_csv(out / "theme_authors.csv").author.tolist()
    assert len(pd.read_csv(out / "theme_profiles.csv").outside_works.dropna()) == 4
    orders = pd.read_csv(out / "theme_documents.csv").order
    assert orders.unique().tolist() == ["typical", "cited", "cited_in_database"]
    counts = pd.read_csv(out / "doc_themes.csv", dtype=str, keep_default_na=False)
    assert counts.cited_in_database[:2].tolist() == ["", "1001"]

    graph = networkx.read_graphml(out / "network.graphml")
    assert sorted((int(a), int(b)) for a, b in graph.edges) == FIELD.links
    known = {"authors": "Lone, Z.", "year": 2001, "venue": "Venue 2", "cited_in_database": 1002}
    assert (known | {"citation": "Lone (2001)"}).items() <= graph.nodes["2"].items()
    assert not {"year", "cited_in_database"} & graph.nodes["0"].keys()
    assert len(json.loads((out / "network_vosviewer.json").read_bytes())["network"]["items"]) == 400


def test_a_network_that_has_grown_too_large_leaves_no_old_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(folder, "MOST_NODES", 400)
    model = reviewed.model()[0]
    Path("out").mkdir()
    folder.write_results(Path("out"), model.fitted_, [], [], None)
    assert len(list(Path("out").glob("network*"))) == 2
    reviewed.export()[:1].assign(EID="2-s2.0-999", Title="Boat", DOI="").to_csv("new.csv")
    assert main(["update", "out", "new.csv"]) == 0
    assert "network is too large" in capsys.readouterr().err
    assert list(Path("out").glob("network*")) == []


def test_the_page_holds_no_leader_of_hidden_documents_and_no_listed_stop_word(tmp_path):
    model, themes, numbers = reviewed.model()
    themes.hide(numbers[2])
    report.write_html(model, tmp_path / "page.html", themes=1)
    leading = json.dumps(data_of(tmp_path / "page.html")["review"])
    assert ("Strings" in leading, WORKS[1] in leading) == (True, True)
    assert not any(words in leading for words in ("Loaves", "Nib", "Rye", WORKS[2]))
    model.fitted_.corpus.tokenizer = jaxnrt.Tokenizer(extra_stop_words=["acme", "zbigniewski"])
    assert "extra_stop_words=2 words" in report.methods_text(model)
