"""`NRT.fit` on several virtual devices, and in two processes on the loopback interface."""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest
from scipy import sparse

import jaxnrt
from jaxnrt import NRT, Corpus
from jaxnrt.datasets import make_planted
from jaxnrt.samplers import Config, prepare
from jaxnrt.samplers.kernels.tokens import block_shape
from tests.models.exact_fits import LARGEST_Z, NUM_BATCHES, fit_case, largest_z
from tests.samplers.test_chains import compiled_chunk

pytestmark = [
    pytest.mark.long,
    pytest.mark.filterwarnings("ignore:the truncation binds", "ignore:the chains disagree"),
]
SHORT = {"num_warmup": 30, "num_samples": "auto", "progress": False}


@pytest.fixture(autouse=True)
def _four_devices():
    """Not a mark, which would start JAX when this file runs as one of two processes."""
    if jax.device_count() < 4:
        pytest.skip("needs four devices")


@pytest.mark.parametrize(
    ("sampler", "case", "num_chains", "devices"),
    [
        ("slice", "B", NUM_BATCHES, 3),  # a shard for each document, and rows that are padding
        ("truncated", "C", NUM_BATCHES, 3),
        ("slice", "D", NUM_BATCHES, 3),
        ("slice", "C", 2, 4),  # two groups of two shards
    ],
)
def test_the_exact_posterior(sampler, case, num_chains, devices):
    assert largest_z(fit_case(sampler, case, num_chains, devices=devices), case) < LARGEST_Z


@pytest.mark.parametrize(
    ("before", "flags", "outcome"),
    [
        ("", "", "two"),
        ("", "--xla_force_host_platform_device_count=3", "three"),
        ("jax.devices()", "", "already started with one CPU device"),
    ],
)
def test_cores_become_devices_unless_the_user_has_chosen(before, flags, outcome):
    program = [
        "import jax, jaxnrt.samplers.data as data",
        "data._cores = lambda: 2",
        before,
        "data.make_mesh('all')",
        "print(['one', 'two', 'three'][jax.device_count() - 1])",
    ]
    settings = os.environ | {"JAX_PLATFORMS": "cpu", "XLA_FLAGS": flags}
    settings.pop("JAX_NUM_CPU_DEVICES", None)
    command = [sys.executable, "-c", "\n".join(program)]
    done = subprocess.run(command, env=settings, capture_output=True, text=True, check=True)
    assert outcome in done.stdout + done.stderr


@pytest.mark.parametrize("field", ["binary", "beta"])
def test_no_device_holds_a_table_of_all_documents_by_topics(field):
    num_docs, capacity = 40_000, 80
    links = np.random.default_rng(0).integers(num_docs, size=(3 * num_docs, 2))
    data = prepare(Corpus(sparse.csr_array(np.ones((num_docs, 2), int)), links), devices=4)
    program = compiled_chunk(data, Config(field=field), capacity).as_text()
    shapes = set(re.findall(r"[fs]32\[([\d,]+)\]", program))
    largest = max(np.prod(list(map(int, shape.split(",")))) for shape in shapes)
    assert largest == data.num_rows // 4 * np.prod(block_shape(capacity))


def three_topics():
    return make_planted(
        3, 101, 100, 200, topic_concentration=0.1, link_threshold=0.4, random_state=0
    )


def fit_in_one_of_two_processes(rank, address, folder):
    jax.config.update("jax_num_cpu_devices", 1)
    jax.distributed.initialize(
        address, 2, rank, coordinator_bind_address=address, cluster_detection_method="deactivate"
    )
    # An odd number of chains shards the documents, and an even one makes two groups.
    fit_case("slice", "B", 25, devices="all").save(folder / f"exact{rank}.npz")
    fit_case("truncated", "C", NUM_BATCHES, devices="all").save(folder / f"groups{rank}.npz")
    # So that every path for a large corpus runs.
    jaxnrt.samplers.data.MOST_GATHERED_CELLS = 1000
    jaxnrt.fitting.backends.jax.backend.MOST_TOKENS = 6000
    for name in ("fresh", "resumed"):
        model = NRT(devices="all", **SHORT)
        model.fit(three_topics().corpus, checkpoint=folder / "fit.npz")
        model.save(folder / f"{name}{rank}.npz")
    with pytest.raises(ValueError, match="processes differ"):
        NRT(devices="all", eta=1 + rank).fit([[1, 2]])
    with pytest.raises(ValueError, match="processes differ"):
        NRT(devices="all").fit([[1, 2]], checkpoint=[folder / "alone.npz", None][rank])
    with pytest.raises([OSError, RuntimeError][rank], match=["cannot write", "process 0"][rank]):
        NRT(devices="all").fit([[1, 2]], checkpoint=folder / "absent" / "fit.npz")


def test_two_processes_draw_exactly_and_end_with_one_model(tmp_path):
    if not socket.gethostbyname(socket.gethostname()).startswith("127."):
        pytest.skip("the processes would exchange arrays at the host name's address, not loopback")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    settings = {"JAX_PLATFORMS": "cpu", "PYTHONPATH": str(Path(__file__).parents[2])}
    commands = ([sys.executable, __file__, rank, address, tmp_path] for rank in "01")
    processes = [subprocess.Popen(command, env=os.environ | settings) for command in commands]
    try:
        assert [process.wait(900) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()

    assert largest_z(jaxnrt.load(tmp_path / "exact0.npz"), "B") < LARGEST_Z
    assert largest_z(jaxnrt.load(tmp_path / "groups1.npz"), "C") < LARGEST_Z
    names = "fresh0", "fresh1", "resumed0", "resumed1"
    first, *others = (jaxnrt.load(tmp_path / f"{name}.npz") for name in names)
    for other in others:
        np.testing.assert_array_equal(other.doc_topics_, first.doc_topics_)
    truth = three_topics()
    partners = (truth.topics @ first.topics_.T).argmax(axis=1)
    assert sorted(partners) == list(range(first.num_topics_))
    assert np.corrcoef(first.doc_topics_[:, partners].ravel(), truth.doc_topics.ravel())[0, 1] > 0.9
    alone = NRT(**SHORT).fit(truth.corpus, checkpoint=tmp_path / "fit.npz")
    np.testing.assert_allclose(alone.doc_topics_, first.doc_topics_, rtol=1e-5)


if __name__ == "__main__":
    fit_in_one_of_two_processes(int(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
