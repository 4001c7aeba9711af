"""Device selection, batching, verification and CPU fallback for the models that can run on a GPU.

`choice` and `fallback` can be imported without loading torch. Each model's GPU code is in that model's package.
"""
