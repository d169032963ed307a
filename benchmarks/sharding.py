"""Held-out perplexity of default NRT on one device, on several, and in two processes."""

import argparse
import multiprocessing
import socket
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import jax

from benchmarks.corpora import CORPORA
from benchmarks.output import print_header, print_row
from jaxnrt import NRT
from jaxnrt.corpus import hold_out_tokens
from jaxnrt.metrics.perplexity import perplexity

# Processes, and CPU devices in each.
LAYOUTS = (1, 1), (1, 3), (2, 1)


def fit(name: str, address: str, layout: tuple[int, int], rank: int) -> tuple[int, float, float]:
    num_processes, num_devices = layout
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_num_cpu_devices", num_devices)
    if num_processes > 1:
        alone = {"coordinator_bind_address": address, "cluster_detection_method": "deactivate"}
        jax.distributed.initialize(address, num_processes, rank, **alone)
    train, hidden = hold_out_tokens(CORPORA[name](), random_state=0)
    start = time.perf_counter()
    model = NRT(devices="all", random_state=0, progress=False).fit(train)
    seconds = time.perf_counter() - start
    jax.distributed.shutdown()
    return model.num_topics_, perplexity(model.doc_topics_, model.topics_, hidden), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", choices=CORPORA, default="cora")
    name, scores = parser.parse_args().corpus, []
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    print_header("Processes", "Devices in each", "Topics", "Perplexity", "Gap", "Fit", num_left=0)
    for layout in LAYOUTS:
        with ProcessPoolExecutor(layout[0], multiprocessing.get_context("spawn")) as pool:
            fits = pool.map(partial(fit, name, address, layout), range(layout[0]))
            (num_topics, score, seconds), *_ = fits
        scores.append(score)
        print_row(*layout, num_topics, score, f"{score / scores[0] - 1:+.2%}", f"{seconds:.0f} s")


if __name__ == "__main__":
    main()
