"""The SVM's decision function on the CPU: Σ weight × exp(-γ |cell - vector|²) over the support vectors.

The exponential of a sum over factors is a product over factors. A factor that is given as codes has few distinct
values, so its part of the product is tabulated for every support vector, and several small factors share one table. A
cell then needs one multiplication for each table, and an exponential only if there are continuous factors.

The support vectors are processed one *slice* at a time, so that the slice's tables stay in the cache for many cells.
The order of every sum is fixed, so a cell's result does not depend on the other cells of the call.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

from headscarp.arrays import Floats, Inputs, Integers
from headscarp.encoding.columns import Encoding
from headscarp.kernels.bit_vectors import allocate_aligned
from headscarp.kernels.float_vectors import emit_broadcast, emit_exp2_series, emit_multiply_add

SLICE_WIDTH = 64
"""The number of support vectors in a slice, which is the width of the kernel's LLVM vectors."""

_FLOAT_VECTOR = ir.VectorType(ir.FloatType(), SLICE_WIDTH)
_INTEGER_VECTOR = ir.VectorType(ir.IntType(32), SLICE_WIDTH)
_MAX_EXPONENT = 40.0
_CELLS_PER_BLOCK = 2**16
_MAX_TABLE_ROWS = 300
# Smaller entries are set to zero, because their products would be subnormal, which is slow on some processors.
_MIN_TABLE_ENTRY = 1e-10


class RbfKernelSum:
    """The sum of RBF kernels with parameter `gamma`, centred on `vectors` and multiplied by `weights`.

    `vectors` has shape (factors, vectors), and holds inputs in `encoding`, like the cells that are evaluated.
    """

    def __init__(self, encoding: Encoding, vectors: Inputs, weights: Floats, gamma: float) -> None:
        self._sizes = encoding.sizes
        self._continuous_factors = np.flatnonzero(encoding.sizes == 0)
        self._factor_groups = _group_coded_factors(encoding.sizes)
        # Scaling the continuous values by this turns exp(-γ d²) into 2 ** -d².
        self._scale = math.sqrt(gamma / math.log(2))

        slice_count = -(-len(weights) // SLICE_WIDTH)
        padding = (0, slice_count * SLICE_WIDTH - len(weights))
        vectors = np.pad(vectors, ((0, 0), padding))
        weights = np.pad(weights, padding)

        # Each slice has a row for each continuous factor, followed by the table of each group of coded factors.
        table_heights = [math.prod(encoding.sizes[group] + 1) for group in self._factor_groups]
        self._table_offsets = len(self._continuous_factors) + np.cumsum([0, *table_heights])
        self._tables = allocate_aligned((slice_count, int(self._table_offsets[-1]), SLICE_WIDTH), np.float32)
        self._tables[:, : len(self._continuous_factors)] = _split_into_slices(
            vectors[self._continuous_factors] * self._scale
        )
        for index, group in enumerate(self._factor_groups):
            table = _split_into_slices(weights[None] if index == 0 else np.ones((1, len(weights))))
            for factor in group:
                kernel = np.exp(-gamma * _compute_squared_code_distances(encoding, factor))
                kernel = np.where(kernel < _MIN_TABLE_ENTRY, 0, kernel)
                factor_table = _split_into_slices(kernel[:, vectors[factor].astype(np.intp)])
                table = (table[:, :, None] * factor_table[:, None]).reshape(slice_count, -1, SLICE_WIDTH)
            self._tables[:, self._table_offsets[index] : self._table_offsets[index + 1]] = table

    def evaluate_inputs(self, inputs: Inputs) -> Floats:
        """Return the float64 sum for each cell of `inputs`, which has shape (factors, cells). This uses one core."""
        if len(inputs) != len(self._sizes):
            raise ValueError(f"inputs must have {len(self._sizes)} rows, one for each factor, got {len(inputs)}")
        sums = np.zeros(inputs.shape[1])
        for start in range(0, len(sums), _CELLS_PER_BLOCK):
            block = slice(start, start + _CELLS_PER_BLOCK)
            block_inputs = inputs[:, block]
            values = np.ascontiguousarray(block_inputs[self._continuous_factors].T * self._scale, np.float32)
            _accumulate_slices(self._tables, self._compute_table_rows(block_inputs), values, sums[block])
        return sums

    def _compute_table_rows(self, inputs: Inputs) -> Integers:
        """Return each cell's row in the table of each group, with shape (cells, groups)."""
        rows = np.empty((inputs.shape[1], len(self._factor_groups)), np.uint32)
        for index, group in enumerate(self._factor_groups):
            combined_codes = np.zeros(len(rows), np.uint32)
            for factor in group:
                size = int(self._sizes[factor])
                combined_codes = combined_codes * (size + 1) + np.minimum(inputs[factor].astype(np.uint32), size)
            rows[:, index] = self._table_offsets[index] + combined_codes
        return rows


def _group_coded_factors(sizes: Integers) -> list[list[int]]:
    """Return the factors that share each table. There is always at least one table, because it holds the weights."""
    groups: list[list[int]] = [[]]
    for factor in np.flatnonzero(sizes).tolist():
        if math.prod(sizes[[*groups[-1], factor]] + 1) > _MAX_TABLE_ROWS:
            groups.append([])
        groups[-1].append(factor)
    return groups


def _compute_squared_code_distances(encoding: Encoding, factor: int) -> Floats:
    """Return the matrix of squared distances between the codes of `factor`, plus one for any unknown code."""
    size = int(encoding.sizes[factor])
    if encoding.ratios is None:
        is_known = np.arange(size + 1) < size
        return np.add.outer(is_known, is_known, dtype=float) * (1 - np.eye(size + 1))
    ratios = encoding.ratios[factor].take(np.arange(size + 1), mode="clip").astype(np.float64)
    return np.subtract.outer(ratios, ratios) ** 2


def _split_into_slices(rows: Floats) -> Floats:
    """Convert `rows` from shape (rows, vectors) to a float32 array of shape (slices, rows, `SLICE_WIDTH`)."""
    return np.ascontiguousarray(
        rows.reshape(len(rows), rows.shape[1] // SLICE_WIDTH, SLICE_WIDTH).swapaxes(0, 1), np.float32
    )


@njit(cache=True, nogil=True)
def _accumulate_slices(tables: Any, rows: Any, values: Any, sums: Any) -> None:
    for slice_index in range(len(tables)):
        for cell in range(len(sums)):
            sums[cell] += sum_kernel_slice(tables[slice_index], rows[cell], values[cell])


def _sum_kernel_slice(_: Any, table: Any, rows: Any, values: Any) -> Any:
    """Return, for one cell, the sum over a slice of Π table[rows[i]] × 2 ** -Σ (values[j] - table[j])².

    All arrays must be C-ordered. `table` is float32 with rows of `SLICE_WIDTH`, `values` is float32, and `rows` is
    unsigned and not empty. `rows` is not checked against the bounds of `table`.
    """

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        table, rows, values = (
            context.make_array(array_type)(context, builder, argument)
            for array_type, argument in zip(signature.args, arguments, strict=True)
        )
        index_type = rows.nitems.type

        def load_element(array: Any, index: Any) -> Any:
            return builder.load(builder.gep(array.data, [index]))

        def load_table_row(row: Any) -> Any:
            base_pointer = builder.bitcast(table.data, _FLOAT_VECTOR.as_pointer())
            return builder.load(builder.gep(base_pointer, [builder.zext(row, index_type)]), align=4)

        product = cgutils.alloca_once_value(builder, load_table_row(load_element(rows, index_type(0))))
        with cgutils.for_range(builder, rows.nitems, start=index_type(1)) as loop:
            builder.store(builder.fmul(builder.load(product), load_table_row(load_element(rows, loop.index))), product)
        with builder.if_then(builder.icmp_signed(">", values.nitems, index_type(0))):
            squares = cgutils.alloca_once_value(builder, _FLOAT_VECTOR(0.0))
            with cgutils.for_range(builder, values.nitems) as loop:
                value = emit_broadcast(builder, load_element(values, loop.index), SLICE_WIDTH)
                difference = builder.fsub(value, load_table_row(loop.index))
                builder.store(emit_multiply_add(builder, difference, difference, builder.load(squares)), squares)
            kernel = _emit_negative_exp2(builder, builder.load(squares))
            builder.store(builder.fmul(builder.load(product), kernel), product)
        return _emit_horizontal_sum(builder, builder.load(product))

    return types.float32(table, rows, values), generate_code


def _emit_negative_exp2(builder: Any, exponent: Any) -> Any:
    """Emit 2 ** -exponent. The nearest integer goes into the float's exponent bits, and the remainder into a series."""
    limit = _FLOAT_VECTOR(_MAX_EXPONENT)
    exponent = builder.select(builder.fcmp_ordered("<", exponent, limit), exponent, limit)
    rounded = builder.fptosi(builder.fadd(exponent, _FLOAT_VECTOR(0.5)), _INTEGER_VECTOR)
    series = emit_exp2_series(builder, builder.fsub(builder.sitofp(rounded, _FLOAT_VECTOR), exponent))
    bits = builder.sub(builder.bitcast(series, _INTEGER_VECTOR), builder.shl(rounded, _INTEGER_VECTOR(23)))
    return builder.bitcast(bits, _FLOAT_VECTOR)


def _emit_horizontal_sum(builder: Any, vector: Any) -> Any:
    """Emit the sum of the lanes of `vector`, by repeatedly adding its two halves."""
    while half_width := vector.type.count // 2:
        mask_type = ir.VectorType(ir.IntType(32), half_width)
        masks = [mask_type([*range(start, start + half_width)]) for start in (0, half_width)]
        vector = builder.fadd(*(builder.shuffle_vector(vector, vector, mask) for mask in masks))
    return builder.extract_element(vector, ir.IntType(32)(0))


sum_kernel_slice: Any = intrinsic(_sum_kernel_slice)
