"""Held-out perplexity of default NRT on one device, on several, and in two processes.

It fits Cora with three seeds on each layout of CPU devices, and hides a fifth of the tokens.
"""

import argparse
import multiprocessing
import socket
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import jax
import numpy as np

from benchmarks.corpora import CORPORA
from benchmarks.output import print_header, print_row
from jaxnrt import NRT
from jaxnrt.evaluation import held_out_perplexity

# Processes, and CPU devices in each.
LAYOUTS = (1, 1), (1, 3), (2, 1)


def fit(name: str, seeds: int, address: str, layout: tuple[int, int], rank: int) -> list[float]:
    """The perplexity for each seed. The search makes one fit too noisy to compare."""
    num_processes, num_devices = layout
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_num_cpu_devices", num_devices)
    if num_processes > 1:
        alone = {"coordinator_bind_address": address, "cluster_detection_method": "deactivate"}
        jax.distributed.initialize(address, num_processes, rank, **alone)
    corpus = CORPORA[name]()
    models = (NRT(devices="all", random_state=seed, progress=False) for seed in range(seeds))
    scores = [held_out_perplexity(model, corpus) for model in models]
    jax.distributed.shutdown()
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", choices=CORPORA, default="cora")
    parser.add_argument("--seeds", type=int, default=3)
    arguments, means = parser.parse_args(), []
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    print_header("Processes", "Devices in each", "Perplexity by seed", "Mean", "Gap", num_left=0)
    for layout in LAYOUTS:
        with ProcessPoolExecutor(layout[0], multiprocessing.get_context("spawn")) as pool:
            work = partial(fit, arguments.corpus, arguments.seeds, address, layout)
            scores, *_ = pool.map(work, range(layout[0]))
        means.append(float(np.mean(scores)))
        each = " ".join(f"{score:.1f}" for score in scores)
        print_row(*layout, each, means[-1], f"{means[-1] / means[0] - 1:+.2%}")


if __name__ == "__main__":
    main()
