"""Random numbers inside kernels, from SplitMix64 (Steele, Lea and Flood, 2014).

Number n of a seed's stream is a hash of the two. A token or an indicator uses the number of its
own place, so no thread waits for another's draws, and their order does not matter.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from jaxnrt.native.compiling import inlined, kernel
from jaxnrt.native.vectors import FLOATS, INTS, VECTOR, WIDTH, instruction, repeated

_WORD = ir.IntType(64)
_STRIDE, _MULTIPLIERS = 0x9E3779B97F4A7C15, (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)


def new_seed(random: np.random.Generator) -> int:
    return int(random.bit_generator.random_raw()) >> 1


def _hash(builder: ir.IRBuilder, seed: Any, number: Any) -> Any:
    """Of words, or of vectors of words."""
    constant = seed.type
    word = builder.add(seed, builder.mul(number, constant(_STRIDE)))
    for shift, multiplier in zip((30, 27), _MULTIPLIERS, strict=True):
        word = builder.xor(word, builder.lshr(word, constant(shift)))
        word = builder.mul(word, constant(multiplier))
    return builder.xor(word, builder.lshr(word, constant(31)))


@instruction(types.int64(types.int64, types.int64))
def random_bits(builder: ir.IRBuilder, seed: Any, number: Any) -> Any:
    """63 of them, which can seed a stream of their own."""
    return builder.lshr(_hash(builder, seed, number), _WORD(1))


@instruction(VECTOR(types.int64, types.int64))
def uniforms(builder: ir.IRBuilder, seed: Any, number: Any) -> Any:
    """A vector in (0, 1]."""
    size = WIDTH // 2
    seeds = repeated(builder, seed, size)
    first = repeated(builder, builder.mul(number, _WORD(size)), size)
    words = _hash(builder, seeds, builder.add(first, seeds.type(list(range(size)))))
    halves = builder.or_(builder.lshr(builder.bitcast(words, INTS), INTS(1)), INTS(1))
    return builder.fmul(builder.sitofp(halves, FLOATS), FLOATS(2.0**-31))


@inlined
def uniform(seed: int, number: int) -> float:
    """In (0, 1)."""
    return ((random_bits(seed, number) >> 11) + 0.5) * 2.0**-52


@inlined
def two_uniforms(seed: int, number: int) -> tuple[np.float32, np.float32]:
    """In [0, 1], from one hash."""
    bits, scale = random_bits(seed, number), np.float32(2.0**-31)
    return np.float32(bits >> 32) * scale, np.float32(bits & 2**31 - 1) * scale


@inlined
def gamma(seed: int, shape: float) -> float:
    """By the method of Marsaglia and Tsang (2000), from a stream of its own. Shape 0 gives 0."""
    factor = 1.0
    if shape < 1:
        factor, shape = uniform(seed, 0) ** (1 / shape), shape + 1
    mode, used = shape - 1 / 3, 0
    while True:
        x, y = 2 * uniform(seed, used + 1) - 1, 2 * uniform(seed, used + 2) - 1
        radius, used = x * x + y * y, used + 3
        if radius >= 1:
            continue
        square = -2 * math.log(radius) / radius
        root = 1 + x * math.sqrt(square / (9 * mode))
        square *= x * x  # of a normal draw
        cube, variate = root * root * root, uniform(seed, used)
        if cube > 0 and (
            variate < 1 - 0.0331 * square * square
            or math.log(variate) < square / 2 + mode * (1 - cube + math.log(cube))
        ):
            return factor * mode * cube


@kernel
def invert_rows(
    running: np.ndarray, rows: np.ndarray, uniforms: np.ndarray, places: np.ndarray
) -> None:
    """Where each of those `rows` of running sums, which end at 1, passes its uniform."""
    for number in range(len(rows)):
        row, place, left = running[rows[number]], 0, running.shape[1]
        while left > 1:  # with no branch on the values, several searches overlap
            half = left // 2
            place += half * (row[place + half - 1] <= uniforms[number])
            left -= half
        places[number] = place
