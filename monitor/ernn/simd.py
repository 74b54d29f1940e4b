"""Vectors of single-precision numbers as a numba type.

Left to itself the compiler vectorises a sum only when it may reorder it, and then picks the order.
With explicit vectors the order is written in the source. LLVM maps them to whatever registers the
processor has, so the same code is right on any machine. Nothing here checks bounds.
"""

# mypy: disable-error-code="untyped-decorator"

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 8
"""The width of a narrow vector, which holds parameters or partial sums."""
TILE = LANES * LANES
"""The width of a wide vector, which holds one value for each of several rows."""


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"float32x{width}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(ir.FloatType(), vector.width))


def _pick(builder: Any, vector: Any, lanes: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
    return builder.shuffle_vector(vector, vector, mask)


def _split(builder: Any, vector: Any, width: int) -> list[Any]:
    starts = range(0, vector.type.count, width)
    return [_pick(builder, vector, list(range(start, start + width))) for start in starts]


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, width: int) -> Any:
    if isinstance(kind, Vector):
        return value
    single = context.cast(builder, value, kind, types.float32)
    blank = ir.Constant(ir.VectorType(ir.FloatType(), 1), None)
    return _pick(builder, builder.insert_element(blank, single, ir.IntType(32)(0)), [0] * width)


def _address(context: Any, builder: Any, signature: Any, args: Any, width: int) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    pointer = ir.VectorType(ir.FloatType(), width).as_pointer()
    return builder.bitcast(builder.gep(data, [args[1]]), pointer)


def _llvm(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    signature = ir.FunctionType(kind, [kind] * len(vectors))
    name = f"llvm.{name}.v{kind.count}f32"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), vectors)


def _lanewise(emit: Callable[..., Any], *kinds: Any) -> Any:
    """Signature and code for an operation on vectors, in which a scalar fills every lane."""
    vector = next(kind for kind in kinds if isinstance(kind, Vector))

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(args, signature.args, strict=True)
        return emit(builder, *(_as_vector(context, builder, *pair, vector.width) for pair in pairs))

    return vector(*kinds), generate


def _binary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda typing, a, b: _lanewise(emit, a, b))


def _define_operator(operation: Any, emit: Callable[..., Any]) -> None:
    apply = _binary(emit)

    def choose(a, b):  # type: ignore[no-untyped-def]  # numba compares it with the lambda's
        return (lambda a, b: apply(a, b)) if Vector in (type(a), type(b)) else None

    overload(operation)(choose)


def _loader(width: int) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, width), align=4)

    return intrinsic(lambda typing, array, at: (Vector(width)(array, types.intp), generate))


def _filler(width: int) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _as_vector(context, builder, args[0], signature.args[0], width)

    return intrinsic(lambda typing, value: (Vector(width)(value), generate))


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)

# load(array, at) reads from a flat position of a contiguous float32 array.
load, load_tile = _loader(LANES), _loader(TILE)
fill, fill_tile = _filler(LANES), _filler(TILE)
minimum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
maximum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


@intrinsic
def store(typing: Any, array: Any, at: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, vector.width), align=4)

    return types.void(array, types.intp, vector), generate


@intrinsic
def absolute(typing: Any, a: Any) -> Any:
    return _lanewise(lambda builder, a: _llvm(builder, "fabs", a), a)


@intrinsic
def muladd(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, in one instruction where the processor has it."""
    return _lanewise(lambda builder, *vectors: _llvm(builder, "fmuladd", *vectors), a, b, c)


@intrinsic
def if_negative(typing: Any, test: Any, then: Any, otherwise: Any) -> Any:
    def emit(builder: Any, test: Any, then: Any, otherwise: Any) -> Any:
        negative = builder.fcmp_ordered("<", test, ir.Constant(test.type, None))
        return builder.select(negative, then, otherwise)

    return _lanewise(emit, test, then, otherwise)


@intrinsic
def add_products(typing: Any, sums: Any, a: Any, b: Any) -> Any:
    """Narrow partial sums, with the products of two wide vectors added to them."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = args[0]
        for pair in zip(*(_split(builder, wide, LANES) for wide in args[1:]), strict=True):
            result = _llvm(builder, "fmuladd", *pair, result)
        return result

    return sums(sums, a, b), generate


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums = args[0]
        while sums.type.count > 1:
            sums = builder.fadd(*_split(builder, sums, sums.type.count // 2))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(vector), generate
