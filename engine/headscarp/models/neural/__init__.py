"""The neural networks: `bp`, `dbn` and `lrc_dbn`.

The modules `base`, `bp`, `dbn` and `settings` define the models, and load neither torch nor numba. Training is in
`bp_training` and `dbn_training`, and uses torch on the CPU or the GPU. Prediction on the CPU uses a numba kernel.
"""
