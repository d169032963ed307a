"""The examples of the manual run."""

import re
from pathlib import Path

import pytest

import jaxnrt

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("_quick_compiling")]


def examples(page):
    text = (Path(__file__).parents[1] / "docs" / page).read_text(encoding="utf-8")
    return re.findall(r"```python\n(.*?)```", text, re.DOTALL)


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
    (example,) = examples("report.md")
    exec(example, {})
    assert "Sailing" in capsys.readouterr().out
    assert "Sailing" in Path("report.html").read_text(encoding="utf-8")
    assert Path("trends.png").read_bytes().startswith(b"\x89PNG")


def test_every_public_name_exists():
    assert all(hasattr(jaxnrt, name) for name in jaxnrt.__all__)
    assert not hasattr(jaxnrt, "absent")
