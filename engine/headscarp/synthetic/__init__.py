"""A synthetic study area, for the demonstration, the tests and the benchmarks."""
