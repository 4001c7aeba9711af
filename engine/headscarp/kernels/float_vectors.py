"""Numba intrinsics for vectors of 16 or 32 float32 values, which LLVM splits to fit any processor's registers.

A kernel can hold such a vector in a variable. The arrays that vectors are loaded from and stored to must be C-ordered
float32, and are addressed in rows of `LANE_COUNT` values. Row indices are not checked against the array's bounds.
"""

import math
import os
from typing import Any

from llvmlite import ir
from llvmlite.binding import get_host_cpu_features
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

CPU_FEATURES = os.environ.get("NUMBA_CPU_FEATURES", get_host_cpu_features().flatten())
LANE_COUNT = 32 if "+avx512f" in CPU_FEATURES else 16
"""The widest vector for which the sums of four network units fit in the registers. Results do not depend on it."""

_FLOAT_VECTOR = ir.VectorType(ir.FloatType(), LANE_COUNT)
_INTEGER_VECTOR = ir.VectorType(ir.IntType(32), LANE_COUNT)
_MAX_EXPONENT = 60.0
_MANTISSA_BITS = 23
# Adding this constant rounds a float32 to an integer, which is then in the lowest bits of the sum.
_ROUNDING_CONSTANT = 1.5 * 2**_MANTISSA_BITS
_TAYLOR_DEGREE = 6

_FloatVectorType: Any = type("_FloatVectorType", (types.Type,), {"__module__": __name__})
_NUMBA_VECTOR = _FloatVectorType("FloatVector")
register_model(_FloatVectorType)(lambda manager, numba_type: models.PrimitiveModel(manager, numba_type, _FLOAT_VECTOR))


def emit_broadcast(builder: Any, scalar: Any, lane_count: int) -> Any:
    """Emit, with the LLVM `builder`, a vector that has the float32 `scalar` in each of its `lane_count` lanes."""
    zeros = ir.VectorType(ir.FloatType(), lane_count)(0.0)
    vector = builder.insert_element(zeros, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), lane_count)(0))


def emit_multiply_add(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    """Emit `left × right + addend` for float32 vectors of any one width, fused where the processor supports it."""
    function_type = ir.FunctionType(left.type, [left.type] * 3)
    function = cgutils.get_or_insert_function(builder.module, function_type, f"llvm.fmuladd.v{left.type.count}f32")
    return builder.call(function, [left, right, addend])


def emit_exp2_series(builder: Any, exponent: Any) -> Any:
    """Emit the Taylor series of 2 ** `exponent`, for a float32 vector whose lanes are from -0.5 to 0.5."""
    orders = range(_TAYLOR_DEGREE, -1, -1)
    series, *coefficients = (exponent.type(math.log(2) ** order / math.factorial(order)) for order in orders)
    for coefficient in coefficients:
        series = emit_multiply_add(builder, series, exponent, coefficient)
    return series


def _emit_row_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Emit a pointer to `array[row]`, for an intrinsic whose first two arguments are `array` and `row`."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, _FLOAT_VECTOR.as_pointer()), [arguments[1]])


def _load_vector(_: Any, array: Any, row: Any) -> Any:
    """Return `array[row]` as a vector."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_emit_row_pointer(context, builder, signature, arguments), align=4)

    return _NUMBA_VECTOR(array, types.intp), generate_code


def _store_vector(_: Any, array: Any, row: Any, vector: Any) -> Any:
    """Write `vector` to `array[row]`."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _emit_row_pointer(context, builder, signature, arguments), align=4)
        return context.get_dummy_value()

    return types.void(array, types.intp, vector), generate_code


def _broadcast_scalar(_: Any, scalar: Any) -> Any:
    """Return a vector that has `scalar` in every lane."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit_broadcast(builder, arguments[0], LANE_COUNT)

    return _NUMBA_VECTOR(types.float32), generate_code


def _multiply_add(_: Any, total: Any, scalar: Any, vector: Any) -> Any:
    """Return `total + scalar × vector`."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit_multiply_add(builder, emit_broadcast(builder, arguments[1], LANE_COUNT), arguments[2], arguments[0])

    return _NUMBA_VECTOR(total, types.float32, vector), generate_code


def _compute_sigmoid(_: Any, vector: Any) -> Any:
    """Return the logistic function of each lane x of `vector`, as 1 / (1 + 2ᵗ) with t = −x / ln 2.

    The integer nearest to t is written to a float's exponent bits, and the remainder goes into a Taylor series.
    """

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        exponent = builder.fmul(arguments[0], _FLOAT_VECTOR(-1 / math.log(2)))
        for comparison, limit in ((">", _FLOAT_VECTOR(_MAX_EXPONENT)), ("<", _FLOAT_VECTOR(-_MAX_EXPONENT))):
            exponent = builder.select(builder.fcmp_ordered(comparison, exponent, limit), limit, exponent)
        rounded = builder.fadd(exponent, _FLOAT_VECTOR(_ROUNDING_CONSTANT))
        remainder = builder.fsub(exponent, builder.fsub(rounded, _FLOAT_VECTOR(_ROUNDING_CONSTANT)))
        series = emit_exp2_series(builder, remainder)

        ones = _FLOAT_VECTOR(1.0)
        exponent_bits = builder.shl(builder.bitcast(rounded, _INTEGER_VECTOR), _INTEGER_VECTOR(_MANTISSA_BITS))
        scale = builder.bitcast(builder.add(exponent_bits, builder.bitcast(ones, _INTEGER_VECTOR)), _FLOAT_VECTOR)
        return builder.fdiv(ones, emit_multiply_add(builder, series, scale, ones))

    return _NUMBA_VECTOR(vector), generate_code


load_vector: Any = intrinsic(_load_vector)
store_vector: Any = intrinsic(_store_vector)
broadcast_scalar: Any = intrinsic(_broadcast_scalar)
multiply_add: Any = intrinsic(_multiply_add)
compute_sigmoid: Any = intrinsic(_compute_sigmoid)
