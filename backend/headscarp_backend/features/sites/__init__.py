"""Site checks: what a publication says about points, parcels, roads and buildings.

One site is assessed within the request (`service`). Its reasons need the model, so a worker computes them (`reasons`).
An uploaded set of sites is a job (`bulk_checks`). The rules themselves are in the engine, in `headscarp.sites`.
"""
