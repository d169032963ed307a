"""The samplers for CPUs, with theta and beta summed out. They run on numba, and load no JAX."""
