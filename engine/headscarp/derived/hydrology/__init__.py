"""Hydrological analysis of a DEM: depression filling, flow accumulation and the topographic wetness index."""
