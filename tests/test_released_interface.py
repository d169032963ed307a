"""What a release's manual shows is still there, and the files that a release wrote still open."""

import inspect
import json
import re
import shutil
from contextlib import chdir
from pathlib import Path

import jax
import pandas as pd
import pytest
import typer

import jaxnrt
from jaxnrt import cli, datasets, evaluation, report, samplers
from tests import planted

RELEASES = Path(__file__).with_name("releases")
LINES = Path(__file__).with_name("released_interface.txt").read_text().splitlines()
# Each release ran this twice, into `result` and, until Ctrl-C, into `stopped`.
FIT = "fit papers.csv --links citations.csv --eta 0.5 --num-warmup 300 --num-samples 100"

pytestmark = pytest.mark.usefixtures("_quick_compiling")
each_release = pytest.mark.parametrize(
    "release", sorted(path.parent.name for path in RELEASES.glob("*/result"))
)


def run(command):
    assert cli.main(command.split()) == 0


def write_inputs():
    for name in "papers.csv", "citations.csv":
        shutil.copy(RELEASES / name, name)
    Path("new.csv").write_text("id,text,year\nnew,flour and yeast in the oven,2003\n")


def keys_of(path):
    if path.suffix == ".csv":
        return pd.read_csv(path)
    return json.loads(path.read_bytes()) if path.suffix == ".json" else None


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    """What the lines of the list speak of."""
    with chdir(tmp_path_factory.mktemp("interface")):
        write_inputs()
        run(f"{FIT} --out result")
        run("predict result new.csv --out result")
        files = {path.name: keys_of(path) for path in Path("result").iterdir()}
        corpus = jaxnrt.read("papers.csv", "citations.csv", labels_column="year")
        nrt = jaxnrt.load("result/model.npz")
    lda, rtm = (kind(3, num_samples=10).fit(corpus) for kind in (jaxnrt.LDA, jaxnrt.RTM))
    data, config = samplers.prepare(corpus), samplers.Config(capacity=16, initial_topics=2)
    state = jax.jit(samplers.slice.init)(jax.random.key(0), data, config)
    commands = typer.main.get_command(cli.app).commands
    return {
        **{module.__name__.split(".")[-1]: module for module in (datasets, evaluation, report)},
        **{"jaxnrt": jaxnrt, "samplers": samplers, "corpus": corpus, "files": files},
        **{"nrt": nrt, "lda": lda, "rtm": rtm, "themes": nrt.themes()},
        "ctm": jaxnrt.CTM(3, num_iterations=2).fit(corpus),
        "scores": evaluation.cross_validate(lda, corpus, 2),
        "state": samplers.read_state(state, data),
        "flags": {
            name: {flag for option in command.params for flag in option.opts}
            for name, command in commands.items()
        },
    }


@pytest.mark.parametrize("line", [line for line in LINES if line and not line.startswith("#")])
def test_what_a_manual_showed_is_still_there(line, objects):
    expression, verb, names = re.split(r" (has|holds|takes) ", line)
    for model in ("nrt", "lda", "rtm", "ctm") if expression.startswith("model") else ("nrt",):
        value = eval(expression, objects | {"model": objects[model]})
        if verb == "takes":
            ordered, _, named = (part.split() for part in names.partition("*"))
            bound = inspect.signature(value).bind_partial(*ordered, **dict.fromkeys(named))
            assert list(bound.arguments)[: len(ordered)] == ordered
        elif verb == "has":
            assert [name for name in names.split() if not hasattr(value, name)] == []
        else:
            assert [name for name in names.split() if name not in value] == []


def assert_subjects_found(folder):
    topics = jaxnrt.load(f"{folder}/model.npz").doc_topics_.argmax(axis=1)
    assert topics[:36].tolist() == planted.SUBJECT_OF_DOCUMENT.tolist()


@pytest.fixture
def _in_a_copy(release, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASES / release, tmp_path / "copy"))
    write_inputs()


@each_release
@pytest.mark.usefixtures("_in_a_copy")
def test_a_released_result_opens_in_every_command(release):
    assert_subjects_found("result")
    model = jaxnrt.load("result/model.npz")
    if release in ("0.1", "0.2"):  # which had no repeats
        assert model.burstiness == model.hyperparameters_["burstiness"] == 0
    for command in "topics result", "predict result new.csv", "report result":
        run(command)
    run("update result new.csv")
    assert_subjects_found("result")
    assert pd.read_csv("result/doc_themes.csv").theme.tolist()[36:] == [2]
    if release != "0.1":  # which had no themes to rename
        assert pd.read_csv("result/themes.csv").name[0] == "Sailing"


@each_release
@pytest.mark.usefixtures("_in_a_copy")
def test_a_released_checkpoint_resumes():
    assert Path("stopped/checkpoint.npz").exists()
    run(f"{FIT} --out stopped --resume")
    assert_subjects_found("stopped")
