"""The back ends that a fit can run on. JAX is imported only when it is chosen."""
