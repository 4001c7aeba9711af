"""The settlements, roads, boundaries and parcels by which readers find their way on a published map."""
