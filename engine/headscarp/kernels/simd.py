"""Numba intrinsics for 32-byte vectors of any numeric type, which LLVM fits to any processor's registers.

A kernel can hold a vector in a variable, and combine two of one type with `+` and `*`, or with `^` and `|` if they are
integers. Arrays must be C-ordered. They are addressed by flat index, which is not checked against their bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from headscarp.kernels.float_vectors import CPU_FEATURES

VECTOR_BYTES = 32
SHUFFLE_TABLE_SIZE = 16


class _VectorType(types.Type):
    """The numba type of a vector whose lanes have the numba type `dtype`."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


def _get_llvm_type(vector_type: _VectorType) -> Any:
    dtype = vector_type.dtype
    lane_type = {types.float32: ir.FloatType(), types.float64: ir.DoubleType()}.get(dtype, ir.IntType(dtype.bitwidth))
    return ir.VectorType(lane_type, 8 * VECTOR_BYTES // dtype.bitwidth)


register_model(_VectorType)(lambda manager, vector: models.PrimitiveModel(manager, vector, _get_llvm_type(vector)))


def _emit_pointer(context: Any, builder: Any, signature: Any, arguments: Any, llvm_type: Any) -> Any:
    """Emit a pointer to `llvm_type`, for an intrinsic whose first two arguments are an array and a flat index."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), llvm_type.as_pointer())


def _load_lanes(_: Any, array: Any, index: Any) -> Any:
    """Return the vector that starts at `index` of `array`."""
    vector = _VectorType(array.dtype)

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_emit_pointer(context, builder, signature, arguments, _get_llvm_type(vector)), align=1)

    return vector(array, types.intp), generate_code


def _store_lanes(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write the bytes of `vector` to `array`, starting at `index`."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _emit_pointer(context, builder, signature, arguments, arguments[2].type), align=1)
        return context.get_dummy_value()

    return types.void(array, types.intp, vector), generate_code


def _fill_lanes(_: Any, scalar: Any) -> Any:
    """Return a vector that has `scalar` in every lane."""
    vector = _VectorType(scalar)

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        llvm_type = _get_llvm_type(vector)
        first = builder.insert_element(llvm_type(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), llvm_type.count)(0))

    return vector(scalar), generate_code


def _view_lanes(_: Any, vector: Any, dtype: Any) -> Any:
    """Return the bytes of `vector` as lanes of the numpy scalar type `dtype`."""
    result = _VectorType(dtype.instance_type)
    return result(vector, dtype), lambda _, builder, __, arguments: builder.bitcast(
        arguments[0], _get_llvm_type(result)
    )


def _compare_greater(_: Any, left: Any, right: Any) -> Any:
    """Return all ones in each lane where `left` exceeds `right` as a signed integer, and 0 in the others."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sext(builder.icmp_signed(">", *arguments), arguments[0].type)

    return left(left, right), generate_code


def _select_greater(_: Any, left: Any, right: Any) -> Any:
    """Return the greater of two floating-point vectors in each lane, and `right` where either is NaN."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return left(left, right), generate_code


def _average_bytes(_: Any, left: Any, right: Any) -> Any:
    """Return (`left` + `right` + 1) // 2 for vectors of uint8, without overflow."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if "+avx2" in CPU_FEATURES:
            return _emit_call(builder, "llvm.x86.avx2.pavg.b", arguments)
        half_difference = builder.lshr(builder.xor(*arguments), arguments[0].type(1))
        return builder.sub(builder.or_(*arguments), half_difference)

    return left(left, right), generate_code


def _look_up_bytes(_: Any, table: Any, indices: Any) -> Any:
    """Return the entries of `table` at the low four bits of `indices`, or 0 where the highest bit of an index is set.

    Both are vectors of uint8. Each half of `table` must hold the same 16 entries.
    """

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if "+avx2" in CPU_FEATURES:
            return _emit_call(builder, "llvm.x86.avx2.pshuf.b", arguments)
        table, indices = arguments
        positions = builder.and_(indices, indices.type(SHUFFLE_TABLE_SIZE - 1))
        entries = zeros = indices.type(0)
        for lane in map(ir.IntType(32), range(VECTOR_BYTES)):
            entry = builder.extract_element(table, builder.extract_element(positions, lane))
            entries = builder.insert_element(entries, entry, lane)
        return builder.select(builder.icmp_signed("<", indices, zeros), zeros, entries)

    return table(table, indices), generate_code


def _emit_call(builder: Any, name: str, vectors: Any) -> Any:
    function_type = ir.FunctionType(vectors[0].type, [vector.type for vector in vectors])
    return builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), vectors)


def _define_operator(function: Callable[..., Any], integer_instruction: str, float_instruction: str = "") -> None:
    """Let kernels apply the binary operator `function` to two vectors of one type, with these LLVM instructions."""

    def apply_instruction(_: Any, left: Any, right: Any) -> Any:
        instruction = float_instruction if isinstance(left.dtype, types.Float) else integer_instruction
        return left(left, right), lambda _, builder, __, arguments: getattr(builder, instruction)(*arguments)

    apply: Any = intrinsic(apply_instruction)

    def implement_operator(left: Any, right: Any) -> Any:
        return apply(left, right)

    def select_implementation(left: Any, right: Any) -> Any:
        return implement_operator if isinstance(left, _VectorType) and left == right else None

    overload(function)(select_implementation)


_define_operator(operator.add, "add", "fadd")
_define_operator(operator.mul, "mul", "fmul")
_define_operator(operator.xor, "xor")
_define_operator(operator.or_, "or_")
_define_operator(operator.rshift, "lshr")

load_lanes: Any = intrinsic(_load_lanes)
store_lanes: Any = intrinsic(_store_lanes)
fill_lanes: Any = intrinsic(_fill_lanes)
view_lanes: Any = intrinsic(_view_lanes)
compare_greater: Any = intrinsic(_compare_greater)
select_greater: Any = intrinsic(_select_greater)
average_bytes: Any = intrinsic(_average_bytes)
look_up_bytes: Any = intrinsic(_look_up_bytes)
