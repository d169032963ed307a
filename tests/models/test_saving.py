"""Saved models come back whole, and a bad file or a failed write loses nothing."""

import dataclasses
import errno
import gc
import io
import json
import pickle
import weakref
from pathlib import Path

import numpy as np
import pytest

import jaxnrt
from jaxnrt import NRT, Corpus, Tokenizer
from jaxnrt.cli import main
from jaxnrt.models import predictor
from jaxnrt.models.model_file import FORMAT_VERSION
from jaxnrt.predict import ranker
from tests import planted

pytestmark = pytest.mark.usefixtures("_quick_compiling")

FIXTURES = Path(__file__).parent / "formats"
IDS = ["007", "=1+1", "trailing\x00", "\ud800", "文書", *map(str, range(100, 131))]


@pytest.fixture(scope="module")
def model():
    tokenizer = Tokenizer(stop_words=["the"], max_df=0.9)
    links = [(IDS[source], IDS[target]) for source, target in planted.links()]
    corpus = Corpus.from_texts(planted.texts(), links, ids=IDS, tokenizer=tokenizer)
    return NRT(initial_topics=np.int64(43), b0=np.float32(0.25), **planted.QUICK).fit(corpus)


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


def rewrite(path, *, description=(), **arrays):
    contents = dict(np.load(path))
    changed = json.loads(contents["description"].tobytes()) | dict(description)
    contents["description"] = np.frombuffer(json.dumps(changed).encode(), np.uint8)
    np.savez(path, **contents | arrays)


def test_everything_comes_back(model, saved):
    loaded = jaxnrt.load(saved)
    assert loaded.get_params() == model.get_params()
    np.testing.assert_equal(loaded.fitted_.pack(), model.fitted_.pack())
    for name in ("topics_", "doc_topics_", "topic_shares_", "trace_", "hyperparameters_"):
        np.testing.assert_equal(getattr(loaded, name), getattr(model, name))
    assert loaded.ids_ == tuple(IDS)
    assert loaded.fitted_.corpus.tokenizer == model.fitted_.corpus.tokenizer
    np.testing.assert_array_equal(loaded.transform(["oven boat"]), model.transform(["oven boat"]))


def test_the_name_is_kept_as_given(model, tmp_path):
    model.save(str(tmp_path / "fit.v2"))
    assert [path.name for path in tmp_path.iterdir()] == ["fit.v2"]


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_file_of_each_format_version_opens(version):
    model = jaxnrt.load(FIXTURES / f"version-{version}.npz")
    assert [set(words) for words in model.top_words(6)] == list(map(set, planted.SUBJECTS))
    np.testing.assert_array_equal(model.doc_topics_.argmax(axis=1), planted.SUBJECT_OF_DOCUMENT)
    assert model.transform(["Flour, oven"]).argmax() == 2
    assert model.trace_["active_topics"].shape[-1] == model.num_samples == 100
    assert model.eta == 0.5


@pytest.mark.parametrize(
    "path", sorted(FIXTURES.glob("version-*-*.npz")), ids=lambda path: path.stem
)
def test_a_file_of_each_other_model_opens(path):
    model = jaxnrt.load(path)
    assert type(model).__name__ == path.stem.split("-")[-1].upper()
    np.testing.assert_array_equal(model.doc_topics_.argmax(axis=1), planted.SUBJECT_OF_DOCUMENT)
    assert model.transform(["Flour, oven"]).argmax() == 2
    assert model.topic_links()["links"].sum() == pytest.approx(len(planted.links()))


def predictions(model):
    texts, linked_to = ["oven flour", "boat"], [[], ["0"]]
    return model.suggest_links(texts, linked_to=linked_to), model.suggest_links()


@pytest.mark.parametrize("most_cells", [0, predictor.MOST_CELLS_FOR_THREADS])
def test_what_was_learned_is_kept(tmp_path, monkeypatch, most_cells):
    on_use, ahead = (jaxnrt.load(FIXTURES / "version-1.npz") for _ in range(2))
    expected = predictions(on_use)
    monkeypatch.setattr(predictor, "MOST_CELLS_FOR_THREADS", most_cells)
    ahead._predictor.learn_ahead()
    monkeypatch.delattr(ranker, "collect_examples")
    monkeypatch.delattr(predictor, "worth_of_links")
    for model in (on_use, ahead):
        model.save(tmp_path / "model.npz")
        found = predictions(jaxnrt.load(tmp_path / "model.npz"))
        assert [table.equals(other) for table, other in zip(found, expected, strict=True)] == [1, 1]


def test_the_diagnostics_are_kept_with_the_model(tmp_path, monkeypatch):
    model = jaxnrt.load(FIXTURES / "version-1.npz")
    model.fitted_.trace["still_apart"] = np.c_[[1, 2]].repeat(20, axis=1)
    model.fitted_.warmup_trace["still_apart"] = np.zeros((2, 0))
    expected = model.diagnostics()
    assert expected["r_hat"]["still_apart"] == np.inf
    assert model.fitted_.only(0).diagnostics()["r_hat"].isna().all()
    model.save(tmp_path / "model.npz")
    with np.load(tmp_path / "model.npz") as arrays:
        json.loads(arrays["description"].tobytes(), parse_constant=pytest.fail)
    monkeypatch.delattr("jaxnrt.models.fitted.summarize_run")
    assert jaxnrt.load(tmp_path / "model.npz").diagnostics().equals(expected)


def test_a_file_of_version_2_brings_what_was_learned():
    learned = jaxnrt.load(FIXTURES / "version-2.npz").fitted_.learned
    assert [len(kinds) for kinds in learned.weights] == [4, 3]
    assert learned.worth_of_links > 0


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("version-*")), ids=lambda path: path.stem)
def test_a_pickle_names_only_the_estimator_and_predicts_the_same(path):
    model = jaxnrt.load(path)
    expected, named = predictions(model), []

    class Noting(pickle.Unpickler):
        def find_class(self, module, name):
            named.append(f"{module}.{name}")
            return super().find_class(module, name)

    copy = Noting(io.BytesIO(pickle.dumps(model))).load()
    assert named == [f"jaxnrt.{type(model).__name__}"]
    for found, table in zip(predictions(copy), expected, strict=True):
        assert found.equals(table)


def test_a_pickle_keeps_a_function_that_splits_and_options_set_later():
    corpus = jaxnrt.Corpus.from_texts(planted.texts(), tokenizer=jaxnrt.Tokenizer(split=str.split))
    model = jaxnrt.LDA(3, num_samples=5, progress=False).fit(corpus).set_params(eta=2.0)
    copy = pickle.loads(pickle.dumps(model))
    assert copy.get_params() == model.get_params()
    np.testing.assert_array_equal(copy.transform(["boat sail"]), model.transform(["boat sail"]))


@dataclasses.dataclass(eq=False, repr=False)
class WithFunction(jaxnrt.LDA):
    after: object = np.sqrt


def test_a_subclass_with_an_option_that_is_no_plain_value_is_pickled():
    model = WithFunction(3, num_samples=5, progress=False).fit(planted.corpus())
    copy = pickle.loads(pickle.dumps(model))
    assert copy.after is copy.fitted_.options["after"] is np.sqrt
    np.testing.assert_array_equal(copy.topics_, model.topics_)


def test_changing_what_an_attribute_gave_changes_no_model(model):
    model.hyperparameters_.clear()
    model.tuning_.clear()
    assert model.hyperparameters_["eta"] == 0.5
    assert "has_structure" in model.tuning_


def test_a_second_fit_keeps_nothing_of_the_first():
    model = jaxnrt.LDA(3, num_samples=5, progress=False).fit(planted.corpus())
    assert model.transform(["boat"]).shape == (1, 3)
    first = weakref.ref(model.fitted_)
    model.set_params(num_topics=2).fit(planted.corpus())
    gc.collect()
    assert first() is None
    assert model.transform(["boat"]).shape == (1, 2)


def test_a_full_disk_leaves_the_earlier_file(model, saved, monkeypatch, refused):
    def fill_the_disk(file, **_):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(np, "savez", fill_the_disk)
    with refused("cannot write .*model.npz: No space", OSError):
        model.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_private_file_stays_private(model, saved):
    saved.chmod(0o600)
    model.save(saved)
    assert saved.stat().st_mode & 0o777 == 0o600


def test_a_missing_folder_is_named(model, tmp_path, refused):
    with refused("cannot write .*absent", FileNotFoundError):
        model.save(tmp_path / "absent" / "model.npz")


def test_a_newer_format_is_refused(saved, refused):
    rewrite(saved, description={"format_version": FORMAT_VERSION + 1})
    with refused("upgrade jaxnrt"):
        jaxnrt.load(saved)


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[data.index(b"doc_topics.npy") + 400] ^= 1
    path.write_bytes(data)


DAMAGE = {
    "empty": lambda path: path.write_bytes(b""),
    "text": lambda path: path.write_text("id,text\n"),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-200]),
    "a flipped byte": flip_a_byte,
    "other arrays": lambda path: np.savez(path, weights=np.ones(3)),
    "a pickle": lambda path: rewrite(path, **{"chain0.topics": np.array([{}])}),
    "wrong shapes": lambda path: rewrite(path, description={"ids": ["only one"]}),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_file_is_refused(saved, kind, refused, capsys):
    DAMAGE[kind](saved)
    with refused("model.npz is not a jaxnrt model, or is damaged"):
        jaxnrt.load(saved)
    for command in ("topics", "predict"):
        assert main([command, str(saved)]) == 2
        assert "model.npz is not a jaxnrt model, or is damaged" in capsys.readouterr().err


@pytest.mark.parametrize(
    "learned",
    [
        None,
        {"weights": {"topics": {"shared words": 1}}, "worth_of_links": None},
        {"weights": {}, "worth_of_links": float("nan")},
    ],
)
def test_damaged_weights_are_refused(saved, learned, refused):
    rewrite(saved, description={"learned": learned})
    with refused("model.npz is not a jaxnrt model, or is damaged"):
        jaxnrt.load(saved)
