"""What can be checked of a GPU's set-up without one, with a stand-in for NVIDIA's program."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import jax
import pytest

from benchmarks import accelerator
from jaxnrt import LDA
from jaxnrt.samplers.kernels.xla import on_accelerator
from jaxnrt.utils.nvidia import UnusedCardWarning, find_card
from tests import planted

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or on_accelerator(), reason="needs Linux, with JAX on the CPU"
)
CHECKOUT = Path(__file__).parents[1]
H100, V100 = "NVIDIA H100, 580.65.06, 9.0", "Tesla V100, 580.65.06, 7.0"


def write_program(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{lines}\n")
    path.chmod(0o755)


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    before = jax.config.jax_platforms
    jax.config.update("jax_platforms", None)
    yield lambda answer: write_program(tmp_path / "nvidia-smi", f"echo '{answer}'")
    jax.config.update("jax_platforms", before)


def fit(**options):
    return LDA(3, num_start_sweeps=0, num_samples=1, progress=False, **options).fit(
        planted.corpus()
    )


@pytest.mark.parametrize(
    ("answer", "remedy"),
    [
        (f"{H100}\n{V100}", r"H100 .* pip install --upgrade 'jax\[cuda13\]'"),
        ("Tesla T4, 550.54.15, 7.5", r"jax\[cuda12\]"),
        (V100, r"jax\[cuda12\]"),
        ("Tesla T4, 510.47.03, 7.5", "needs driver 525"),
    ],
)
def test_a_card_that_jax_does_not_use_gets_a_notice(answer, remedy, plug_in):
    plug_in(answer)
    with pytest.warns(UnusedCardWarning, match=remedy):
        assert fit().backend_ == "native"


@pytest.mark.filterwarnings("error")
def test_no_notice_without_a_card_or_if_the_cpu_was_chosen(plug_in, monkeypatch):
    plug_in("NVIDIA-SMI has failed because it could not communicate with the driver")
    assert find_card() is None
    plug_in(H100)
    fit(backend="native")
    with jax.default_device(jax.devices("cpu")[0]):
        fit()
    with monkeypatch.context() as patch:
        patch.setenv("CUDA_VISIBLE_DEVICES", "")
        fit()
    jax.config.update("jax_platforms", "cpu")
    fit()


def test_a_plugin_that_cannot_start_leaves_a_native_fit(plug_in, monkeypatch):
    def fail(**_):
        raise RuntimeError("Unable to initialize backend 'cuda':\nno supported devices")

    plug_in("")
    monkeypatch.setattr(jax, "local_devices", fail)
    with pytest.warns(UnusedCardWarning, match="'cuda': no supported devices"):
        assert fit().backend_ == "native"


@pytest.mark.long
@pytest.mark.parametrize("options", ["", "--backend jax", "--devices all"])
def test_a_platform_that_is_not_there_is_a_clear_error(options, sample, monkeypatch):
    monkeypatch.setenv("JAX_PLATFORMS", "cuda")
    documents = sample.write("docs.csv", sample.document_rows())
    command = [sys.executable, "-m", "jaxnrt", "fit", documents, "--out", sample.folder / "out"]
    done = subprocess.run([*command, *options.split()], capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("error: JAX_PLATFORMS is 'cuda', but JAX cannot")


def test_a_small_fit_does_not_load_jax_to_ask_for_its_card(tmp_path, monkeypatch):
    (tmp_path / "jax_plugins").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.delenv("JAX_PLATFORMS", raising=False)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    program = "import sys, jaxnrt; jaxnrt.NRT().fit([[1, 2]]); print('jax' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "False\n"
    assert "done before JAX would have compiled" in done.stderr


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_make_installs_the_build_for_the_driver_and_fails_on_a_cpu(plug_in, tmp_path):
    venv, results, asked = tmp_path / "venv", tmp_path / "results.txt", tmp_path / "asked"
    write_program(venv / "bin" / "python", f'exec "{sys.executable}" "$@"')
    write_program(venv / "bin" / "pip", f'[ "$1" != install ] || echo "$3" >> "{asked}"')
    for stamp in (".package", ".dev"):
        (venv / stamp).touch()
    plug_in(V100)
    environment = {name: text for name, text in os.environ.items() if "MAKE" not in name}
    for choice in ([], [], ["JAX=jax[tpu]"]):
        command = ["make", "accelerator", f"VENV={venv}", f"RESULTS={results}", *choice]
        done = subprocess.run(command, cwd=CHECKOUT, env=environment, capture_output=True)
        assert done.returncode != 0
    assert asked.read_text().split() == ["jax[cuda12]", "jax[tpu]"]
    for line in ("Tesla V100 (driver 580", "JAX finds no accelerator", "FAILED"):
        assert line in results.read_text()


@pytest.mark.long
def test_the_tests_and_the_benchmark_each_refuse_a_cpu(tmp_path):
    for command in (
        "pytest --accelerator -p no:cacheprovider tests/samplers/kernels/test_bits.py",
        f"benchmarks.accelerator --require --out {tmp_path / 'results.json'}",
    ):
        done = subprocess.run(
            [sys.executable, "-m", *command.split()], cwd=CHECKOUT, capture_output=True, text=True
        )
        assert done.returncode != 0
        assert "JAX is on the CPU" in done.stdout + done.stderr


def test_the_benchmark_saves_each_result_and_keeps_to_its_time(tmp_path, monkeypatch):
    path, allowed = tmp_path / "results.json", []

    def run_step(call, seconds):
        assert len(json.loads(path.read_text()) if allowed else {}) == len(allowed)
        allowed.append(seconds)
        return {"platform": "gpu", "passed": call[0] != "exactness"}

    monkeypatch.setattr(accelerator, "run_step", run_step)
    monkeypatch.setattr("sys.argv", ["accelerator", "--out", str(path)])
    with pytest.raises(SystemExit, match="failed: exact slice sampler, exact truncated"):
        accelerator.main()
    assert list(json.loads(path.read_text()))[-2:] == ["large fit, jax", "chains"]
    assert allowed[1] < allowed[-2] < allowed[-1] <= 480


@pytest.mark.long
def test_a_step_of_the_benchmark_runs_or_is_stopped(monkeypatch):
    monkeypatch.chdir(CHECKOUT)
    assert accelerator.run_step(["sweeps", 100, 64], 200)["64"]["slots"] == 64
    assert accelerator.run_step(["sweeps", 100, 64], 0.1) == {"stopped_after": 0.1, "passed": True}
    assert not accelerator.run_step(["exactness", "slice", "B"], 0.1)["passed"]
