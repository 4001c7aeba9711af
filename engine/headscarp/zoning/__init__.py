"""Zoning: one layer for planners, in which each cell has a level, each level an action, and each zone a number."""
