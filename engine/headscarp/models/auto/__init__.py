"""The default model, `auto`. Start with `model`, which loads neither numba nor torch.

Its inputs come from `headscarp.encoding.multiscale`, and have one row of bytes for each feature.
"""
