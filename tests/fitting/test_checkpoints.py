"""A fit that is stopped at any point goes on to the result of an unbroken one."""

import errno
import json
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import jax
import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone

import jaxnrt
from jaxnrt import CTM, LDA, NRT, RTM, Corpus
from jaxnrt.cli import main
from jaxnrt.datasets.synthetic import make_planted
from jaxnrt.fitting import checkpoint, checkpoint_file, search
from jaxnrt.fitting.checkpoint_file import from_version_1
from jaxnrt.fitting.driver import Progress
from jaxnrt.results.files import FILES, RECORD
from jaxnrt.utils.archive import read_archive, within, write_archive
from tests import planted

pytestmark = [
    pytest.mark.usefixtures("_quick_compiling"),
    pytest.mark.filterwarnings("ignore:the chains disagree"),
]

FIXTURES = Path(__file__).parents[1] / "models" / "formats"
BACKENDS = pytest.mark.parametrize("backend", ["native", "jax"])
SHORT = {"num_warmup": 60, "num_samples": 40, "random_state": 0, "progress": False}
LDA_MODEL = LDA(3, num_start_sweeps=20, backend="native", **SHORT)
NRT_MODEL = NRT(**planted.QUICK | SHORT, backend="native")


def changed(model, **options):
    return clone(model).set_params(**options)


def assert_same(first, second):
    (description, arrays), (other_description, other_arrays) = (
        model.fitted_.pack() for model in (first, second)
    )
    np.testing.assert_equal(description, other_description)  # an R-hat may be NaN
    np.testing.assert_equal(arrays, other_arrays)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "fit.npz"


@pytest.fixture
def _always_due(monkeypatch):
    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(checkpoint, "SHARE_FOR_SAVING", float("inf"))


def count_sweeps(monkeypatch, then=lambda total: None):
    swept = []

    def note(self, stage, trace):
        swept.append(trace["log_likelihood"].shape[1])
        then(sum(swept))

    monkeypatch.setattr(Progress, "swept", note)
    return swept


def check_every_save(model, corpus, path, monkeypatch):
    saves, write = [], checkpoint_file.write_archive
    with monkeypatch.context() as patch:
        swept = count_sweeps(patch)

        def write_and_copy(*arguments):
            write(*arguments)
            saves.append((path.read_bytes(), sum(swept)))

        patch.setattr(checkpoint_file, "write_archive", write_and_copy)
        unbroken = clone(model).fit(corpus, checkpoint=path)
    assert len({done for _, done in saves} | {0}) == len(swept) + 1
    assert_same(clone(model).fit(corpus), unbroken)
    for content, done in saves:
        path.write_bytes(content)
        swept_again = count_sweeps(monkeypatch)
        assert_same(clone(model).fit(corpus, checkpoint=path), unbroken)
        assert done + sum(swept_again) == sum(swept)


def long(model, name):
    return pytest.param(model, id=name, marks=pytest.mark.long)


@pytest.mark.usefixtures("_always_due")
@pytest.mark.parametrize(
    "model",
    [
        pytest.param(NRT_MODEL, id="NRT"),
        pytest.param(changed(NRT_MODEL, num_chains=3, num_samples="auto"), id="NRT until settled"),
        pytest.param(changed(NRT_MODEL, split_merge=25), id="NRT with moves"),
        long(changed(NRT_MODEL, split_merge=25, backend="jax"), "NRT with moves on JAX"),
        pytest.param(changed(LDA_MODEL, num_chains=2), id="LDA"),
        long(RTM(3, num_start_sweeps=20, backend="native", **SHORT), "RTM"),
        pytest.param(changed(NRT_MODEL, backend="jax"), id="NRT on JAX"),
        pytest.param(changed(LDA_MODEL, backend="jax", num_chains=2), id="LDA on JAX"),
        long(NRT.paper(sampler="truncated", initial_topics=4, num_chains=2, **SHORT), "paper"),
        long(changed(NRT_MODEL, backend="jax", devices=min(jax.device_count(), 2)), "sharded"),
        long(RTM(3, num_start_sweeps=20, backend="jax", **SHORT), "RTM on JAX"),
        long(CTM(3, num_start_sweeps=20, num_iterations=4, random_state=0, progress=False), "CTM"),
    ],
)
def test_every_save_resumes_to_the_same_result(model, path, monkeypatch):
    check_every_save(model, planted.corpus(), path, monkeypatch)


@pytest.mark.long
@pytest.mark.usefixtures("_always_due")
def test_searches_and_tuned_settings_resume_too(path, monkeypatch):
    corpus = make_planted(3, 80, 30, 100, random_state=0).corpus
    check_every_save(
        changed(NRT(num_chains=2, **SHORT), num_warmup="auto"), corpus, path, monkeypatch
    )


@pytest.mark.long
@pytest.mark.usefixtures("_always_due")
@BACKENDS
def test_a_buffer_that_grows_resumes_too(backend, path, monkeypatch):
    monkeypatch.setattr("jaxnrt.fitting.backends.jax.chains.capacity_for", lambda *_: 4)
    monkeypatch.setattr("jaxnrt.native.nrt.first_capacity", lambda *_: 16)
    model = changed(NRT_MODEL, initial_topics=3, backend=backend)
    check_every_save(model, planted.corpus(), path, monkeypatch)


def press_control_c_at(num_sweeps, monkeypatch):
    def press(total):
        if total == num_sweeps:
            signal.raise_signal(signal.SIGINT)

    count_sweeps(monkeypatch, press)


@pytest.mark.parametrize("num_topics", [None, 3])
def test_a_long_search_shows_each_sweep_and_keeps_its_finished_steps(num_topics, path, monkeypatch):
    monkeypatch.setattr("jaxnrt.fitting.nrt.LONG_SEARCH", 0)
    monkeypatch.setattr("jaxnrt.fitting.partition.MOST_TOKENS", 3000)
    monkeypatch.setattr("jaxnrt.fitting.search.FIRST_TOKENS", 2000)
    corpus = Corpus(sparse.vstack([planted.corpus().counts] * 12))

    def fit(path, stop_at=None):
        def note(self, stage, figures):
            shown.append(figures)
            if len(shown) == stop_at:
                raise KeyboardInterrupt

        shown = []
        monkeypatch.setattr(Progress, "preparing", note)
        monkeypatch.setattr(search, "_pack", lambda step: ends.append(len(shown)) or pack(step))
        return changed(NRT_MODEL, num_topics=num_topics).fit(corpus, checkpoint=path), shown

    ends, pack = [], search._pack
    unbroken, shown = fit(None)
    assert [int(line.split()[-1]) for line in shown] == list(range(1, len(shown) + 1))
    for stop_at in (len(shown) * 2 // 3, len(shown)):
        path.unlink(missing_ok=True)
        with pytest.raises(KeyboardInterrupt):
            fit(path, stop_at)
        finished = ends[-1]
        resumed, rest = fit(path)
        assert_same(resumed, unbroken)
        assert len(shown) - len(rest) == finished > stop_at / 2
        assert not any("-path" in name for name in np.load(path))


@pytest.mark.long
@pytest.mark.usefixtures("_always_due")
@pytest.mark.parametrize(
    ("first", "second", "names_its_sample"),
    [
        ("jax", "jax", True),
        ("jax", "native", True),
        ("native", "jax", True),
        ("native", "jax", False),
    ],
)
def test_a_search_goes_on_with_its_own_sample(first, second, names_its_sample, path, monkeypatch):
    """The back ends take samples of different sizes, and format 2 need not say which."""
    monkeypatch.setattr("jaxnrt.fitting.nrt.LONG_SEARCH", 0)
    for module in ("fitting.nrt", "fitting.partition"):
        monkeypatch.setattr(f"jaxnrt.{module}.MOST_TOKENS", 2000)
    monkeypatch.setattr("jaxnrt.fitting.backends.jax.backend.MOST_TOKENS", 4000)
    corpus = Corpus(planted.corpus().counts * 12, planted.links())

    def stop(self, stage, figures):
        if figures.endswith("sweep 150"):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Progress, "preparing", stop)
        changed(NRT_MODEL, backend=first).fit(corpus, checkpoint=path)
    with path.open("rb") as file:
        description, arrays = read_archive(file)
    assert any("-path" in name for name in arrays)
    if not names_its_sample:
        del arrays["start/sample/tokens"]
        write_archive(path, description, arrays)
    resumed = changed(NRT_MODEL, backend=second).fit(corpus, checkpoint=path)
    assert resumed.num_topics_ >= 3
    if first == second:
        assert_same(resumed, changed(NRT_MODEL, backend=first).fit(corpus))


@pytest.mark.usefixtures("_usual_control_c")
@BACKENDS
def test_control_c_keeps_every_sweep_even_without_a_seed(backend, path, monkeypatch):
    model = changed(NRT_MODEL, backend=backend, random_state=None, progress=True)
    press_control_c_at(50, monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        model.fit(planted.corpus(), checkpoint=path)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    copy, swept = shutil.copy(path, path.with_name("copy.npz")), count_sweeps(monkeypatch)
    model.set_params(progress=False).fit(planted.corpus(), checkpoint=path)
    assert sum(swept) == 50
    assert_same(model, clone(model).fit(planted.corpus(), checkpoint=copy))


@pytest.mark.usefixtures("_usual_control_c")
@pytest.mark.parametrize("route", [("native", "jax", "native"), ("jax", "native", "jax")], ids=str)
@pytest.mark.parametrize(
    "model",
    [
        long(changed(NRT_MODEL, num_warmup=300, num_samples=100), "NRT"),
        pytest.param(changed(LDA_MODEL, num_warmup=300, num_samples=100, num_chains=2), id="LDA"),
        long(
            NRT(**planted.QUICK, sampler="truncated", initial_topics=9, num_chains=2), "truncated"
        ),
        long(NRT(**planted.QUICK, num_chains=3), "chains"),
        long(RTM(3, **SHORT | {"num_warmup": 300, "num_samples": 100}), "RTM"),
    ],
)
def test_a_fit_moves_between_the_back_ends_and_keeps_its_draws(model, route, path, monkeypatch):
    for backend, num_sweeps in zip(route, (275, 75), strict=False):
        press_control_c_at(num_sweeps, monkeypatch)
        with pytest.raises(KeyboardInterrupt):
            changed(model, backend=backend).fit(planted.corpus(), checkpoint=path)
    swept = count_sweeps(monkeypatch)
    fit = changed(model, backend=route[-1]).fit(planted.corpus(), checkpoint=path)
    assert (sum(swept), fit.trace_["active_topics"].shape[1]) == (50, 100)
    assert np.load(path)["run/0/sums/lifetimes"].max() == 100
    for chain in fit.chains_:
        np.testing.assert_array_equal(chain.doc_topics_.argmax(1), planted.SUBJECT_OF_DOCUMENT)
        np.testing.assert_allclose(chain.topic_shares_[:3], np.array([18, 11, 7]) / 36, atol=0.03)


@pytest.mark.usefixtures("_always_due")
def test_a_full_disk_spares_the_earlier_checkpoint_and_the_fit(path, monkeypatch):
    def fill_the_disk(file, **_):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    count_sweeps(monkeypatch, lambda n: n == 50 and monkeypatch.setattr(np, "savez", fill_the_disk))
    with pytest.warns(UserWarning, match="No space left.*earlier checkpoint stays"):
        model = clone(LDA_MODEL).fit(planted.corpus(), checkpoint=path)
    assert list(path.parent.iterdir()) == [path]
    monkeypatch.undo()
    swept = count_sweeps(monkeypatch)
    assert_same(clone(model).fit(planted.corpus(), checkpoint=path), model)
    assert sum(swept) == 75


def describe_as(**changes):
    def rewrite(path):
        contents = dict(np.load(path))
        changed = json.loads(contents["description"].tobytes()) | changes
        contents["description"] = np.frombuffer(json.dumps(changed).encode(), np.uint8)
        np.savez(path, **contents)

    return rewrite


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[data.index(b"sums/theta.npy") + 200] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-100]), "is damaged"),
        (flip_a_byte, "is damaged"),
        (lambda path: path.write_text("id,text\n"), "not a checkpoint"),
        (lambda path: shutil.copy(FIXTURES / "version-1.npz", path), "a finished model"),
        (
            describe_as(format_version=checkpoint_file.CHECKPOINT_VERSION + 1),
            "needs a newer jaxnrt",
        ),
    ],
)
def test_a_file_that_cannot_be_resumed_is_refused_and_kept(spoil, cause, path, refused):
    model = clone(LDA_MODEL)
    model.fit(planted.corpus(), checkpoint=path)
    spoil(path)
    before = path.read_bytes()
    with refused(cause):
        model.fit(planted.corpus(), checkpoint=path)
    assert path.read_bytes() == before


def test_the_checkpoint_of_another_fit_is_refused(path, refused):
    corpus = planted.corpus()
    with refused("use fewer topics"):  # and that leaves nothing in the way
        LDA(10**8).fit(corpus, checkpoint=path)
    clone(LDA_MODEL).fit(corpus, checkpoint=path)
    others = Corpus(corpus.counts[::-1], corpus.links), Corpus(corpus.counts, planted.links()[1:])
    for other in others:
        with refused(r"other counts or links \(36 documents"):
            clone(LDA_MODEL).fit(other, checkpoint=path)
    with refused(r"other settings \(random_state=0, not 1\)"):
        clone(LDA_MODEL).set_params(random_state=1).fit(corpus, checkpoint=path)
    with refused("a checkpoint of LDA, not of NRT"):
        clone(NRT_MODEL).fit(corpus, checkpoint=path)
    for wrong in (True, path.parent):
        with refused("checkpoint must be the path of a file"):
            clone(LDA_MODEL).fit(corpus, checkpoint=wrong)
    with refused("cannot write .*absent", OSError):
        clone(LDA_MODEL).fit(corpus, checkpoint=path.parent / "absent" / "fit.npz")


@BACKENDS
@pytest.mark.parametrize("version", range(1, checkpoint_file.CHECKPOINT_VERSION + 1))
def test_a_checkpoint_of_each_format_version_resumes(version, backend, path, monkeypatch):
    shutil.copy(FIXTURES / f"checkpoint-{version}.npz", path)
    swept = count_sweeps(monkeypatch)
    model = NRT(**planted.QUICK, backend=backend).fit(planted.corpus(), checkpoint=path)
    assert sum(swept) == 50
    np.testing.assert_array_equal(model.doc_topics_.argmax(axis=1), planted.SUBJECT_OF_DOCUMENT)


@pytest.mark.parametrize("version", [1, 2])
def test_a_checkpoint_from_before_repeats_goes_on_without_them(version, path, refused):
    shutil.copy(FIXTURES / f"checkpoint-{version}.npz", path)
    with refused(r"other settings \(burstiness=0, not 0.5\)"):
        NRT(**planted.QUICK, burstiness=0.5).fit(planted.corpus(), checkpoint=path)
    for _ in range(2):  # the second time, from the file as it was rewritten
        used = NRT(**planted.QUICK).fit(planted.corpus(), checkpoint=path).hyperparameters_
        assert (used["burstiness"], used["c0"]) == (0, 1)


def test_ctrl_c_does_not_wait_for_the_searches_of_other_threads(monkeypatch):
    stopped, later = threading.Event(), []

    def stop(self, stage, figures=""):
        if stage != "searching":
            return
        if threading.current_thread() is threading.main_thread():
            raise KeyboardInterrupt
        stopped.wait(30)
        later.append(figures)

    def close(self, *error, close=Progress.__exit__):
        stopped.set()
        return close(self, *error)

    monkeypatch.setattr(Progress, "preparing", stop)
    monkeypatch.setattr(Progress, "__exit__", close)
    with pytest.raises(KeyboardInterrupt):
        NRT(num_chains=2, num_threads=2, backend="native", **SHORT).fit(planted.corpus())
    assert len(later) <= 1


@pytest.mark.parametrize("stage", ["searching", "weighing the links"])
@pytest.mark.usefixtures("_always_due")
def test_a_fit_that_stopped_before_its_settings_goes_on_without_repeats(stage, path, monkeypatch):
    monkeypatch.setattr("jaxnrt.fitting.nrt.LONG_SEARCH", 0)
    corpus = make_planted(
        3, 90, 200, 40, link_threshold=0.8, mix_concentration=0.1, burstiness=0.8, random_state=0
    ).corpus

    def stop(self, now, figures):
        if now == stage and figures.endswith(("sweep 200", "coupling=3")):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Progress, "preparing", stop)
        NRT(burstiness=0, c0=1.0, **SHORT).fit(corpus, checkpoint=path)
    with path.open("rb") as file:
        description, arrays = read_archive(file)
    del description["options"]["burstiness"]
    old = {name.replace("-path", "-steps"): table for name, table in arrays.items()}
    write_archive(path, description | {"format_version": 2}, old)
    used = NRT(**SHORT).fit(corpus, checkpoint=path).hyperparameters_
    assert (used["burstiness"], used["c0"]) == (0, 1)


def many_documents():
    """More than a CPU's layout of format 1 took in one piece, even in each of two shards."""
    cells = np.arange(300 * 5).reshape(300, 5)
    return Corpus(cells**2 % 7 % 3, [(doc, (doc**2 + 1) % 300) for doc in range(0, 300, 2)])


@pytest.mark.parametrize("layout", ["shards", "wide"])
def test_each_first_layout_gives_the_tokens_their_own_topics(layout):
    corpus = many_documents()
    with (FIXTURES / f"checkpoint-1-{layout}.npz").open("rb") as file:
        description, old = read_archive(file)
    new, owners = from_version_1(description, old, corpus), corpus.counts.nonzero()
    slots = within("run/chains/state/slots", old)
    for chain in range(description["options"]["num_chains"]):
        by_doc, by_word = slots["doc_counts"][chain][old["doc_rows"]], slots["word_counts"][chain]
        assert new[f"run/{chain}/r"][by_doc > 0].all()
        for saved, rows in zip((by_doc, by_word), owners, strict=True):
            recount = np.zeros_like(saved)
            np.add.at(recount, (np.repeat(rows, corpus.counts.data), new[f"run/{chain}/topics"]), 1)
            np.testing.assert_array_equal(recount, saved)


# The release that wrote each was stopped so many sweeps before the end.
@pytest.mark.parametrize(
    ("name", "model", "num_left"),
    [
        ("lda", LDA(3, num_start_sweeps=100, num_chains=2, backend="native"), 75),
        ("lda", LDA(3, num_start_sweeps=100, num_chains=2, backend="jax"), 75),
        ("rtm", RTM(3, num_start_sweeps=100, backend="native"), 400),
        pytest.param(
            "rtm", RTM(3, num_start_sweeps=100, backend="jax"), 400, marks=pytest.mark.long
        ),
        ("ctm", CTM(3, num_start_sweeps=100, num_iterations=30), 20),
    ],
)
def test_a_first_checkpoint_of_each_other_model_resumes(name, model, num_left, path, monkeypatch):
    shutil.copy(FIXTURES / f"checkpoint-1-{name}.npz", path)
    for sweeps in (num_left, 0):  # the second time, from the file as it was rewritten
        swept = count_sweeps(monkeypatch)
        fit = changed(model, random_state=0, progress=False).fit(planted.corpus(), checkpoint=path)
        assert sum(swept) == sweeps
        for chain in fit.chains_:
            np.testing.assert_array_equal(chain.doc_topics_.argmax(1), planted.SUBJECT_OF_DOCUMENT)


@pytest.mark.long
def test_a_first_checkpoint_keeps_its_search(path, monkeypatch):
    shutil.copy(FIXTURES / "checkpoint-1-search.npz", path)
    corpus = Corpus(planted.corpus().counts * 12, planted.links())
    monkeypatch.setattr("jaxnrt.fitting.search.Search.run", lambda *_: pytest.fail("searched"))
    model = NRT(num_warmup=0, num_samples=2, random_state=0, progress=False)
    model.fit(corpus, checkpoint=path)
    subjects = [{*planted.SUBJECT_OF_DOCUMENT[shares > 0.05]} for shares in model.doc_topics_.T]
    assert [len(own) for own in subjects] == [1] * model.num_topics_


@pytest.fixture
def command(sample, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sample.write("docs.csv", [["id", "text"], *enumerate(planted.texts())])
    return [
        "fit",
        "docs.csv",
        "--out",
        "result",
        "--model",
        "lda",
        "--num-topics",
        "3",
        "--chains",
        "1",
        "--quiet",
    ]


@pytest.mark.usefixtures("_usual_control_c")
def test_the_command_never_drops_a_stopped_fit(command, monkeypatch, capsys):
    folder, command = Path("result"), [*command, "--num-samples", "100"]
    press_control_c_at(100, monkeypatch)
    assert main(command) == 130
    assert "run the same command with --resume" in capsys.readouterr().err
    assert main(command) == 2
    assert "add --resume to go on" in capsys.readouterr().err
    assert main(["topics", "result/checkpoint.npz"]) == 2
    assert "is a checkpoint, not a model" in capsys.readouterr().err
    swept = count_sweeps(monkeypatch)
    assert main([*command, "--resume"]) == 0
    assert sum(swept) == 50
    assert not (folder / "checkpoint.npz").exists()


@pytest.mark.usefixtures("_usual_control_c")
def test_the_command_resumes_with_the_rules_that_counted_the_words(command, sample, monkeypatch):
    texts = (f"{text} trabajo" for text in planted.texts())  # a stop word of the second rules
    sample.write("docs.csv", [["id", "text"], *enumerate(texts)])
    command += ["--language", "spanish", "--num-samples", "100"]
    press_control_c_at(100, monkeypatch)
    assert main([*command, "--rules", "2"]) == 130
    count_sweeps(monkeypatch)
    assert main([*command, "--resume"]) == 0
    assert "trabajo" not in Path("result/topics.csv").read_text("utf-8")


# It stalls in the middle of its fifth write.
STALLING = """
import itertools, sys, time, numpy
from jaxnrt.cli import main
from jaxnrt.fitting import checkpoint
checkpoint.SECONDS_BETWEEN_SAVES, checkpoint.SHARE_FOR_SAVING = 0, float("inf")
savez, writes = numpy.savez, itertools.count(1)
def stall(file, **arrays):
    savez(file, **arrays)
    if next(writes) == 5:
        print("stalled", flush=True)
        time.sleep(600)
numpy.savez = stall
main(sys.argv[1:])
"""


@pytest.mark.long
@BACKENDS
def test_a_process_that_is_killed_while_it_writes_resumes(backend, command, tmp_path, monkeypatch):
    command += ["--backend", backend]
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("JAX_COMPILATION_CACHE_DIR", raising=False)
    with subprocess.Popen(
        [sys.executable, "-c", STALLING, *command], stdout=subprocess.PIPE
    ) as run:
        stalled = run.stdout.readline()
        run.kill()
    assert stalled.startswith(b"stalled")
    assert len(list(Path("result").glob(".*.partial"))) == 1
    for more in (["--resume"], ["--out", "unbroken"]):
        done = subprocess.run(
            [sys.executable, "-m", "jaxnrt", *command, *more], capture_output=True
        )
        assert done.returncode == 0
        assert done.stderr.count(b"\n") == 5, done.stderr
    assert_same(*(jaxnrt.load(f"{folder}/model.npz") for folder in ("result", "unbroken")))
    assert {path.name for path in Path("result").iterdir()} == {*FILES, RECORD}
    if sys.platform == "linux":
        kept = "compiled" if backend == "jax" else "kernels"
        assert any((tmp_path / "cache" / "jaxnrt" / kept).iterdir())
