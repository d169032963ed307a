"""`python -m benchmarks` covers the benchmarks, and can be stopped and taken up."""

import os
import subprocess
from pathlib import Path

import pytest

from benchmarks import __main__ as everything
from benchmarks import operations
from benchmarks.corpora import CORPORA
from benchmarks.output import RESULTS


def test_every_benchmark_is_run_or_listed():
    files = Path(everything.__file__).parent.glob("[a-z]*.py")
    programs = {file.stem for file in files if '"__main__"' in file.read_text(encoding="utf-8")}
    assert programs == {*everything.FIGURES, *everything.STUDIES, *everything.APART}


def test_a_failed_benchmark_stops_no_other_and_is_resumed_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    started, broken = [], {"benchmarks.held_out"}

    def run(command, **_):
        started.append(command[2])
        return subprocess.CompletedProcess(command, int(command[2] in broken), "| a table |")

    def main(*flags):
        started.clear()
        monkeypatch.setattr("sys.argv", ["benchmarks", "--only", "held_out", "themes", *flags])
        everything.main()

    monkeypatch.setattr(subprocess, "run", run)
    with pytest.raises(SystemExit, match="failed: held_out"):
        main()
    assert "| a table |" in (RESULTS.parent / "figures" / "themes.md").read_text(encoding="utf-8")
    broken.clear()
    main("--resume")
    assert started == ["benchmarks.held_out"]
    main()
    assert started == ["benchmarks.held_out", "benchmarks.themes"]
    main("--long")
    assert {path.parent.name for path in tmp_path.rglob("themes.md")} == {"figures", "studies"}


def test_an_unknown_operation_is_refused(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["operations", "themes", "theems"])
    with pytest.raises(SystemExit):
        operations.main()
    assert "no operation begins with 'theems'" in capsys.readouterr().err


@pytest.mark.long
@pytest.mark.usefixtures("_real_data")
@pytest.mark.parametrize(
    ("name", "documents", "links"),
    [
        ("ap", 2246, 0),
        ("cora-abstracts", 2410, 4231),
        ("pubmed", 19_717, 44_324),
        ("wikispeedia", 4604, 106_537),
    ],
)
def test_the_corpora_are_read_whole(name, documents, links):
    if not Path(os.environ["JAXNRT_DATA"], name).is_dir():
        pytest.skip(f"{name} is not in JAXNRT_DATA")
    corpus = CORPORA[name]()
    assert (len(corpus), corpus.links.nnz // 2) == (documents, links)
