"""What a document's links add to the conditional of its tokens in RTM.

A link has probability f(x), with the predictor x = intercept + sum_k w_k z_dk z_lk, where z holds a
document's topic shares. log f(x) is a line plus a remainder: x and 0 for the exponential function,
and x / 2 and -log(2 cosh(x / 2)) for the logistic. The lines give each topic a tilt that does not
depend on the document's own tokens. The remainders are computed for WIDTH links at a time.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types

from jaxnrt.native import vectors
from jaxnrt.native.compiling import inlined
from jaxnrt.native.tokens import Topic
from jaxnrt.native.vectors import WIDTH, Vector, filled, instruction, load, store

# A stronger tilt would underflow the weights of the other topics.
LARGEST_TILT = 30.0
# After a row for each topic, a table has the predictors and remainders, now and after a move.
MORE_ROWS = 4


class Links(NamedTuple):
    firsts: np.ndarray  # (D + 1,); each document's first link
    neighbours: np.ndarray
    per_token: np.ndarray  # (D,); 1 / length
    weights: np.ndarray  # (K,)
    intercept: np.float32
    is_logistic: bool


class OwnLinks(NamedTuple):
    """Those of one document."""

    neighbours: np.ndarray
    by_doc: np.ndarray
    per_token: np.float32
    table: np.ndarray  # flat, with a column for each link
    width: int  # of the table; 0 if there are no remainders


@inlined
def links_of(links: Links, by_doc: np.ndarray, doc: int, table: np.ndarray) -> OwnLinks:
    neighbours = links.neighbours[links.firsts[doc] : links.firsts[doc + 1]]
    width = (len(neighbours) + -len(neighbours) % WIDTH) * links.is_logistic
    return OwnLinks(neighbours, by_doc, links.per_token[doc], table, width)


@inlined
def tilt_topics(scales: np.ndarray, cuts: np.ndarray, links: Links, own: OwnLinks) -> None:
    """Set the exponential of each topic's tilt, and any part of the tilt that was cut off."""
    for k in range(0, len(scales), WIDTH):
        store(scales, k, filled(0))
    for other in own.neighbours:
        for k in range(0, len(scales), WIDTH):
            store(scales, k, load(scales, k) + links.per_token[other] * load(own.by_doc[other], k))
    slope, highest = np.float32(0.5 if links.is_logistic else 1) * own.per_token, filled(0)
    for k in range(0, len(scales), WIDTH):
        store(scales, k, load(scales, k) * load(links.weights, k) * slope)
        highest = vectors.maximum(highest, load(scales, k))
    top = vectors.lane(highest, 0)
    for lane in range(1, WIDTH):
        top = max(top, vectors.lane(highest, lane))
    for k in range(0, len(scales), WIDTH):
        tilt = load(scales, k) - top
        store(cuts, k, vectors.minimum(tilt + LARGEST_TILT, 0))
        store(scales, k, vectors.exp(vectors.maximum(tilt, -LARGEST_TILT)))


@inlined
def predict_links(links: Links, own: OwnLinks, in_doc: np.ndarray) -> tuple[int, int]:
    """Fill the rows of the document's topics, and then its predictors and remainders.

    It gives where those two begin, and where there is room for them after a move.
    """
    table, width, now = own.table, own.width, len(in_doc) * own.width
    for place in range(0, width, WIDTH):
        store(table, now + place, filled(links.intercept))
    for first in range(0, len(in_doc) if width else 0, WIDTH):
        used = np.int64(vectors.at_most(1, load(in_doc, first)))
        while used:
            k, used = Topic(first + _lowest_bit(used)), used & (used - 1)
            tabulate(links, own, k)
            for place in range(0, width, WIDTH):
                step = in_doc[k] * load(table, k * width + place)
                store(table, now + place, load(table, now + place) + step)
    for place in range(0, width, WIDTH):
        store(table, now + width + place, remainder(load(table, now + place)))
    return now, now + 2 * width


@inlined
def tabulate(links: Links, own: OwnLinks, k: Topic) -> None:
    """Fill a topic's row, with what one token of it adds to each predictor."""
    row, weight = own.table[k * own.width :], links.weights[k] * own.per_token
    store(row, own.width - WIDTH, filled(0))
    for place, other in enumerate(own.neighbours):
        row[np.uintp(place)] = weight * links.per_token[other] * np.float32(own.by_doc[other, k])


@inlined
def remainder_gain(own: OwnLinks, now: int, then: int, old: Topic, new: Topic) -> np.float32:
    """If a token moves. The predictors and remainders that it would give are put at `then`."""
    table, width, sums = own.table, own.width, filled(0)
    for place in range(0, width, WIDTH):
        change = load(table, new * width + place) - load(table, old * width + place)
        x = load(table, now + place) + change
        remainders = remainder(x)
        store(table, then + place, x)
        store(table, then + width + place, remainders)
        sums = sums + (remainders - load(table, now + width + place))
    return vectors.total(sums)


@inlined
def remainder(x: Vector) -> Vector:
    """It is -|x| / 2 - log(1 + t) with t = exp(-|x|), and log(1 + t) = 2 atanh(t / (2 + t))."""
    lower = vectors.minimum(x, 0 - x)
    t = vectors.exp(lower)
    s = t / (2 + t)
    y = s * s
    series = 2 + y * (2 / 3 + y * (2 / 5 + y * (2 / 7 + y * (2 / 9 + y * (2 / 11 + y * (2 / 13))))))
    return lower * 0.5 - s * series


@instruction(types.int64(types.int64))
def _lowest_bit(builder: ir.IRBuilder, bits: Any) -> Any:
    return builder.cttz(bits, ir.IntType(1)(0))
