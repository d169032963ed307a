"""The examples of the manual run."""

import re
import shlex
from pathlib import Path

import pytest

import jaxnrt
from jaxnrt.cli import main
from tests import planted

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("_quick_compiling")]


def examples(page, language="python"):
    text = (Path(__file__).parents[1] / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


ESTIMATOR, PURE_STEPS = examples("api.md")


def test_the_estimator_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(ESTIMATOR, names)
    subjects = sorted(map(sorted, names["model"].top_words(4)))
    assert subjects == [
        ["boat", "harbour", "river", "sail"],
        ["cello", "concert", "piano", "violin"],
    ]


def test_the_example_of_pure_steps(capsys):
    exec(PURE_STEPS, {})
    assert capsys.readouterr().out.endswith("[2 2 2]\n")


def test_the_example_of_prediction(capsys):
    (example,) = examples("prediction.md")
    exec(example, {})
    assert re.findall(r" 1 +([rm])\d ", capsys.readouterr().out) == ["r", "m"]


def test_the_example_of_a_report(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    fitting, example = examples("themes.md")
    exec(fitting, names := {})
    capsys.readouterr()
    exec(example, names)
    assert "Sailing" in capsys.readouterr().out
    assert "Sailing" in Path("report.html").read_text(encoding="utf-8")
    assert Path("trends.png").read_bytes().startswith(b"\x89PNG")


def test_the_example_of_themes(capsys):
    example, _ = examples("themes.md")
    exec(example, {})
    printed = capsys.readouterr().out
    assert "Sailing" in printed
    assert printed.endswith("[0 0 0 0 1 1 0]\n")


def test_every_public_name_exists():
    assert all(hasattr(jaxnrt, name) for name in jaxnrt.__all__)
    assert not hasattr(jaxnrt, "absent")


@pytest.mark.filterwarnings("ignore:the chains disagree", "ignore:.*no known word")
def test_the_readme_and_the_examples_that_read_its_files(sample, monkeypatch):
    monkeypatch.chdir(sample.folder)
    ids = [f"p{number}" for number in range(len(planted.texts()))]
    pairs = [[ids[source], ids[target]] for source, target in planted.links()]
    sample.write("papers.csv", [["id", "text"], *zip(ids, planted.texts(), strict=True)])
    sample.write("citations.csv", [["source", "target"], *pairs])
    sample.write("new.csv", [["id", "text"], ["n", planted.texts()[0]]])
    commands = next(block for block in examples("../README.md", "sh") if "predict" in block)
    for command in commands.splitlines():
        assert main(shlex.split(command, comments=True)[1:]) == 0
    assert Path("result/report.html").exists()

    corpus = planted.corpus()
    names = {"texts": planted.texts(), "pairs_of_ids": pairs, "ids": ids, "counts": corpus.counts}
    names |= {"adjacency": corpus.links, "words": corpus.vocabulary}
    for page in ("../README.md", "data.md", "topic-count.md"):
        exec(examples(page)[0], names)
    assert len(names["model"].chains_) == 4
    assert names["corpus"].num_links == corpus.num_links
