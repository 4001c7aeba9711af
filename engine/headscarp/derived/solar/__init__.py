"""Annual clear-sky solar radiation, with shading by the surrounding terrain."""
