"""Run any chain: warm-up, kept draws, progress, Ctrl-C and checkpoints."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jaxnrt.chain.interface import Arrays, Chain, Stretch, joined, under, within
from jaxnrt.runner.checkpoint import Checkpoint
from jaxnrt.runner.length import SETTLED, Length, Probe, divergence
from jaxnrt.runner.progress import Progress

STAGES = "warm-up", "sampling"


def run_chain(
    chain: Chain,
    find_starts: Callable[[], Any],
    length: Length,
    probe: Probe,
    progress: Progress,
    checkpoint: Checkpoint,
    stages: tuple[str, str] = STAGES,
) -> tuple[Stretch, Length]:
    """From the checkpoint, or else from `find_starts()`. It gives the length that it came to."""
    if saved := checkpoint.take("run"):
        chain.restore(within("chain", saved))
        stretches, reading = [Stretch(**within("trace", saved))], saved["reading"]
        length = Length(*saved["length"].tolist())
        del saved  # its arrays are as large as the chain
    else:
        chain.start(find_starts())
        checkpoint.drop("start")
        stretches, reading = [], np.zeros(0, np.float32)

    def snapshot() -> Arrays:
        own = {"length": np.array(length), "reading": reading}
        return own | under("chain", chain.state()) | under("trace", joined(stretches)._asdict())

    done = sum(stretch.num_sweeps for stretch in stretches)
    progress.begin(done, length.num_sweeps)
    with checkpoint.holding_interrupts():
        while done < length.num_sweeps:
            keep = done >= length.num_warmup
            stage = (length.num_warmup, length.num_sweeps) if keep else (0, length.num_warmup)
            # Back in step first, if an earlier run had shorter chunks.
            count = chain.chunk_sweeps - (done - stage[0]) % chain.chunk_sweeps
            stretches.append(chain.advance(min(count, stage[1] - done), keep=keep))
            done += stretches[-1].num_sweeps
            if length.is_time_to_look(done):
                earlier, reading = reading, probe.read(chain)
                is_settled = earlier.size > 0 and divergence(reading, earlier) < SETTLED
                if checkpoint.hosts.gather(is_settled).all():
                    length = length.ending_at(done)
                    progress.end_at(done)
            progress.swept(stages[keep], stretches[-1])
            checkpoint.offer("run", snapshot, at_once=done == length.num_sweeps)
    return joined(stretches), length.ending_at(done)
