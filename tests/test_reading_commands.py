"""The commands' options for words and files, and what a saved model remembers of them."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import jaxnrt
from jaxnrt.cli import main
from tests import planted
from tests.corpus import invented_exports as invented

pytestmark = pytest.mark.usefixtures("_quick_compiling")

FORMATS = Path(__file__).parent / "models" / "formats"
QUICK = [
    "--out",
    "result",
    "--model",
    "lda",
    "--num-topics",
    "3",
    "--num-samples",
    "20",
    "--quiet",
    "--chains",
    "1",
]


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fitted():
    return jaxnrt.load("result/model.npz")


def test_batches_are_fitted_with_no_option_and_new_papers_cite_them(sample, capsys):
    sample.write("a.txt", invented.web_of_science(invented.PAPERS[:2]))
    sample.write("b.txt", invented.web_of_science(invented.PAPERS[1:3]))
    assert main(["fit", "a.txt", "b.txt", *QUICK]) == 0
    assert "Web of Science export: ids from 'UT'" in capsys.readouterr().err
    info = pd.read_csv("result/doc_info.csv")
    assert list(info["title"]) == [paper.title for paper in invented.PAPERS[:3]]
    assert list(info["year"]) == [paper.year for paper in invented.PAPERS[:3]]
    sample.write("new.csv", invented.scopus(invented.PAPERS[3:]))
    assert main(["predict", "result", "new.csv"]) == 0
    assert "1 new document, 3 links to known ones" in capsys.readouterr().err


def test_predict_takes_the_columns_of_the_fit_unless_told_otherwise(sample, capsys):
    rows = [[f"d{row}", text, "d0"] for row, text in enumerate(planted.texts())]
    sample.write("docs.csv", [["key", "body", "cited"], *rows])
    columns = ["--id-column", "key", "--text-column", "body", "--links-column", "cited"]
    assert main(["fit", "docs.csv", *columns, *QUICK]) == 0
    sample.write("new.csv", [["key", "body", "other", "cited"], ["n", "oven", "zebra", "d1"]])
    sample.write("plain.csv", [["id", "text"], ["n", "oven"]])
    for arguments, expected in (
        (["new.csv"], "1 new document, 1 link to known ones.\n$"),
        (["new.csv", "--text-column", "other"], "1 of 1 word ignored"),
        (["plain.csv"], "1 new document, 0 links to known ones.\n$"),
    ):
        capsys.readouterr()
        assert main(["predict", "result", *arguments]) == 0
        assert expected in capsys.readouterr().err.partition("Links show")[0] + "$"


def test_predict_takes_the_format_of_the_fit(sample, capsys):
    sample.write("docs.txt", "\n".join(planted.texts()))
    assert main(["fit", "docs.txt", "--format", "lines", *QUICK]) == 0
    assert main(["predict", "result", str(sample.write("new.txt", "oven\nboat"))]) == 0
    assert "2 new documents" in capsys.readouterr().err


def test_word_options_reach_the_counts_and_the_saved_model(sample):
    texts = [f"los barcos de vela {word}; puerto seco y puerto" for word in ("red", "mar", "sol")]
    sample.write("docs.csv", [["id", "text"], *enumerate([*texts, "Redes. Alta costura"])])
    sample.write("stop.txt", "\ufeffAlta costura\r\n\r\nsol, vela\r\n")
    options = [
        "--language",
        "Spanish",
        "--lemmatize",
        "--phrases",
        "--extra-stop-words",
        "stop.txt",
    ]
    assert main(["fit", "docs.csv", *options, *QUICK]) == 0
    model = fitted()
    assert model.vocabulary_ == ("barco", "mar", "puerto", "puerto_seco", "red")
    counts = model.fitted_.count(["Las redes del puerto seco, y barcos"], None).counts
    assert counts.toarray().tolist() == [[1, 0, 0, 1, 1]]


def test_a_model_of_the_first_release_keeps_its_word_rules():
    model = jaxnrt.load(FORMATS / "version-1.npz")
    assert model.fitted_.corpus.tokenizer.rules == 1
    np.testing.assert_array_equal(*model.transform(["www.oven.org flour-2", "oven flour"]))


@pytest.mark.long
def test_a_checkpoint_of_the_first_release_resumes_with_its_word_rules(sample):
    texts = [f"{text} system" for text in planted.texts()]
    sample.write("docs.csv", [["id", "text"], *enumerate(texts)])
    sample.write("links.csv", [["source", "target"], *planted.links()])
    Path("result").mkdir()
    shutil.copy(FORMATS / "checkpoint-1.npz", "result/checkpoint.npz")
    options = ["--num-warmup", "300", "--num-samples", "100", "--eta", "0.5", "--quiet", "--resume"]
    assert main(["fit", "docs.csv", "--links", "links.csv", "--out", "result", *options]) == 0
    assert "system" not in fitted().vocabulary_
