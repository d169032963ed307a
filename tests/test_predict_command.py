"""`jaxnrt predict`."""

import os
import re
import subprocess
import sys
import tracemalloc
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import jaxnrt
from jaxnrt.cli import main
from jaxnrt.models import predictor
from jaxnrt.predict import link_features
from tests import planted

pytestmark = pytest.mark.usefixtures("_quick_compiling")

IDS = ["007", "=1+1", "NA", *(f"d{number}" for number in range(3, 36))]
OF_BAKING = [IDS[row] for row in np.flatnonzero(planted.SUBJECT_OF_DOCUMENT == 2)]
NEW = {"@new": "Violin, chord and zebra", "blank": "", "n\x1b3": "boat tide"}
PREDICT = ["predict", "model.npz", "new.csv"]


@pytest.fixture(scope="module")
def model():
    links = [(IDS[source], IDS[target]) for source, target in planted.links()]
    corpus = jaxnrt.Corpus.from_texts(planted.texts(), links, ids=IDS)
    return jaxnrt.LDA(3, alpha=0.1, num_samples=50, random_state=0, progress=False).fit(corpus)


@pytest.fixture(autouse=True)
def _files(model, sample, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("model.npz")
    cited = ["", "; ".join(OF_BAKING[:2]), ""]
    sample.write("new.csv", [["id", "text", "cited"], *zip(NEW, NEW.values(), cited, strict=True)])


def table(name):
    return pd.read_csv(Path("out") / name, keep_default_na=False)


def test_the_files_hold_what_python_gives(model, capsys):
    assert main([*PREDICT, "--out", "out", "--top", "36"]) == 0
    proportions, links = table("new_doc_topics.csv"), table("suggested_links.csv")
    assert list(proportions.pop("id")) == ["'@new", "blank", "n\x1b3"]
    np.testing.assert_allclose(proportions, model.transform(NEW.values()), rtol=1e-6)
    with pytest.warns(UserWarning, match="no suggestions for 1 document"):
        expected = model.suggest_links(NEW.values(), 36)
    assert list(links["target"]) == [name.replace("=", "'=") for name in expected["target"]]
    np.testing.assert_allclose(links["score"], expected["score"], atol=1e-5)
    notices = capsys.readouterr().err
    assert "1 of 5 words ignored" in notices
    assert "no suggestions for 1 document with no known word or link to go by: 'blank'" in notices


def test_without_a_folder_it_only_prints(tmp_path, capsys):
    assert main([*PREDICT, "--top", "1"]) == 0
    printed = capsys.readouterr().out
    assert re.match(r"@new: Violin, chord and zebra\n +\d+\.\d%  topic 1: .*violin", printed)
    assert "\nn\\x1b3: boat tide\n" in printed
    assert printed.count("link to") == 2
    assert re.search(r"\nblank.*\nn\\x1b3", printed)
    assert {path.name for path in tmp_path.iterdir()} == {"model.npz", "new.csv"}


def test_links_count_from_a_column_or_a_file_and_either_way(sample, capsys):
    assert main([*PREDICT, "--out", "out", "--links-column", "cited"]) == 0
    proportions, links = table("new_doc_topics.csv"), table("suggested_links.csv")
    assert proportions["topic_2"][1] > 0.9
    suggested = list(links.query("source == 'blank'")["target"])
    assert suggested[0] in OF_BAKING
    assert not set(suggested) & set(OF_BAKING[:2])

    pairs = [["blank", OF_BAKING[0]], [OF_BAKING[1], "blank"], ["blank", "@new"], ["blank", "x"]]
    sample.write("links.csv", pairs)
    assert main([*PREDICT, "--out", "out", "--links", "links.csv"]) == 0
    assert table("new_doc_topics.csv").equals(proportions)
    assert "2 links dropped for not joining" in capsys.readouterr().err


def test_a_known_id_may_name_a_new_document(sample, capsys):
    sample.write("new.csv", [["id", "text", "cited"], [IDS[0], "", OF_BAKING[-1]]])
    assert main([*PREDICT, "--out", "out", "--links-column", "cited"]) == 0
    assert table("new_doc_topics.csv")["topic_2"][0] > 0.9
    assert "taken as new, though the model knows the id: '007'" in capsys.readouterr().err


def test_without_new_documents_it_suggests_missing_links(model):
    due = [model.suggest_links(rank_by=order)["score"] for order in ("specificity", "probability")]
    assert not np.allclose(*due, atol=1e-3)
    for flags, scores in zip([[], ["--rank-by", "probability"]], due, strict=True):
        assert main([*PREDICT[:2], "--out", "out", *flags]) == 0
        np.testing.assert_allclose(table("suggested_links.csv")["score"], scores, atol=1e-5)


def test_a_link_among_new_documents_never_reaches_a_namesake(sample):
    sample.write("new.csv", [["id", "text", "cited"], [OF_BAKING[0], "boat", "n"], ["n", "", ""]])
    assert main([*PREDICT, "--out", "out", "--links-column", "cited"]) == 0
    assert table("new_doc_topics.csv")["topic_2"][1] == pytest.approx(1 / 3)


def test_links_that_all_miss_are_an_error_for_many_documents(sample, capsys):
    sample.write("new.csv", [["id", "text"], *([f"n{number}", "boat"] for number in range(10))])
    assert main([*PREDICT, "--links-column", "text"]) == 0  # references may all be to others
    assert "10 links dropped" in capsys.readouterr().err
    sample.write("links.csv", [["source", "target"], *([f"n{n}", "boat"] for n in range(10))])
    assert main([*PREDICT, "--links", "links.csv", "--out", "out"]) == 2
    assert re.fullmatch("error: no link joins a new document .*\n", capsys.readouterr().err)
    assert not Path("out").exists()


def test_results_never_replace_the_new_documents(capsys):
    Path("new.csv").rename("suggested_links.csv")
    assert main([*PREDICT[:2], "suggested_links.csv", "--out", "."]) == 2
    assert "is an input file" in capsys.readouterr().err


@pytest.mark.parametrize("options", [[], ["--out", "out"]])
def test_a_long_job_shows_its_progress_unless_quiet(options, monkeypatch, capsys):
    monkeypatch.setattr(link_features, "BATCH_CELLS", 1)
    monkeypatch.setattr(predictor, "QUICK_SECONDS", 0)
    assert main([*PREDICT[:2], *options]) == 0
    loud = capsys.readouterr()
    assert main([*PREDICT[:2], *options, "--quiet"]) == 0
    quiet = capsys.readouterr()
    assert "36/36" in loud.err
    assert "36/36" not in quiet.err
    assert loud.out == quiet.out


@pytest.mark.long
@pytest.mark.parametrize("options", [[], ["--out", "out"]])
def test_suggestions_are_not_held_in_memory(sample, options, monkeypatch):
    def peak(top):
        tracemalloc.start()
        with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):
            assert main([*PREDICT, "--top", str(top), "--quiet", *options]) == 0
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    sample.write("new.csv", [["id", "text"], *([f"n{number}", "boat"] for number in range(2000))])
    monkeypatch.setattr(link_features, "BATCH_CELLS", 3600)
    peak(1)  # it imports
    assert peak(36) - peak(1) < 2000 * 35 * 8 / 2


def imported(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "jaxnrt", *arguments]
    checkout = {"PYTHONPATH": str(Path(jaxnrt.__file__).parents[1])}
    done = subprocess.run(command, capture_output=True, check=True, env=os.environ | checkout)
    return set(re.findall(r"\| +([a-z]\w*)", done.stderr.decode()))


@pytest.mark.long
@pytest.mark.parametrize(
    ("arguments", "unneeded"),
    [
        (["topics", "."], {"scipy", "pandas", "sklearn"}),
        ([*PREDICT, "--links-column", "cited", "--out", "out"], {"pandas", "sklearn"}),
        (["report", "."], set()),
    ],
    ids=["topics", "predict", "report"],
)
def test_a_command_imports_only_what_it_needs(arguments, unneeded):
    modules = imported(*arguments)
    assert "numpy" in modules
    assert not modules & {*unneeded, "jax", "numba"}
