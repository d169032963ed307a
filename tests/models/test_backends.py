"""Which back end runs, and what does not depend on that."""

import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from jaxnrt import LDA, NRT, RTM, load
from jaxnrt.datasets import make_planted
from jaxnrt.fitting.backends import choice
from jaxnrt.native.cells import useful_threads
from tests import planted

pytestmark = pytest.mark.usefixtures("_quick_compiling")
SEPARATED = make_planted(6, 300, 200, 120, topic_concentration=0.05, random_state=0).corpus


def card(name, pool):
    return SimpleNamespace(device_kind=name, memory_stats=lambda: {"bytes_limit": pool})


def sized(num_documents):
    """As much of a corpus as the choice looks at."""
    sizes = {"num_documents": num_documents, "num_words": 20_000, "num_tokens": 100 * num_documents}
    return SimpleNamespace(**sizes, links=SimpleNamespace(nnz=10 * num_documents))


H100, T4 = card("NVIDIA H100 80GB HBM3", 64e9), card("Tesla T4", 12e9)


@pytest.mark.parametrize(
    ("model", "num_documents", "cores", "device", "chosen"),
    [
        (NRT(), 10**6, 2, None, ("native", "")),
        (NRT(), 500, 2, H100, ("native", "sooner than the NVIDIA H100 80GB HBM3")),
        (NRT(num_chains=16), 500, 2, H100, ("jax", "sooner than 2 threads")),
        (NRT(num_samples=10**5), 500, 2, H100, ("jax", "sooner than 2 threads")),
        (NRT(), 10**5, 2, T4, ("jax", "sooner than 2 threads")),
        (NRT(), 10**6, 64, T4, ("native", "sooner than the Tesla T4")),
        (NRT(), 10**6, 64, H100, ("jax", "sooner than 36 threads")),
        (NRT(num_topics=1024), 10**6, 2, T4, ("native", "too large for the Tesla T4")),
        (NRT(num_topics=100), 2_200_000, 2, T4, ("native", "too large for the Tesla T4")),
        (
            NRT(sampler="truncated", max_topics=1000),
            10**6,
            2,
            T4,
            ("native", "too large for the Tesla T4"),
        ),
        (
            NRT(search=False, initial_topics=1000),
            10**6,
            2,
            T4,
            ("native", "too large for the Tesla T4"),
        ),
        (NRT(num_chains=16), 10**6, 2, T4, ("native", "too large for the Tesla T4")),
        (LDA(), 10**4, 16, H100, ("native", "sooner than the NVIDIA H100 80GB HBM3")),
        (RTM(), 10**4, 16, H100, ("native", "sooner than the NVIDIA H100 80GB HBM3")),
        (NRT(field="beta"), 500, 2, None, ("jax", "")),
        (NRT(devices="all"), 500, 2, None, ("jax", "")),
        (NRT(backend="native"), 10**6, 2, H100, ("native", "")),
        (NRT(backend="jax"), 500, 2, None, ("jax", "")),
    ],
)
def test_the_choice(model, num_documents, cores, device, chosen, monkeypatch):
    monkeypatch.setattr(choice, "find_accelerator", lambda: device)
    monkeypatch.setattr("jaxnrt.fitting.memory.host_bytes", lambda: 64 * 10**9)
    # So that measuring the speeds again changes no case.
    monkeypatch.setattr(choice, "SPEEDS", choice.Speeds(5e-8, 600, 3e-4, 20))
    corpus = sized(num_documents)
    given = model.get_params(), corpus, cores, useful_threads(corpus.num_tokens)
    assert choice.choose_backend(*given) == chosen


def test_the_progress_line_says_why(monkeypatch, capsys):
    monkeypatch.setattr(choice, "find_accelerator", lambda: T4)
    assert NRT(**planted.QUICK | {"progress": True}).fit(planted.corpus()).backend_ == "native"
    assert "; sooner than the Tesla T4)" in capsys.readouterr().err


@pytest.mark.parametrize(("name", "rate"), [("NVIDIA L4", 300), ("NVIDIA L40S", 864), ("New", 300)])
def test_a_card_is_known_by_its_whole_name(name, rate):
    assert choice.bandwidth(name) == rate * 1e9


@pytest.mark.parametrize("options", [{"field": "beta"}, {"devices": 2}])
def test_the_native_kernels_refuse_what_only_jax_has(options, refused):
    with refused(f"{next(iter(options))}=.* needs JAX"):
        NRT(backend="native", **options).fit(planted.corpus())


@pytest.mark.long
@pytest.mark.parametrize(("backend", "shown"), [("native", "native, 3 threads"), ("jax", "jax, ")])
def test_the_one_that_ran_is_shown_and_saved(backend, shown, capsys, tmp_path):
    options = planted.QUICK | {"progress": True, "backend": backend, "num_threads": 3}
    NRT(**options).fit(planted.corpus()).save(tmp_path / "model.npz")
    assert f"sampling ({shown}" in capsys.readouterr().err
    assert load(tmp_path / "model.npz").backend_ == backend


@pytest.mark.long
def test_a_native_fit_does_not_load_jax():
    program = (
        "import sys, jaxnrt\n"
        "corpus = jaxnrt.datasets.make_planted(2, 60, 20, 200, random_state=0).corpus\n"
        "for model in jaxnrt.NRT(), jaxnrt.LDA(2), jaxnrt.RTM(2, num_warmup=5):\n"
        "    model.set_params(backend='native', progress=False).fit(corpus).suggest_links()\n"
        "print('jax' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"


@pytest.mark.long
@pytest.mark.filterwarnings("ignore:the chains disagree")
@pytest.mark.parametrize(("num_threads", "num_chains"), [(2, 1), (2, 3), (5, 2)])
def test_a_seed_and_a_number_of_threads_fix_the_result(num_threads, num_chains):
    options = {"num_threads": num_threads, "num_chains": num_chains, "backend": "native"}
    options |= {"num_start_sweeps": 30, "random_state": 0, "progress": False}
    first, second = (LDA(6, **options).fit(SEPARATED) for _ in range(2))
    np.testing.assert_equal(first.fitted_.pack(), second.fitted_.pack())
    assert len({draws.tobytes() for draws in first.trace_["log_likelihood"]}) == num_chains


@pytest.mark.long
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sampler", ["slice", "truncated"])
@pytest.mark.parametrize(
    ("corpus", "wanted"), [(SEPARATED, 1), (SEPARATED, 4), (SEPARATED, 6), (planted.corpus(), 2)]
)
def test_nrt_searches_for_a_given_count(corpus, wanted, sampler):
    model = NRT(
        num_topics=wanted, sampler=sampler, backend="native", random_state=0, progress=False
    )
    assert model.fit(corpus).num_topics_ == wanted


def test_a_count_that_the_data_do_not_keep_is_reported():
    with pytest.warns(UserWarning, match=r"the data kept \d+ of the 100 topics"):
        NRT(num_topics=100, backend="native", progress=False).fit(planted.corpus())


@pytest.mark.parametrize("options", [{"num_topics": 20_000}, {"mass": 1e6}])
def test_a_search_or_a_trial_that_cannot_fit_is_refused(options, monkeypatch, refused):
    monkeypatch.setattr("jaxnrt.fitting.memory.host_bytes", lambda: 10**9)
    with refused("use fewer topics", (MemoryError, ValueError)):
        NRT(backend="native", progress=False, **options).fit(SEPARATED)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"search": False}, "set search=True"),
        ({"max_topics": 2}, "cannot exceed max_topics"),
        ({"num_topics": 500}, "cannot exceed the 432 tokens"),
    ],
)
def test_a_count_that_cannot_be_searched_for(options, cause, refused):
    with refused(cause):
        NRT(**{"num_topics": 3, "progress": False} | options).fit(planted.corpus())
