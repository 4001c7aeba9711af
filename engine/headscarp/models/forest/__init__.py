"""The random forest, `rf`. Start with `model`, which is the only module here that loads neither numba nor torch.

- `trees` is the storage format of the trees, and the rank table that replaces values with their ranks.
- `bagging` trains a forest on the CPU, with one call to `tree_builder` for each tree.
- `traversal` predicts from raw values.
- `bitslice_prediction` predicts from bin codes, with `bitslice_compiler` and `cell_groups`.
- `gpu_training` and `gpu_prediction` do the same work in torch.
"""
