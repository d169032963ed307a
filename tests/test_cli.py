"""The `jaxnrt` command."""

import csv
import io
import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest

import jaxnrt
from jaxnrt.cli import main
from jaxnrt.fitting.backends.jax.compile_cache import prune
from jaxnrt.models import predictor
from jaxnrt.native.chains import SideBySide
from jaxnrt.predict import ranker
from tests import planted

pytestmark = pytest.mark.usefixtures("_quick_compiling")

IDS = ["007", "7", "NA", "=1+1", 'a, "b"', "文書", *(f"d{number}" for number in range(30))]
QUICK = ["--num-warmup", "300", "--num-samples", "100", "--eta", "0.5", "--quiet", "--chains", "1"]
FIT = ["fit", "docs.csv", "--links", "links.csv", "--out", "result", *QUICK]


@pytest.fixture(autouse=True)
def _files(sample, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sample.write("docs.csv", [["id", "text"], *zip(IDS, planted.texts(), strict=True)])
    links = [[IDS[source], IDS[target]] for source, target in planted.links()]
    sample.write("links.csv", [["source", "target"], *links, ["007", "unknown"]])


def read_csv(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def test_fit_leaves_its_results(tmp_path, capsys):
    assert main(FIT) == 0
    printed, folder = capsys.readouterr(), tmp_path / "result"
    model = jaxnrt.load(folder / "model.npz")
    themes, topics = (part.splitlines()[1:] for part in printed.out.split("\n\n"))
    assert [line.split()[2] for line in themes] == ["18", "11", "7"]
    assert [set(line.split()[2:8]) for line in topics] == list(map(set, planted.SUBJECTS))
    assert printed.err.count("'unknown'") == 1

    summary = json.loads((folder / "summary.json").read_text())
    sizes = [summary[f"num_{name}"] for name in ("documents", "tokens", "links", "topics")]
    assert sizes == [36, 432, 33, 3]

    header, *rows = read_csv(folder / "doc_topics.csv")
    assert header == ["id", "topic_0", "topic_1", "topic_2"]
    assert [row[0] for row in rows] == [name.replace("=", "'=") for name in IDS]
    np.testing.assert_allclose(np.array(rows)[:, 1:].astype(float), model.doc_topics_, rtol=1e-6)
    assert model.ids_ == tuple(IDS)

    header, *rows = read_csv(folder / "topics.csv")
    assert header == ["topic", "share", "words", "stability", "name", "distinctive_words", "fit"]
    assert [row[2].split() for row in rows] == model.top_words(20)

    for target in ("result", "result/model.npz"):
        assert main(["topics", target]) == 0
        assert capsys.readouterr().out == printed.out


def test_predict_after_fit_has_nothing_to_learn(sample, monkeypatch, capsys):
    assert main(FIT) == 0
    monkeypatch.delattr(ranker, "collect_examples")
    monkeypatch.delattr(predictor, "worth_of_links")
    sample.write("new.csv", [["id", "text", "cited"], ["a", "boat", "d3"], ["b", "oven", ""]])
    assert main(["predict", "result", "new.csv", "--links-column", "cited", "--top", "2"]) == 0
    assert capsys.readouterr().out.count("link to") == 4


def test_a_fit_is_kept_when_learning_runs_out_of_memory(monkeypatch):
    def run_out(*_):
        raise MemoryError

    monkeypatch.setattr(ranker, "collect_examples", run_out)
    assert main(FIT) == 0
    assert jaxnrt.load("result/model.npz").num_topics_ == 3


def test_the_back_end_the_threads_and_the_count_can_be_chosen(capsys):
    assert main([*FIT[:6], "--backend", "native", "--threads", "1", "--num-topics", "2"]) == 0
    printed = capsys.readouterr().err
    assert "(native, 1 thread)" in printed
    assert "Found 2 topics" in printed


def test_the_seed_fixes_the_files(tmp_path):
    def fit(*options):
        assert main([*FIT, *options]) == 0
        return (tmp_path / "result" / "doc_topics.csv").read_bytes()

    assert fit() == fit("--seed", "0") != fit("--seed", "1")


def test_options_reach_the_reader_and_the_model(sample, capsys):
    sample.write("stop.txt", "\ufeffRiver\r\nboat\r\n")
    options = ["--stop-words", "stop.txt", "--sampler", "truncated", "--max-topics", "2"]
    assert main([*FIT, *options, "--coupling", "0", "--smoothing", "0.25", "--min-df", "2"]) == 0
    model = jaxnrt.load("result/model.npz")
    assert len(model.vocabulary_) == 16
    assert (model.sampler, model.max_topics, model.coupling) == ("truncated", 2, 0)
    assert model.hyperparameters_["smoothing"] == 0.25
    assert "warning: the truncation binds" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["fit", "absent.csv", "--out", "result"], "absent.csv does not exist"),
        (["fit", "docs.csv"], "--out"),
        ([*FIT, "--text-column", "abstract"], "abstract"),
        ([*FIT, "--sampler", "gibbs"], "sampler must be"),
        ([*FIT, "--eta", "nan"], "eta must be"),
        ([*FIT, "--smoothing", "2"], "smoothing must be"),
        ([*FIT, "--seed", "-1"], "--seed"),
        ([*FIT, "--themes", "37"], "number of themes must be"),
        (["update", ".", "docs.csv"], "model.npz does not exist"),
        ([*FIT, "--devices", "gpu"], "devices must be 'all' or"),
        ([*FIT, "--stop-words", "german"], "english, none or a file"),
        ([*FIT, "--out", "docs.csv"], "it is a file"),
        ([*FIT, "--colour"], "--colour"),
        ([*FIT, "--model", "lsa"], "'lsa' is not one of"),
        ([*FIT, "--num-iterations", "3"], "--num-iterations is not an option of nrt.*ctm"),
        ([*FIT[:6], "--model", "ctm", "--threads", "2"], "--threads is not an option of ctm"),
        ([*FIT, "--backend", "gpu"], "backend must be"),
        ([*FIT, "--model", "lda", "--coupling", "0"], "--coupling is not an option of lda"),
        (["fit", "docs.csv", "--out", "result", "--model", "ctm", "--chains", "2"], "--chains is"),
        (["evaluate", "docs.csv", "--folds", "1"], "--folds"),
        (["evaluate", "docs.csv", "--labels-column", "class"], "no column 'class'"),
        (["predict", ".", "docs.csv"], "model.npz does not exist"),
        (["predict", ".", "--links", "links.csv"], "describe NEW"),
        (["report", "."], "model.npz does not exist"),
        (["report", "docs.csv"], "is a file"),
        (["topics", "."], "model.npz does not exist"),
        (["topics", "docs.csv"], "not a jaxnrt model"),
    ],
)
def test_a_mistake_gets_one_line(arguments, cause, capsys, tmp_path):
    assert main(arguments) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert re.fullmatch(f"error: .*{cause}.*\n", printed.err)
    assert not (tmp_path / "result").exists()


@pytest.mark.long
@pytest.mark.parametrize(
    "options",
    [
        ["--model", "LDA", "--num-samples", "50", "--chains", "2"],
        ["--model", "rtm", "--num-samples", "50", "--link-function", "exponential"],
        ["--model", "ctm", "--num-iterations", "30"],
    ],
    ids=lambda options: options[1],
)
def test_fit_runs_the_other_models(options, tmp_path, capsys):
    assert main([*FIT[:6], "--num-topics", "3", "--quiet", *options]) == 0
    model = jaxnrt.load("result/model.npz")
    summary = json.loads((tmp_path / "result" / "summary.json").read_text())
    assert type(model).__name__ == summary["model"] == options[1].upper()
    assert [set(words) for words in model.top_words(6)] == list(map(set, planted.SUBJECTS))
    assert "warning" not in capsys.readouterr().err
    assert "3 themes in 36 documents" in (tmp_path / "result" / "report.html").read_text("utf-8")


@pytest.mark.long
def test_evaluate_prints_the_means_of_cross_validation(sample, capsys):
    rows = zip(IDS, planted.texts(), planted.SUBJECT_OF_DOCUMENT, strict=True)
    sample.write("docs.csv", [["id", "text", "subject"], *rows])
    options = ["--model", "lda", "--num-topics", "3", "--num-samples", "50", "--folds", "2"]
    assert main(["evaluate", *FIT[1:4], "--labels-column", "subject", *options]) == 0
    lines = capsys.readouterr().out.splitlines()[1:]
    means = {line.split()[0]: float(line.split()[1]) for line in lines}
    assert (means["num_topics"], means["label_nmi"]) == (3, 1)
    assert means["link_auc"] > 0.7
    assert 6 < means["completion_perplexity"] < 7.5  # a subject has six equally likely words


def test_more_devices_than_there_are(capsys):
    assert main([*FIT, "--devices", "999"]) == 2
    assert "error: devices is 999, but JAX has" in capsys.readouterr().err


def test_a_fit_outlives_the_reader_of_its_progress(tmp_path, monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    with io.TextIOWrapper(io.FileIO(writer, "w"), write_through=True) as closed_pipe:
        monkeypatch.setattr(sys, "stderr", closed_pipe)
        assert main([argument for argument in FIT if argument != "--quiet"]) == 0
    assert jaxnrt.load(tmp_path / "result" / "model.npz").num_topics_ == 3


def test_words_that_the_terminal_cannot_show_are_escaped(tmp_path, monkeypatch):
    documents = tmp_path / "docs.csv"
    documents.write_bytes(documents.read_bytes().replace(b"boat", "bøat".encode()))
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert main(FIT) == 0
    assert rb"b\xf8at" in sys.stdout.buffer.getvalue()


@pytest.mark.parametrize(("words", "shown"), [([], "report"), (["fit"], "--trend-column")])
def test_help_does_not_import_jax(words, shown):
    command = [sys.executable, "-X", "importtime", "-m", "jaxnrt", *words, "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert shown in done.stdout
    assert not re.search(r"\| +(jax|numpy)$", done.stderr, re.MULTILINE)


def test_help_states_the_real_defaults(capsys):
    assert main(["fit", "--help"]) == 0
    text = " ".join(capsys.readouterr().out.split())
    defaults = jaxnrt.NRT().get_params() | {"max_words": jaxnrt.Tokenizer().max_words}
    defaults = jaxnrt.RTM().get_params() | jaxnrt.CTM().get_params() | defaults
    defaults["num_topics"] = jaxnrt.LDA().num_topics  # NRT has none
    names = "sampler", "detail", "eta", "coupling", "num_warmup", "num_samples", "max_words"
    for name in (*names, "smoothing", "num_topics", "link_function", "num_iterations"):
        stated = re.search(rf"--{name.replace('_', '-')} .*?\[default: ([\w.]+)", text)[1]
        assert stated == str(defaults[name]).removesuffix(".0")


def test_the_cache_loses_its_oldest_programs_first(tmp_path):
    for age, name in enumerate(["b-cache", "c-cache", "a-cache"]):
        (tmp_path / name).write_bytes(bytes(10))
        os.utime(tmp_path / name, (0, 100 - age))
    prune(tmp_path, 25)
    assert {path.name for path in tmp_path.glob("*-cache")} == {"b-cache", "c-cache"}


def test_a_count_that_is_still_falling_is_said_in_the_terminal(monkeypatch, capsys):
    assert main(FIT) == 0
    assert "when the fit stopped" not in capsys.readouterr().err
    advance = SideBySide.advance

    def falling(self, num_sweeps, *, keep):
        counts = 203 - (self.chains[0].num_done + np.arange(num_sweeps)[None]) // 5
        return advance(self, num_sweeps, keep=keep) | {"active_topics": counts}

    monkeypatch.setattr(SideBySide, "advance", falling)
    assert main(FIT) == 0
    said = capsys.readouterr().err
    assert "still falling when the fit stopped. It moved by about -20" in said
    assert "fit again with --num-warmup 1600." in said


@pytest.mark.long
def test_dispersed_chains_keep_their_checkpoint_until_they_agree(tmp_path, capsys):
    command = ["fit", "docs.csv", "--out", "result", "--eta", "0.5", "--quiet", "--dispersed"]
    assert main([*command, "--max-sweeps", "20"]) == 0
    said = capsys.readouterr().err
    assert "local to the start" in said
    assert "go on with --max-sweeps 80" in said
    assert "add --resume and a larger --max-sweeps" in said
    assert main([*command, "--resume"]) == 0
    assert "the 90% posterior interval" in capsys.readouterr().err
    assert not (tmp_path / "result" / "checkpoint.npz").exists()
    assert len(jaxnrt.load("result/model.npz").chains_) == 4
