"""Assessment of sites against a published map: points, parcels, roads and districts."""
