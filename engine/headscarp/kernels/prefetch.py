"""A numba intrinsic that prefetches an array element, for kernels whose access order the processor cannot predict."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

# The arguments of llvm.prefetch after the address: a read, the highest temporal locality, and the data cache.
_PREFETCH_HINTS = 0, 3, 1


def _prefetch_element(_: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the cache. This changes no value, and an out-of-bounds `index` is harmless."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        function_type = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * len(_PREFETCH_HINTS)])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], function_type)
        builder.call(function, [address, *map(cgutils.int32_t, _PREFETCH_HINTS)])

    return types.void(array, types.intp), generate_code


prefetch_element: Any = intrinsic(_prefetch_element)
