"""Benchmarks of speed, memory and predictive skill, compared with other tools. `make bench` runs them all."""
