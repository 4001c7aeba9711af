"""Conversion of factor rasters to model inputs: binning to one byte per cell, frequency ratios and feature sources."""
