"""Multiscale features, which describe the factors and the terrain around each cell at several scales.

A model uses them by overriding `Model.create_source` to return a `MultiscaleSource`, as `auto` does. It can request
more background cells with `Model.min_non_landslide_count`.
"""
