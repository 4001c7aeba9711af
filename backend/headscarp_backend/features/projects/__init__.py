"""Projects: one study area, its grid and its layers."""
