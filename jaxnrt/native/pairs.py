"""Searches and walks from one document, at a cost that does not depend on the size of the corpus.

A sparse table is its `indptr`, `indices` and `data`. Scratch space is zero before and after.
"""

import numpy as np

from jaxnrt.native.compiling import inlined, kernel
from jaxnrt.native.vectors import WIDTH, filled, load, prefetch, store, total

Table = tuple[np.ndarray, np.ndarray, np.ndarray]
NUM_WALKS = 4
# The rows of a large table lie far apart, so they are fetched this many documents ahead.
AHEAD = 4
# Positive float32 numbers sort as their bits do. The leading ones give 32 bins for each doubling.
SHIFT = 18
NUM_BINS = 2 ** (31 - SHIFT)


@inlined
def _bin(key: float) -> int:
    return int(np.float32(key).view(np.int32)) >> SHIFT


@inlined
def _choose(keys: np.ndarray, bins: np.ndarray, places: np.ndarray) -> int:
    """Fill `places` with those of the largest keys above 0, to within a bin, and count them."""
    highest = 0
    for key in keys:
        bins[_bin(key)] += 1
        highest = max(highest, _bin(key))
    lowest, spare, size = highest, len(places), 0
    while lowest > 0 and bins[lowest] < spare:
        lowest, spare = lowest - 1, spare - bins[lowest]
    bins[: highest + 1] = 0
    for place in range(len(keys)):
        own = _bin(keys[place])
        if own >= lowest and keys[place] > 0 and (own > lowest or spare > 0):
            places[size] = place
            size, spare = size + 1, spare - (own == lowest)
    return size


@kernel
def search(
    rows: Table,
    postings: Table,
    budget: int,
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    found: np.ndarray,
) -> None:
    """The documents that lead each row of `rows @ postings`, judged by `budget` entries.

    A row's terms share those by their squared weights, and pass on what they leave. Each reads its
    posting from the start.
    """
    (starts, terms, weights), (firsts, members, values) = rows, postings
    sums, bins, docs, keys = scratch
    for row in range(len(found)):
        weight_left, room, size = 0.0, budget, 0
        for entry in range(starts[row], starts[row + 1]):
            weight_left += weights[entry] ** 2
        for entry in range(starts[row], starts[row + 1]):
            term, weight = terms[entry], weights[entry]
            share = weight**2 / max(weight_left, weight**2, 1e-30)
            count = min(firsts[term + 1] - firsts[term], int(room * share + 0.5))
            weight_left, room = weight_left - weight**2, room - count
            for place in range(np.uintp(firsts[term]), np.uintp(firsts[term] + count)):
                doc = np.uintp(members[place])
                docs[np.uintp(size)] = doc
                size += sums[doc] == 0
                sums[doc] += weight * values[place]
        for place in range(size):
            doc = np.uintp(docs[place])
            keys[place], sums[doc] = sums[doc], 0
        for place in range(_choose(keys[:size], bins, found[row])):
            found[row, place] = docs[found[row, place]]


@kernel
def dense_products(table: np.ndarray, rows: np.ndarray, docs: np.ndarray, out: np.ndarray) -> None:
    """Of each of `rows` with the rows of `table` that its `docs` name. Both are whole vectors."""
    width = table.shape[1]
    for row in range(len(docs)):
        for place in range(docs.shape[1]):
            sums, other = filled(np.float32(0)), max(docs[row, place], 0) * width
            for first in range(0, width, WIDTH):
                sums = sums + load(rows, row * width + first) * load(table, other + first)
            out[row, place] = total(sums)


@kernel
def sparse_products(
    table: Table, rows: Table, docs: np.ndarray, scratch: np.ndarray, out: np.ndarray
) -> None:
    """As `dense_products`. A negative document is skipped."""
    (firsts, columns, values), (starts, terms, weights) = table, rows
    for row in range(len(docs)):
        for entry in range(starts[row], starts[row + 1]):
            scratch[terms[entry]] = weights[entry]
        for place in range(docs.shape[1]):
            coming = max(docs[row, min(place + AHEAD, docs.shape[1] - 1)], 0)
            for entry in range(firsts[coming], firsts[coming + 1], WIDTH):
                prefetch(columns, entry)
                prefetch(values, entry)
            doc, product = docs[row, place], np.float32(0)
            if doc >= 0:
                for entry in range(np.uintp(firsts[doc]), np.uintp(firsts[doc + 1])):
                    product += scratch[np.uintp(columns[entry])] * values[entry]
            out[row, place] = product
        for entry in range(starts[row], starts[row + 1]):
            scratch[terms[entry]] = 0


@inlined
def _slot(doc: int, slots: np.ndarray, docs: np.ndarray, size: int) -> tuple[np.uintp, int]:
    """A document's row among those reached so far, and their number. Row 0 stays empty."""
    slot = slots[np.uintp(doc)]
    is_new = slot == 0
    slot += is_new * size
    slots[np.uintp(doc)], docs[np.uintp(size)] = slot, doc
    return np.uintp(slot), size + is_new


@kernel
def walk(
    starts: Table,
    links: Table,
    least: float,
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    num_likely: int,
    targets: np.ndarray,
    reached: np.ndarray,
    followed: np.ndarray,
) -> None:
    """Take two steps of each query's walks, and make the documents most visited its first targets.

    `starts` has a row for each query, walk after walk. The first walk starts at the query's own
    links, which are not chosen. A document passes on nothing if each link would get under `least`.
    `reached` gets the probabilities by (query, steps, walk, target), and `followed` their sums over
    all documents.
    """
    (firsts, origins, shares), (ends, linked, _) = starts, links
    slots, bins, docs, keys, mass = scratch
    for query in range(len(targets)):
        size = 1
        for number in range(NUM_WALKS):
            row = number * len(targets) + query
            for entry in range(firsts[row], firsts[row + 1]):
                slot, size = _slot(origins[entry], slots, docs, size)
                mass[slot, 0, number] += shares[entry]
                followed[query, 0, number] += shares[entry]
        for step in range(2):
            for source in range(1, size):
                prefetch(linked, ends[docs[min(source + AHEAD, size - 1)]])
                first, last = np.uintp(ends[docs[source]]), np.uintp(ends[docs[source] + 1])
                here, degree = mass[source, step], np.float32(last - first)
                if here[0] + here[1] + here[2] + here[3] < least * degree:
                    continue
                parts = here[0] / degree, here[1] / degree, here[2] / degree, here[3] / degree
                for number in range(NUM_WALKS):
                    followed[query, step + 1, number] += here[number]
                for link in range(first, last):
                    slot, size = _slot(linked[link], slots, docs, size)
                    for number in range(NUM_WALKS):
                        mass[slot, step + 1, number] += parts[number]
        for place in range(size):
            visits = total(load(mass, place * WIDTH))
            keys[place] = 0 if mass[place, 0, 0] else visits
        own = targets[query]
        for place in range(_choose(keys[:size], bins, own[:num_likely])):
            own[place] = docs[own[place]]
        for place in range(len(own)):
            slot = np.uintp(slots[own[place]] if own[place] >= 0 else 0)
            for step in range(3):
                for number in range(NUM_WALKS):
                    reached[query, step, number, place] = mass[slot, step, number]
        for place in range(1, size):
            slots[np.uintp(docs[place])] = 0
            store(mass, place * WIDTH, filled(np.float32(0)))
