"""The notebooks run in a real kernel, with short chains, and find what they set out to."""

import base64
import os
import pickle
import re
from pathlib import Path
from types import SimpleNamespace

import jax
import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

import jaxnrt

CHECKOUT = Path(__file__).parents[1]
NOTEBOOKS = sorted((CHECKOUT / "notebooks").glob("*.ipynb"))
EACH_NOTEBOOK = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
# A fixed buffer compiles once, and numbers for the links spare their trials.
SHORT = {"sampler": "truncated", "max_topics": 16, "coupling": 3, "smoothing": 0}
SHORT |= {"num_warmup": 25, "num_samples": 25}
NO_SEARCH = SHORT | {"search": False}


def read(path):
    return nbformat.read(path, nbformat.NO_CONVERT)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


@pytest.fixture
def run(tmp_path):
    """Run a notebook in `tmp_path`, which keeps its figures, and fetch the `wanted` variables."""

    def execute(name, parameters, wanted, *, again=(), num_devices=1):
        """The cells that hold a text in `again` run once more at the end."""
        notebook = read(CHECKOUT / "notebooks" / f"{name}.ipynb")
        cells = code_cells(notebook)
        (sizes,) = (cell for cell in cells if "parameters" in cell.metadata.get("tags", ()))
        for parameter, value in parameters.items():
            assert parameter in sizes.source
            sizes.source += f"\n{parameter} = {value!r}"
        added = [cell.source for cell in cells if any(text in cell.source for text in again)]
        added.append(
            "import pickle\n"
            f"kept = {{name: globals()[name] for name in {wanted!r}}}\n"
            "Path('kept.pickle').write_bytes(pickle.dumps(kept))"
        )
        notebook.cells += map(nbformat.v4.new_code_cell, added)
        environment = os.environ | {
            "PYTHONPATH": str(CHECKOUT),
            "IPYTHONDIR": str(tmp_path / "ipython"),
            "JAX_COMPILATION_CACHE_DIR": jax.config.jax_compilation_cache_dir,
            "JAX_DISABLE_MOST_OPTIMIZATIONS": "true",
            "JAX_NUM_CPU_DEVICES": str(num_devices),
            "JAX_PLATFORMS": "cpu",
        }
        environment.pop("MPLBACKEND", None)  # the kernel then draws inline
        NotebookClient(notebook, timeout=900).execute(cwd=tmp_path, env=environment)
        nbformat.write(notebook, tmp_path / "executed.ipynb")

        outputs = [output for cell in code_cells(notebook) for output in cell.outputs]
        images = list(filter(None, (output.get("data", {}).get("image/png") for output in outputs)))
        for number, image in enumerate(images):
            (tmp_path / f"figure-{number}.png").write_bytes(base64.b64decode(image))
        return SimpleNamespace(
            num_figures=len(images),
            printed="".join(output.get("text", "") for output in outputs),
            **pickle.loads((tmp_path / "kept.pickle").read_bytes()),
        )

    return execute


@EACH_NOTEBOOK
def test_a_notebook_is_valid_and_has_no_outputs(path):
    notebook = read(path)
    nbformat.validate(notebook)
    assert not any(cell.outputs or cell.execution_count for cell in code_cells(notebook))
    assert '\nSOURCE = ""\n' in code_cells(notebook)[0].source


def asked_of_pip(path, source, installed):
    """Run the first cell among the `installed` versions, with a pip that upgrades an old JAX."""
    asked, installed = [], dict(installed)

    def pip(requirement):
        asked.append(requirement)
        if installed.get("jax") != "0.11.1":
            installed["jax"] = "0.12.1"

    def distributions(name):
        return [SimpleNamespace(version=installed[name])] if name in installed else []

    cell = code_cells(read(path))[0].source.replace('SOURCE = ""', f"SOURCE = {source!r}")
    cell = re.sub(r"%pip install --quiet (.*)", r"pip(f\1)", cell)
    names = {"pip": pip, "distributions": distributions, "version": installed.__getitem__}
    exec(cell.replace("from importlib.metadata import distributions, version", ""), names)
    return asked


@EACH_NOTEBOOK
def test_pip_is_never_given_a_bare_name(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for source, expected in [("jaxnrt", tmp_path / "jaxnrt"), ("git+file:///a", "git+file:///a")]:
        assert asked_of_pip(path, source, {}) == [str(expected)]


@EACH_NOTEBOOK
@pytest.mark.parametrize(
    ("installed", "added"),
    [
        ({"jax": "0.11.1", "jax-cuda13-plugin": "0.11.1"}, []),
        ({"jax": "0.7.2", "jax-cuda12-plugin": "0.7.2"}, ["jax[cuda12]==0.12.1"]),
        ({"jax": "0.7.2", "libtpu": "0.0.23"}, ["jax[tpu]==0.12.1"]),
        ({"jax": "0.7.2"}, []),
    ],
)
def test_the_plugin_that_is_there_follows_an_upgrade_of_jax(path, installed, added):
    assert asked_of_pip(path, "git+file:///a", installed)[1:] == added


@pytest.mark.long
@pytest.mark.usefixtures("_real_data")
def test_quick_start(run, tmp_path):
    found = run("1-quick-start", {"OPTIONS": {}}, ["proportions", "suggested", "typical"])
    assert found.num_figures == 3
    assert "volume" in found.proportions.idxmax()
    assert found.suggested["title"].str.contains("volum", case=False).sum() >= 4
    assert set(found.typical["topic"]) == set(
        range(jaxnrt.load(tmp_path / "model.npz").num_topics_)
    )
    assert found.proportions.idxmax() in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.long
@pytest.mark.usefixtures("_real_data")
def test_link_prediction(run):
    found = run("2-link-prediction", {"OPTIONS": NO_SEARCH}, ["measures", "suggested"])
    assert found.num_figures == 1
    assert (found.measures["AUC"] > 0.7).all()
    assert (found.measures.loc["NRT, all evidence"] > found.measures.loc["TF-IDF"] + 0.05).all()
    assert found.suggested["is_linked"].any()


@pytest.mark.long
@pytest.mark.usefixtures("_real_data")
def test_convergence(run):
    sizes = {"CHAINS_EACH": 2, "NUM_DRAWS": 60, "CORA": {"starts": [4, 16], "thinning": 1}}
    sizes["PLANTED"] = {"starts": [3, 16], "thinning": 15}
    found = run("3-convergence", sizes, ["planted_table", "cora_table", "cora_draws"])
    assert found.num_figures == 4
    assert found.cora_draws["log joint"].shape == (4, 60)
    assert found.planted_table.loc["large topics", "mean"] == pytest.approx(5, abs=1.5)
    assert found.planted_table.loc["active topics", "nested R-hat"] < 1.2
    assert found.cora_table.loc["entropy of sizes", "nested R-hat"] > 1.2


@pytest.mark.long
def test_large_fit_on_two_devices_and_from_its_checkpoint(run):
    sizes = {"NUM_DOCUMENTS": 120, "NUM_WORDS": 100, "NUM_TOPICS": 3, "TOKENS_EACH": 50}
    found = run(
        "4-large-fit",
        sizes | {"OPTIONS": SHORT | {"initial_topics": 4}},
        ["model", "overlaps", "is_resumed"],
        again=["is_resumed"],
        num_devices=2,
    )
    assert found.num_figures == 2
    assert "2 x cpu" in found.printed
    assert found.model.num_topics_ == pytest.approx(3, abs=1)
    assert found.overlaps.min() > 0.9
    assert found.is_resumed
    assert found.printed.count("tokens/s") == found.printed.count("gives no rate") == 1


@pytest.mark.long
@pytest.mark.usefixtures("_real_data")
def test_correlated_topics(run):
    sizes = {"NUM_DOCUMENTS": 300, "NUM_WORDS": 100, "LENGTH": 100, "NUM_PAPER_TOPICS": 8}
    found = run(
        "5-correlated-topics",
        sizes | {"OPTIONS": {"num_start_sweeps": 25, "num_iterations": 10}},
        ["small_model", "proportions", "pairs"],
    )
    assert found.num_figures == 3
    for planted, fitted in zip(found.proportions.T, found.small_model.doc_topics_.T, strict=True):
        assert np.corrcoef(planted, fitted)[0, 1] > 0.8
    strongest = found.small_model.correlation_graph(-1).iloc[0]
    assert (strongest["source"], strongest["target"]) == (0, 1)
    assert found.pairs["correlation"].max() > 0.1
