"""Sixteen float32 numbers as one value, with + - * / and a few functions.

numba vectorises neither running sums nor `exp`, so the kernels say what is a vector. LLVM maps it
to whatever registers the CPU has. Functions of vectors can be called only from compiled code.
"""

import math
import operator
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import DTypeLike

from jaxnrt.native.compiling import inlined

WIDTH = 16
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
FLOATS, INTS = ir.VectorType(_FLOAT, WIDTH), ir.VectorType(_INT, WIDTH)
_FLAGS, _BITS = ir.VectorType(ir.IntType(1), WIDTH), ir.IntType(WIDTH)
Vector = Any


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__("Vector")


VECTOR = _VectorType()


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        super().__init__(manager, vector, FLOATS)


def whole_vectors(size: int) -> int:
    """`size`, rounded up to a multiple of WIDTH."""
    return size + -size % WIDTH


def aligned_zeros(shape: Sequence[int], dtype: DTypeLike) -> np.ndarray:
    """It starts a cache line, so that no vector spans two, and no two threads share one."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    spare = np.zeros(size + 128, np.uint8)
    first = -spare.ctypes.data % 64
    return spare[first : first + size].view(dtype).reshape(shape)


def widened(table: np.ndarray, width: int, dtype: DTypeLike | None = None) -> np.ndarray:
    """An aligned copy, with zeros up to `width` along the last axis."""
    wider = aligned_zeros((*table.shape[:-1], width), dtype or table.dtype)
    wider[..., : table.shape[-1]] = table
    return wider


def repeated(builder: ir.IRBuilder, value: Any, size: int = WIDTH) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, size)(None), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, size)(None))


def instruction(signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a function of that numba `signature` from `emit(builder, *values)`, in LLVM's terms."""

    def decorate(emit: Callable[..., Any]) -> Any:
        @wraps(emit)  # numba reads the names of the arguments
        def define(*_: Any) -> Any:
            return signature, lambda context, builder, signature, values: emit(builder, *values)

        return intrinsic(define)

    return decorate


def _of_vectors(result: types.Type, emit: Callable[..., Any]) -> Any:
    """A function of two vectors. A number stands for sixteen of itself."""

    @intrinsic
    def function(_: Any, left: types.Type, right: types.Type) -> Any:
        def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
            vectors = (
                value
                if kind == VECTOR
                else repeated(builder, context.cast(builder, value, kind, types.float32))
                for value, kind in zip(values, signature.args, strict=True)
            )
            return emit(builder, *vectors)

        return result(left, right), generate

    return function


def _define_operator(symbol: Any, name: str) -> None:
    def emit(builder: ir.IRBuilder, left: Any, right: Any) -> Any:
        return getattr(builder, name)(left, right, flags=["contract"])

    function = _of_vectors(VECTOR, emit)

    @overload(symbol, strict=False, jit_options={"forceinline": True})
    def _(left: Any, right: Any) -> Any:
        return (lambda left, right: function(left, right)) if VECTOR in (left, right) else None


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _at_most(builder: ir.IRBuilder, left: Any, right: Any) -> Any:
    return builder.bitcast(builder.fcmp_ordered("<=", left, right), _BITS)


def _chooser(comparison: str) -> Any:
    return _of_vectors(
        VECTOR, lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, a, b), a, b)
    )


minimum, maximum = _chooser("<"), _chooser(">")
# The lanes where the first is at most the second: as the bits of a number, and their count.
at_most = _of_vectors(types.uint16, _at_most)
count_at_most = _of_vectors(
    types.intp,
    lambda builder, a, b: builder.zext(builder.ctpop(_at_most(builder, a, b)), cgutils.intp_t),
)


@instruction(VECTOR(types.float32))
def filled(builder: ir.IRBuilder, number: Any) -> Any:
    return repeated(builder, number)


@instruction(VECTOR(types.uint16, VECTOR, VECTOR))
def where(builder: ir.IRBuilder, bits: Any, chosen: Any, otherwise: Any) -> Any:
    """`chosen` in the lanes whose bit is set."""
    return builder.select(builder.bitcast(bits, _FLAGS), chosen, otherwise)


def _address(context: Any, builder: ir.IRBuilder, signature: Any, values: Any, lanes: Any) -> Any:
    """Of entry `values[1]` of the flattened array `values[0]`."""
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.bitcast(builder.gep(array.data, [values[1]]), lanes.as_pointer())


def _lanes(context: Any, array: types.Array) -> Any:
    return ir.VectorType(context.get_value_type(array.dtype), WIDTH)


@intrinsic
def load(_: Any, array: types.Array, first: types.Type) -> Any:
    """Sixteen entries of a flattened array of float32 or of signed whole numbers."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
        lanes = _lanes(context, array)
        loaded = builder.load(_address(context, builder, signature, values, lanes), align=2)
        return loaded if lanes == FLOATS else builder.sitofp(loaded, FLOATS)

    is_known = array.dtype in (types.float32, types.int32, types.int16)
    return (VECTOR(array, types.intp), generate) if is_known else None


@intrinsic
def put(_: Any, array: types.Array, place: types.Type, number: types.Type) -> Any:
    """`array[place] = number`, by a store of the whole vector that holds it.

    A load of that vector gets it at once. After a narrower store, it would wait for all the work
    before that store to end.
    """

    bits = ir.VectorType(ir.IntType(array.dtype.bitwidth), WIDTH)
    one_lane = [bits([-int(lane == own) for lane in range(WIDTH)]) for own in range(WIDTH)]

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
        table, place, number = values
        first = builder.and_(place, place.type(-WIDTH))
        address = _address(context, builder, signature, (table, first), bits)
        # By masks from a table. Of a plain choice, LLVM would make a narrow store again.
        masks = context.insert_unique_const(
            builder.module, f"lanes{bits.element}", ir.Constant.literal_array(one_lane)
        )
        mask = builder.load(builder.gep(masks, [_INT(0), builder.sub(place, first)]))
        was, new = builder.load(address, align=2), builder.bitcast(repeated(builder, number), bits)
        builder.store(builder.xor(was, builder.and_(builder.xor(was, new), mask)), address, align=2)

    return types.none(array, types.intp, array.dtype), generate


@intrinsic
def store(_: Any, array: types.Array, first: types.Type, vector: types.Type) -> Any:
    """Into a flattened float32 array."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values, FLOATS), align=4)

    return (
        (types.none(array, types.intp, VECTOR), generate) if array.dtype == types.float32 else None
    )


@intrinsic
def prefetch(_: Any, array: types.Array, first: types.Type) -> Any:
    """Start to bring into the cache what `load` will read."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values, ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])

    return types.none(array, types.intp), generate


@instruction(types.float32(VECTOR, types.intp))
def lane(builder: ir.IRBuilder, vector: Any, number: Any) -> Any:
    return builder.extract_element(vector, number)


@instruction(VECTOR(VECTOR))
def running_sums(builder: ir.IRBuilder, vector: Any) -> Any:
    """Lane i gets the sum of lanes 0 to i."""
    sums, step = vector, 1
    while step < WIDTH:
        sources = INTS([WIDTH + place - step for place in range(WIDTH)])
        sums = builder.fadd(sums, builder.shuffle_vector(FLOATS(None), sums, sources))
        step *= 2
    return sums


@inlined
def total(vector: Vector) -> np.float32:
    return lane(running_sums(vector), WIDTH - 1)


@instruction(VECTOR(VECTOR))
def _power_of_two(builder: ir.IRBuilder, exponents: Any) -> Any:
    """For whole exponents from -126 to 127."""
    biased = builder.add(builder.fptosi(exponents, INTS), INTS([127] * WIDTH))
    return builder.bitcast(builder.shl(biased, INTS([23] * WIDTH)), FLOATS)


@inlined
def exp(x: Vector) -> Vector:
    """To about the precision of x itself. Beyond -80 and 80 it is flat."""
    x = minimum(maximum(x, -80), 80)
    # In float32, adding this much rounds to a whole number.
    whole = (x * (1 / math.log(2)) + 3 * 2**22) - 3 * 2**22
    y = x - whole * math.log(2)
    series = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120 + y * (1 / 720))))))
    return series * _power_of_two(whole)
