"""What the driver and the back ends agree on. It loads neither JAX nor numba."""
