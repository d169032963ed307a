"""Compiled programs are kept for later processes, and compiled again if a file was cut off."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
from numba.core.cpu import CPUTargetOptions

from jaxnrt.native import compiling

CUT_OFF = """
import jax, pathlib, sys, warnings
from jaxnrt.fitting.backends.jax.compile_cache import keeping_programs
warnings.simplefilter("error")
with keeping_programs():
    double = jax.jit(lambda x: 2 * x)
    double(1)
    (entry,) = pathlib.Path(sys.argv[1]).rglob("*-cache")
    whole = entry.read_bytes()
    entry.write_bytes(whole[: len(whole) // 2])
    jax.clear_caches()
    print(double(2))
"""
# The programs that a default fit of so many documents compiles, in an accelerator's shapes.
COMPILING = """
import sys, jax, jaxnrt, jaxnrt.fitting.backends.jax.backend as backend
backend.on_accelerator, events = lambda: True, []
jax.monitoring.register_event_listener(lambda event, **_: events.append(event.split("/")[-1]))
whole = jaxnrt.datasets.make_planted(4, 340, 90, 60, link_threshold=0.5, random_state=0).corpus
size = int(sys.argv[1])
model = jaxnrt.NRT(backend="jax", random_state=0, num_samples=25, progress=False)
model.fit(whole.counts[:size], links=whole.links[:size][:, :size])
assert "field_gain" in model.tuning_
print(events.count("compile_requests_use_cache") - events.count("cache_hits"))
"""
# The folder within a fit and after it, and whether one that the user then names is used.
SETTINGS = """
import jax, pathlib, sys, warnings
from jaxnrt.fitting.backends.jax.compile_cache import keeping_programs
filters = list(warnings.filters)
with keeping_programs():
    jax.jit(lambda x: 2 * x)(1)
    print(jax.config.jax_compilation_cache_dir)
assert (jax.config.jax_persistent_cache_min_compile_time_secs, warnings.filters) == (1, filters)
print(jax.config.jax_compilation_cache_dir)
jax.config.update("jax_compilation_cache_dir", sys.argv[1])
jax.jit(lambda x: 3 * x)(1)
print(pathlib.Path(sys.argv[1]).exists())
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """A program in a new process, whose user has an empty cache folder."""
    if sys.platform != "linux":
        pytest.skip("sets the cache's folder as Linux does")
    monkeypatch.delenv("JAX_COMPILATION_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return lambda *program: subprocess.check_output(
        [sys.executable, "-c", *program], text=True
    ).split()


def test_a_program_of_jax_that_was_cut_off_is_compiled_again(run, tmp_path):
    assert run(CUT_OFF, tmp_path) == ["4"]


@pytest.mark.long
def test_a_corpus_of_nearly_the_same_size_compiles_nothing_in_a_new_process(run):
    assert 0 < int(*run(COMPILING, "340")) <= 8
    assert run(COMPILING, "330") == ["0"]


@pytest.mark.long
def test_the_cache_is_kept_unless_the_user_has_chosen(run, tmp_path, monkeypatch):
    ours, later, own = (str(tmp_path / name) for name in ("jaxnrt/compiled", "later", "own"))
    assert run(SETTINGS, later) == [ours, "None", "True"]
    monkeypatch.setenv("JAX_ENABLE_COMPILATION_CACHE", "false")
    assert run(SETTINGS, later)[:2] == ["None", "None"]
    monkeypatch.delenv("JAX_ENABLE_COMPILATION_CACHE")
    monkeypatch.setenv("JAX_COMPILATION_CACHE_DIR", own)
    assert run(SETTINGS, later)[:2] == [own, own]


@pytest.mark.long
def test_a_cache_folder_that_cannot_be_made_costs_only_time(run, tmp_path):
    (tmp_path / "jaxnrt").touch()
    program = "import jaxnrt, warnings; warnings.simplefilter('error', UserWarning); "
    program += "counts = [[9, 9, 0, 0], [0, 0, 9, 9]] * 3; "
    program += "print(jaxnrt.CTM(2, num_iterations=2, progress=False).fit(counts).num_topics_)"
    assert run(program) == ["2"]


def double(number):
    return 2 * number


@pytest.mark.parametrize("kept_share", [0, 0.5])
@pytest.mark.parametrize("suffix", [".nbi", ".nbc"])
def test_a_kernel_that_was_cut_off_is_cached_anew(suffix, kept_share, tmp_path, monkeypatch):
    def is_from_cache():
        kernel = compiling.kernel(double)
        assert kernel(2) == 4
        return bool(kernel.compiled.stats.cache_hits)

    monkeypatch.setattr(compiling, "CACHE_FOLDER", str(tmp_path))
    assert not is_from_cache()
    (entry,) = tmp_path.rglob(f"*{suffix}")
    os.truncate(entry, int(kept_share * entry.stat().st_size))
    assert [is_from_cache(), is_from_cache()] == [False, True]


@pytest.mark.parametrize("is_cut_off", [False, True])
@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS], ids=["full", "read-only"])
def test_a_disk_that_refuses_a_kernel_costs_only_time(code, is_cut_off, tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(compiling, "CACHE_FOLDER", str(tmp_path))
    if is_cut_off:
        compiling.kernel(double)(2)
        os.truncate(*tmp_path.rglob("*.nbi"), 0)
    kernel = compiling.kernel(double)
    monkeypatch.setattr(os, "replace", refuse)
    if code == errno.EROFS:
        monkeypatch.setattr(Path, "unlink", refuse)
    assert [kernel(2), kernel(3)] == [4, 6]


def test_a_numba_that_lacks_the_private_option_is_refused(tmp_path, monkeypatch, refused):
    monkeypatch.setattr(compiling, "CACHE_FOLDER", str(tmp_path))
    monkeypatch.delattr(CPUTargetOptions.__base__, "_nrt")
    with refused("lacks the option _nrt.*pip install", ValueError):
        compiling.kernel(double)(2)
