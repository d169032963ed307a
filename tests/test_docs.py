"""The examples of the manual run."""

import re
from pathlib import Path

import pytest

import jaxnrt

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("_quick_compiling")]

PAGE = (Path(__file__).parents[1] / "docs" / "api.md").read_text(encoding="utf-8")
ESTIMATOR, PURE_STEPS = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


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


def test_every_public_name_exists():
    assert all(hasattr(jaxnrt, name) for name in jaxnrt.__all__)
    assert not hasattr(jaxnrt, "absent")
