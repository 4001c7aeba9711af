"""A real server and a client for it, shared by the tests and the benchmarks."""
