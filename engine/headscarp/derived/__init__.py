"""Factors that are computed from a DEM, from features or from spectral bands."""
