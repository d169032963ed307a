"""The documents, dealt into stages in which no two threads hold the ends of one link.

A stage has a block of documents for each thread. A link joins documents of one block, or of
different stages.
"""

import numpy as np
from scipy import sparse

from jaxnrt.native import cells
from jaxnrt.native.compiling import kernel

WAITING = -1
# A document joins the block of its neighbours only if that has at most this many times the tokens
# of the smallest. Otherwise one block would spread over the whole graph.
MOST_LEAD = 1.03


def deal_stages(
    links: sparse.csr_array, lengths: np.ndarray, num_blocks: int
) -> list[list[np.ndarray]]:
    """Each stage's blocks. The last has one, with the documents that are not worth more stages."""
    graph = links.indptr.astype(np.int64), links.indices.astype(np.uint32), lengths.astype(np.int64)
    # A hub would keep many documents out of the other blocks, so it comes late.
    left = np.argsort(np.diff(links.indptr), kind="stable").astype(np.uint32)
    stages: list[list[np.ndarray]] = []
    while True:
        blocks, sizes = np.full(len(lengths), WAITING), np.zeros(num_blocks, np.int64)
        _deal(*graph, left, blocks, sizes)
        docs = np.sort(left)
        # Handing out the cells must cost less than the threads save.
        if sizes.sum() - sizes.max() <= cells.TOKENS_FOR_A_THREAD * num_blocks**2 / 8:
            return [*stages, [docs]]
        stages.append([docs[blocks[docs] == block] for block in range(num_blocks)])
        left = left[blocks[left] == WAITING]


@kernel
def _deal(
    firsts: np.ndarray,
    neighbours: np.ndarray,
    lengths: np.ndarray,
    docs: np.ndarray,
    blocks: np.ndarray,
    sizes: np.ndarray,
) -> None:
    """Each of `docs` joins its neighbours' block, or else the smallest. Between two, it waits."""
    for doc in docs:
        smallest, own, is_torn = 0, WAITING, False
        for block in range(len(sizes)):
            smallest = block if sizes[block] < sizes[smallest] else smallest
        for link in range(firsts[doc], firsts[doc + 1]):
            taken = blocks[neighbours[link]]
            if taken != WAITING:
                is_torn |= own != WAITING and own != taken
                own = taken
        own = smallest if own == WAITING else own
        if not is_torn and sizes[own] <= MOST_LEAD * sizes[smallest]:
            blocks[doc] = own
            sizes[own] += lengths[doc]
