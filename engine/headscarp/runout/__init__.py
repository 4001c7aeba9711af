"""Runout: the cells that landslides and debris flows can reach along flow paths from their sources."""
