"""CPU primitives that several packages share: SIMD intrinsics, prefetching, convolution and nearest-centre search.

Every module here imports numba. A kernel that serves one model is in that model's package.
"""
