"""Every example runs, of today's manual and of each release's, and the API reference is current."""

import re
import runpy
import shlex
from pathlib import Path

import jax
import pandas as pd
import pytest

import jaxnrt
from jaxnrt.cli import main
from tests import planted
from tests.corpus import invented_exports as exports

ROOT = Path(__file__).parents[1]
TODAY = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RELEASED = sorted(ROOT.glob("tests/releases/*/examples/*.md"))
SPANISH = [
    "barco puerto vela ancla marea",
    "violín piano concierto acorde",
    "pan harina horno masa",
]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    """The arguments of each `jaxnrt` command, also of one that Docker would run."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    found = (re.search(r"(?:^|docker run .*\s)jaxnrt (.*)", line) for line in lines)
    return [shlex.split(match[1], comments=True) for match in found if match]


def each_with(examples):
    """A page whose examples have not changed since a release runs once."""
    pages = {repr(examples(page)): page for page in RELEASED + TODAY if examples(page)}.values()
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture
def names(sample, monkeypatch, _quick_compiling):
    """Write the files that the examples read, and give the variables that they take as given."""
    monkeypatch.chdir(sample.folder)
    # Without arguments it would look for a cluster on the network.
    monkeypatch.setattr(jax.distributed, "initialize", lambda: None)
    texts, subjects, corpus = planted.texts(), planted.SUBJECT_OF_DOCUMENT, planted.corpus()
    ids = [f"p{row}" for row in range(len(texts))]
    pairs = [[ids[source], ids[target]] for source, target in planted.links()]
    sample.write("papers.csv", [["id", "text", "venue"], *zip(ids, texts, subjects, strict=True)])
    sample.write("citations.csv", [["source", "target"], *pairs])
    sample.write("new.csv", [["id", "text", "references"], ["n", texts[0], "p0"]])
    spanish = [SPANISH[subject] for subject in subjects]
    table = {"DOI": ids, "Title": spanish, "Abstract": spanish}
    table["References"] = [dict(pairs).get(one) for one in ids]
    pd.DataFrame(table).to_excel("papers.xlsx", index=False)
    sample.write("scopus.csv", exports.scopus(exports.PAPERS[:3]))
    sample.write("newer.csv", exports.scopus(exports.PAPERS[3:]))
    sample.write("savedrecs.txt", exports.web_of_science(exports.PAPERS[:2]))
    sample.write("savedrecs-2.txt", exports.web_of_science(exports.PAPERS[2:3]))
    Path("shared").mkdir()
    return {
        **{"jaxnrt": jaxnrt, "corpus": corpus, "texts": texts, "ids": ids, "pairs_of_ids": pairs},
        **{"counts": corpus.counts, "adjacency": corpus.links, "words": corpus.vocabulary},
    }


def check_estimator(names, printed):
    assert sorted(map(sorted, names["model"].top_words(4))) == [
        ["boat", "harbour", "river", "sail"],
        ["cello", "concert", "piano", "violin"],
    ]
    assert printed.endswith("[2 2 2]\n")


def check_prediction(names, printed):
    assert re.findall(r" 1 +([rm])\d ", printed) == ["r", "m"]


def check_themes(names, printed):
    themes, report = printed.split("[0 0 0 0 1 1 0]\n")
    assert "Sailing" in themes
    if "report" in names:  # the manual of 0.2 has both on one page
        check_figures(names, report)


def check_figures(names, printed):
    assert "Sailing" in printed
    assert "Sailing" in Path("report.html").read_text(encoding="utf-8")
    assert Path("trends.png").read_bytes().startswith(b"\x89PNG")


def check_corpus(names, printed):
    assert names["corpus"].num_links == len(planted.links())


def check_chains(names, printed):
    assert len(names["model"].chains_) == 4


def check_words(names, printed):
    assert printed == "('barco', 'red')\n"


CHECKS = {
    "README": check_corpus,
    "api": check_estimator,
    "data": check_corpus,
    "figures": check_figures,
    "prediction": check_prediction,
    "themes": check_themes,
    "topic-count": check_chains,
    "usage": check_estimator,
    "words": check_words,
}


@pytest.mark.long
@pytest.mark.filterwarnings("ignore:the chains disagree", "ignore:.*no known word")
@each_with(lambda page: blocks(page, "python"))
def test_the_python_examples(page, names, capsys):
    for block in blocks(page, "python"):
        exec(block, names)
    if check := CHECKS.get(page.stem):
        check(names, capsys.readouterr().out)


@pytest.mark.long
@pytest.mark.usefixtures("names")
@pytest.mark.filterwarnings("default")  # a command prints its warnings
@each_with(commands)
def test_the_commands(page):
    if commands(page)[0][0] not in ("demo", "fit"):
        assert main(["fit", "papers.csv", "--links", "citations.csv", "--out", "result"]) == 0
    for words in commands(page):
        expanded = (sorted(Path().glob(word)) if "*" in word else [word] for word in words)
        assert main([str(word) for matches in expanded for word in matches]) == 0, words
    assert list(Path().glob("*/report.html"))


def test_every_public_name_exists():
    assert all(hasattr(jaxnrt, name) for name in jaxnrt.__all__)
    assert not hasattr(jaxnrt, "absent")


@pytest.fixture(scope="module")
def reference():
    return runpy.run_path(str(ROOT / "docs" / "reference.py"))["reference"]()


def test_the_api_reference_is_current(reference):
    assert (ROOT / "docs" / "reference.md").read_text(encoding="utf-8") == reference, "make docs"


def test_every_name_in_the_api_reference_has_a_docstring(reference):
    parts = reference.split("\n### ")
    assert [part.split("\n")[0] for part in parts if "(no docstring)" in part] == []
