"""An update gives the documents and links that reading all the files together gives."""

import csv
import itertools
from pathlib import Path

import pytest

import jaxnrt
from jaxnrt import Corpus
from jaxnrt.cli import main
from tests import planted
from tests.corpus import invented_exports as invented
from tests.corpus.invented_exports import PAPERS

QUICK = [
    "--model",
    "lda",
    "--num-topics",
    "2",
    "--num-warmup",
    "5",
    "--num-samples",
    "5",
    "--chains",
    "1",
]
LDA = jaxnrt.LDA(2, num_start_sweeps=5, num_warmup=5, num_samples=5, progress=False)
WRITERS = {
    "scopus.csv": invented.scopus,
    "wos.txt": invented.web_of_science,
    "openalex.jsonl": invented.openalex_lines,
    "pubmed.nbib": invented.pubmed,
}
pytestmark = pytest.mark.filterwarnings("ignore::jaxnrt.corpus.notices.DroppedInputWarning")


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def network(corpus):
    return corpus.ids, sorted(corpus.directed_links.tolist())


def updated(first, *later, **options):
    model = LDA.fit(jaxnrt.read(first, **options))
    for documents in later:
        model.save("model.npz")
        model = jaxnrt.load("model.npz").update(documents)
    return model.fitted_.corpus


@pytest.mark.long
@pytest.mark.parametrize(("first", "second"), list(itertools.product(WRITERS, repeat=2)))
@pytest.mark.parametrize(
    "parts", [([2, 3], [0, 1], []), ([0, 1, 2], [1, 2, 3], []), ([1, 3], [1, 2], [0, 1])], ids=str
)
def test_exports_of_any_databases_in_any_order(first, second, parts, sample):
    paths = [
        sample.write(f"{place}-{name}", WRITERS[name]([PAPERS[paper] for paper in part]))
        for place, (name, part) in enumerate(zip((first, second, first), parts, strict=True))
        if part
    ]
    together = jaxnrt.read(paths)
    assert len(together) == 4
    assert network(updated(*paths)) == network(together)
    if parts[0] != [2, 3]:  # or a Corpus would share no word with the model
        assert network(updated(paths[0], *map(jaxnrt.read, paths[1:]))) == network(together)


def test_the_commands_find_citations_of_added_papers_and_add_none_twice(sample, capsys):
    sample.write("later.csv", invented.scopus(PAPERS[2:]))
    sample.write("earlier.csv", invented.scopus(PAPERS[:2]))
    sample.write("wos.txt", invented.web_of_science(PAPERS))
    assert main(["fit", "later.csv", "--out", "result", *QUICK]) == 0
    for name, said in (("earlier.csv", "2 new documents, 5 new"), ("wos.txt", "0 new documents")):
        assert main(["update", "result", name]) == 0
        corpus = jaxnrt.load("result/model.npz").fitted_.corpus
        assert (len(corpus), corpus.num_links, said in capsys.readouterr().err) == (4, 6, True)
    assert main(["update", "result", "wos.txt"]) == 2


def test_a_paper_gets_the_abstract_that_it_lacked(sample):
    bare = [PAPERS[0]._replace(abstract=""), PAPERS[1]._replace(abstract="Frost on blossom.")]
    first = sample.write("scopus.csv", invented.scopus(bare))
    corpus = updated(first, sample.write("wos.txt", invented.web_of_science(PAPERS[:1])))
    assert corpus.counts[0, corpus.vocabulary.index("frost")] == 3


def test_another_work_under_a_known_citation_key_is_numbered(sample):
    entry = "@article{{key, title={{{}}}, year={{2001}}}}\n".format
    titles = "Frost on apple trees", "Bees and pears", "Grafts of plums and apple trees"
    paths = [sample.write(f"{n}.bib", entry(title)) for n, title in enumerate(titles)]
    assert updated(*paths).ids == jaxnrt.read(paths).ids == ("key", "key (2)", "key (3)")


@pytest.mark.parametrize("source", ["column", "file", "pairs"])
def test_links_to_ids_that_come_later(source, sample):
    texts, pairs = planted.texts(), [(f"p{a}", f"p{b}") for a, b in planted.links()]
    rows = [
        [f"p{row}", text, " ".join(b for a, b in pairs if a == f"p{row}")]
        for row, text in enumerate(texts)
    ]
    first = sample.write("first.csv", [["id", "text", "cited"], *rows[:20]])
    second = sample.write("second.csv", [["id", "text", "cited"], *rows[20:]])
    corpus = {
        "column": lambda: jaxnrt.read(first, links_column="cited"),
        "file": lambda: jaxnrt.read(first, sample.write("links.csv", pairs)),
        "pairs": lambda: Corpus.from_texts(texts[:20], pairs, ids=[row[0] for row in rows[:20]]),
    }[source]()
    assert network(LDA.fit(corpus).update(second).fitted_.corpus)[1] == sorted(
        map(list, planted.links())
    )


@pytest.mark.parametrize("text", ["Violin cello concert", "Penguin", "River"])
def test_another_text_under_a_known_id_is_refused(text, sample, capsys):
    sample.write("docs.csv", sample.document_rows())
    assert main(["fit", "docs.csv", "--out", "result", *QUICK]) == 0
    before, (header, *rows) = Path("result/model.npz").read_bytes(), sample.document_rows()
    sample.write("new.csv", [header, rows[0], ["p2", text, ""], rows[2], ["n", "boat", ""]])
    assert main(["update", "result", "new.csv"]) == 2
    assert "other texts under the ids 'p2';" in capsys.readouterr().err
    assert Path("result/model.npz").read_bytes() == before


def test_a_corrected_text_takes_the_place_of_the_known_one(sample):
    rows = sample.document_rows()
    first = sample.write("docs.csv", rows)
    rows[1][1] += " Anchor."
    with pytest.warns(UserWarning, match="1 document already in the model, now with the new text"):
        corpus = updated(first, second := sample.write("new.csv", rows))
    assert (corpus.counts != jaxnrt.read(second).counts).nnz == 0


def papers(sample, name, changes=()):
    rows = {
        key: [key, f"On {key}", text] for key, text in zip(sample.ids, sample.texts, strict=True)
    }
    return sample.write(name, [["id", "title", "abstract"], *(rows | dict(changes)).values()])


def test_a_row_with_your_own_id_and_title_gets_its_abstract(sample):
    paths = papers(sample, "a.csv", {"p1": ["p1", "On p1", ""]}), papers(sample, "b.csv")
    for corpus in (updated(*paths), jaxnrt.read(paths)):
        assert (corpus.ids, corpus.counts[0].sum()) == (tuple(sample.ids), 6)


def test_links_cannot_name_an_id_that_two_papers_have(sample, refused):
    paths = papers(sample, "a.csv"), papers(sample, "b.csv", {"p2": ["p2", "Other", "Bread"]})
    links = sample.write("links.csv", [["p2", "p5"]])
    with refused("the id 'p2' has another title too"):
        LDA.fit(jaxnrt.read(paths[0])).update(paths[1], links=links)
    with refused("the id 'p2' has another title too"):
        jaxnrt.read(paths, links)


def test_only_row_numbers_are_numbered_on(sample, refused):
    first = sample.write("a.csv", [["id", "text"], *enumerate(sample.texts)])
    with refused("other texts under the ids '0'"):
        updated(first, sample.write("b.csv", [["id", "text"], [0, "Violin"]]))
    lines = sample.write("a.txt", "\n".join(sample.texts)), sample.write("b.txt", "Violin")
    assert updated(*lines, format="lines").ids == tuple("0123456")


def test_added_near_duplicates_share_a_theme():
    model = LDA.fit(planted.corpus())
    text = "boat river harbour sail cello piano violin concert and further words of one text"
    grown = model.update([f"{text} {last}" for last in ("boat", "cello") * 5])
    assert len({*map(tuple, grown.themes().doc_themes[36:])}) == 1


def run(command):
    """On the invented files beside this one. It gives the status, and the corpus of the result."""
    folder = Path(__file__).parent / "updates"
    words = [str(folder / word) if "." in word else word for word in command.split()]
    status = main([*words, "--out", "r", *QUICK] if words[0] == "fit" else words)
    return status, jaxnrt.load("r/model.npz").fitted_.corpus


@pytest.mark.parametrize(
    ("fit", "update", "outcome"),
    [
        ("docs.csv", "new.csv", (0, 13, 0)),
        ("scopus_2023.csv", "wos_tab.txt", (0, 4, 6)),
        ("later.csv", "earlier.csv", (0, 4, 6)),
        ("docs.csv", "collide.csv --links-column refs", (2, 12, 0)),
    ],
)
def test_an_update_of_each_sample_outlasts_a_repeated_fit(fit, update, outcome):
    run(f"fit {fit}")
    status, corpus = run(f"update r {update}")
    assert (status, len(corpus), corpus.num_links) == outcome
    run(f"fit {fit}")
    kept = jaxnrt.load("r/model.npz" if status else "r/earlier-1/model.npz")
    assert network(kept.fitted_.corpus) == network(corpus)


@pytest.mark.parametrize("delimiter", ",;")
def test_no_cell_of_a_result_is_a_formula_wherever_it_is_split(delimiter):
    run("fit semi.csv")
    lines = [line for path in Path("r").glob("*.csv") for line in path.read_text().splitlines()]
    cells = [cell for row in csv.reader(lines, delimiter=delimiter) for cell in row]
    assert any("=1+1" in cell for cell in cells)
    assert not any(cell.startswith("=") for cell in cells)
