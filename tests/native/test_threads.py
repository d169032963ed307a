"""Threads change nothing but the time, and kernels are compiled once and kept."""

import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import jaxnrt
from jaxnrt import LDA, NRT, RTM, Corpus
from jaxnrt.datasets import make_planted
from jaxnrt.native import cells, chains, field, merges, rtm, tokens
from jaxnrt.native.cells import Text
from jaxnrt.native.compiling import Kernel
from jaxnrt.native.threads import Threads, start_threads
from tests import planted
from tests.native.test_chains import assert_consistent, started

LARGER = make_planted(5, 400, 300, 200, topic_concentration=0.05, random_state=0).corpus


@pytest.mark.parametrize("count", [2, 3, 8])
def test_threads_at_once_draw_what_they_draw_in_turn(count):
    with start_threads(count) as threads:
        at_once, in_turn = (
            started(40, LARGER, own, burstiness=0.3) for own in (threads, Threads(count))
        )
        np.testing.assert_equal(*(chain.advance(20, keep=True) for chain in (at_once, in_turn)))
    assert at_once.cells.num_parts == count
    np.testing.assert_equal(at_once.state(), in_turn.state())
    assert_consistent(at_once)


@pytest.mark.parametrize(
    "counts", [LARGER.counts, [[9, 0, 0]], [[0, 0], [0, 7], [0, 0]], [[50, 1, 1], [0, 0, 0]]]
)
def test_the_cells_hold_every_token_once(counts):
    text = Text.of(sparse.csr_array(counts))
    own, visits = text.cells(4), np.zeros(len(text.words), int)
    assert (np.diff(own.groups) > 0).all()
    for block, group in np.ndindex(own.num_parts, own.num_parts):
        for doc in range(*own.blocks[block : block + 2]):
            span = slice(*own.starts[doc, group : group + 2])
            visits[span] += 1
            assert set(text.words[span]) <= set(range(*own.groups[group : group + 2]))
            assert set(text.docs()[span]) <= {doc}
    assert (visits == 1).all()


def test_a_small_corpus_gets_few_threads(monkeypatch):
    monkeypatch.undo()
    assert [Text.of(c.counts).cells(64).num_parts for c in (planted.corpus(), LARGER)] == [1, 3]


def test_an_error_in_a_thread_is_raised_and_no_thread_is_left():
    before = threading.active_count()
    with pytest.raises(ZeroDivisionError), start_threads(3) as threads:
        threads.run(lambda number: 1 / (2 - number), 3)
    assert threading.active_count() == before


def test_teams_that_are_still_working_end_after_an_error():
    finished = []

    def lead(team):
        if team == 0:
            raise KeyboardInterrupt
        for _ in range(20):
            threads.team(2).run(lambda _: time.sleep(0.005), 2)
        finished.append(team)

    with pytest.raises(KeyboardInterrupt), start_threads(4) as threads:
        threads.run(lead, 2)
    assert finished == [1]


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
def test_the_default_follows_the_affinity():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        with start_threads(None) as threads:
            assert threads.count == 1
    finally:
        os.sched_setaffinity(0, allowed)


@pytest.mark.long
def test_each_kernel_is_compiled_once_for_all_corpora_and_options():
    short = {"num_warmup": 2, "num_samples": 2, "progress": False, "backend": "native"}
    for corpus in (LARGER, planted.corpus(), Corpus([[1, 2], [0, 1]], [(0, 1)])):
        NRT(coupling=np.int8(1), b0=np.float32(0.5), num_threads=3, **short).fit(corpus)
        LDA(3, alpha=1, num_start_sweeps=2, num_threads=1, **short).fit(corpus)
        RTM(20, num_start_sweeps=2, **short).fit(corpus)
    modules = cells, chains, field, merges, rtm, tokens
    kernels = [one for module in modules for one in vars(module).values() if type(one) is Kernel]
    assert [len(kernel.compiled.signatures) for kernel in kernels] == [1] * 8


COUNT_HITS = """
import numpy, sys
from jaxnrt.native.draws import invert_rows
invert_rows(numpy.ones((1, 1)), numpy.zeros(1, int), numpy.zeros(1), numpy.zeros(1, int))
print(len(invert_rows.compiled.stats.cache_hits), "jax" in sys.modules)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="sets the cache's folder as Linux does")
def test_kernels_are_cached_until_a_source_changes_and_work_with_no_cache(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(Path(jaxnrt.__file__).parent, tmp_path / "jaxnrt", ignore=ignore)
    # A file in a folder's place stops even root from writing there.
    for path in (package / "native" / "__pycache__", tmp_path / "locked"):
        path.touch()

    def run(cache):
        settings = os.environ | {"XDG_CACHE_HOME": str(tmp_path / cache), "NUMBA_CACHE_DIR": ""}
        command = [sys.executable, "-c", COUNT_HITS]
        return subprocess.check_output(command, cwd=tmp_path, env=settings, text=True).strip()

    assert [run("cache"), run("cache"), run("locked")] == ["0 False", "1 False", "0 False"]
    with (package / "native" / "vectors.py").open("a") as source:
        source.write("\n")
    assert run("cache") == "0 False"
