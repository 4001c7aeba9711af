"""The services through which a GIS reads a publication: WMTS, TileJSON, STAC and OGC API Features.

Every route accepts a map token, and needs no login if the publication is public.
"""
