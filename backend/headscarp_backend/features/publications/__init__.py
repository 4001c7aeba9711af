"""Publications: numbered, immutable versions of a map, for planners.

A publication is a snapshot of its terms and scores, and its own copies of the rasters, known landslides and report.
`headscarp_worker.handlers.publication` creates it.
"""
