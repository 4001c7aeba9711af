"""Numba intrinsics for bitwise operations on 1,024-bit vectors, which LLVM splits to fit any processor's registers.

A *plane* is one row of a C-ordered uint64 array, and its length must be a multiple of `WORDS_PER_VECTOR`. The
intrinsics can be called only from compiled code, and they do not check bounds.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

WORDS_PER_VECTOR = 16
"""The number of 64-bit words in a vector."""

_CACHE_LINE_BYTES = 64


def allocate_aligned(shape: tuple[int, ...], dtype: type[np.generic]) -> np.ndarray:
    """Return an uninitialised array of `shape` and `dtype` that starts on a cache line.

    A vector load that spans two cache lines costs twice as much as an aligned one.
    """
    byte_count = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = np.empty(byte_count + _CACHE_LINE_BYTES, np.uint8)
    offset = -buffer.ctypes.data % _CACHE_LINE_BYTES
    return buffer[offset : offset + byte_count].view(dtype).reshape(shape)


def _emit_vector_view(context: Any, builder: Any, array_type: Any, array: Any) -> tuple[Any, Any]:
    """Emit a pointer to the first vector of a C-ordered uint64 `array`, and the number of vectors in each row."""
    fields = context.make_array(array_type)(context, builder, array)
    word_count = builder.extract_value(fields.shape, array_type.ndim - 1)
    pointer = builder.bitcast(fields.data, ir.VectorType(ir.IntType(64), WORDS_PER_VECTOR).as_pointer())
    return pointer, builder.udiv(word_count, word_count.type(WORDS_PER_VECTOR))


def _select_bits(_: Any, planes: Any, target: Any, mask: Any, if_set: Any, if_clear: Any) -> Any:
    """Set `planes[target]` to `planes[if_set]` where `planes[mask]` has a 1, and to `planes[if_clear]` elsewhere."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        base_pointer, vector_count = _emit_vector_view(context, builder, planes, arguments[0])
        row_pointers = [builder.gep(base_pointer, [builder.mul(row, vector_count)]) for row in arguments[1:]]
        with cgutils.for_range(builder, vector_count) as loop:
            output_pointer, *input_pointers = (builder.gep(pointer, [loop.index]) for pointer in row_pointers)
            mask_bits, set_bits, clear_bits = (builder.load(pointer, align=8) for pointer in input_pointers)
            result = builder.or_(builder.and_(mask_bits, set_bits), builder.and_(builder.not_(mask_bits), clear_bits))
            builder.store(result, output_pointer, align=8)
        return context.get_dummy_value()

    return types.void(planes, *[types.intp] * 4), generate_code


def _increment_counters(_: Any, counters: Any, plane: Any) -> Any:
    """Add each bit of `plane` to its own binary counter, with a ripple carry.

    `counters` has one plane for each binary digit, starting with the least significant.
    """

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        base_pointer, vector_count = _emit_vector_view(context, builder, counters, arguments[0])
        plane_pointer = _emit_vector_view(context, builder, plane, arguments[1])[0]
        digit_count = builder.extract_value(context.make_array(counters)(context, builder, arguments[0]).shape, 0)
        with cgutils.for_range(builder, vector_count) as vector_loop:
            addend = builder.load(builder.gep(plane_pointer, [vector_loop.index]), align=8)
            carry = cgutils.alloca_once_value(builder, addend)
            with cgutils.for_range(builder, digit_count) as digit_loop:
                offset = builder.add(builder.mul(digit_loop.index, vector_count), vector_loop.index)
                digit_pointer = builder.gep(base_pointer, [offset])
                digit = builder.load(digit_pointer, align=8)
                builder.store(builder.xor(digit, builder.load(carry)), digit_pointer, align=8)
                builder.store(builder.and_(digit, builder.load(carry)), carry)
        return context.get_dummy_value()

    return types.void(counters, plane), generate_code


def _emit_lane_pointer(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    """Emit a pointer to the 64 elements of a C-ordered `array` that start at the flat index 64 × `index`."""
    data = context.make_array(array_type)(context, builder, array).data
    lanes = ir.VectorType(context.get_data_type(array_type.dtype), 64)
    return builder.gep(builder.bitcast(data, lanes.as_pointer()), [index])


def _compare_bytes(_: Any, values: Any, word: Any, limit: Any) -> Any:
    """Return a word whose bit i is set if the uint8 `values[64 * word + i]` is at most `limit`."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = builder.load(_emit_lane_pointer(context, builder, values, *arguments[:2]), align=1)
        limits = builder.insert_element(lanes, arguments[2], cgutils.int32_t(0))
        limits = builder.shuffle_vector(limits, limits, ir.VectorType(cgutils.int32_t, 64)(0))
        return builder.bitcast(builder.icmp_unsigned("<=", lanes, limits), ir.IntType(64))

    return types.uint64(values, types.intp, types.uint8), generate_code


def _select_lanes(_: Any, rows: Any, target: Any, mask: Any, if_set: Any, if_clear: Any) -> Any:
    """Set `rows[target, i]` to `rows[if_set, i]` if bit i of the word `mask` is set, and else to `rows[if_clear, i]`.

    `rows` must have 64 columns.
    """

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        output_pointer, *input_pointers = (
            _emit_lane_pointer(context, builder, rows, arguments[0], arguments[position]) for position in (1, 3, 4)
        )
        condition = builder.bitcast(arguments[2], ir.VectorType(ir.IntType(1), 64))
        result = builder.select(condition, *(builder.load(pointer, align=1) for pointer in input_pointers))
        builder.store(result, output_pointer, align=1)
        return context.get_dummy_value()

    return types.void(rows, types.intp, types.uint64, types.intp, types.intp), generate_code


def _count_trailing_zeros(_: Any, word: Any) -> Any:
    """Return the index of the lowest set bit of `word`. The result is undefined if `word` is 0."""
    return word(word), lambda context, builder, signature, arguments: builder.cttz(arguments[0], cgutils.true_bit)


count_trailing_zeros: Any = intrinsic(_count_trailing_zeros)
compare_bytes: Any = intrinsic(_compare_bytes)
select_lanes: Any = intrinsic(_select_lanes)
select_bits: Any = intrinsic(_select_bits)
increment_counters: Any = intrinsic(_increment_counters)
